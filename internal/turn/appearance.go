package turn

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

func blank(line string) bool { return strings.TrimSpace(line) == "" }

func sameLine(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

func lastRune(line string) rune {
	r, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(line))
	return r
}

func endsInColon(line string) bool { return strings.ContainsRune(":：", lastRune(line)) }

func endsInBracket(line string) bool { return strings.ContainsRune("])）", lastRune(line)) }

// looksLikePrompt reports whether a line ends as the prompts of shells and REPLs do.
func looksLikePrompt(line string) bool {
	line = strings.TrimSpace(line)
	if before, ok := strings.CutSuffix(line, "%"); ok {
		return !unicode.IsDigit(lastRune(before)) // not a progress figure
	}
	return strings.ContainsRune("$#>❯»›λ➜", lastRune(line)) || line == "..."
}

// shellPrompt matches how the prompts of sh, bash, zsh and fish end, or begin under oh-my-zsh,
// and not those of REPLs such as "sqlite> " and "shop=# ".
var shellPrompt = pattern(`(^|[^=*!'"(-])#$|\$$|(^|[^0-9])%$|[❯λ]$|^➜|\S@\S+ [~/].*>$`)

func looksLikeShellPrompt(line string) bool {
	return strings.HasSuffix(line, " ") && shellPrompt().MatchString(strings.TrimSpace(line))
}

// wording matches a line of plain words, such as "Install folder [/opt]> ", which is no shell's
// prompt. "read>" is that of fish's read.
var wording = pattern(`^(read|\p{Lu}\p{Ll}+|\p{Han}+)[\p{L}\p{N} ,'-]*(\[[^]]*\]|\([^)]*\))? *>? *$`)

// continuation matches the prompts at which shells read the rest of a command: "> ", or zsh's "for dquote> ".
var continuation = pattern(`^[a-z ]*> $`)

// asksOutright reports whether a line ends as a question does, and no shell's prompt.
func asksOutright(line string) bool {
	return endsInColon(line) || strings.ContainsRune("?？", lastRune(line)) ||
		endsInBracket(line) && strings.Contains(strings.ToLower(line), "y/n")
}

// looksLikeQuestion reports whether a line ends as one does that wants an answer.
func looksLikeQuestion(line string) bool {
	return looksLikePrompt(line) || asksOutright(line) || endsInBracket(line) && strings.HasSuffix(line, " ") ||
		containsAny(strings.ToLower(line), "any key", "press enter", "press return", "任意键", "任意鍵", "--more--", "(end)")
}

// trailingHint matches a remark that follows a question, such as "(press TAB for no echo)".
var trailingHint = pattern(`([:：?？]) *[(（\[][^()（）]*[)）\]]$`)

// asksForSecret reports whether a line asks for something that is not echoed.
func asksForSecret(line string) bool {
	line = strings.TrimRight(line, " *•●")
	if endsInBracket(line) && !asksOutright(line) {
		line = trailingHint().ReplaceAllString(line, "$1")
	}
	if !endsInColon(line) && !strings.ContainsRune("?？›‣…»>", lastRune(line)) {
		return false
	}
	if !endsInColon(line) && strings.ContainsAny(line, `/\`) {
		return false // a shell's prompt, in a folder that happens to be called "secrets"
	}
	return namesSecret(line)
}

func namesSecret(line string) bool {
	line = strings.ToLower(line)
	words := strings.FieldsFunc(line, func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"pin", "otp", "token", "secret"}, word)
	}) || containsAny(line,
		"password", "passphrase", "pass phrase", "passcode", "verification code", "api key",
		"密码", "密碼", "口令", "令牌", "验证码", "驗證碼", "パスワード", "비밀번호",
		"passwort", "mot de passe", "contraseña", "senha", "пароль")
}

// resemblesPrompt reports whether line could be a shell's prompt, given one
// that it showed before. The middle of a prompt changes with the folder.
func resemblesPrompt(line, known string) bool {
	line, known = strings.TrimSpace(line), strings.TrimSpace(known)
	if !looksLikePrompt(line) {
		return false
	}
	if known == "" {
		return true
	}
	drive := len(line) > 1 && len(known) > 1 && line[1] == ':' && known[1] == ':'
	folder := strings.ContainsAny(line[:1], "~/") && strings.ContainsAny(known[:1], "~/")
	return lastRune(line) == lastRune(known) && (line[0] == known[0] || drive || folder)
}

// samePrompt reports whether line is a prompt that the shell showed before, but for
// the folder: it begins and ends alike, to the space.
func samePrompt(line, known string) bool {
	head := func(prompt string) string {
		if len(prompt) > 1 && prompt[1] == ':' {
			return "drive"
		}
		return prompt[:strings.IndexAny(prompt+" ", ` ~/\`)]
	}
	spaces := func(prompt string) int { return len(prompt) - len(strings.TrimRight(prompt, " ")) }
	return sameLine(line, known) || resemblesPrompt(line, known) && head(line) == head(known) && spaces(line) == spaces(known)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// ShowsSecretField reports whether a screen may have the cursor in a field for a
// password: one of the rows that lead up to it asks for one.
func ShowsSecretField(screen string, row int) bool {
	const labelRows = 4
	rows := strings.Split(screen, "\n")
	return slices.ContainsFunc(rows[max(0, row+1-labelRows):min(row+1, len(rows))], func(text string) bool {
		return asksForSecret(strings.TrimRight(text, " │|") + ":")
	})
}

// pattern compiles a regex at its first use. At start-up that would slow every client.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
