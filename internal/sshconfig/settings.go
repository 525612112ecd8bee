package sshconfig

import (
	"cmp"
	"net"
	"slices"
	"strings"
	"time"
)

// What applies where OpenSSH would wait for ever.
const (
	defaultConnectTimeout = 15 * time.Second
	defaultAliveInterval  = 15 * time.Second
	defaultAliveCount     = 4
)

// Settings say how to reach one host. Their paths and commands are expanded.
type Settings struct {
	Local
	Alias                string // the host as it was asked for
	User, HostName, Port string

	// The way there is through Via, or else ProxyCommand, or else Network.
	Via            *Settings
	ProxyCommand   string
	Network        string // tcp, tcp4 or tcp6
	BindAddress    string
	TCPKeepAlive   bool
	Attempts       int
	ConnectTimeout time.Duration
	AliveInterval  time.Duration // zero means no keepalive
	AliveCount     int

	// Algorithms, as ssh_config lists them. Empty means the defaults.
	Ciphers, KeyExchanges, MACs, HostKeyAlgorithms string
	PubkeyAlgorithms, CASignatureAlgorithms        string

	RequiredRSASize int // in bits, of the user's keys and the host's

	HostKeyAlias    string
	KnownHosts      []string // the user's files, and then the system's
	RecordIn        string   // where a new key goes, if anywhere
	RevokedHostKeys []string
	Strict          string // the setting that forbids trusting a new host, if one does
	HashKnownHosts  bool
	TrustLocalhost  bool

	Methods        []string // of authentication, best first
	Preferred      []string // identity files that were given explicitly
	Identities     []string
	Certificates   []string
	IdentitiesOnly bool
	Agent          string // its socket or pipe
	ForwardAgent   string // likewise
	Prompts        int    // how often to ask for one secret; zero in batch mode

	RemoteCommand   string
	sendEnv, setEnv []string

	// Notes say what of the user's setup has no effect.
	Notes []string
}

// Address returns the host's name and port.
func (s *Settings) Address() string { return net.JoinHostPort(s.HostName, s.Port) }

// RemoteEnv returns the variables that the config sends on a caller's behalf.
func (s *Settings) RemoteEnv(caller Local) (env []string) {
	for _, entry := range caller.Environ() {
		if name, _, _ := strings.Cut(entry, "="); MatchList(s.sendEnv, name) {
			env = append(env, entry)
		}
	}
	return append(env, s.setEnv...)
}

// Term returns the terminal type that SetEnv gives, if any. The caller's own TERM
// describes another terminal than ptyctl's.
func (s *Settings) Term() string {
	for _, entry := range s.setEnv {
		if term, ok := strings.CutPrefix(entry, "TERM="); ok {
			return term
		}
	}
	return ""
}

// settings interprets the effective options, of which some were given explicitly.
func (r resolver) settings(alias string, o, given options) *Settings {
	s := &Settings{
		Local: r.Local, Alias: alias, User: o.name("user"), HostName: o.name("hostname"), Port: o.get("port"),
		Network:     cmp.Or(map[string]string{"inet": "tcp4", "inet6": "tcp6"}[strings.ToLower(o.get("addressfamily"))], "tcp"),
		BindAddress: o.get("bindaddress"), TCPKeepAlive: !o.off("tcpkeepalive"),
		Attempts:       max(1, o.number("connectionattempts")),
		ConnectTimeout: cmp.Or(o.duration("connecttimeout"), defaultConnectTimeout),

		Ciphers: o.get("ciphers"), KeyExchanges: o.get("kexalgorithms"), MACs: o.get("macs"),
		HostKeyAlgorithms: o.get("hostkeyalgorithms"), CASignatureAlgorithms: o.get("casignaturealgorithms"),
		PubkeyAlgorithms: cmp.Or(o.get("pubkeyacceptedalgorithms"), o.get("pubkeyacceptedkeytypes")),
		RequiredRSASize:  o.number("requiredrsasize"),

		HostKeyAlias: o.name("hostkeyalias"), HashKnownHosts: o.on("hashknownhosts"),
		TrustLocalhost: o.on("nohostauthenticationforlocalhost"),

		Methods: methods(o), IdentitiesOnly: o.on("identitiesonly"),
		RemoteCommand: o.get("remotecommand"), sendEnv: o.all("sendenv"), setEnv: o.all("setenv"),
	}
	s.AliveInterval, s.AliveCount = keepalive(o, given)
	if !o.on("batchmode") {
		s.Prompts = o.number("numberofpasswordprompts")
	}
	switch {
	case o.on("stricthostkeychecking"):
		s.Strict = "StrictHostKeyChecking is yes"
	case given.all("stricthostkeychecking") != nil: // The refusals below offer this as the way out.
	case o.get("knownhostscommand") != "":
		s.Strict = "ptyctl does not run your KnownHostsCommand"
	case o.get("userknownhostsfile") == "":
		s.Strict = "UserKnownHostsFile is none"
	}
	if name := o.get("bindinterface"); name != "" {
		s.Notes = append(s.Notes, "ptyctl does not honour BindInterface, so "+alias+" may be reached by another interface than "+name)
	}
	for _, key := range []string{"LocalForward", "RemoteForward", "DynamicForward"} {
		if o.get(key) != "" {
			s.Notes = append(s.Notes, "ptyctl forwards no ports, so the "+key+" of "+alias+" is not set up")
		}
	}
	r.expand(s, o, given)
	return s
}

// keepalive tells the user's own settings from the defaults that ssh prints.
func keepalive(o, given options) (interval time.Duration, count int) {
	interval, count = o.duration("serveraliveinterval"), o.number("serveralivecountmax")
	const opensshCount, debianBatchInterval = 3, 300 * time.Second
	unset := interval == 0 || interval == debianBatchInterval && o.on("batchmode")
	if !unset || given.all("serveraliveinterval") != nil {
		return interval, count
	}
	if count == opensshCount && given.all("serveralivecountmax") == nil {
		count = defaultAliveCount
	}
	return defaultAliveInterval, count
}

func methods(o options) []string {
	switches := map[string]string{
		"publickey":            "pubkeyauthentication",
		"keyboard-interactive": "kbdinteractiveauthentication",
		"password":             "passwordauthentication",
	}
	preferred := cmp.Or(o.get("preferredauthentications"), "publickey,keyboard-interactive,password")
	return slices.DeleteFunc(strings.Split(preferred, ","), func(method string) bool {
		return switches[method] == "" || o.off(switches[method])
	})
}
