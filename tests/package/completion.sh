#!/usr/bin/env bash
# Checks the completions for bash, zsh and fish that are under a prefix: completion.sh PREFIX
set -euo pipefail
# shellcheck source=tests/package/support.sh
source "$(dirname "$(realpath "$0")")/support.sh"
prefix=$1

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
touch keys.csv
export PATH=$prefix/bin:$PATH HOME=$work XDG_DATA_DIRS=$prefix/share

# Each of these prints what its shell offers at the end of a command line.
in_fish() {
  # shellcheck disable=SC2016 # fish expands it
  fish --command 'complete --do-complete $argv[1]' "$1" | cut -f1
}

# The other two complete only on a terminal. Tab is set to insert every match, and the line is then
# edited into a command that saves the words from the one that was completed onwards.
type_into() {
  local shell=$1 setup=$2 line=$3 spaces=${3//[^ ]/}
  rm -f offered
  zsh -fs "$shell" "$setup" "$line"$'\t\cAecho \cE >offered; exit' <<'END'
zmodload zsh/zpty
zpty terminal "TERM=dumb timeout --foreground --signal KILL 30 $1"
zpty -w terminal "$2; echo rea''dy"
zpty -r terminal printed '*ready*ed> *'
zpty -w terminal "$3"
zpty -r terminal >/dev/null
END
  tr ' ' '\n' <offered | tail -n "+$((${#spaces} + 1))"
}

in_bash() {
  type_into 'bash --norc' "source '$prefix/share/bash-completion/completions/${1%% *}'; \
    bind 'TAB: insert-completions'; PS1='typed> '" "$1"
}

in_zsh() {
  type_into 'zsh -f' "fpath+=('$prefix'/share/zsh/*); autoload compinit; compinit -uD; \
    all() { _main_complete; compstate[insert]=all; compstate[list]= }; \
    zle -C all complete-word all; bindkey -e '^I' all; PS1='typed> '" "$1"
}

for shell in bash zsh fish; do
  while IFS='|' read -r line expected; do
    expect "$shell completes '$line'" "$("in_$shell" "$line" | LC_ALL=C sort | xargs)" "$expected"
  done <<'END'
slicegate de|decrypt device
slicegate device ro|rotate rotation
slicegate device rotate 01 --json --gr|--grace --group
slicegate migrate --nats-u|--nats-url
slicegate group set --sil|--silent-after
slicegate serve --udp-backend |auto io_uring recvmmsg
slicegate serve --log-format=j|--log-format=json
slicegate device generate --cipher pic|piccolo-128 piccolo-80
slicegate group set --silent-after |never
slicegate serve --workers |
slicegate status |
slicegate device import --json k|keys.csv
slicegate tail --token-file=k|--token-file=keys.csv
slicegate-loadgen --transport i|ingest
END
done
expect "fish describes a command" "$(fish --command "complete --do-complete 'slicegate ser'")" \
  $'serve\tRun the daemon'
