# ptyctl's hook for zsh 5.3 and later.
#
# Marks go to /dev/tty, since the shell's own output may be redirected, or where
# that cannot be opened to its stderr. The line editor says when the prompt is ready,
# because themes rewrite the prompt itself.

typeset -gi __ptyctl_count=0 __ptyctl_wraps

__ptyctl_mark() {
	local mark=$'\e]133;'"$1;ptyctl=@NONCE@${2-}"$'\a'
	{ builtin print -rn -- "$mark" >/dev/tty } 2>/dev/null || builtin print -rn -- "$mark" >&2
}

# Makes those assignments whose variables are not read-only. Any other would end the hook.
__ptyctl_set() {
	emulate -L zsh -o no_xtrace
	local pair
	for pair; do [[ ${(tP)${pair%%=*}} == *readonly* ]] || builtin typeset -g "$pair"; done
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
	[[ -z $PTYCTL_NO_HISTORY ]] || __ptyctl_set HISTFILE= SAVEHIST=0 # Each time, since an rc file may be read again.
	(($#PWD > @LONGEST@)) || flags+=";cwd=${PWD//[[:cntrl:]]/?}"
	__ptyctl_mark "D;$1" ";n=$((++__ptyctl_count))${2-}$flags"
}

# The first and the last of the precmd functions, and the last preexec function.
__ptyctl_done() { __ptyctl_say $? }
__ptyctl_prompt() {
	__ptyctl_hook
	builtin setopt no_bang_hist interactive_comments
	__ptyctl_set histchars=$'\x1e\x1f#' # zsh has already consulted bang_hist for the next line.
}
__ptyctl_start() {
	emulate -L zsh -o no_xtrace
	local text=${${${${1//\%/%25}//;/%3B}//$'\n'/%0A}//$'\t'/%09}
	(($#1 > 1000 || $#text > @LONGEST@)) || __ptyctl_mark E ";text=${text//[[:cntrl:]]/?}"
	__ptyctl_mark C
}

# Says that the editor reads a line. $1 is the last status.
__ptyctl_ready() {
	emulate -L zsh -o no_xtrace
	# ptyctl's pastes go past the user's widgets: oh-my-zsh's would quote what follows a URL.
	builtin bindkey -M main '^X^^^[[200~' .bracketed-paste
	builtin bindkey -M vicmd '^X^^^[[200~' .bracketed-paste
	case $CONTEXT in
	cont) __ptyctl_mark M ;;
	start)
		if [[ -z $__ptyctl_said ]]; then # The precmd functions were replaced, or one failed.
			__ptyctl_say $1 ';replaced'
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
	local name text start=$'%{\e]133;Y;ptyctl=@NONCE@\a%}' first=$'%{\e]133;A;ptyctl=@NONCE@\a%}' end=$'%{\e]133;Z;ptyctl=@NONCE@\a%}'
	for name in PS1 PS2 RPS1 RPROMPT; do
		text=${${${${(P)name}//$first}//$start}//$end}
		[[ -z $text || ${(tP)name} == *readonly* ]] || typeset -g +x $name=${${${(M)name:#PS1}:+$first}:-$start}$text$end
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
	[[ ${widgets[zle-line-init]} == user:__ptyctl_init_$__ptyctl_wraps ]] || __ptyctl_wrap_init
	[[ ${widgets[reset-prompt]} != builtin ]] || zle -N reset-prompt __ptyctl_redraw
}

# Goes ahead of the user's zle-line-init, which may fail, or edit the whole line itself.
# A plugin may wrap that wrapper in turn, so each has a number, and only the newest speaks.
__ptyctl_wrap_init() {
	local n=$((++__ptyctl_wraps)) own=:
	((! $+widgets[zle-line-init])) || { zle -A zle-line-init __ptyctl_own_$n; own="zle __ptyctl_own_$n -- \"\$@\"" }
	functions[__ptyctl_init_$n]="local code=\$?; ((__ptyctl_wraps != $n)) || __ptyctl_ready \$code; $own"
	zle -N zle-line-init __ptyctl_init_$n
}

# Runs once the user's start-up files have, just before the first prompt.
__ptyctl_first() {
	() {
		emulate -L zsh -o no_xtrace
		local name
		for name in ${=PTYCTL_NO_PAGER}; do __ptyctl_set $name=cat; builtin export $name; done
	}
	builtin zle 2>/dev/null || __ptyctl_say 0 # It runs early if one of them edits a line.
	__ptyctl_prompt
}
