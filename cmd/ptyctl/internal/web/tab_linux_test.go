package web

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ptyctl/ptyctl/harness"
	"github.com/ptyctl/ptyctl/harness/api"
	"github.com/ptyctl/ptyctl/internal/rig/boxtest"
	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

// pageTimeout is how long a page gets to show something, on a busy machine.
const pageTimeout = 30 * time.Second

// A tab is the page of a site, as a person uses it.
type tab struct {
	*site
	browser *chromium
	id      string
	bin     string // the folder that is its PATH
}

// newTab opens the page of a new site.
func newTab(t *testing.T, browser *chromium, env ...string) *tab {
	t.Helper()
	bin := fewPrograms(t)
	p := newSite(t, append(env, "PATH="+bin)...).open(browser)
	p.bin = bin
	p.shows("#empty", "No terminals")
	return p
}

// open shows the site in another window. An uncaught exception fails the test.
func (s *site) open(browser *chromium) *tab {
	t := s.t
	t.Helper()
	p := &tab{site: s, browser: browser}
	var target struct{ TargetID, SessionID string }
	for _, method := range []string{"Target.createTarget", "Target.attachToTarget"} {
		args := params{"url": "about:blank", "targetId": target.TargetID, "flatten": true}
		if err := browser.call("", method, args, &target); err != nil {
			t.Fatal(err)
		}
	}
	p.id = target.SessionID
	t.Cleanup(func() {
		for _, fault := range browser.faultsOf(p.id) {
			t.Error(fault)
		}
		if err := browser.call("", "Target.closeTarget", params{"targetId": target.TargetID}, &target); err != nil {
			t.Error(err)
		}
	})
	p.do("Runtime.enable", nil)
	p.do("Log.enable", nil)
	p.do("Emulation.setFocusEmulationEnabled", params{"enabled": true})
	p.resize(1280, 800)
	p.do("Page.navigate", params{"url": p.URL()})
	return p
}

// fewPrograms returns a folder with what the tests run. The Settings view would
// start every shell that is on the machine's own PATH.
func fewPrograms(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"bash", "sh", "cat", "false", "head", "seq", "sleep", "stty", "wc", "yes"} {
		if err := os.Symlink(testenv.Need(t, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (p *tab) do(method string, args params) {
	p.t.Helper()
	if err := p.browser.call(p.id, method, args, new(struct{})); err != nil {
		p.t.Fatal(err)
	}
}

func (p *tab) resize(width, height int) {
	p.t.Helper()
	p.do("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// eval returns an expression's value as JSON, or else what went wrong. In it, $
// finds an element, and each %s is an argument as JSON.
func (p *tab) eval(format string, args ...any) string {
	quoted := make([]any, len(args))
	for i, arg := range args {
		quoted[i], _ = json.Marshal(arg)
	}
	expression := "(async ($) => " + fmt.Sprintf(format, quoted...) + ")((s) => document.querySelector(s))"
	var out struct {
		Result struct {
			Value       json.RawMessage
			Description string
		}
		ExceptionDetails *struct{}
	}
	err := p.browser.call(p.id, "Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}, &out)
	if err != nil || out.ExceptionDetails != nil {
		return fmt.Sprint(err, " ", out.Result.Description)
	}
	return string(out.Result.Value)
}

// until waits for an expression to be true. It looks once for each painting.
func (p *tab) until(condition string, args ...any) {
	p.t.Helper()
	for deadline := time.Now().Add(pageTimeout); ; p.eval("new Promise(requestAnimationFrame)") {
		got := p.eval(condition, args...)
		if got == "true" {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s with %q is %s; the page has:\n%s", condition, args, got, p.eval("document.body.innerText"))
		}
	}
}

// shows waits for an element to be visible with some text.
func (p *tab) shows(selector, text string) {
	p.t.Helper()
	p.until("$(%s).checkVisibility() && $(%[1]s).textContent.includes(%s)", selector, text)
}

func (p *tab) focusIsOn(selector string) {
	p.t.Helper()
	p.until("document.activeElement.matches(%s)", selector)
}

type point struct{ x, y float64 }

// middleOf waits for an element, and scrolls to it.
func (p *tab) middleOf(selector string) point {
	p.t.Helper()
	p.until("$(%s).checkVisibility()", selector)
	var box struct{ X, Y, Width, Height float64 }
	got := p.eval(`($(%s).scrollIntoView({block: "center"}), $(%[1]s).getBoundingClientRect().toJSON())`, selector)
	if err := json.Unmarshal([]byte(got), &box); err != nil {
		p.t.Fatal(got)
	}
	return point{box.X + box.Width/2, box.Y + box.Height/2}
}

func (p *tab) mouse(event string, at point) {
	p.t.Helper()
	p.do("Input.dispatchMouseEvent", params{"type": event, "x": at.x, "y": at.y, "button": "left", "clickCount": 1})
}

func (p *tab) click(selector string) {
	p.t.Helper()
	at := p.middleOf(selector)
	p.mouse("mousePressed", at)
	p.mouse("mouseReleased", at)
}

// press presses keys, named as a browser names them, with any of Alt+, Ctrl+ and Shift+.
func (p *tab) press(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		modifiers := 0
		for prefix, bit := range map[string]int{"Alt+": 1, "Ctrl+": 2, "Shift+": 8} {
			if strings.Contains(key, prefix) {
				key, modifiers = strings.Replace(key, prefix, "", 1), modifiers|bit
			}
		}
		code := map[string]int{"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "a": 'A', "c": 'C', "v": 'V', "z": 'Z'}[key]
		event := params{"type": "keyDown", "key": key, "modifiers": modifiers, "windowsVirtualKeyCode": code}
		if key == "n" {
			event["code"] = "KeyN"
		}
		if key == "Enter" {
			event["text"] = "\r"
		} else if len(key) == 1 && modifiers == 0 {
			event["text"] = key
		}
		p.do("Input.dispatchKeyEvent", event)
		p.do("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
	}
}

// enter types a line a key at a time.
func (p *tab) enter(line string) {
	p.t.Helper()
	p.press(append(strings.Split(line, ""), "Enter")...)
}

// insert types text at once, as an input method does.
func (p *tab) insert(text string) {
	p.t.Helper()
	p.do("Input.insertText", params{"text": text})
}

// TestPage shares one browser, which is slow to start, among its tests.
func TestPage(t *testing.T) {
	testenv.Large(t)
	t.Parallel()
	browser := startChromium(t)
	for name, test := range map[string]func(*tab){
		"OpenTypeReadAndCloseByKeyboardAlone":  openTypeReadAndClose,
		"APasswordPromptRisesToTheTop":         passwordPromptRises,
		"MarkupStaysText":                      markupStaysText,
		"AFloodLeavesThePageResponsive":        floodLeavesPageResponsive,
		"AnEndlessLineIsLaidOutInPieces":       endlessLineIsRead,
		"AHiddenCursorIsNotFollowed":           hiddenCursorIsNotFollowed,
		"CtrlCOvertakesAPaste":                 ctrlCOvertakesAPaste,
		"KeysAndPastesFollowTheModes":          keysFollowModes,
		"ChineseIsComposedAtTheCursor":         chineseAtTheCursor,
		"WatchingTakesNothingFromTheAgent":     watchingTakesNothing,
		"TheFocusNeverPassesToAnotherSession":  focusNeverPassesOn,
		"AClickOutlastsAChangeOfStatus":        clickOutlastsChange,
		"SelectedTextIsCopiedAndPasted":        copyAndPaste,
		"MoreWindowsThanConnectionsAllWork":    manyWindowsWork,
		"UnreadInputIsDroppedWithANotice":      unreadInputIsDropped,
		"AReloadKeepsItsPlace":                 reloadKeepsPlace,
		"NoTokenAForeignHostOrOriginIsRefused": othersAreRefused,
		"SaveLandsWhole":                       saveLandsWhole,
		"AConflictKeepsTheEdits":               conflictKeepsEdits,
		"ARefusedValueBlocksSave":              refusedValueBlocksSave,
		"PresetsAreAddedEditedAndRemoved":      presetsAreEdited,
		"ABrokenConfigCanBeMended":             brokenConfigIsMended,
		"EditsOutlastAFileThatIsNotTOML":       editsOutlastBadSyntax,
		"ANewPresetIsGivenNoBase":              newPresetHasNoBase,
		"PasswordReachesItsPrompt":             passwordReachesItsPrompt,
		"CancelledOpenTakesNoKeys":             cancelledOpenTakesNoKeys,
		"CtrlCCopiesOnceAndThenInterrupts":     ctrlCCopiesOnceAndThenInterrupts,
		"WrappedLinesAreCopiedWhole":           wrappedLinesAreCopiedWhole,
		"MouseReachesAProgramThatAsks":         mouseReachesAProgramThatAsks,
		"DoubleClickClosesOne":                 doubleClickClosesOne,
		"PageSaysWhichSession":                 pageSaysWhichSession,
		"SuspendedServerIsNotLive":             suspendedServerIsNotLive,
		"UnreachableSessionIsNotLive":          unreachableSessionIsNotLive,
		"NewQuestionComesIntoView":             newQuestionComesIntoView,
		"IdlePageMakesNoCalls":                 idlePageMakesNoCalls,
		"QuestionRaisesANotification":          questionRaisesANotification,
		"CommandsOpenTheirOutput":              commandsOpenTheirOutput,
		"WholeTranscriptIsSearchedAndPaged":    wholeTranscriptIsSearchedAndPaged,
		"LoadedLinesStay":                      loadedLinesStay,
		"KeptTranscriptIsRead":                 keptTranscriptIsRead,
		"SSHHostIsSetUpTestedAndUsed":          sshHostIsSetUpTestedAndUsed,
		"SSHPasswordIsTypedInThePage":          sshPasswordIsTypedInThePage,
		"EngineThatCannotConnectFails":         engineThatCannotConnectFails,
		"SecondClickOverwritesNothing":         secondClickOverwritesNothing,
		"PresetChangedElsewhereIsAConflict":    presetChangedElsewhereIsAConflict,
		"TestOpensThePreset":                   testOpensThePreset,
		"HangingTestsLeaveSaveAlone":           hangingTestsLeaveSaveAlone,
		"DefaultShellsFieldsAreItsOwn":         defaultShellsFieldsAreItsOwn,
		"MisspeltKeyHidesNothing":              misspeltKeyHidesNothing,
		"PresetsKeepWhatWasNotMeantToGo":       presetsKeepWhatWasNotMeantToGo,
		"ShellsHaveAVersionAndATest":           shellsAreTested,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newTab(t, browser))
		})
	}
	t.Run("ContainerIsSetUpTestedAndUsed", func(t *testing.T) {
		t.Parallel()
		podman := boxtest.NewPodman(t)
		p := newTab(t, browser, podman.Env...)
		p.writeProgram("podman", "PATH='"+os.Getenv("PATH")+`' exec podman "$@"`)
		containerIsSetUpTestedAndUsed(p, podman)
	})
}

// agent carries out an operation as an owner other than the page's.
func agent[In, Out any](s *site, op api.Op[In, Out], in In) Out {
	s.t.Helper()
	req := harness.Request{Caller: s.caller, Operation: string(op)}
	req.Caller.Owner = "agent"
	req.Input, _ = op.Encode(in)
	result, err := s.host.Call(s.t.Context(), req)
	if err != nil {
		s.t.Fatalf("%s: %v", op, err)
	}
	return result.Value.(Out)
}

// alter has a function change an operation's results from now on, or with nil no longer.
func (s *site) alter(operation string, change alteration) {
	s.altered.Store(operation, change)
}

func (s *site) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.home, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}
