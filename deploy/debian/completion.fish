# Completes the program that this file is named after: slicegate or slicegate-loadgen.

set -l lister (status dirname)/../../slicegate/completion-words

function __slicegate_complete --inherit-variable lister
    set -l current (commandline --current-token --cut-at-cursor)
    set -l lines ($lister (commandline --current-process --tokenize --cut-at-cursor) "$current")
    set -l result $status
    set -l option (string match --regex -- '^--[^=]*=' "$current")
    if test $result = 3
        set lines (__fish_complete_path (string replace --regex -- '^--[^=]*=' '' "$current"))
    end
    string join \n -- "$option"$lines
end

complete --command (basename (status filename) .fish) --no-files --arguments '(__slicegate_complete)'
