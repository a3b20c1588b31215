package database

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file reads SQL as text, and only where no driver can be asked: to number PostgreSQL's marks, and
// to refuse, before it runs, a statement for which the database would give a wrong answer and no error.
// Whether a statement writes, or has left a transaction open, is always the database's word.

var (
	errTransaction = errors.New("a transaction cannot span queries, since each may get another connection; " +
		"put them in `transaction(body)`")
	errLeftOpen = errors.New("the statement left a transaction open, and was rolled back; use `transaction(body)`")
	errControl  = errors.New("`transaction` begins and commits by itself; to roll back, throw an error")
	errCommits  = errors.New("MySQL would commit the transaction before this statement; run it outside")
)

// sessionFunctions tell of the connection's previous statement.
var sessionFunctions = []string{"last_insert_id", "last_insert_rowid", "lastval", "changes", "row_count"}

// checkAlone refuses a statement that makes sense only on the connection of an earlier or later one.
func (k Kind) checkAlone(text string) error {
	switch k.firstWord(text) {
	case "begin", "start", "savepoint":
		if !k.hasSeveral(text) {
			return errTransaction
		}
	case "set":
		if k.hasWord(text, "autocommit") {
			return errTransaction
		}
	case "select", "insert", "update", "delete", "with":
		if name := k.sessionCall(text); name != "" && !k.hasWord(text, "nextval") {
			return fmt.Errorf("%s() would tell of someone else's statement, since each query may get another "+
				"connection; take `insertId` or `changes` from `execute`, or use `transaction(body)`", name)
		}
	}
	return nil
}

// hasSeveral reports whether a second statement follows the first.
func (k Kind) hasSeveral(text string) bool {
	var previous string
	var begun bool
	for token := range k.code(text) {
		if token != ";" && previous == ";" && begun {
			return true
		}
		previous, begun = token, begun || token != ";"
	}
	return false
}

// sessionCall gives the first of the sessionFunctions that the first statement calls, or "".
func (k Kind) sessionCall(text string) string {
	var name, bracket string
	for token := range k.code(text) {
		switch {
		case token == ";" && bracket != "":
			return ""
		case token == ")" && bracket == "(" && slices.Contains(sessionFunctions, name):
			return name
		case token != ";":
			name, bracket = bracket, token
		}
	}
	return ""
}

// checkInTransaction refuses a statement that would end a transaction half way.
func (k Kind) checkInTransaction(text string) error {
	switch k.firstWord(text) {
	case "begin", "start", "commit", "end", "abort":
		if !k.hasWord(text, "atomic") { // MariaDB's BEGIN NOT ATOMIC is a block
			return errControl
		}
	case "rollback":
		if !k.hasWord(text, "to") {
			return errControl
		}
	case "create", "alter", "drop", "truncate", "rename", "lock", "grant", "revoke", "analyze", "optimize":
		if k == MySQL && !k.hasWord(text, "temporary") {
			return errCommits
		}
	}
	return nil
}

// numberMarks lets a statement for PostgreSQL use ? as the other databases do, unless it uses $1,
// which leaves ? to the JSON operators.
func numberMarks(text string) string {
	var numbered strings.Builder
	marks, previous := 0, ""
	for token := range PostgreSQL.tokens(text) {
		if isNumbered(token) {
			return text
		} else if token == "?" {
			marks++
			token = "$" + strconv.Itoa(marks)
		}
		if wordLength(previous) > 0 && wordLength(token) > 0 && (isNumbered(previous) || isNumbered(token)) {
			numbered.WriteByte(' ') // limit$1 would be a name
		}
		numbered.WriteString(token)
		previous = token
	}
	return numbered.String()
}
