# Stays as the parent of a session's shell or a command, to report how that ends. An engine's
# exit status cannot: it is the same for a broken link and for a command that fails.

unset __ptyctl_script __ptyctl_swept
exec 3>&2 2>/dev/null
trap : HUP INT QUIT TERM
trap __ptyctl_swept=1 USR1
# Linux ignores this limit. It marks a daemon that has overwritten its environment, as nginx does.
[ "$(ulimit -m)" != unlimited ] || ulimit -S -m @LIMIT_KB@
@BEFORE@
printf '@MARK@' "ready $$" >&3
(
	exec 2>&3 3>&-
	@START@
)
code=$? strays=0 found= supervisor=$$
@AFTER@
printf '@MARK@' "exit $code $strays$found" >&3
