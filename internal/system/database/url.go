package database

import (
	"errors"
	"net/url"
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

const mask = "xxxxx"

// URL says where a database is. Printing it shows no password.
type URL struct {
	Kind Kind
	// Path is the file of an SQLite database.
	Path   string
	server *url.URL
}

// ParseURL reads sqlite:PATH, postgres://… or mysql://…. Its errors never quote text, since in a
// malformed URL there is no telling which part is the password.
func ParseURL(text string) (URL, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	if scheme == "sqlite" {
		path := strings.TrimPrefix(rest, "//")
		if path == "" {
			return URL{}, errors.New("the URL names no file; write it as sqlite:data.db")
		}
		return URL{Kind: SQLite, Path: path}, nil
	}
	kind := serverSchemes[scheme]
	rest, hasHost := strings.CutPrefix(rest, "//")
	if kind == "" || !hasHost {
		return URL{}, errors.New("the URL must start with sqlite:, postgres:// or mysql://")
	}
	server, err := url.Parse(scheme + "://" + rest)
	if err == nil {
		_, err = url.ParseQuery(server.RawQuery)
	}
	// An @ after the host means that a / or a ? in the password has been taken for the host's end.
	hostEnd := strings.IndexAny(rest, "/?")
	if err != nil || strings.Contains(rest, "#") || hostEnd >= 0 && strings.Contains(rest[hostEnd:], "@") {
		return URL{}, errors.New("the URL is malformed; write it as " + scheme +
			"://USER:PASSWORD@HOST:PORT/NAME, and in a password write @ / ? # % as %40 %2F %3F %23 %25")
	}
	return URL{Kind: kind, server: server}, nil
}

// String gives the URL without its password and its options, which may hold another.
func (u URL) String() string {
	if u.server == nil {
		return string(u.Kind) + ":" + u.Path
	}
	shown := *u.server
	shown.RawQuery = ""
	return shown.Redacted()
}

// WithPassword gives the whole URL of a server, for a driver.
func (u URL) WithPassword() string { return u.server.String() }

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
