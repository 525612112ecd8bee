# ptyctl's hook for bash 3.2 and later.
#
# Marks go to /dev/tty, since the shell's own output may be redirected, or where
# that cannot be opened to the terminal that it reads. The prompt commands discard
# their output, which keeps them out of a trace. Builtins set the user's variables,
# because a plain assignment to a read-only one would end the function.

__ptyctl_count=0 __ptyctl_editor=bash
__ptyctl_version=${__ptyctl_version:-$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))}
__ptyctl_before='{ __ptyctl_done && : "$_"; } 2>/dev/null 9>&1 >/dev/null'
__ptyctl_after='{ __ptyctl_prompt && : "$_"; } >/dev/null 2>&1'

# Only a prompt has the status if no prompt command of the hook's can run first.
# After a syntax error, bash 3.2 has 258 for 2.
__ptyctl_in_prompt='\[\e]133;D;$(($? & 255));ptyctl=@NONCE@;n=$((++__ptyctl_count));cwd=${PWD//[[:cntrl:]]/?}\a\]'

# The same, unless the hook's prompt commands have just run: only index 0 of a string is set.
__ptyctl_ran=(0) # Unlike a string, set -a does not export it.
__ptyctl_if_replaced='${__ptyctl_editor[__ptyctl_ran ? __ptyctl_ran-- : 0]+'$__ptyctl_in_prompt'}'

# Says that a command has ended with status $1.
__ptyctl_say() {
	if [[ -n ${PTYCTL_NO_HISTORY-} ]]; then builtin export HISTFILE= || :; fi # Each time, since an rc file may be read again.
	__ptyctl_count=$((__ptyctl_count + 1)) __ptyctl_said=1
	builtin local options="$2" mark
	if [[ $- == *[xv]* ]]; then options+=';traced'; fi
	if [[ ${PROMPT_COMMAND[*]-} != "${__ptyctl_commands-}" ]]; then
		options+=';changed'
		if builtin jobs -p % >/dev/null 2>&1; then options+=';jobs'; fi
	fi
	if ((${#PWD} <= @LONGEST@)); then options+=";cwd=${PWD//[[:cntrl:]]/?}"; fi
	mark=$'\033'"]133;D;$(($1 & 255));ptyctl=@NONCE@;n=$__ptyctl_count$options"$'\007'
	builtin printf %s "$mark" >/dev/tty || builtin printf %s "$mark" >&0
}

# Runs before the user's prompt commands, and hands them the status.
__ptyctl_done() {
	builtin local status="$?" options=
	# After another prompt command, the status is that one's.
	if [[ ${PROMPT_COMMAND-} != "$__ptyctl_before"* ]]; then return "$status"; fi
	if [[ -p /dev/fd/9 ]]; then options=';piped'; fi # That is the shell's own output.
	if [[ $- == *v* ]]; then # The shell has just printed this command.
		options+=";back=$((${#__ptyctl_before} + 2))"
	fi
	__ptyctl_say "$status" "$options"
	return "$status"
}

# Runs after the user's prompt commands, which may have replaced the prompts.
__ptyctl_prompt() {
	builtin local status="$?" done=
	if ! __ptyctl_hook || [[ -z ${__ptyctl_said-} && $__ptyctl_version -lt 501 ]]; then
		done=$__ptyctl_in_prompt
	elif [[ -z ${__ptyctl_said-} ]]; then # Each element of the array gets the command's own status.
		__ptyctl_say "$status" ';replaced'
	elif ((__ptyctl_version < 404)) && builtin shopt -q promptvars; then # In a later one, ${PS1@P} would end a command.
		done=$__ptyctl_if_replaced __ptyctl_ran=1
	fi
	__ptyctl_said=
	__ptyctl_commands=${PROMPT_COMMAND[*]-}
	builtin set +H

	builtin local start='\e]133;Y;ptyctl=@NONCE@\a' abilities=";shell=$__ptyctl_editor"
	if ((__ptyctl_version >= 404)); then
		abilities+=';exec'
		if [[ -o emacs || -o vi ]]; then abilities+=';paste'; fi
		__ptyctl_wrap PS0 "$start" '\e]133;C;ptyctl=@NONCE@\a'
	fi
	__ptyctl_wrap PS2 "\\[$start\\]" '\[\e]133;M;ptyctl=@NONCE@\a\]'
	__ptyctl_wrap PS1 '\[\e]133;A;ptyctl=@NONCE@\a\]' "\\[\\e]133;B;ptyctl=@NONCE@$abilities\\a\\]" "$done"

	# Child shells must not inherit any of this, even under set -a.
	builtin export -n PS0 PS1 PS2 PROMPT_COMMAND "${!__ptyctl_@}"
	return "$status"
}

# Puts marks $4$2 and $3 at the ends of the prompt named $1, and nowhere else in it.
__ptyctl_wrap() {
	builtin local text="${!1-}" old
	if [[ $text == "${4-}$2"*"$3" ]]; then return; fi
	for old in "$__ptyctl_if_replaced" "$__ptyctl_in_prompt" "$2" "$3" '\[\e]133;B;ptyctl=@NONCE@;shell='"$__ptyctl_editor"';exec'{,';paste'}'\a\]'; do
		text=${text//"$old"/}
	done
	builtin printf -v "$1" %s "${4-}$2$text$3"
}

# Moves the prompt commands to both ends of the user's, and fails if those are read-only.
# Where PROMPT_COMMAND can be an array, a high index outlives a plain assignment.
__ptyctl_hook() {
	builtin local text="${PROMPT_COMMAND-}" index
	if [[ $text != "$__ptyctl_before"* ]]; then
		text=${text//"$__ptyctl_before"$'\n'/} text=${text//"$__ptyctl_before"/:}
		text=$__ptyctl_before${text:+$'\n'$text}
	fi
	if ((__ptyctl_version < 501)) && [[ $text != *"$__ptyctl_after" ]]; then
		text=${text//$'\n'"$__ptyctl_after"$'\n'/$'\n'} text=${text//"$__ptyctl_after"/:}$'\n'$__ptyctl_after
	fi
	builtin export -n PROMPT_COMMAND="$text" || return
	if ((__ptyctl_version >= 501)) && [[ ${PROMPT_COMMAND[*]: -1} != "$__ptyctl_after" ]]; then
		for index in "${!PROMPT_COMMAND[@]}"; do
			if [[ ${PROMPT_COMMAND[index]} == "$__ptyctl_after" ]]; then builtin unset 'PROMPT_COMMAND[index]'; fi
		done
		PROMPT_COMMAND[index + 100]=$__ptyctl_after
	fi
}

# ptyctl presses this key when the shell edits a line and has not said why.
__ptyctl_repair() {
	builtin local status="$?"
	if [[ ${PROMPT_COMMAND[*]-} != *__ptyctl_* && ${PS1-} != *"$__ptyctl_in_prompt"* ]]; then
		__ptyctl_say "$status" ';late'
		__ptyctl_prompt
		__ptyctl_ran=0 # The prompt is not expanded now.
	fi
}

{
	__ptyctl_hook || __ptyctl_prompt
	builtin export -nf __ptyctl_say __ptyctl_done __ptyctl_prompt __ptyctl_wrap __ptyctl_hook __ptyctl_repair
	if [[ -n ${BLE_VERSION-} ]]; then # ble.sh replaces Readline, and remarks on each command's end.
		__ptyctl_editor=ble
		bleopt prompt_eol_mark=$'\033]133;Y;ptyctl=@NONCE@\007' exec_errexit_mark= exec_elapsed_mark= || :
	else
		for __ptyctl_keymap in emacs vi-insert; do
			builtin bind -m "$__ptyctl_keymap" -x '"\C-x\C-^": { __ptyctl_repair; } >/dev/null 2>&1' || :
			builtin bind -m "$__ptyctl_keymap" '"\C-x\C-]": ""' || :
		done
		builtin bind -m vi-command '"\C-x\C-]": vi-append-mode' || :
		if ((__ptyctl_version >= 404)); then builtin bind 'set enable-bracketed-paste on' || :; fi
	fi
	for __ptyctl_name in ${PTYCTL_NO_PAGER-}; do builtin export "$__ptyctl_name=cat" || :; done

	# With no history file, the common "history -a" would print an error at each prompt.
	if [[ -n ${PTYCTL_NO_HISTORY-} || -z ${HISTFILE-unset} ]] && ! builtin declare -F history; then
		function history { [[ -z ${HISTFILE-unset} && $* == -[anrw] ]] || builtin history "$@"; }
		builtin export -nf history
	fi
} >/dev/null 2>&1
