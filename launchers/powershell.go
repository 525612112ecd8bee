package launchers

import (
	"slices"
	"strings"

	"github.com/ptyctl/ptyctl/internal/lazy"
)

var usingStatements = lazy.Regexp(`(?i)^(?:(?:\s|#.*\n)*using\s+(?:namespace|module|assembly)\s[^;\n]*[;\n])*`)

// powerShellScript wraps a command so that its pipes carry UTF-8 with no colours,
// and its exit code is that of its last statement.
func powerShellScript(command string) string {
	const (
		full = `$ExecutionContext.SessionState.LanguageMode -eq 'FullLanguage'`

		// Constrained language forbids this, and without a console it may throw.
		utf8 = `if (` + full + `) { if ($PSStyle) { $PSStyle.OutputRendering = 'PlainText' }; $OutputEncoding = [Text.UTF8Encoding]::new($false); ` +
			`try { [Console]::OutputEncoding = $OutputEncoding; [Console]::InputEncoding = $OutputEncoding } catch { $Error.Clear() } }; `

		// $LASTEXITCODE is stale if the failure was PowerShell's own, which leaves
		// an error record that points into the command's last statement.
		status = `if (-not $?) { Set-StrictMode -Off; $__code = $LASTEXITCODE; ` +
			`$__last = {}.Ast.Parent; while ($__last.Parent.Parent.Parent) { $__last = $__last.Parent }; ` +
			`$__last = $__last.Parent.Statements[-2].Extent; $__at = $Error[0].InvocationInfo; ` +
			`if (-not $__code -or $__at.MyCommand.CommandType -ne 'Application' -and ($__at.ScriptLineNumber -gt $__last.StartLineNumber -or ` +
			`$__at.ScriptLineNumber -eq $__last.StartLineNumber -and $__at.OffsetInLine -ge $__last.StartColumnNumber)) { $__code = 1 }; ` +
			// exit would drop a table that is still being formatted.
			`if (` + full + `) { $Host.SetShouldExit($__code) } else { exit $__code } }`
	)
	head := usingStatements().FindString(command) // nothing may come before them
	return head + utf8 + "\n" + command[len(head):] + "\n\n; " + status
}

// dropPwshModules takes out of PSModulePath what PowerShell 7 has put there: its own
// modules, and before those the user's and the machine's. Windows PowerShell would find
// them first, and fail to load them. pwsh does the same when it starts that itself.
func (m Machine) dropPwshModules(env *environment) {
	const key = "PSModulePath"
	dirs := strings.Split(env.get(key), ";")
	var kept []string
	inherited := false
	for _, dir := range slices.Backward(dirs) {
		name := strings.TrimRight(slashed(strings.TrimSpace(dir)), "/")
		switch {
		case m.isPwshModules(name):
			inherited = true
		case !inherited || !strings.HasSuffix(strings.ToLower(name), "/powershell/modules"):
			kept = slices.Insert(kept, 0, dir)
		}
	}
	if inherited {
		env.apply(map[string]string{key: strings.Join(kept, ";")})
	}
}

// isPwshModules reports whether a folder is the Modules of an installed PowerShell 7.
func (m Machine) isPwshModules(dir string) bool {
	if !strings.HasSuffix(strings.ToLower(dir), "/modules") || strings.HasPrefix(dir, "//") { // A share can be slow to answer.
		return false
	}
	return m.exists(m.join(dir, "../pwsh.dll"))
}
