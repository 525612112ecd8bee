//go:build unix

package ptycore

import "testing"

// OpenConsole.exe 1.23 begins so (VtIo::StartIfNeeded in microsoft/terminal), and holds its
// program back for three seconds unless the query is answered. Keys must stay plain bytes.
func TestTheBundledConsolesGreetingIsAnsweredAndLeavesNoText(t *testing.T) {
	d := drive(t, script(t, `stty -icanon -echo; printf '\033[c\033[?1004h\033[?9001h'
		head -c 9 | tr '\033' E; printf ' key? '; head -c 3 | tr '\033' E; echo ' end'; read x`))
	if got := d.wait(until(`key\? `)).Output; got != "E[?62;22c key? " {
		t.Errorf("the output is %q", got)
	}
	d.keys("Up")
	if got := d.tail(TailOptions{}).Output; got != "E[?62;22c key? E[A end\n" {
		t.Errorf("the output is %q", got)
	}
}
