package sshconn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// errNoDialog is the answer to a question where none can be asked.
var errNoDialog = errors.New("nobody to ask")

// A login chooses each attempt to authenticate, and remembers enough of them to
// say why all failed.
type login struct {
	ctx      context.Context
	settings *sshconfig.Settings
	dialog   Dialog
	keys     keyring

	allowed  []string       // the methods that the server last offered
	rounds   map[string]int // of each method that asks
	answered bool           // the last attempt sent an answer
	passed   int            // steps of a login that takes several
	unasked  string         // the first secret that could not be asked for
	gaveUp   error          // why a question got no answer
}

func newLogin(ctx context.Context, s *sshconfig.Settings, dialog Dialog) *login {
	l := &login{ctx: ctx, settings: s, dialog: dialog, rounds: map[string]int{}}
	l.keys = keyring{ctx: ctx, settings: s, ask: l.ask}
	return l
}

// next is an [ssh.ClientAuthCallback]. Each key is an attempt of its own, so that
// one that cannot sign does not keep the others from being tried.
func (l *login) next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	if l.gaveUp != nil {
		return nil, l.gaveUp
	}
	if err := context.Cause(l.ctx); err != nil {
		return nil, err
	}
	if len(state.PartialSuccessMethods) > l.passed {
		l.passed, l.answered = len(state.PartialSuccessMethods), false
		clear(l.rounds)
	}
	l.allowed = state.AllowedMethods
	for _, name := range l.settings.Methods {
		if !slices.Contains(l.allowed, name) {
			continue
		}
		if method := l.attempt(name); method != nil {
			if l.answered {
				l.dialog.show("Permission denied, please try again.")
			}
			l.answered = false
			return method, nil
		}
	}
	// A second step may ask nothing, as for a user who is exempt from one-time codes.
	if l.passed > 0 && l.dialog.Ask == nil && l.settings.Prompts > 0 && l.rounds["keyboard-interactive"] == 1 {
		return ssh.KeyboardInteractive(l.answerNothing), nil
	}
	return nil, l.refusal("")
}

func (l *login) answerNothing(_, _ string, questions []string, _ []bool) ([]string, error) {
	if len(questions) > 0 {
		l.gaveUp = l.refusal("")
	}
	return nil, l.gaveUp
}

// attempt returns nil when a method has nothing more to try.
func (l *login) attempt(method string) ssh.AuthMethod {
	if method == "publickey" {
		if key := l.keys.next(); key != nil {
			return ssh.PublicKeys(key)
		}
		return nil
	}
	if l.rounds[method]++; l.rounds[method] > 1 && (!l.answered || l.rounds[method] > l.settings.Prompts) {
		return nil
	}
	who := l.settings.User + "@" + l.settings.Alias
	switch {
	case !l.canAsk("a password or a code"):
		return nil
	case method == "password":
		return ssh.PasswordCallback(func() (string, error) { return l.answer(who + "'s password: ") })
	}
	return ssh.KeyboardInteractive(func(name, instruction string, questions []string, _ []bool) (answers []string, err error) {
		l.dialog.show(name)
		l.dialog.show(instruction)
		answers = make([]string, len(questions))
		for i := 0; i < len(questions) && err == nil; i++ {
			answers[i], err = l.answer("(" + who + ") " + questions[i])
		}
		return answers, err
	})
}

func (l *login) canAsk(secret string) bool {
	can := l.dialog.Ask != nil && l.settings.Prompts > 0
	if !can && l.unasked == "" {
		l.unasked = secret
	}
	return can
}

// answer asks one of the server's questions.
func (l *login) answer(question string) (string, error) {
	l.answered = true
	return l.ask("an answer", question)
}

func (l *login) ask(secret, question string) (string, error) {
	if !l.canAsk(secret) {
		return "", errNoDialog
	}
	answer, err := l.dialog.Ask(l.ctx, question)
	if err != nil {
		reason := err.Error()
		if l.ctx.Err() != nil {
			reason = "the connection closed before the question was answered"
		}
		l.gaveUp = Errorf(ErrAuth, "the login to %s was given up: %s", l.settings.Alias, reason)
	}
	return answer, err
}

// explain turns a disconnect during the login into an ErrAuth, so that the server
// is not reported as unreachable.
func (l *login) explain(err error) error {
	if l.gaveUp != nil {
		return l.gaveUp
	}
	// The library has no type for this.
	if _, words, found := strings.Cut(err.Error(), "ssh: disconnect, "); found && l.allowed != nil {
		_, words, _ = strings.Cut(words, ": ")
		return l.refusal(words)
	}
	return err
}

// refusal says what was tried, and what would help. disconnectMessage is the
// server's, if it hung up with one.
func (l *login) refusal(disconnectMessage string) error {
	s := l.settings
	parts := []string{fmt.Sprintf("%s refused the login as %s (it takes %s)", s.Alias, s.User, strings.Join(l.allowed, ", "))}
	if disconnectMessage != "" {
		parts = append(parts, "it hung up with "+disconnectMessage)
	}
	parts = append(parts, l.keys.summary()...)
	switch {
	case l.unasked != "" && l.dialog.Ask != nil:
		parts = append(parts, "it needs "+l.unasked+", which your settings (BatchMode) forbid asking for")
	case l.unasked != "":
		parts = append(parts, "it needs "+l.unasked+", which a one-shot command never asks for: load a key with ssh-add, or open a session")
	case l.answered:
		parts = append(parts, "the answers were not accepted")
	case disconnectMessage != "":
		parts = append(parts, "name the right key with the ssh options IdentityFile=FILE and IdentitiesOnly=yes")
	default:
		parts = append(parts, "check the user, and name a key with the ssh option IdentityFile=FILE or load one with ssh-add")
	}
	return Errorf(ErrAuth, "%s", strings.Join(parts, "; "))
}
