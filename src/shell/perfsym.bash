# bash completion for perfsym. The commands and options come from its --help.
# shellcheck shell=bash

_perfsym() {
	local word=${COMP_WORDS[COMP_CWORD]} program=${1/#\~/$HOME} choices
	local option=${COMP_WORDS[COMP_CWORD - 1]} start=
	if [[ $COMP_CWORD = 1 && $word == -* ]]; then
		choices="--help --version"
	elif [ "$COMP_CWORD" = 1 ]; then
		choices=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z-]*\) .*/\1/p')
	elif [[ $word == -* ]]; then
		choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p')
	else
		# bash makes a word of the sign in --option=value.
		[ "$word" != = ] || word=
		[ "$option" != = ] || option=${COMP_WORDS[COMP_CWORD - 2]}
		# Without values of its own, an option takes file names.
		choices=$("$program" "${COMP_WORDS[1]}" --values-of "$option" 2>/dev/null)
		[[ ! $word =~ ^.*[,+] ]] || start=${BASH_REMATCH[0]}
	fi
	mapfile -t COMPREPLY < <(compgen -P "$start" -W "$choices" -- "${word#"$start"}")
}

complete -o default -F _perfsym perfsym
