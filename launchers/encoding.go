package launchers

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/ptyctl/ptyctl/internal/charset"
	"github.com/ptyctl/ptyctl/presets"
)

// encoding returns the value for Launch.Encoding.
func (p *plan) encoding() string {
	if p.req.Mode != Interactive && p.shell().Dialect == presets.PowerShell {
		return ""
	}
	return cmp.Or(p.req.Encoding, p.custom.Encoding)
}

// encodeCommand checks the encoding, and puts the request's command into it if the
// program gets that as an argument's bytes.
func (p *plan) encodeCommand() error {
	cs, err := charset.Lookup(cmp.Or(p.req.Encoding, p.custom.Encoding))
	if err != nil {
		return invalid("%v", err)
	}
	takesUTF16 := p.m.windows() && !p.isSSH() && p.Dialect != presets.WSL && p.Dialect != presets.Container
	if p.encoding() == "" || takesUTF16 {
		return nil
	}
	encoded, err := cs.Encode(p.req.Command)
	switch {
	case err != nil:
		return invalid("the command was not run: %v", err)
	case encoded == p.req.Command:
	case p.isSSH(): // sshsess converts it, once it knows that the server is not Windows.
	case p.Dialect == presets.WSL: // It travels on stdin, and is converted with that.
	case p.Dialect == presets.Container: // An engine passes arguments as JSON, which holds only UTF-8.
		p.req.Command = asciiPOSIX(encoded)
	default:
		p.req.Command = encoded
	}
	return nil
}

// asciiPOSIX returns a command in ASCII that does what command does.
func asciiPOSIX(command string) string {
	var escaped strings.Builder
	for _, b := range []byte(command) {
		if b > unicode.MaxASCII || b == '\\' || b == '\'' {
			fmt.Fprintf(&escaped, `\0%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return `eval "$(printf %b ' ` + escaped.String() + `')"` // The space keeps a dash from being an option of eval.
}
