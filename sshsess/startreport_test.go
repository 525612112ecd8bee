package sshsess

import (
	"strings"
	"testing"
)

func TestTheStartReportAndNothingElseIsRemovedWhereverOutputIsCut(t *testing.T) {
	const before, after = "noise \x1e \x1eNON", "\x1eNONCE;7;;again\x1e rest"
	output := before + "\x1eNONCE;42;;::1 22\x1e" + after
	for size := 1; size <= len(output); size++ {
		var passed strings.Builder
		var got startReport
		filter := newStartReportFilter(&passed, "NONCE", func(r startReport) { got = r })
		for i := 0; i < len(output); i += size {
			_, _ = filter.Write([]byte(output[i:min(i+size, len(output))]))
		}
		if passed.String() != before+after || got != (startReport{pid: 42, server: "::1 22"}) {
			t.Errorf("in pieces of %d: passed %q, and found %+v", size, passed.String(), got)
		}
	}
}

func TestAStartReportCannotNameEveryProcess(t *testing.T) {
	for _, pid := range []string{"1", "0", "-1", "", "2 3"} {
		if r := parseStartReport(pid + ";;"); r.pid != 0 {
			t.Errorf("%q gives the process %d", pid, r.pid)
		}
	}
}
