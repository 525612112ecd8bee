# Finds and ends the processes of one session or command, from inside its container. It needs
# only sh and /proc, and is faster with grep and sleep.
#
# A process is ours if it has our variable or our limit, or if its parent or the leader of its
# session is ours. $supervisor is ours too, but is left out of $found.

marked() {
	grep -l -e PTYCTL_ENTERED=@ID@ -e 'resident set  *@LIMIT_BYTES@ ' /proc/[0-9]*/environ /proc/[0-9]*/limits
	[ $? = 127 ] || return 0
	for file in /proc/[0-9]*/environ /proc/[0-9]*/limits; do
		while read -r line || [ "$line" ]; do
			case $line in *PTYCTL_ENTERED=@ID@* | *'resident set '*' @LIMIT_BYTES@ '*) echo "$file" ;; esac
			line=
		done <"$file"
	done
}

# read_stat sets a process's $parent, $group, $session and $foreground, and fails if it has ended.
read_stat() {
	read -r line <"/proc/$1/stat" || return
	set -- ${line##*) }
	parent=$2 group=$3 session=$4 foreground=$6
	[ $# -gt 20 ] && [ "$1" != Z ]
}

# find_ours sets $found, and fails if that is empty. $ours remembers orphans from call to call.
find_ours() {
	for file in $(marked); do
		file=${file#/proc/}
		ours="$ours${file%/*} "
	done
	table=
	for file in /proc/[0-9]*; do
		read_stat "${file#/proc/}" && table="$table ${file#/proc/}:$parent:$session"
	done
	grown=1
	while [ "$grown" ]; do
		grown= found= kept=' '
		for row in $table; do
			pid=${row%%:*} session=${row##*:} parent=${row#*:}
			case $ours in
			*" $pid "*) ;;
			*" ${parent%:*} "* | *" $session "*) ours="$ours$pid " grown=1 ;;
			*) continue ;;
			esac
			case $ours in *" $session "*) kept="$kept$session " ;; esac
			kept="$kept$pid "
			[ "$pid" = "$supervisor" ] || found="$found $pid"
		done
	done
	ours=$kept
	[ "$found" ]
}

# read_clock sets $now, in hundredths of a second.
read_clock() {
	if read -r now line </proc/uptime; then now=$((${now%.*} * 100 + 1${now#*.} - 100)); else now=$((last + 5)); fi
	last=$now
}

# await_ours waits $1 hundredths for them to end, and meanwhile sends the signal $2, if any.
await_ours() {
	read_clock
	deadline=$((now + $1))
	while find_ours; do
		[ "$now" -lt "$deadline" ] || return
		[ -z "$2" ] || kill -s "$2" $found
		sleep 0.03 || sleep 1
		read_clock
	done
	return 0
}

# end_ours sends them the signal $1, and kills what outlasts the grace. $found has the survivors.
end_ours() {
	kill -s "$1" $found
	kill -s CONT $found
	await_ours @GRACE@ || await_ours 200 KILL
}

ours=' ' last=0
