//go:build unix

package proc

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/internal/turn"
)

// A kinfoProc lays out FreeBSD's struct by the sizes of its fields, and so checks the offsets.
type kinfoProc struct {
	Size, Layout                              int32
	Pointers                                  [8]uint64
	PID, Parent, Group, TTYGroup, SID, TTYSID int32
	JobCount, Spare                           int16
	OldDevice                                 uint32
	Pending, Masked, Ignored, Caught          [4]uint32
	IDs                                       [5]uint32
	GroupCount, Spare2                        int16
	Groups                                    [16]uint32
	Memory                                    [6]uint64
	ExitStatus, AccountFlags                  uint16
	Usage                                     [5]uint32
	Runtime                                   uint64
	Started, ChildTime                        [2]int64
	Flags                                     [2]int64
	TraceFlags                                int32
	State                                     byte
	Scheduling                                [5]byte
	ThreadName                                [17]byte
	Channel                                   [9]byte
	Rest                                      [668]byte
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := binary.Append(nil, binary.NativeEndian, value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func bsdThread(pid int32, state byte, channel string) kinfoProc {
	row := kinfoProc{Size: 1088, PID: pid, State: state}
	copy(row.Channel[:], channel)
	return row
}

// bsdFile returns a kinfo_file, of a character device unless the path is outside /dev.
func bsdFile(t *testing.T, path string) []byte {
	t.Helper()
	head := struct {
		Size, Type, FD, References, Flags, Pad int32
		Offset                                 int64
		VnodeType                              int32
		Rest                                   [332]byte
	}{Type: 1, VnodeType: 4}
	if path != "" && path[:5] != "/dev/" {
		head.VnodeType = 1
	}
	padded := append([]byte(path), make([]byte, 8-len(path)%8)...)
	head.Size = int32(binary.Size(head) + len(padded))
	return append(encode(t, head), padded...)
}

func TestFreeBSDsProcessTable(t *testing.T) {
	t.Parallel()
	data := encode(t, []kinfoProc{
		{Size: 1088, PID: 7, Parent: 1, Group: 2, SID: 5, Ignored: [4]uint32{1}, Started: [2]int64{9, 1}, State: 3},
		{Size: 1088, PID: 8, Parent: 7, SID: 8, Ignored: [4]uint32{2}, Masked: [4]uint32{1}, Started: [2]int64{9, 2}, State: 5},
	})
	rows, err := parseKinfo(data)
	if err != nil || len(rows) != 2 || rows[0].started == rows[1].started {
		t.Fatalf("got %+v, %v", rows, err)
	}
	for i, want := range []process{{pid: 7, parent: 1, session: 5, ignoresHUP: true}, {pid: 8, parent: 7, session: 8, zombie: true}} {
		if want.started = rows[i].started; rows[i].process != want {
			t.Errorf("got %+v, want %+v", rows[i].process, want)
		}
	}
	for _, bad := range [][]byte{data[:1500], encode(t, kinfoProc{Size: 768})} {
		if rows, err := parseKinfo(bad); err == nil {
			t.Errorf("another layout gave %+v", rows)
		}
	}
}

func TestOnFreeBSDOnlyAProvedReadIsCertain(t *testing.T) {
	t.Parallel()
	const running, sleeping, stopped = 2, 3, 4
	reads := []kinfoProc{bsdThread(7, sleeping, "wait"), bsdThread(8, sleeping, "ttyin")}
	own := slices.Concat(bsdFile(t, "/bin/cat"), bsdFile(t, "/dev/pts/3"), bsdFile(t, "/dev/null"), bsdFile(t, "/dev/pts/3"))
	cooked, asks := turn.TTYState{Discipline: turn.Cooked}, turn.Verdict{Kind: turn.Input, Certain: true}
	for name, test := range map[string]struct {
		tty     turn.TTYState
		threads []kinfoProc
		files   []byte
		want    turn.Verdict
	}{
		"cat":                    {cooked, reads, own, asks},
		"a password":             {turn.TTYState{Discipline: turn.Hidden}, reads, own, turn.Verdict{Kind: turn.Secret, Certain: true}},
		"beside a busy thread":   {cooked, append(reads[:2:2], bsdThread(8, running, "")), own, turn.Verdict{Kind: turn.Input}},
		"sleep":                  {cooked, []kinfoProc{bsdThread(8, sleeping, "nanslp")}, own, turn.Verdict{}},
		"select":                 {cooked, []kinfoProc{bsdThread(8, sleeping, "select")}, own, turn.Verdict{}},
		"a stopped reader":       {cooked, []kinfoProc{bsdThread(8, stopped, "ttyin")}, own, turn.Verdict{}},
		"a reader that woke":     {cooked, []kinfoProc{bsdThread(8, running, "ttyin")}, own, turn.Verdict{}},
		"unread input":           {turn.TTYState{Discipline: turn.Cooked, Unread: true}, reads, own, turn.Verdict{}},
		"a relay":                {turn.TTYState{Discipline: turn.Transparent}, reads, own, turn.Verdict{}},
		"a serial port":          {cooked, reads, slices.Concat(own, bsdFile(t, "/dev/cuau0")), turn.Verdict{}},
		"a device with no name":  {cooked, reads, slices.Concat(own, bsdFile(t, "")), turn.Verdict{}},
		"files that are hidden":  {cooked, reads, nil, turn.Verdict{}},
		"files that are cut off": {cooked, reads, own[:len(own)-8], turn.Verdict{}},
		"files of no size":       {cooked, reads, make([]byte, 400), turn.Verdict{}},
	} {
		threads, err := parseKinfo(encode(t, test.threads))
		if err != nil {
			t.Fatal(err)
		}
		state := withReader(test.tty, 7, threads, func(int) []byte { return test.files })
		got := turn.Decide(turn.Evidence{TTY: state, Phase: turn.Executing, Silence: time.Second})
		if got.Rule = ""; got != test.want || state.Leader {
			t.Errorf("%s: got %+v from %+v, want %+v", name, got, state, test.want)
		}
	}
}

func TestMacOSsProgramArguments(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]Program{
		"/bin/zsh|||-zsh|-i|":                      {Name: "zsh", Args: []string{"-zsh", "-i"}},
		"/opt/bin/bash|bash||A=1|B=|||ptr_munge=|": {Name: "bash", Args: []string{"bash", ""}, Env: []string{"A=1", "B="}},
		"/bin/zsh|||zsh|-":                         {},
		"":                                         {},
	} {
		data := append(encode(t, int32(2)), bytes.ReplaceAll([]byte(text), []byte("|"), []byte{0})...)
		if got, ok := parseProcArgs(data); !reflect.DeepEqual(got, want) || ok != (want.Name != "") {
			t.Errorf("%q gave %+v, %t", text, got, ok)
		}
	}
	if got, ok := parseProcArgs(nil); ok {
		t.Errorf("nothing gave %+v", got)
	}
}
