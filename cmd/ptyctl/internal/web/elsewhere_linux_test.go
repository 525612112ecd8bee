package web

import (
	"fmt"
	"os"

	"github.com/ptyctl/ptyctl/internal/rig/boxtest"
	"github.com/ptyctl/ptyctl/internal/rig/sshtest"
)

// addPreset stages a preset with keys and values by turns.
func (p *tab) addPreset(name string, settings ...string) {
	p.t.Helper()
	p.click("#add-preset input")
	p.enter(name)
	p.focusIsOn(field("presets." + name + ".base"))
	for i := 0; i < len(settings); i += 2 {
		p.fill("presets."+name+"."+settings[i], settings[i+1])
	}
}

func (p *tab) openPreset(name string) {
	p.t.Helper()
	p.click("#to-terminals")
	p.click("#new")
	p.enter(name)
	p.focusIsOn("#keyboard")
}

// sshServer starts a server that outlasts the site's sessions.
func (p *tab) sshServer(opts sshtest.Options) *sshtest.Server {
	server := sshtest.Start(p.t, opts)
	p.t.Cleanup(func() {
		if err := p.host.Close(); err != nil {
			p.t.Error(err)
		}
	})
	return server
}

func sshHostIsSetUpTestedAndUsed(p *tab) {
	server := p.sshServer(sshtest.Options{})
	p.settings("")
	p.addPreset("far", "base", "ssh", "host", server.User+"@127.0.0.1", "port", fmt.Sprint(server.Port), "cwd", "/usr")
	p.click("[aria-label='Add option: name']")
	p.enter("IdentityFile")
	p.insert(server.Key.File)
	p.save()
	p.shows(shellRow("far"), "Test shows its version")
	if accepted, _ := server.Connections(); accepted != 0 {
		p.t.Errorf("the host was dialled %d times unasked", accepted)
	}
	p.test("far", "Works")
	p.shows(shellRow("far"), p.home+"/.ssh/known_hosts")

	p.openPreset("far")
	p.shows("#status", "At a prompt")
	p.enter(`echo "$PWD ${SSH_CONNECTION##* }"; (exit 4)`)
	p.hasRow(fmt.Sprint("/usr ", server.Port))
	p.shows("#status", "Failed with 4")
	p.click("#show-commands")
	p.shows("#command-rows", "exit 4")
	server.Drop()
	p.shows("#status.failed", "connection-lost")

	p.click("#to-settings")
	p.fill("presets.far.cwd", "/no/such/folder")
	p.save()
	p.test("far", "Failed")
	p.shows(shellRow("far"), "/no/such/folder")
}

func sshPasswordIsTypedInThePage(p *tab) {
	server := p.sshServer(sshtest.Options{Password: true, Config: []string{"PubkeyAuthentication no", "PasswordAuthentication yes", "UsePAM yes"}})
	p.settings(fmt.Sprintf("[presets.far]\nhost = '%s@127.0.0.1'\nport = %d\n", server.User, server.Port))
	p.test("far", "Found")
	p.shows(shellRow("far"), "opens as far as the question")

	p.openPreset("far")
	p.shows("#status", "Wants a secret")
	p.enter(sshtest.Password)
	p.shows("#rows", sshtest.LoginMessage)
	p.until(`!document.body.innerText.includes(%s)`, sshtest.Password)
}

func containerIsSetUpTestedAndUsed(p *tab, podman *boxtest.Podman) {
	p.settings("")
	p.addPreset("box", "base", "podman:"+boxtest.Image, "cwd", "/bin", "shell", "zsh")
	p.save()
	p.test("box", "Failed")
	p.shows(shellRow("box")+" .problem", "zsh")
	p.fill("presets.box.shell", "sh")
	p.save()
	p.test("box", "Works")

	p.openPreset("box")
	p.shows("#rows", "/bin #")
	p.enter("test -x ./busybox && echo $((6*7))")
	p.hasRow("42")
	p.click("#close")
	p.click("#closer-confirm")
	p.shows("#farewell", "is gone")
	if err := p.host.Close(); err != nil { // which waits for the removal that Close began
		p.t.Error(err)
	}
	if left := podman.Run("ps", "--all", "--quiet"); left != "" {
		p.t.Errorf("containers are left: %s", left)
	}
}

func engineThatCannotConnectFails(p *tab) {
	p.writeProgram("docker", `case $1 in --version) echo Docker version 1 ;; *) echo Cannot connect to the Docker daemon >&2; exit 1 ;; esac`)
	p.settings("")
	p.test("docker", "Failed")
	p.shows(shellRow("docker")+" .problem", "Cannot connect")
}

// writeProgram puts a script on the site's PATH, and returns its path.
func (p *tab) writeProgram(name, script string) string {
	p.t.Helper()
	path := p.bin + "/" + name
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		p.t.Fatal(err)
	}
	return path
}
