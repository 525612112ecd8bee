package web

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ptyctl/ptyctl/harness/api"
)

const configName = "config.toml"

// settings goes to the Settings view, on a config with this text.
func (p *tab) settings(config string) {
	p.t.Helper()
	p.write(configName, config)
	p.click("#to-settings")
	p.shows("#config-path", configName)
}

func field(key string) string { return "[name='" + key + "']" }

// fill replaces what is in a key's field.
func (p *tab) fill(key, value string) {
	p.t.Helper()
	p.click(field(key))
	p.focusIsOn(field(key))
	p.press("Ctrl+a", "Backspace")
	p.insert(value)
}

// refuses waits for a reason at a key's field.
func (p *tab) refuses(key, reason string) {
	p.t.Helper()
	p.shows(".field:has("+field(key)+"[aria-invalid=true]) .problem", reason)
}

func (p *tab) save() {
	p.t.Helper()
	p.press("Ctrl+s")
	p.shows("#save-state", "Saved")
}

func (p *tab) configIs(want string) {
	p.t.Helper()
	if got, err := os.ReadFile(filepath.Join(p.home, configName)); err != nil || strings.TrimLeft(string(got), "\n") != want {
		p.t.Errorf("the config is (%v):\n%s\nwant:\n%s", err, got, want)
	}
}

func saveLandsWhole(p *tab) {
	const config = "# mine\nmax_sessions = 4\ngrace = \"1s\"\n"
	p.settings(config)
	p.shows("#resolved", "auto is bash, at /")
	for _, setting := range agent(p.site, api.ConfigShow, struct{}{}).Settings {
		p.until("$(%s).checkVisibility()", field(setting.Key))
	}
	p.fill("max_sessions", "12")
	p.fill("grace", "")
	p.fill("msys_root", `D:\工具\msys64`)
	p.click(field("presets.auto.login"))
	p.shows("#save-state", "4 unsaved changes")
	p.configIs(config)

	p.click("#save")
	p.shows("#save-state", "Saved")
	p.configIs("# mine\nmax_sessions = 12\nmsys_root = 'D:\\工具\\msys64'\n\n[presets.auto]\nlogin = true\n")

	p.write(".bash_profile", "echo from the profile\n")
	if reply := agent(p.site, api.Open, api.OpenInput{}); !strings.HasSuffix(reply.Output, "from the profile\n") {
		p.t.Errorf("the default shell said %q, so it is no login shell", reply.Output)
	}

	p.fill("max_sessions", "1")
	p.click("#discard")
	p.until(`$(%s).value === "12"`, field("max_sessions"))
}

func conflictKeepsEdits(p *tab) {
	p.settings("")
	p.fill("max_sessions", "12")
	p.write(configName, "tail_lines = 50\n")
	p.click("#save")
	p.shows("#save-state", "Not saved: the file changed meanwhile (tail_lines)")
	p.configIs("tail_lines = 50\n")
	p.until(`$(%s).value === "12" && $(%s).value === "50"`, field("max_sessions"), field("tail_lines"))

	p.save()
	p.configIs("tail_lines = 50\nmax_sessions = 12\n")
}

func refusedValueBlocksSave(p *tab) {
	p.settings("")
	p.fill("tail_lines", "50")
	for _, tt := range []struct{ key, value, reason string }{
		{"max_sessions", "0", "want a whole number from 1"},
		{"timeout", "30", "with its unit"},
		{"presets.auto.executable", "/no/such/shell", "/no/such/shell"},
		{"default_shell", "bsah", "did you mean bash?"},
	} {
		p.fill(tt.key, tt.value)
		p.press("Ctrl+s") // sooner than the page would check by itself
		p.refuses(tt.key, tt.reason)
		p.until(`$("#save").ariaDisabled === "true"`)
		p.click("#save")
		p.focusIsOn(field(tt.key))
		p.configIs("")
		p.fill(tt.key, "")
		p.until(`!$("[aria-invalid=true]")`)
	}
	p.save()
	p.configIs("tail_lines = 50\n")
}

func presetsAreEdited(p *tab) {
	const name, table = "工作 <b>.1", `presets."工作 <b>.1"`
	p.settings("[presets.old]\nbase = \"sh\"\nenv = { A = \"1\" }\n")
	p.click("#presets summary")
	p.click("#presets .danger")
	p.insert(name)
	p.press("Enter")
	p.focusIsOn(field(table + ".base"))
	p.insert("sh")
	p.fill(table+".base", "")
	p.insert("bash")
	p.fill(table+".args", "-o vi")
	p.refuses(table+".args", "want a list")
	p.fill(table+".args", `["-o", "vi"]`)
	p.click("#presets [aria-label='Add variable: name']")
	p.enter("EDITOR")
	p.insert("vim")
	p.save()
	p.shows("#presets strong", name)
	p.configIs("[" + table + "]\nbase = \"bash\"\nargs = [\"-o\", \"vi\"]\nenv.EDITOR = \"vim\"\n")

	p.click("[aria-label='Remove EDITOR']")
	p.fill(table+".args", "")
	p.save()
	p.configIs("[" + table + "]\nbase = \"bash\"\n")
}

func brokenConfigIsMended(p *tab) {
	p.settings("max_sessions = \"8\"\ngrace = 5\ntail_lnes = 5\n")
	p.refuses("max_sessions", "without quotes")
	p.until(`$(%s).value === "5"`, field("grace"))
	p.shows("#file-problems", "Line 3: tail_lnes: unknown key; did you mean tail_lines?")
	p.fill("max_sessions", "8")
	p.save()
	p.configIs("max_sessions = 8\ngrace = 5\ntail_lnes = 5\n")
}

func editsOutlastBadSyntax(p *tab) {
	p.settings("max_sessions = 3\n[presets.a\n")
	p.fill("tail_lines", "5")
	p.shows("#save-state", "Mend the file")
	p.shows("#file-problems", "Line 2: ")
	p.until(`!$("[aria-invalid=true]")`)

	p.write(configName, "max_sessions = 3\n")
	p.press("Ctrl+s")
	p.shows("#save-state", "the file changed meanwhile (max_sessions)")
	p.shows("#shells", "bash")
	p.save()
	p.configIs("max_sessions = 3\ntail_lines = 5\n")
}

// A base would turn a built-in preset, or any other program, into that shell.
func newPresetHasNoBase(p *tab) {
	p.settings("")
	for _, name := range []string{"unwanted", "sh"} {
		p.click("#add-preset input")
		p.enter(name)
		p.focusIsOn(field("presets." + name + ".base"))
	}
	p.click("#presets details:last-child .danger")
	p.until(`$("#presets").children.length === 1`)
	p.fill("presets.sh.cwd", "/")
	p.save()
	p.configIs("[presets.sh]\ncwd = \"/\"\n")
}

func shellsAreTested(p *tab) {
	p.settings("[presets.broken]\nbase = \"sh\"\nexecutable = \"false\"\n[presets.far]\nhost = \"127.0.0.1\"\nport = " + p.port + "\n")
	bash, broken := shellRow("bash"), shellRow("broken")
	p.shows(bash+" code", "/bash")
	p.shows(bash+" .version", "GNU bash")
	p.test("bash", "Works")
	p.shows(broken, "the test command failed")
	p.shows(".shell:has([aria-label='Test far'])", "Test shows its version")
}

func shellRow(name string) string { return ".shell:has([aria-label$=' " + name + "'])" }

// test presses a shell's Test, and waits for the verdict.
func (p *tab) test(name, verdict string) {
	p.t.Helper()
	p.until(`$("#shells").ariaBusy === "false"`)
	p.until(`($(%s).click(), true)`, shellRow(name)+" button") // rows move as versions and problems come in
	p.shows(shellRow(name)+" [role=status]", verdict)
}

func (p *tab) conflictIs(key, theirs, mine string) {
	p.t.Helper()
	p.shows("#conflicts", key+theirs+mine)
	p.shows("#save-state", "the file changed")
}

func secondClickOverwritesNothing(p *tab) {
	p.settings("")
	p.fill("max_sessions", "12")
	p.fill("grace", "1s")
	p.write(configName, "max_sessions = 5\n")
	p.doubleClick("#save", func() { p.conflictIs("max_sessions", "5", "12") })
	p.press("Ctrl+s")
	p.conflictIs("max_sessions", "5", "12")
	p.configIs("max_sessions = 5\n")
	p.click("#keep-mine")
	p.write(configName, "max_sessions = 6\n")
	p.press("Ctrl+s")
	p.conflictIs("max_sessions", "6", "12")
	p.click("#take-theirs")
	p.save()
	p.configIs("max_sessions = 6\ngrace = \"1s\"\n")
}

func presetChangedElsewhereIsAConflict(p *tab) {
	p.settings("[presets.work]\nbase = \"bash\"\n")
	p.click("#presets summary")
	p.fill("presets.work.cwd", "/")
	p.write(configName, "")
	p.press("Ctrl+s")
	p.conflictIs("presets.work.base", "(not set)", "bash")
	p.click("#keep-mine")
	p.save()
	p.configIs("[presets.work]\ncwd = \"/\"\nbase = \"bash\"\n")

	p.click("#presets .danger")
	p.write(configName, "[presets.work]\ncwd = \"/\"\nbase = \"bash\"\nlogin = true\n")
	p.press("Ctrl+s")
	p.conflictIs("presets.work.login", "true", "(not set)")
	p.click("#keep-mine")
	p.save()
	p.configIs("")
}

func testOpensThePreset(p *tab) {
	crash := p.writeProgram("crash", "kill -SEGV $$")
	shell := p.writeProgram("myshell", `[ "$1" = -c ] && exec sh "$@"; echo no terminal for me; exit 7`)
	p.settings("default_shell = '" + shell + "'\n[presets.odd]\nbase = 'bash'\nargs = ['--no-such-option']\n[presets.crash]\nexecutable = '" + crash + "'\n")
	for name, problem := range map[string]string{"odd": "--no-such-option", "crash": "SIGSEGV", shell: "no terminal for me"} {
		p.test(name, "Failed")
		p.shows(shellRow(name)+" .problem", problem)
	}
	p.shows(shellRow(shell), "default")
	if _, held := p.host.Usage(); held != 0 {
		p.t.Errorf("%d sessions are left", held)
	}
}

func hangingTestsLeaveSaveAlone(p *tab) {
	hang, config := p.writeProgram("hang", "exec sleep 300"), ""
	names := strings.Split("abcdefg", "")
	for _, name := range names {
		config += "[presets." + name + "]\nbase = 'bash'\nexecutable = '" + hang + "'\n"
	}
	p.settings(config)
	for _, name := range names {
		p.test(name, "Testing")
	}
	p.eval("$(%s).click()", shellRow("a")+" button")
	p.shows(shellRow("a")+" button", "Test")
	p.fill("grace", "1s")
	p.save()
	p.until(`!$("#shells .failed")`) // No test has had to time out first.
}

func defaultShellsFieldsAreItsOwn(p *tab) {
	const login = "#default-preset-fields [type=checkbox]"
	p.settings("[presets.bash]\nlogin = true\ncwd = \"/\"\n")
	p.until("$(%s).checked", login)
	p.click(login)
	p.save()
	p.configIs("[presets.bash]\ncwd = \"/\"\n")

	p.until("$(%s).name === 'presets.auto.login'", login)
	p.click(login)
	p.fill("default_shell", "s")
	p.refuses("default_shell", "no preset")
	p.insert("h")
	p.until("$(%s).checked && $(%[1]s).name === 'presets.sh.login'", login)
	p.save()
	p.configIs("default_shell = \"sh\"\n\n[presets.bash]\ncwd = \"/\"\n\n[presets.sh]\nlogin = true\n")
}

func misspeltKeyHidesNothing(p *tab) {
	p.settings("tail_lnes = 5\n")
	p.shows(shellRow("bash"), "/bash")
	p.fill("presets.auto.executable", "/no/such/shell")
	p.press("Ctrl+s")
	p.refuses("presets.auto.executable", "/no/such/shell")
	p.configIs("tail_lnes = 5\n")

	p.fill("presets.auto.executable", "")
	p.fill("timeout", "1h")
	p.refuses("timeout", "above the longest")
	p.write(configName, "")
	p.eval(`dispatchEvent(new Event("focus"))`)
	p.until(`$("#file-problems").hidden`)
	p.shows(shellRow("bash"), "GNU bash")
}

func presetsKeepWhatWasNotMeantToGo(p *tab) {
	p.settings("[presets.one]\nbase = \"sh\"\n[presets.two]\nbase = \"sh\"\nenv.A = \"x\\ny\"\n")
	for name, refusal := range map[string]string{"a/b": "a name cannot", "one": "already"} {
		p.click("#add-preset input")
		p.press("Ctrl+a")
		p.enter(name)
		p.shows("#add-preset .problem", refusal)
	}
	p.press("Ctrl+a", "Backspace")
	p.addPreset("blank")
	p.click("#discard")
	p.until(`$("#presets").children.length === 2`)

	p.click("#presets summary")
	p.fill("presets.one.base", "")
	p.click("#presets details:last-child summary")
	p.shows("#presets details > .problem", "press Remove preset")
	p.fill("presets.one.base", "sh")
	p.click(field("presets.two.env.A"))
	p.eval("document.activeElement.setSelectionRange(3, 3)")
	p.press("z")
	p.save()
	p.configIs("[presets.one]\nbase = \"sh\"\n[presets.two]\nbase = \"sh\"\nenv.A = \"x\\u000Ayz\"\n")
}
