# shellcheck shell=bash
# Completes xetune's commands, flags and their values in bash, and else files.
_xetune() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  choices=$("$1" complete "${COMP_WORDS[@]:1:COMP_CWORD-1}")
  [[ $word == -* ]] || choices=$(grep -v '^-' <<<"$choices")
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _xetune xetune
