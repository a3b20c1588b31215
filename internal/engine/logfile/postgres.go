package logfile

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/record"
)

// postgres is the layout of one of PostgreSQL's destinations. split gives the fields that jsonlog has.
func postgres(separator string, split splitter) Layout {
	return Layout{
		Name: "PostgreSQL", At: []string{"timestamp", "time"}, Marks: End, Took: "duration", Unit: time.Millisecond,
		Note: "a request is one statement that was logged; the answer is too low unless log_min_duration_statement was 0, " +
			"and leaves out connections that idle in a transaction",
		Advice:    "set log_min_duration_statement = 0",
		Separator: separator, mixed: true,
		syntax: func() splitter { return statementsOf(split) },
	}
}

// statementsOf picks the messages that give a statement's duration. The extended protocol logs parse,
// bind and execute apart, which are one request.
func statementsOf(split splitter) splitter {
	prepared := map[string]float64{} // milliseconds, by process
	return func(row *Row) error {
		if err := split(row); err != nil {
			return err
		}
		message, timed := strings.CutPrefix(row.Get("message"), "duration: ")
		duration, step, _ := strings.Cut(message, " ms")
		step = strings.TrimSpace(step)
		ms, err := strconv.ParseFloat(duration, 64)
		pid := row.Get("pid")
		switch {
		case !timed || err != nil || strings.HasPrefix(step, "plan:"): // auto_explain repeats a statement's time
			return ErrNoRequest
		case strings.HasPrefix(step, "parse "), strings.HasPrefix(step, "bind "):
			prepared[strings.Clone(pid)] += ms
			return errHeader
		case prepared[pid] > 0:
			duration = strconv.FormatFloat(ms+prepared[pid], 'f', 3, 64)
			delete(prepared, pid)
		}
		_, statement, _ := strings.Cut(step, ": ")
		row.add("duration", duration)
		row.add("statement", statement)
		return nil
	}
}

func splitPostgresJSON(row *Row) error {
	if !row.addJSON(row.Text) || !row.Has("error_severity") || !row.Has("message") {
		return errForeign
	}
	return nil
}

// csvlogColumns has "" for those that are not kept. Later versions only add columns.
var csvlogColumns = []string{
	0: "timestamp", 1: "user", 2: "dbname", 3: "pid", 4: "remote_host", 7: "ps", 11: "error_severity", 13: "message", 22: "application_name",
}

func splitPostgresCSV(row *Row) error {
	if !startsWithDigit(row.Text) {
		return errForeign
	}
	cells, err := record.Format{Separator: ","}.AppendRow(row.values, row.Text)
	if err != nil || len(cells) < len(csvlogColumns) || len(cells[12]) != len("00000") || !isSeverity(cells[11]) {
		return errForeign
	}
	row.values = cells[:0]
	for i, name := range csvlogColumns {
		if name != "" {
			row.add(name, cells[i]) // overwrites only cells that have been read
		}
	}
	return nil
}

func isSeverity(word string) bool {
	switch word {
	case "LOG", "ERROR", "FATAL", "PANIC", "WARNING", "NOTICE", "INFO", "DEBUG":
		return true
	}
	return false
}

// postgresTime is %m, %t or %n of log_line_prefix.
var postgresTime = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?(?: [A-Z]{3,5}\b| [+-][\d:]+\d)?|\b\d{10}\.\d{3}\b`)

// splitPostgresText reads a line of stderr or syslog, with any log_line_prefix.
func splitPostgresText(row *Row) error {
	if row.Text[0] == '\t' {
		return errHeader // it continues a message
	}
	prefix, message, found := strings.Cut(row.Text, "LOG: ")
	// After another severity, or syslog's escape for a tab, this one is part of a statement's text.
	if !found || strings.Contains(prefix, ":  ") || strings.Contains(prefix, "#011") {
		return errForeign
	}
	message = strings.TrimPrefix(strings.TrimLeft(message, " "), "00000: ")
	if place := postgresTime.FindStringIndex(prefix); place != nil {
		row.add("timestamp", prefix[place[0]:place[1]])
		prefix = prefix[:place[0]] + prefix[place[1]:]
	}
	for word := range strings.FieldsFuncSeq(prefix, func(c rune) bool { return c == ' ' || c == ',' || c == ':' }) {
		key, value, paired := strings.Cut(word, "=")
		user, database, both := strings.Cut(word, "@")
		switch pid := strings.Trim(word, "[]"); {
		case paired && key == "db":
			row.add("dbname", value)
		case paired:
			row.add(key, value)
		case both:
			row.add("user", user)
			row.add("dbname", database)
		case word[0] == '[' && isDigits(pid):
			row.add("pid", pid)
		}
	}
	row.add("message", message)
	return nil
}
