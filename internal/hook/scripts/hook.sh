# ptyctl's hook for POSIX shells, which have only their prompts to speak through.
#
# The marks are in variables that are not exported, so a child shell that
# inherits a prompt expands them to nothing.

__ptyctl_flags=$-
set +a
__ptyctl_count=${__ptyctl_count:-0} # After a resize, some editors print their last prompt again, marks and all.
__ptyctl_mark=$(printf '\033]133;')
__ptyctl_end=$(printf '\007')
__ptyctl_nonce=ptyctl=@NONCE@
__ptyctl_code='$?'
# After signal N, ksh has 256+N and yash 384+N, where other shells have 128+N.
if [ -n "${KSH_VERSION-}${YASH_VERSION-}" ]; then __ptyctl_code='$(($? > 255 ? $? % 128 + 128 : $?))'; fi
__ptyctl_done='${__ptyctl_mark+${__ptyctl_mark}D;'$__ptyctl_code';$__ptyctl_nonce;n=$((__ptyctl_count += 1));cwd=${PWD##@TOO_LONG@}$__ptyctl_end}'
__ptyctl_ready='${__ptyctl_mark+${__ptyctl_mark}B;$__ptyctl_nonce;shell=sh$__ptyctl_end}'
case $__ptyctl_flags in *a*) set -a ;; esac

PS1=$__ptyctl_done${PS1-'$ '}$__ptyctl_ready
PS2="${__ptyctl_mark}Y;$__ptyctl_nonce$__ptyctl_end${PS2-> }${__ptyctl_mark}M;$__ptyctl_nonce$__ptyctl_end"

if [ -n "${PTYCTL_NO_HISTORY-}" ]; then command export HISTFILE= 2>/dev/null; fi # "command" outlives a read-only variable.
for __ptyctl_name in ${PTYCTL_NO_PAGER-}; do command export "$__ptyctl_name=cat" 2>/dev/null; done

# mksh's editor counts the marks into the prompt's width. The kernel's editing is exact.
case ${KSH_VERSION-} in
*MIRBSD*) set +o emacs +o gmacs +o vi ;;
esac
