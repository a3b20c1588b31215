package database

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// This file reads SQL as text, and only where no driver can be asked: to refuse, before it runs, a
// statement that would do harm in silence, and to number PostgreSQL's marks.

const quotedOrComment = `\b[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$(?:\pL\w*)?\$.*?\$(?:\pL\w*)?\$`

var (
	notCode       = regexp.MustCompile(`(?s)` + quotedOrComment)
	postgresToken = regexp.MustCompile(`(?s)` + quotedOrComment + `|\$\d|\?`)
	sessionCall   = regexp.MustCompile(`^[^;]*\b(last_insert_id|last_insert_rowid|lastval|changes|row_count)\s*\(\s*\)`)

	errTransaction = errors.New("a transaction cannot span queries, since each may get another connection; " +
		"put them in `transaction(body)`")
	errLeftOpen = errors.New("the statement left a transaction open, and was rolled back; use `transaction(body)`")
	errControl  = errors.New("`transaction` begins and commits by itself; to roll back, throw an error")
	errCommits  = errors.New("MySQL would commit the transaction before this statement; run it outside")
)

// skipBlank takes white space, comments and empty statements off the start of text.
func skipBlank(text string) string {
	for {
		text = strings.TrimLeft(text, " \t\r\n\f;\uFEFF")
		switch {
		case strings.HasPrefix(text, "--"), strings.HasPrefix(text, "#"):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
		default:
			return text
		}
	}
}

// firstWord gives the keyword that a statement starts with, in lower case.
func firstWord(text string) string {
	text = skipBlank(text)
	if end := strings.IndexFunc(text, func(r rune) bool { return r|' ' < 'a' || r|' ' > 'z' }); end >= 0 {
		text = text[:end]
	}
	return strings.ToLower(text)
}

// codeOf gives a statement in lower case, without its quotes and comments.
func codeOf(text string) string {
	return strings.ToLower(notCode.ReplaceAllString(skipBlank(text), " "))
}

// hasWord reports whether a word in lower case stands in the code of a statement.
func hasWord(text, word string) bool {
	if !strings.Contains(strings.ToLower(text), word) {
		return false
	}
	separates := func(r rune) bool { return strings.ContainsRune(" \t\r\n(),;=@.*", r) }
	for field := range strings.FieldsFuncSeq(codeOf(text), separates) {
		if field == word {
			return true
		}
	}
	return false
}

// checkAlone refuses a statement that makes sense only on the connection of an earlier or later one.
func checkAlone(text string) error {
	switch firstWord(text) {
	case "begin", "start", "savepoint":
		if _, rest, _ := strings.Cut(codeOf(text), ";"); skipBlank(rest) == "" {
			return errTransaction
		}
	case "set":
		if hasWord(text, "autocommit") {
			return errTransaction
		}
	case "select", "insert", "update", "delete", "with":
		if !strings.Contains(text, "()") && !strings.Contains(text, "( )") {
			break
		}
		if call := sessionCall.FindStringSubmatch(codeOf(text)); call != nil && !hasWord(text, "nextval") {
			return fmt.Errorf("%s() would tell of someone else's statement, since each query may get another "+
				"connection; take `insertId` or `changes` from `execute`, or use `transaction(body)`", call[1])
		}
	}
	return nil
}

// checkInTransaction refuses a statement that would end a transaction half way.
func checkInTransaction(text string, kind Kind) error {
	switch firstWord(text) {
	case "begin", "start", "commit", "end", "abort":
		if !hasWord(text, "atomic") { // MariaDB's BEGIN NOT ATOMIC is a block
			return errControl
		}
	case "rollback":
		if !hasWord(text, "to") {
			return errControl
		}
	case "create", "alter", "drop", "truncate", "rename", "lock", "grant", "revoke", "analyze", "optimize":
		if kind == MySQL && !hasWord(text, "temporary") {
			return errCommits
		}
	}
	return nil
}

// numberMarks lets a statement for PostgreSQL use ? as the other databases do, unless it uses $1,
// which leaves ? to the JSON operators.
func numberMarks(text string) string {
	marks, native := 0, false
	numbered := postgresToken.ReplaceAllStringFunc(text, func(token string) string {
		native = native || len(token) == 2 && token[0] == '$'
		if token != "?" {
			return token
		}
		marks++
		return "$" + strconv.Itoa(marks)
	})
	if native {
		return text
	}
	return numbered
}
