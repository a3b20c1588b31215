package database

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestURLsPrintWithoutPasswords(t *testing.T) {
	for text, want := range map[string]string{
		"sqlite:a b?.db":                       "sqlite:a b?.db",
		"sqlite:///var/a.db":                   "sqlite:/var/a.db",
		"postgresql://me:hun%2Fter@h:1/d":      "postgresql://me:xxxxx@h:1/d",
		"postgres://me:hun@ter@h/d":            "postgres://me:xxxxx@h/d",
		"postgres://h/d?password=hun+ter":      "postgres://h/d",
		"postgres://me:hunter@a:1,[::1]:2,c/d": "postgres://me:xxxxx@a:1,[::1]:2,c/d",
		"postgres://me:hunter@%2Frun%2Fpg/d":   "postgres://me:xxxxx@%2Frun%2Fpg/d",
		"postgres:///d?password=hunter":        "postgres:///d",
		"postgres://h:1/d?password=hun@ter":    "postgres://h:1/d",
		"sqlite:a.db?mode=ro":                  "sqlite:a.db",
		"mariadb://me:hunter@h/d?tls=true":     "mariadb://me:xxxxx@h/d",
		"postgres://h/d?sslpassword=hun%2Ft":   "postgres://h/d",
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
		"postgres://me:hunter/d", "postgres://me:1?a=hunter@h/d", "sqlite:a.db?colour=red", "sqlite:?mode=ro", "mysql://a,b/d",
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
		if got := numberMarks(statement); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
