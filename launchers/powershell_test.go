package launchers_test

import (
	"testing"

	"github.com/ptyctl/ptyctl/launchers"
	"github.com/ptyctl/ptyctl/presets"
)

func TestWindowsPowerShellGetsNoModulesOfPwsh(t *testing.T) {
	const (
		powershell = `C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe`
		pwsh       = `D:\文档\PowerShell\Modules;C:\Program Files\PowerShell\Modules;c:\program files\powershell\7\Modules\`
		own        = `C:\Program Files\WindowsPowerShell\Modules;C:\Windows\system32\WindowsPowerShell\v1.0\Modules;C:\SQL\PowerShell\Modules\`
		mixed      = `C:\mine;` + pwsh + ";" + own
	)
	m := windows(powershell, pwshExe, `C:\Program Files\PowerShell\7\pwsh.dll`)
	for name, tc := range map[string]struct {
		req             launchers.Request
		inherited, want string
	}{
		"a session":          {launchers.Request{Preset: "powershell"}, mixed, `C:\mine;` + own},
		"a command":          {oneShot("powershell", "Get-FileHash x"), mixed, `C:\mine;` + own},
		"a kept shell":       {launchers.Request{Preset: "powershell", Mode: launchers.Pipe}, mixed, `C:\mine;` + own},
		"a program":          {launchers.Request{Program: []string{powershell}}, mixed, `C:\mine;` + own},
		"nothing else":       {launchers.Request{Preset: "powershell"}, pwsh, ""},
		"not from pwsh":      {launchers.Request{Preset: "powershell"}, own, own},
		"stated by --env":    {launchers.Request{Preset: "powershell", Env: []string{"psmodulepath=" + pwsh}}, mixed, pwsh},
		"for pwsh, as it is": {launchers.Request{Preset: "pwsh"}, mixed, mixed},
	} {
		l := resolve(t, withEnv(m, "PSMODULEPATH="+tc.inherited), presets.Config{}, tc.req)
		if got := getenv(l, "PSModulePath"); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
