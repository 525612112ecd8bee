# The rc file that each Korn shell reads when ENV is not set.
case ${KSH_VERSION-} in
'') ;;
*MIRBSD*) if [ -r ~/.mkshrc ]; then . ~/.mkshrc; fi ;;
*) if [ -r ~/.kshrc ]; then . ~/.kshrc; fi ;;
esac
