# Runs each line of stdin, which is one quoted command, and then prints the delimiter.
# The pipes move to descriptors 6 to 8, out of the commands' way.
__ptyctl_nl='
'
# After "command" a syntax error does not end the shell. zsh needs no such word.
if command eval : 2>/dev/null; then __ptyctl_do=command; else __ptyctl_do=builtin; fi

# It runs at the head of the loop, which a command's "continue 2" does not skip.
__ptyctl_delimit() {
	# After signal N, ksh has 256+N and yash 384+N, where other shells have 128+N.
	__ptyctl_status=$((__ptyctl_status > 255 ? __ptyctl_status % 128 + 128 : __ptyctl_status))
	"$__ptyctl_do" printf '%s%s %d\n' @DELIMITER@ "$__ptyctl_status" >&7
	"$__ptyctl_do" printf '%s%s %d\n' @DELIMITER@ "$__ptyctl_status" >&8
	__ptyctl_status=0
}

# A shell cannot take back an exit, but a subshell can carry on with all that it
# had. This is text and no function, in which declarations would be local.
__ptyctl_resume='{ __ptyctl_status=$?; (eval "$__ptyctl_serve") </dev/null >&7 2>&8; \exit $?; } 2>/dev/null'
# Each exit costs a waiting process or some stack, of which zsh has enough for about
# 200. So a shell outlasts 100, and the next one ends it.
__ptyctl_lives=101
__ptyctl_serve='case $((__ptyctl_lives -= 1)) in 0) trap - EXIT ;; *) trap "$__ptyctl_resume" EXIT ;; esac
__ptyctl_where; __ptyctl_home=$__ptyctl_here
while { __ptyctl_delimit; IFS= "$__ptyctl_do" read -r __ptyctl_line <&6 && eval "__ptyctl_line=$__ptyctl_line"; } 2>/dev/null; do
	for __ptyctl_once in 1; do "$__ptyctl_do" eval "$__ptyctl_line"; done
	{ __ptyctl_status=$?; } 2>/dev/null
done
trap - EXIT
"$__ptyctl_do" exit'

# zsh, BusyBox and bash 3.2 run that trap only once. Their exit becomes a function that
# serves on and never returns, except in the command's own subshells.
__ptyctl_where() { __ptyctl_here=${ZSH_SUBSHELL-}; }
__ptyctl_exit() {
	set -- "${1-$?}"
	__ptyctl_where
	[ "$__ptyctl_here" = "$__ptyctl_home" ] && [ "$__ptyctl_lives" != 0 ] || "$__ptyctl_do" exit "$1"
	__ptyctl_status=$(($1 & 255))
	__ptyctl_serve_on </dev/null >&7 2>&8
	"$__ptyctl_do" exit $? # A later command has said "return". The one that exited must not go on.
}
__ptyctl_serve_on() { eval "$__ptyctl_serve"; }
if [ -n "${ZSH_VERSION-}" ]; then
	eval 'exit() { __ptyctl_exit "$@"; }'
	__ptyctl_resume=
elif case ${BASH_VERSION-} in [34].*) [ -z "$(trap '(trap "echo again" EXIT)' EXIT)" ] ;; *) false ;; esac; then
	# BASH_SUBSHELL does not count a process substitution, and there is no BASHPID.
	__ptyctl_where() { __ptyctl_here=$(exec /bin/sh -c 'echo $PPID' 2>/dev/null); }
	case $SHELLOPTS in *posix*) alias exit=__ptyctl_exit ;; *) eval 'exit() { __ptyctl_exit "$@"; }' ;; esac
	# The trap is left for one fatal error. Under set -e, an unset variable reaches it with status 0.
	__ptyctl_resume='{ __ptyctl_status=$?; case $__ptyctl_status$- in 0*e*) __ptyctl_status=1 ;; esac
		__ptyctl_resume=-; (eval "$__ptyctl_serve") </dev/null >&7 2>&8; command exit $?; } 2>/dev/null'
elif [ -z "${BASH_VERSION-}" ] && case $(readlink /proc/$$/exe 2>/dev/null) in */busybox*) ;; *) false ;; esac; then
	__ptyctl_where() { IFS=' ' command read -r __ptyctl_here __ptyctl_rest </proc/self/stat; }
	alias exit=__ptyctl_exit
fi

{
	# With <&, bash 3.2 shares its input buffer between the two descriptors, and frees it
	# twice. >& makes the same copy without that, but Korn shells refuse it for an input.
	if [ -n "${BASH_VERSION-}" ]; then exec 6>&0; else exec 6<&0; fi
	exec 7>&1 8>&2 </dev/null
	__ptyctl_status=0
	eval "$__ptyctl_serve"
}
