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
// Whether a statement writes, or has left a transaction open, is always the database's word. The lists
// name what is known to be harmless, so that a statement that nobody thought of takes the safe way.

var (
	errTransaction = errors.New("a transaction cannot span queries, since each may get another connection; " +
		"put them in `transaction(body)`")
	errLeftOpen = errors.New("the statement left a transaction open, and was rolled back; use `transaction(body)`")
	errControl  = errors.New("`transaction` begins and commits by itself; to roll back, throw an error")
	errSession  = errors.New("the statement would last only until its connection goes back to the pool; " +
		"put a setting in the database's URL, or the statement in `transaction(body)`")
	errCommits = errors.New("MySQL would commit the transaction before this statement; run it outside")
)

// sessionFunctions tell of the connection's previous statement.
var sessionFunctions = []string{"last_insert_id", "last_insert_rowid", "lastval", "changes", "row_count"}

var (
	// plainWords begin the statements that only read and write rows, and can neither begin nor commit.
	plainWords   = []string{"select", "insert", "update", "delete", "replace", "merge", "with", "values", "table", "("}
	controlWords = []string{"begin", "commit", "rollback", "savepoint", "release"}
	// sessionLocks are held until they are released or the connection closes.
	sessionLocks = []string{"get_lock", "pg_advisory_lock", "pg_advisory_lock_shared", "pg_try_advisory_lock", "pg_try_advisory_lock_shared"}
)

func (k Kind) isPlain(text string) bool { return slices.Contains(plainWords, k.firstWord(text)) }

// mayChangeSession reports whether a statement could leave a setting, a variable, a lock or a temporary
// table on its connection.
func (k Kind) mayChangeSession(text string) bool {
	if slices.Contains(controlWords, k.firstWord(text)) {
		return k.hasWord(text, "atomic")
	}
	onlyLooks := slices.Contains([]string{"show", "explain", "describe"}, k.firstWord(text))
	if !k.isPlain(text) && !onlyLooks || k.hasWord(text, sessionLocks...) {
		return true
	}
	if k == MySQL {
		return k.hasWord(text, "@")
	}
	return k.hasWord(text, "set_config", "temp", "temporary")
}

// isOnlyForSession reports whether all that a statement does to a server is undone when its connection is reset.
func (k Kind) isOnlyForSession(text string) bool {
	switch words := k.firstWords(text, 2); words[0] {
	case "set":
		return k != MySQL || !k.hasWord(text, "global", "persist", "persist_only") &&
			!slices.Contains([]string{"password", "default", "statement"}, words[1])
	case "use", "lock", "listen":
		return true
	case "select", "do":
		return k.hasWord(text, sessionLocks...)
	}
	return false
}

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
	if k != SQLite && k.isOnlyForSession(text) {
		return errSession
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
	case "prepare":
		if k == PostgreSQL && k.firstWords(text, 2)[1] == "transaction" {
			return errControl
		}
	}
	if k == MySQL && mysqlCommits(text) {
		return errCommits
	}
	return nil
}

// mysqlCommits reports whether MySQL may commit before it runs a statement. What a procedure or a
// prepared statement will do cannot be told from here.
func mysqlCommits(text string) bool {
	words := MySQL.firstWords(text, 5)
	switch words[0] {
	case "create", "drop":
		kind := strings.TrimPrefix(strings.Join(words[1:], " "), "or replace ")
		return !strings.HasPrefix(kind, "temporary table") && !strings.HasPrefix(kind, "prepare ")
	case "load":
		return words[1] == "index"
	case "set":
		return mysqlSetCommits(slices.Collect(MySQL.code(text)))
	case "", "call", "do", "show", "explain", "describe", "desc", "prepare", "execute", "deallocate", "use", "get", "signal", "checksum":
		return false
	}
	return !slices.Contains(plainWords, words[0]) && !slices.Contains(controlWords, words[0])
}

func mysqlSetCommits(tokens []string) bool {
	tokens = append(tokens, "", "")
	for i, token := range tokens {
		switch {
		case i == 1 && (token == "password" || token == "default"):
			return true
		case token == "for" && tokens[1] == "statement":
			return mysqlCommits(strings.Join(tokens[i+1:], " "))
		case strings.Trim(token, "`") == "autocommit" && !slices.Contains([]string{"0", "off", "false"}, tokens[i+2]):
			return true
		}
	}
	return false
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
