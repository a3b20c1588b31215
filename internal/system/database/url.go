package database

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Kind is a make of database, named as its URLs start.
type Kind string

// The kinds that [ParseURL] knows.
const (
	SQLite     Kind = "sqlite"
	PostgreSQL Kind = "postgres"
	MySQL      Kind = "mysql"
)

var serverSchemes = map[string]Kind{"postgres": PostgreSQL, "postgresql": PostgreSQL, "mysql": MySQL, "mariadb": MySQL}

const (
	inMemory = ":memory:"
	mask     = "xxxxx"
	// hostsMark keeps the place of the hosts. Its brackets would be escaped in a user or a password.
	hostsMark = "[::]"
)

var hostList = regexp.MustCompile(`^((\[[^\]]+\]|[^:,\[\]\s]*)(:\d*)?(,|$))*$`)

// URL says where a database is. Printing it shows no password.
type URL struct {
	Kind Kind
	// Path is the file of an SQLite database, and Options are those of SQLite's own URIs.
	Path    string
	Options url.Values
	// server is all of a server's URL but its hosts. libpq takes a list there, or a socket's folder,
	// and net/url neither.
	server *url.URL
	hosts  string
}

// ParseURL reads sqlite:PATH, postgres://… or mysql://…. Its errors never quote a server's URL, since
// in a malformed one there is no telling which part is the password.
func ParseURL(text string) (URL, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	if scheme == "sqlite" {
		return parseSQLite(strings.TrimPrefix(rest, "//"))
	}
	kind := serverSchemes[scheme]
	rest, hasHost := strings.CutPrefix(rest, "//")
	if kind == "" || !hasHost {
		return URL{}, errors.New("the URL must start with sqlite:, postgres:// or mysql://")
	}
	hostsEnd := strings.IndexAny(rest+"/", "/?")
	hostsStart := strings.LastIndex(rest[:hostsEnd], "@") + 1
	hosts := rest[hostsStart:hostsEnd]
	server, err := url.Parse(scheme + "://" + rest[:hostsStart] + hostsMark + rest[hostsEnd:])
	if err == nil {
		_, err = url.ParseQuery(server.RawQuery)
	}
	if err != nil || !hostList.MatchString(hosts) || strings.Contains(rest, "#") || cutsPassword(rest[:hostsEnd], rest[hostsEnd:]) {
		return URL{}, errors.New("the URL is malformed; write it as " + scheme +
			"://USER:PASSWORD@HOST:PORT/NAME, and in a password write @ / ? # % as %40 %2F %3F %23 %25")
	}
	if kind == MySQL && strings.ContainsAny(hosts, ",%") {
		return URL{}, errors.New("a URL for MySQL has one host; name a socket with ?socket=PATH")
	}
	server.RawQuery = strings.ReplaceAll(server.RawQuery, "@", "%40")
	return URL{Kind: kind, server: server, hosts: hosts}, nil
}

// cutsPassword reports whether a / or a ? in the password may have been taken for the end of the hosts.
// The sign is a later @, unless that is in the value of an option.
func cutsPassword(authority, rest string) bool {
	path, options, _ := strings.Cut(rest, "?")
	for option := range strings.SplitSeq(options, "&") {
		name, value, _ := strings.Cut(option, "=")
		// USER:12?a=b@HOST reads as well as HOST:12 with an option.
		ambiguous := path == "" && strings.Contains(authority, ":") && !strings.Contains(authority, "@")
		if strings.Contains(name, "@") || ambiguous && strings.Contains(value, "@") {
			return true
		}
	}
	return strings.Contains(path, "@")
}

// parseSQLite takes what follows the last ? for options if it has a =, and otherwise for part of the name.
func parseSQLite(text string) (URL, error) {
	u := URL{Kind: SQLite, Path: text}
	if mark := strings.LastIndex(text, "?"); mark >= 0 && strings.Contains(text[mark:], "=") {
		if _, err := os.Stat(text); err == nil {
			return URL{}, fmt.Errorf("there is a file with the whole name %q, but what follows the ? is read as options; "+
				"rename it, with its -wal file if it has one", text)
		}
		options, err := url.ParseQuery(text[mark+1:])
		for name := range options {
			if !slices.Contains([]string{"mode=ro", "mode=rw", "mode=rwc", "immutable=1"}, name+"="+options.Get(name)) {
				err = errors.ErrUnsupported
			}
		}
		if err != nil {
			return URL{}, fmt.Errorf("%q: the options for SQLite are mode=ro, mode=rw, mode=rwc and immutable=1", text[mark:])
		}
		u.Path, u.Options = text[:mark], options
	}
	if u.Path == "" {
		return URL{}, errors.New("the URL names no file; write it as sqlite:data.db")
	}
	return u, nil
}

// InMemory reports whether the URL is sqlite::memory:.
func (u URL) InMemory() bool { return u.Path == inMemory }

func (u URL) readOnly() bool { return u.Options.Get("mode") == "ro" || u.Options.Has("immutable") }

// String gives the URL without its password and its options, which may hold another.
func (u URL) String() string {
	if u.server == nil {
		return string(u.Kind) + ":" + u.Path
	}
	shown := *u.server
	shown.RawQuery = ""
	return strings.Replace(shown.Redacted(), hostsMark, u.hosts, 1)
}

// WithPassword gives the whole URL of a server, for a driver.
func (u URL) WithPassword() string { return strings.Replace(u.server.String(), hostsMark, u.hosts, 1) }

// Redact returns err with the URL's passwords taken out of its text. Pass it a driver's errors from
// parsing and connecting.
func (u URL) Redact(err error) error {
	if err == nil || u.server == nil {
		return err
	}
	password, _ := u.server.User.Password()
	_, escaped, _ := strings.Cut(u.server.User.String(), ":")
	secrets := []string{escaped, password}
	for name, values := range u.server.Query() {
		if strings.Contains(strings.ToLower(name), "password") {
			for _, value := range values {
				secrets = append(secrets, url.QueryEscape(value), value)
			}
		}
	}
	text := strings.ReplaceAll(err.Error(), u.WithPassword(), u.String())
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, mask)
		}
	}
	if text == err.Error() {
		return err
	}
	return errors.New(text)
}
