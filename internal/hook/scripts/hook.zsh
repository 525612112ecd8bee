# ptyctl's hook for zsh 5.3 and later.
#
# Marks go to /dev/tty, since the shell's own output may be redirected. The line
# editor says when the prompt is ready, because themes rewrite the prompt itself.

typeset -gi __ptyctl_count=0

__ptyctl_mark() {
	builtin print -rn -- $'\e]133;'"$1;ptyctl=@NONCE@${2-}"$'\a' >/dev/tty
}

# Says that a command has ended with status $1.
__ptyctl_say() {
	local flags=${${-//[^xv]}:+;traced}
	emulate -L zsh -o no_xtrace
	__ptyctl_said=1
	local commands="${precmd_functions:#__ptyctl_*} ${preexec_functions:#__ptyctl_*} $functions[precmd] $functions[preexec]"
	[[ $commands == "$__ptyctl_commands" ]] || flags+=';changed'
	typeset -g __ptyctl_commands=$commands
	(($#jobstates == 0)) || flags+=';jobs'
	[[ -z $PTYCTL_NO_HISTORY ]] || HISTFILE= SAVEHIST=0 # Each time, since an rc file may be read again.
	__ptyctl_mark "D;$1" ";n=$((++__ptyctl_count))${2-}$flags;cwd=${PWD//[[:cntrl:]]/?}"
}

# The first and the last of the precmd functions, and the last preexec function.
__ptyctl_done() { __ptyctl_say $? }
__ptyctl_prompt() { __ptyctl_hook; builtin unsetopt bang_hist; builtin setopt interactive_comments }
__ptyctl_start() {
	emulate -L zsh -o no_xtrace
	local text=${${${${1//\%/%25}//;/%3B}//$'\n'/%0A}//$'\t'/%09}
	(($#1 > 1000)) || __ptyctl_mark E ";text=${text//[[:cntrl:]]/?}"
	__ptyctl_mark C
}

__ptyctl_ready() {
	local code=$?
	emulate -L zsh
	# ptyctl's pastes go past the user's widgets: oh-my-zsh's would quote what follows a URL.
	builtin bindkey -M main '^X^^^[[200~' .bracketed-paste
	builtin bindkey -M vicmd '^X^^^[[200~' .bracketed-paste
	case $CONTEXT in
	cont) __ptyctl_mark M ;;
	start)
		if [[ -z $__ptyctl_said ]]; then # The precmd functions were replaced, or one failed.
			__ptyctl_say $code ';replaced'
			__ptyctl_hook
		fi
		__ptyctl_said=
		__ptyctl_mark B ';shell=zsh;exec;paste'
		;;
	esac
}

# A theme that redraws the prompt later has set a new one, without marks.
__ptyctl_redraw() {
	__ptyctl_wrap
	zle .reset-prompt
}

# Marks the prompts as the shell's own drawing.
__ptyctl_wrap() {
	[[ -o prompt_percent ]] || return 0
	emulate -L zsh -o no_xtrace
	local name text start=$'%{\e]133;A;ptyctl=@NONCE@\a%}' end=$'%{\e]133;Z;ptyctl=@NONCE@\a%}'
	for name in PS1 PS2 RPS1 RPROMPT; do
		text=${${${(P)name}//$start}//$end}
		[[ -z $text ]] || typeset -g +x $name=$start$text$end
	done
	# This is printed as soon as a command has ended, before any hook runs.
	typeset -g +x PROMPT_EOL_MARK=$start${${PROMPT_EOL_MARK-%B%S%#%s%b}//$start}
}

__ptyctl_hook() {
	__ptyctl_wrap
	emulate -L zsh -o no_xtrace
	typeset -ga precmd_functions preexec_functions
	precmd_functions=(__ptyctl_done ${precmd_functions:#__ptyctl_*} __ptyctl_prompt)
	preexec_functions=(${preexec_functions:#__ptyctl_*} __ptyctl_start)
	[[ -o zle ]] && zmodload zsh/zle zsh/zleparameter || return 0
	if [[ ${widgets[zle-line-init]} != user:azhw:zle-line-init || -z $__ptyctl_hooked ]]; then
		typeset -g __ptyctl_hooked=1
		autoload -Uz add-zle-hook-widget
		add-zle-hook-widget line-init __ptyctl_ready
	fi
	[[ ${widgets[reset-prompt]} != builtin ]] || zle -N reset-prompt __ptyctl_redraw
}

# Runs once the user's start-up files have, just before the first prompt.
__ptyctl_first() {
	[[ -z ${PTYCTL_NO_PAGER-} ]] || builtin export ${^=PTYCTL_NO_PAGER}=cat
	__ptyctl_say 0
	__ptyctl_prompt
}

# Reports a prompt that was drawn without the hook.
__ptyctl_late() {
	__ptyctl_say 0 ';late'
	__ptyctl_prompt
}
