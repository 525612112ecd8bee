package sshconfig

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// An option is a keyword of ssh_config, in any case, with its value.
type option struct{ key, value string }

type options []option

// splitOption reads "KEY=VALUE" or "KEY VALUE".
func splitOption(text string) (key, value string) {
	text = strings.TrimSpace(text)
	i := strings.IndexAny(text, " \t=")
	if i < 0 {
		return text, ""
	}
	return text[:i], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text[i:]), "="))
}

func (opts options) all(key string) (values []string) {
	for _, o := range opts {
		if strings.EqualFold(o.key, key) {
			values = append(values, o.value)
		}
	}
	return values
}

// name returns the value that counts, of an option for which "none" is a name like any other.
func (opts options) name(key string) string {
	if values := opts.all(key); len(values) > 0 {
		return values[0]
	}
	return ""
}

// get returns the value that counts. It is empty for none, and for "none".
func (opts options) get(key string) string {
	if value := opts.name(key); !strings.EqualFold(value, "none") {
		return value
	}
	return ""
}

func (opts options) on(key string) bool { return isOneOf(opts.get(key), "yes true") }

func (opts options) off(key string) bool { return isOneOf(opts.get(key), "no false") }

func (opts options) number(key string) int {
	n, _ := strconv.Atoi(opts.get(key)) // Either ssh or check has validated it.
	return n
}

func (opts options) duration(key string) time.Duration {
	d, _ := parseDuration(opts.get(key)) // As for number.
	return d
}

// parseDuration reads seconds, or a time with units.
func parseDuration(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	return time.ParseDuration(strings.ToLower(text))
}

func isOneOf(word, words string) bool {
	return slices.Contains(strings.Fields(words), strings.ToLower(word))
}

// check refuses an explicit option that would not be honoured.
func (o option) check() error {
	if o.value == "" || strings.ContainsFunc(o.key+o.value, unicode.IsControl) {
		return Invalid("the ssh option %q is not KEY=VALUE on one line", o.key)
	}
	switch strings.ToLower(o.key) {
	case "user":
		return checkUser(o.value)
	case "hostname", "hostkeyalias", "bindaddress":
		return checkHost(o.value)
	case "port":
		return checkPort(o.value)
	case "proxyjump":
		return checkJumps(o.value)
	case "connecttimeout", "serveraliveinterval":
		if d, err := parseDuration(o.value); (err != nil || d < 0) && o.value != "none" {
			return Invalid("the ssh option %s takes a number of seconds, not %q", o.key, o.value)
		}
	case "serveralivecountmax", "numberofpasswordprompts", "connectionattempts", "requiredrsasize":
		if _, err := strconv.ParseUint(o.value, 10, 16); err != nil {
			return Invalid("the ssh option %s takes a number, not %q", o.key, o.value)
		}
	case "batchmode", "identitiesonly", "hashknownhosts", "nohostauthenticationforlocalhost", "tcpkeepalive",
		"pubkeyauthentication", "passwordauthentication", "kbdinteractiveauthentication", "challengeresponseauthentication",
		"clearallforwardings":
		return o.checkOneOf("yes no true false")
	case "stricthostkeychecking":
		return o.checkOneOf("yes accept-new no true false off")
	case "addressfamily":
		return o.checkOneOf("any inet inet6")
	case "identityfile", "certificatefile", "identityagent", "forwardagent", "preferredauthentications",
		"userknownhostsfile", "globalknownhostsfile", "revokedhostkeys", "proxycommand", "remotecommand",
		"ciphers", "kexalgorithms", "macs", "hostkeyalgorithms", "pubkeyacceptedalgorithms", "pubkeyacceptedkeytypes",
		"casignaturealgorithms", "sendenv", "setenv", "loglevel":
	case "compression", "controlmaster", "controlpath", "controlpersist", "forwardx11", "addkeystoagent", "checkhostip",
		"gssapiauthentication", "hostbasedauthentication", "updatehostkeys", "verifyhostkeydns", "permitlocalcommand":
		return o.checkOneOf("no false none")
	default:
		return Invalid("ptyctl cannot honour the ssh option %s; leave it out, or open the program ssh itself in a session", o.key)
	}
	return nil
}

func (o option) checkOneOf(values string) error {
	if !isOneOf(o.value, values) {
		return Invalid("ptyctl cannot honour the ssh option %s=%s; it takes %s", o.key, o.value, strings.ReplaceAll(values, " ", ", "))
	}
	return nil
}

// words splits the arguments of a line of ssh_config, minding quotes, escapes and comments.
func words(text string) (list []string) {
	for text = strings.TrimLeft(text, " \t"); text != "" && text[0] != '#'; text = strings.TrimLeft(text, " \t") {
		var word string
		word, text = cutWord(text)
		list = append(list, word)
	}
	return list
}

func cutWord(text string) (word, rest string) {
	var found []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && isEscaped(text[i+1], quote):
			i++
			found = append(found, text[i])
		case quote == 0 && (c == ' ' || c == '\t'):
			return string(found), text[i:]
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == c:
			quote = 0
		default:
			found = append(found, c)
		}
	}
	return string(found), ""
}

// isEscaped reports whether a backslash before a character is an escape. On Windows, two
// backslashes start the name of a pipe or a share.
func isEscaped(c, quote byte) bool {
	return c == '"' || c == '\'' || c == ' ' && quote == 0 || c == '\\' && !windows
}
