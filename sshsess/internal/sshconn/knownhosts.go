package sshconn

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/ptyctl/ptyctl/internal/sshconfig"
)

// The library's knownhosts package does not tell an authority from a key when it
// lists what it expected, and matches ports otherwise than OpenSSH does.

const (
	byteOrderMark = "\ufeff"

	markerAuthority = "cert-authority"
	markerRevoked   = "revoked"
)

// An entry is a line of a known_hosts file.
type entry struct {
	marker string
	hosts  []string
	key    ssh.PublicKey
	file   string
	line   int
}

func (e entry) location() string { return fmt.Sprintf("%s:%d", e.file, e.line) }

// readKnownHosts skips files that cannot be read and lines that make no sense, as ssh
// does. It returns the errors of the files that exist.
func readKnownHosts(files []string) (entries []entry, unread []error) {
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			unread = append(unread, err)
		}
		number := 0
		for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(byteOrderMark))) {
			number++
			if e, ok := parseEntry(line); ok {
				e.file, e.line = file, number
				entries = append(entries, e)
			}
		}
	}
	return entries, unread
}

func parseEntry(line []byte) (e entry, ok bool) {
	fields := strings.Fields(string(line))
	if len(fields) > 0 && fields[0][0] == '@' {
		e.marker, fields = fields[0][1:], fields[1:]
	}
	if len(fields) < 3 || fields[0][0] == '#' {
		return e, false
	}
	blob, err := base64.StdEncoding.DecodeString(fields[2])
	if err == nil {
		e.key, err = ssh.ParsePublicKey(blob)
	}
	if !strings.HasPrefix(fields[0], "|") {
		fields[0] = strings.ToLower(fields[0])
	}
	e.hosts = strings.Split(fields[0], ",")
	return e, err == nil
}

// matches reports whether the entry is for a host, written as HOST or [HOST]:PORT.
func (e entry) matches(host string) bool {
	hashed, ok := strings.CutPrefix(e.hosts[0], "|1|")
	if !ok {
		return sshconfig.MatchList(e.hosts, host)
	}
	saltText, hash, _ := strings.Cut(hashed, "|")
	salt, _ := base64.StdEncoding.DecodeString(saltText) // A bad salt gives a hash that does not match.
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(host))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == hash
}

// appendLine adds a line in one write, even to a file whose last one is unfinished.
func appendLine(file, line string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if old, _ := os.ReadFile(file); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line)
	return errors.Join(err, f.Close())
}
