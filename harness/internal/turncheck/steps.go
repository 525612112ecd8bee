package turncheck

import (
	"fmt"
	"strings"

	"github.com/ptyctl/ptyctl/ptycore"
	"github.com/ptyctl/ptyctl/spawn"
)

// A step is a row of the report. It depends on no other, since after a failure the next
// one gets a new session.
type step struct {
	name string
	skip byShell // why a shell cannot do it

	// prepare finds or makes what the step needs, or else the step is skipped. Files are named scratch,
	// in the shell's own temporary folder, which may be on another machine, and remove takes them
	// away. Both print the line "ok" if they succeed.
	needs           string
	prepare, remove byShell

	exchanges []exchange
}

// An exchange is one input, and the reply that it must get.
type exchange struct {
	resize spawn.Size // comes first
	send   byShell
	key    string // in place of send

	kind    ptycore.Kind // empty means Prompt; Running means that nothing follows the output for a while
	asks    string       // the start of the question
	output  string       // all of it, unless there is a pattern
	pattern string       // matches the output
	code    int          // if not zero it must be reported, unless the shell is cmd at its prompt
	anyCode bool         // shells differ on the code
	secret  bool         // what is sent must not be in the transcript
}

const (
	// scratch stands for a name that is new in each run.
	scratch = "@SCRATCH@"

	// Windows's timeout by its path, since MSYS2's may come first on PATH.
	cmdTimeout = `%SystemRoot%\System32\timeout.exe`
	cmdSleep   = cmdTimeout + ` /nobreak >nul /t `

	shScratch   = `"${TMPDIR:-/tmp}/` + scratch + `"`
	fishScratch = `(set -q TMPDIR; and echo $TMPDIR; or echo /tmp)/` + scratch
	pwshScratch = `([IO.Path]::GetTempPath() + '` + scratch + `')`
	cmdScratch  = `%TEMP%\` + scratch
	nuScratch   = `($nu.temp-dir? | default $nu.temp-path? | path join ` + scratch + `)`
)

var (
	// longLine has a space at the right edge of the screen, where a console may drop it.
	longLine      = strings.Repeat("abcdefghi ", 30) + "end\n"
	printLongLine = byShell{
		sh:   `x='abcdefghi '; x=$x$x$x$x$x; echo "$x$x$x$x$x${x}end"`,
		fish: `echo (string repeat -n 30 'abcdefghi ')end`,
		pwsh: `'abcdefghi ' * 30 + 'end'`,
		cmd:  `(for /l %i in (1,1,30) do @<nul set /p "=abcdefghi ")& echo end`,
		nu:   `(1..30 | each { 'abcdefghi ' } | str join) + 'end'`,
	}

	findSleep = byShell{sh: `command -v sleep >/dev/null && echo ok || echo no sleep`, cmd: `if exist ` + cmdTimeout + ` (echo ok) else echo no timeout.exe`}

	// The first letter makes a wide character fall on the screen's edge.
	longChinese = "x" + strings.Repeat("汉字", 40)
	longWord    = strings.Repeat("0123456789", 100)

	// deep takes a hook's mark past the 256 characters that Windows 10's console keeps. Where the
	// system bounds a folder's path, it is cut to 240.
	deep = strings.Repeat("d", 240)
)

func echo(word string) exchange {
	return exchange{send: byShell{others: "echo " + word}, output: word + "\n"}
}

func countTo(n int) exchange {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintln(&lines, i+1)
	}
	return exchange{output: lines.String(), send: byShell{
		sh:   fmt.Sprintf(`i=0; while [ $i -lt %d ]; do i=$((i+1)); echo $i; done`, n),
		fish: fmt.Sprintf(`set i 0; while test $i -lt %d; set i (math $i + 1); echo $i; end`, n),
		pwsh: fmt.Sprintf(`1..%d`, n),
		cmd:  fmt.Sprintf(`for /l %%i in (1,1,%d) do @echo %%i`, n),
		nu:   fmt.Sprintf(`for i in 1..%d { print $i }`, n),
	}}
}

var failWith3 = exchange{code: 3, send: byShell{
	sh:   `ptyctl_fail() { return 3; }; ptyctl_fail`,
	fish: `function ptyctl_fail; return 3; end; ptyctl_fail`,
	pwsh: `if ($env:OS -eq 'Windows_NT') { cmd /d /c exit 3 } else { sh -c 'exit 3' }`,
	cmd:  `cmd /d /c exit 3`,
	nu:   `^$nu.current-exe --no-config-file -c 'exit 3'`,
}}

// steps follow the first prompt and the shell's name. They use builtins where a shell has them.
func steps() []step {
	return []step{
		{name: "output", exchanges: []exchange{echo("hello")}},
		{name: "long line, at the top", exchanges: []exchange{{send: printLongLine, output: longLine}}},
		{name: "no final newline", exchanges: []exchange{{pattern: `\Aunfinished\n?\z`, send: byShell{
			others: `printf unfinished`,
			pwsh:   `Write-Host -NoNewline unfinished`,
			cmd:    `<nul set /p =unfinished`,
			nu:     `print -n unfinished`,
		}}}},
		{name: "blank lines", exchanges: []exchange{{output: "\none\n\n\n  two\n", send: byShell{
			others: `printf '\none\n\n\n  two\n'`,
			pwsh:   `'', 'one', '', '', '  two'`,
			cmd:    `echo.&echo one&echo.&echo.&echo.  two`,
			nu:     `print "\none\n\n\n  two"`,
		}}}},
		{name: "many lines", exchanges: []exchange{countTo(500)}},
		{name: "long line, scrolled", exchanges: []exchange{countTo(50), {send: printLongLine, output: longLine}}},
		{name: "Chinese", exchanges: []exchange{echo("你好世界")}},
		{name: "long Chinese line", exchanges: []exchange{echo(longChinese)}},
		{name: "long command", exchanges: []exchange{echo("x" + longWord)}},
		{name: "several lines", exchanges: []exchange{{pattern: `\Aone\n\n?two\n\n?\z`, send: byShell{
			others: "echo one\necho two", // cmd prints an empty line after each.
			nu:     "print one\nprint two",
		}}}},
		{name: "lines with a tab", skip: byShell{cmd: "cmd takes a tab for the key that completes"}, exchanges: []exchange{{
			output: "3\n", // the length, since a console may show a tab as spaces
			send: byShell{
				sh:   "x='a\tb'\necho ${#x}",
				fish: "set x 'a\tb'\nstring length $x",
				pwsh: "$x = 'a\tb'\n$x.Length",
				nu:   "let x = 'a\tb'\n$x | str length",
			},
		}}},
		{name: "exit codes", skip: byShell{cmd: "cmd's prompt cannot tell them"}, exchanges: []exchange{failWith3, echo("fine")}},
		{name: "silent pause", needs: "a program that sleeps", prepare: findSleep, exchanges: []exchange{{
			output: "before\nafter\n", // The pause is longer than any silence that turn's rules wait for.
			send: byShell{
				others: `echo before; sleep 3; echo after`,
				pwsh:   `'before'; Start-Sleep 3; 'after'`,
				cmd:    `echo before& ` + cmdSleep + `4 & echo after`, // It counts the clock's seconds, so up to one less.
				nu:     `print before; sleep 3sec; print after`,
			},
		}}},
		{name: "question", exchanges: []exchange{
			{kind: ptycore.Input, asks: "Colour?", pattern: `\A\s*Colour\?:?\s*\z`, send: byShell{
				sh:   `printf 'Colour? '; read -r x; echo "got $x"`,
				fish: `read -P 'Colour? ' x; echo "got $x"`,
				pwsh: `$x = Read-Host 'Colour?'; "got $x"`,
				cmd:  `set /p "ptyctl_x=Colour? " & call echo got %^ptyctl_x%`,
				nu:   `let x = input 'Colour? '; $"got ($x)"`,
			}},
			{send: byShell{others: "blue"}, pattern: `(?m)^got blue$`},
		}},
		{name: "password", skip: byShell{cmd: "cmd cannot hide what is typed"}, exchanges: []exchange{
			{kind: ptycore.Secret, asks: "Password:", pattern: `\A\s*Password:\s*\z`, send: byShell{
				sh:   `stty -echo; printf 'Password: '; read -r x; stty echo; echo; echo "got ${#x}"`,
				bash: `read -rsp 'Password: ' x; echo; echo "got ${#x}"`,
				zsh:  `read -rs 'x?Password: '; echo; echo "got ${#x}"`,
				fish: `read -s -P 'Password: ' x; echo got (string length $x)`,
				pwsh: `$x = Read-Host -AsSecureString Password; "got $($x.Length)"`,
				nu:   `let x = input -s 'Password: '; print ''; $"got ($x | str length)"`,
			}},
			{send: byShell{others: "swordfish"}, secret: true, pattern: `(?m)^got 9$`},
		}},
		{name: "Ctrl-C", needs: "a program that sleeps", prepare: findSleep, exchanges: []exchange{
			{kind: ptycore.Running, output: "started\n", send: byShell{
				others: `echo started; sleep 600`,
				pwsh:   `'started'; Start-Sleep 600`,
				cmd:    `echo started& ` + cmdSleep + `600`,
				nu:     `print started; sleep 10min`,
			}},
			{key: "C-c", pattern: `^`, anyCode: true},
			echo("after"),
		}},
		{name: "resize", exchanges: []exchange{
			echo("old"),
			{resize: spawn.Size{Cols: 100, Rows: 30}, send: byShell{others: "echo new"}, output: "new\n"},
			{pattern: `(?m)\b100$`, send: byShell{
				sh:   `stty size`,
				bash: `echo $COLUMNS`,
				zsh:  `echo $COLUMNS`,
				fish: `echo $COLUMNS`,
				pwsh: `$Host.UI.RawUI.WindowSize.Width`,
				cmd:  `mode con`,
				nu:   `(term size).columns`,
			}},
		}},
		{name: "clear", exchanges: []exchange{echo("old"), {output: "new\n", send: byShell{
			others: `printf '\033[H\033[2J'; echo new`,
			pwsh:   `Clear-Host; 'new'`,
			cmd:    `cls& echo new`,
			nu:     `clear; print new`,
		}}}},
		{
			name:  "batch file",
			skip:  byShell{others: "only cmd echoes its prompt in a script", cmd: ""},
			needs: "a temporary file, and a program that sleeps",
			prepare: byShell{
				cmd: `(echo echo one& echo ` + strings.Replace(cmdSleep, ">", "^>", 1) + `2 & echo echo two)>"` + cmdScratch + `.cmd" && ` + findSleep[cmd],
			},
			exchanges: []exchange{{send: byShell{cmd: `"` + cmdScratch + `.cmd"`}, pattern: `(?ms)^one$.*^two$`}},
			remove:    byShell{cmd: `del "` + cmdScratch + `.cmd" & if not exist "` + cmdScratch + `.cmd" echo ok`},
		},
		{
			name:  "deep folder",
			needs: "a temporary folder",
			prepare: byShell{
				sh:   `x=` + shScratch + `/` + deep + `; command mkdir -m 700 ` + shScratch + ` "$x" && echo ok`,
				fish: `set x ` + fishScratch + `/` + deep + `; command mkdir -m 700 ` + fishScratch + ` $x; and echo ok`,
				pwsh: `$x = (Join-Path ` + pwshScratch + ` d).PadRight(240, 'd'); if ([IO.Directory]::CreateDirectory($x)) { 'ok' }`,
				cmd:  `set "ptyctl_dir=` + cmdScratch + `\` + deep + `" & call mkdir "%ptyctl_dir:~0,240%" && echo ok`,
				nu:   `let x = ` + nuScratch + ` | path join d | fill -c d -w 240; mkdir $x; 'ok'`,
			},
			exchanges: []exchange{
				{pattern: `^`, send: byShell{others: `cd $x`, sh: `cd "$x"`, pwsh: `Set-Location -LiteralPath $x`, cmd: `cd /d "%ptyctl_dir:~0,240%"`}},
				echo("deep"),
				failWith3,
			},
			remove: byShell{
				sh:   `cd /; command rm -rf ` + shScratch + `; [ -e ` + shScratch + ` ] || echo ok`,
				fish: `cd /; command rm -rf ` + fishScratch + `; and echo ok`,
				pwsh: `Set-Location /; $x = ` + pwshScratch + `; Remove-Item -Recurse -LiteralPath $x; if (-not (Test-Path -LiteralPath $x)) { 'ok' }`,
				cmd:  `cd \ & rmdir /s /q "` + cmdScratch + `" & if not exist "` + cmdScratch + `" echo ok`,
				nu:   `cd /; rm -rf --permanent ` + nuScratch + `; 'ok'`,
			},
		},
		{name: "session's exit code", exchanges: []exchange{{send: byShell{others: "exit 7"}, kind: ptycore.Exited, code: 7, pattern: `^`}}},
	}
}
