# bash completion for perfsym. The commands and options come from its --help.
# shellcheck shell=bash

_perfsym() {
	local word=${COMP_WORDS[COMP_CWORD]} program=${1/#\~/$HOME} choices
	if [[ $COMP_CWORD = 1 && $word == -* ]]; then
		choices="--help --version"
	elif [ "$COMP_CWORD" = 1 ]; then
		choices=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z]*\) .*/\1/p')
	elif [[ $word == -* ]]; then
		choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p')
	else
		return # File names are the default.
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _perfsym perfsym
