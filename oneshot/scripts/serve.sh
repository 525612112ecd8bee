# Runs each line of stdin, which is one quoted command, and then prints the mark.
# The pipes move to descriptors 6 to 8, out of the commands' way.
__ptyctl_nl='
'
# After "command" a syntax error does not end the shell. zsh needs no such word.
if command eval : 2>/dev/null; then __ptyctl_do=command; else __ptyctl_do=builtin; fi

__ptyctl_mark() {
	"$__ptyctl_do" printf '%s%s %d\n' @MARK@ "$1" >&7
	"$__ptyctl_do" printf '%s%s %d\n' @MARK@ "$1" >&8
}

# A shell cannot take back an exit, but a subshell can carry on with all that it
# had. This is text and no function, in which declarations would be local.
__ptyctl_resume='{ __ptyctl_mark $?; (eval "$__ptyctl_serve") </dev/null >&7 2>&8; \exit $?; } 2>/dev/null'
__ptyctl_serve='trap "$__ptyctl_resume" EXIT
__ptyctl_level=${ZSH_SUBSHELL-}
while { IFS= read -r __ptyctl_line <&6 && eval "__ptyctl_line=$__ptyctl_line"; } 2>/dev/null; do
	for __ptyctl_once in 1; do "$__ptyctl_do" eval "$__ptyctl_line"; done
	{ __ptyctl_mark $?; } 2>/dev/null
done
trap - EXIT
"$__ptyctl_do" exit'

# zsh runs the trap only once, and hides from it the status of a function's exit.
if [ -n "${ZSH_VERSION-}" ]; then
	eval 'exit() {
		set -- "${1-$?}"
		((ZSH_SUBSHELL == __ptyctl_level)) || builtin exit "$1"
		__ptyctl_mark "$(($1 & 255))"
		eval "$__ptyctl_serve" </dev/null >&7 2>&8
	}'
	__ptyctl_resume=
fi

{ exec 6<&0 7>&1 8>&2 </dev/null; __ptyctl_mark 0; eval "$__ptyctl_serve"; }
