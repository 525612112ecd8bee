# ptyctl's hook for bash 3.2 and later.
#
# Marks go to /dev/tty, since the shell's own output may be redirected. The
# prompt commands discard theirs, which keeps them out of a trace.

__ptyctl_count=0
__ptyctl_version=${__ptyctl_version:-$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))}
__ptyctl_before='{ __ptyctl_done && : "$_"; } 2>/dev/null 9>&1 >/dev/null'
__ptyctl_after='{ __ptyctl_prompt && : "$_"; } >/dev/null 2>&1'

# Says that a command has ended with status $1.
__ptyctl_say() {
	if [[ -n ${PTYCTL_NO_HISTORY-} ]]; then HISTFILE=; fi # Each time, since an rc file may be read again.
	__ptyctl_count=$((__ptyctl_count + 1)) __ptyctl_said=1
	builtin local options="$2"
	if [[ $- == *[xv]* ]]; then options+=';traced'; fi
	if [[ ${PROMPT_COMMAND[*]-} != "${__ptyctl_commands-}" ]]; then
		options+=';changed'
		if builtin jobs -p % >/dev/null 2>&1; then options+=';jobs'; fi
	fi
	builtin printf '\033]133;D;%s;ptyctl=@NONCE@;n=%s%s;cwd=%s\007' \
		"$1" "$__ptyctl_count" "$options" "${PWD//[[:cntrl:]]/?}" >/dev/tty
}

# Runs before the user's prompt commands, and hands them the status.
__ptyctl_done() {
	builtin local status="$?" options=
	if [[ -p /dev/fd/9 ]]; then options=';piped'; fi # That is the shell's own output.
	if [[ $- == *v* ]]; then # The shell has just printed this command.
		options+=";back=$((${#__ptyctl_before} + 2))"
	fi
	__ptyctl_say "$status" "$options"
	return "$status"
}

# Runs after the user's prompt commands, which may have replaced the prompts.
__ptyctl_prompt() {
	builtin local status="$?"
	if [[ -z ${__ptyctl_said-} ]]; then # The first prompt command was replaced, or failed.
		__ptyctl_say "$status" ';replaced'
	fi
	__ptyctl_said=
	__ptyctl_hook
	__ptyctl_commands=${PROMPT_COMMAND[*]-}
	builtin set +H

	builtin local start='\e]133;A;ptyctl=@NONCE@\a' abilities=';shell=bash'
	if ((__ptyctl_version >= 404)); then
		abilities+=';exec'
		if [[ -o emacs || -o vi ]]; then abilities+=';paste'; fi
		__ptyctl_wrap PS0 "$start" '\e]133;C;ptyctl=@NONCE@\a'
	fi
	__ptyctl_wrap PS2 "\\[$start\\]" '\[\e]133;M;ptyctl=@NONCE@\a\]'
	__ptyctl_wrap PS1 "\\[$start\\]" "\\[\\e]133;B;ptyctl=@NONCE@$abilities\\a\\]"

	# Child shells must not inherit any of this, even under set -a.
	builtin export -n PS0 PS1 PS2 PROMPT_COMMAND "${!__ptyctl_@}"
	return "$status"
}

# Puts marks $2 and $3 at the ends of the prompt named $1, and nowhere else in it.
__ptyctl_wrap() {
	builtin local text="${!1-}" old
	if [[ $text == "$2"*"$3" ]]; then return; fi
	for old in "$2" "$3" '\[\e]133;B;ptyctl=@NONCE@;shell=bash;exec'{,';paste'}'\a\]'; do
		text=${text//"$old"/}
	done
	builtin printf -v "$1" %s "$2$text$3"
}

# Puts the prompt commands at both ends of the user's. Where PROMPT_COMMAND can
# be an array, a high index outlives a plain assignment.
__ptyctl_hook() {
	if [[ ${PROMPT_COMMAND-} != "$__ptyctl_before"* ]]; then
		PROMPT_COMMAND=$__ptyctl_before${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}
	fi
	if ((__ptyctl_version < 501)); then
		if [[ $PROMPT_COMMAND != *"$__ptyctl_after" ]]; then PROMPT_COMMAND+=$'\n'$__ptyctl_after; fi
	elif [[ ${PROMPT_COMMAND[*]: -1} != "$__ptyctl_after" ]]; then
		builtin local index
		for index in "${!PROMPT_COMMAND[@]}"; do
			if [[ ${PROMPT_COMMAND[index]} == "$__ptyctl_after" ]]; then builtin unset 'PROMPT_COMMAND[index]'; fi
		done
		PROMPT_COMMAND[index + 100]=$__ptyctl_after
	fi
}

# Reports a prompt that was drawn without the hook.
__ptyctl_late() {
	__ptyctl_say "${1-0}" ';late'
}

# ptyctl presses this key when the shell edits a line and has not said why.
__ptyctl_repair() {
	builtin local status="$?"
	if [[ ${PROMPT_COMMAND[*]-} != *__ptyctl_* ]]; then
		__ptyctl_late "$status"
		__ptyctl_prompt
	fi
}

{
	__ptyctl_hook
	builtin export -nf __ptyctl_say __ptyctl_done __ptyctl_prompt __ptyctl_wrap __ptyctl_hook \
		__ptyctl_late __ptyctl_repair
	for __ptyctl_keymap in emacs vi-insert; do
		builtin bind -m "$__ptyctl_keymap" -x '"\C-x\C-^": { __ptyctl_repair; } >/dev/null 2>&1' || :
	done
	for __ptyctl_name in ${PTYCTL_NO_PAGER-}; do builtin export "$__ptyctl_name=cat"; done
	builtin bind 'set enable-bracketed-paste on' || :
} >/dev/null 2>&1
