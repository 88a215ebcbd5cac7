# shellcheck shell=bash
# Completes slicegate and slicegate-loadgen in bash.

_slicegate() {
  local lister=${BASH_SOURCE[0]%/*}/../../slicegate/completion-words before=() word lines
  # Bash splits --option=value into three words.
  for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
    [[ $word == = ]] || before+=("$word")
  done
  lines=$("$lister" "${before[@]}" "$2")
  (($? != 3)) || compopt -o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$(cut -f1 <<<"$lines")" -- "$2")
}

complete -F _slicegate slicegate slicegate-loadgen
