//go:build unix

package ptycore

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptyctl/ptyctl/internal/rig/testenv"
)

func (d *driver) wantFile(want string) {
	d.t.Helper()
	if got, err := os.ReadFile(filepath.Join(d.identity.dir, "file")); string(got) != want {
		d.t.Errorf("the file has %d bytes, %.40q, %v; want %d, %.40q", len(got), got, err, len(want), want)
	}
}

func TestShellsInAGBKLocale(t *testing.T) {
	t.Parallel()
	locale := testenv.GBKLocale(t)
	open := func(t *testing.T, shell string) *driver {
		t.Helper()
		opts := cleanShell(t, shell)
		opts.Encoding, opts.Spec.Env = "gbk", append(opts.Spec.Env, locale...)
		return drive(t, opts)
	}

	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			d := open(t, shell)
			d.run("x='你好誠'; echo ${#x} $x\nprintf %s $x >file", "3 你好誠\n", 0) // 誠 ends in a backslash's byte.
			d.wantFile("\xc4\xe3\xba\xc3\xd5\x5c")
			if cwd := d.send("mkdir 目录; cd 目录").Status.Cwd; filepath.Base(cwd) != "目录" {
				t.Errorf("cwd = %q", cwd)
			}
			if texts, screen := d.commandTexts(), d.screenNow(); texts[1] != "mkdir 目录; cd 目录" || !strings.Contains(screen, "3 你好誠") {
				t.Errorf("history = %q, screen = %q", texts, screen)
			}
			d.run(`printf '\304'; (exit 3)`, "\ufffd", 3)
		})
	}

	t.Run("a person splits characters", func(t *testing.T) {
		d := open(t, "bash")
		for _, b := range []byte("echo 你好 >file\r") {
			if err := d.Type(t.Context(), []byte{b}); err != nil {
				t.Fatal(err)
			}
		}
		d.ran(1)
		d.wantFile("\xc4\xe3\xba\xc3\n")
	})

	t.Run("a long command", func(t *testing.T) {
		d := open(t, "bash")
		d.run("x="+strings.Repeat("你", writeBytes)+"; echo ${#x}", "4096\n", 0)
	})
}

func TestALongCookedLineIsEncodedWhole(t *testing.T) {
	t.Parallel()
	for character, encoded := range map[string]string{"你": "\xc4\xe3", "ß": "\x81\x30\x89\x38"} {
		opts := cleanShell(t, "bash")
		opts.Encoding = "gb18030"
		d := drive(t, opts)
		d.is(d.send("head -n 1 >file"), Input)
		d.run("a"+strings.Repeat(character, 5000), "", 0)
		d.wantFile("a" + strings.Repeat(encoded, 5000) + "\n")
	}
}

func TestALoneLeadByteDelaysNoTurnAndOutlastsTheExit(t *testing.T) {
	t.Parallel()
	// GB18030's four bytes are two of UTF-8, so the log is shorter than the output.
	opts := script(t, `stty -echo; printf '\201\060\211\070? \304'; read line`)
	opts.Encoding = "gb18030"
	d := drive(t, opts)
	if reply := d.wait(WaitOptions{}); !isTurn(reply.Status) || reply.Output != "ß? " {
		t.Errorf("got %+v", reply)
	}
	d.start("")
	d.ended()
	if got := d.tail(TailOptions{Raw: true, Since: new(int64(0))}).Output; got != "ß? \ufffd" {
		t.Errorf("the log is %q", got)
	}
}

func TestWhatCannotBeEncodedIsRefusedWithNothingTyped(t *testing.T) {
	t.Parallel()
	opts := cleanShell(t, "bash")
	opts.Encoding, opts.Spec.Env = "gbk", append(opts.Spec.Env, testenv.GBKLocale(t)...)
	d, ctx := drive(t, opts), t.Context()
	_, sendErr := d.Send(ctx, "echo a\necho 😀", SendOptions{})
	_, keysErr := d.Keys(ctx, []string{"a", "😀"}, WaitOptions{})
	pasteErr := d.Paste(ctx, "a😀")
	d.run("echo b", "b\n", 0)
	if err := d.Type(ctx, []byte("😀"[:2])); err != nil {
		t.Fatal(err)
	}
	for i, err := range []error{sendErr, keysErr, pasteErr, d.Type(ctx, []byte("😀"[2:]))} {
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "😀") {
			t.Errorf("call %d: error = %v", i, err)
		}
	}
	d.typeKeys("echo 好 >file\r") // The refused character's first half is no part of this.
	d.ran(2)
	d.wantFile("\xba\xc3\n")
}

func TestEscapesSpellOutTheSessionsEncoding(t *testing.T) {
	t.Parallel()
	locale := testenv.GBKLocale(t)
	for _, shell := range []string{"fish", "busybox"} {
		opts := cleanShell(t, shell)
		opts.Encoding, opts.Spec.Env = "gbk", append(opts.Spec.Env, locale...)
		d := drive(t, opts)
		d.run("echo 你好 | tee file", "你好\n", 0)
		d.wantFile("\xc4\xe3\xba\xc3\n")
	}
}

func TestBackspaceErasesOneCharacterOfASingleByteEncoding(t *testing.T) {
	t.Parallel()
	opts := script(t, "head -n 1 >file")
	opts.Encoding = "latin1"
	d := drive(t, opts)
	d.keys("a", "©", "BSpace", "Enter") // Its byte would continue a character of UTF-8.
	d.ended()
	d.wantFile("a\n")
}

func TestAnUnknownEncodingStartsNothing(t *testing.T) {
	t.Parallel()
	opts := script(t, "true")
	opts.Encoding = "klingon"
	if _, _, err := newRegistry(t).Open(t.Context(), "test", opts); !errors.Is(err, ErrInvalid) {
		t.Errorf("error = %v", err)
	}
}
