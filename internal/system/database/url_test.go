package database

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestURLsPrintWithoutPasswords(t *testing.T) {
	for text, want := range map[string]string{
		"sqlite:a b?.db":                     "sqlite:a b?.db",
		"sqlite:///var/a.db":                 "sqlite:/var/a.db",
		"postgresql://me:hun%2Fter@h:1/d":    "postgresql://me:xxxxx@h:1/d",
		"postgres://me:hun@ter@h/d":          "postgres://me:xxxxx@h/d",
		"postgres://h/d?password=hun+ter":    "postgres://h/d",
		"mariadb://me:hunter@h/d?tls=true":   "mariadb://me:xxxxx@h/d",
		"postgres://h/d?sslpassword=hun%2Ft": "postgres://h/d",
	} {
		url, err := ParseURL(text)
		if got := fmt.Sprint(url); err != nil || got != want {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
		if url.Kind != SQLite {
			if leak := url.Redact(errors.New("bad " + url.WithPassword())); strings.Contains(leak.Error(), "hun") {
				t.Errorf("%s: %v", text, leak)
			}
		}
	}
}

func TestMalformedURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, text := range []string{
		"", "sqlite:", "hunter.db", "redis://me:hunter@h", "me:hunter@tcp(h)/d", "host=h password=hunter", "postgres:hunter",
		"postgres://me:hunter/2@h/d", "postgres://me:1/hunter@h/d", "postgres://me:1?hunter@h", "mysql://me:1#hunter@h",
		"mysql://me:hunter%@h", "mysql://h/d?password=hunter%",
	} {
		if _, err := ParseURL(text); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestQuestionMarksAreNumberedForPostgreSQL(t *testing.T) {
	for statement, want := range map[string]string{
		`select ?, '?''?', "?", ?`:              `select $1, '?''?', "?", $2`,
		"select /* ? */ E'\\'?', $$?$$ -- ?\n?": "select /* ? */ E'\\'?', $$?$$ -- ?\n$1",
		`select data ? $1`:                      `select data ? $1`,
		`select '$1', ?`:                        `select '$1', $1`,
	} {
		if got, _ := forPostgres(statement, []any{1}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
