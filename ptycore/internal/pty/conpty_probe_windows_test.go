package pty

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/ptyctl/ptyctl/internal/turn"
)

func init() {
	children["console-mode"] = func() {
		mode, _ := strconv.Atoi(os.Args[1])
		_ = windows.SetConsoleMode(windows.Stdin, uint32(mode))
		fmt.Println("ready")
		time.Sleep(time.Hour)
	}
}

const (
	lineInput = windows.ENABLE_PROCESSED_INPUT | windows.ENABLE_LINE_INPUT
	echoInput = windows.ENABLE_ECHO_INPUT
)

var hidden = turn.TTYState{Discipline: turn.Hidden}

func startInMode(t *testing.T, mode int) *consoleRig {
	t.Helper()
	c := startConsole(t, childSpec(t, "console-mode", strconv.Itoa(mode)))
	c.expect("ready")
	return c
}

func (c *consoleRig) shows(want turn.TTYState) {
	c.t.Helper()
	if got, _ := c.Probe(); got != want {
		c.t.Errorf("Probe = %+v, want %+v", got, want)
	}
}

func TestConsoleShowsOnlyALineWithoutEcho(t *testing.T) {
	secret := startInMode(t, lineInput)
	for _, mode := range []int{lineInput | echoInput, 0, echoInput, windows.ENABLE_VIRTUAL_TERMINAL_INPUT} {
		startInMode(t, mode).shows(turn.TTYState{})
		secret.shows(hidden)
	}
	secret.close()
	secret.shows(turn.TTYState{})
}

func TestProbingSurvivesTheCtrlCAndClosingOfOtherConsoles(t *testing.T) {
	secret := startInMode(t, lineInput)
	for _, signal := range []string{"SIGINT", "SIGHUP", "SIGKILL"} {
		other := startInMode(t, lineInput)
		other.shows(hidden)
		go func() {
			_ = other.Signal(signal)
			_ = other.hangup()
		}()
		for ended := false; !ended; {
			other.ReadTermios()
			select {
			case <-other.ended:
				ended = true
			default:
			}
		}
		secret.shows(hidden)
	}
}

func TestAConsoleThatHangsDoesNotStopTheProbingOfOthers(t *testing.T) {
	secret, stuck := startInMode(t, lineInput), startInMode(t, lineInput)
	stuck.shows(hidden)
	host := consoleProcess(stuck.Terminal.(*conPTY).console)
	suspendProcess(host)
	defer killProcess(host)
	stuck.shows(turn.TTYState{})
	secret.shows(hidden)
}
