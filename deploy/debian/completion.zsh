#compdef slicegate slicegate-loadgen

local lister=${functions_source[_slicegate]:A:h:h:h}/slicegate/completion-words
local -a lines
lines=(${(f)"$($lister "${(@Q)words[1,CURRENT-1]}" "$PREFIX")"})
local result=$?

compset -P 1 '--*='
if ((result == 3)); then
  _files
else
  lines=(${${lines%$'\t'}/$'\t'/:})
  _describe argument lines
fi
