package database

import (
	"fmt"
	"testing"
)

var (
	commonQuotings   = []string{`'%s'`, `'it''s %s'`, `1 as "'%s"`, "1 -- ' %s\n", "1 /* ' %s */", `'--%s'`, `'/*%s'`}
	sqliteQuotings   = []string{`'%s\'`, "1 as `'%s`", "1 as ['%s]", "1 /* /* %s */"}
	postgresQuotings = []string{
		`'%s\'`, `e'\' '' \' %s'`, `$$'%s$$`, `$a$ $b$ %s $b$ $$ $a$`, "1 /* /* ' */ %s */", "1 # 2 as a$b$ /* %s */",
	}
	mysqlQuotings = []string{`'\' %s'`, `"\" %s"`, "1 as `'%s\\`", "1 # ' %s\n", "1 --1 /* /* %s */"}
)

// The database is the judge: it takes each statement, with one argument, and gives that back.
func readsQuotes(t *testing.T, d dialect) {
	s := open(t, d.url, 1)
	for _, quoting := range append(d.quotings, commonQuotings...) {
		hidden := fmt.Sprintf(quoting, "? $1 "+d.lastID)
		if rows := s.query("select "+hidden+", cast(? as char(4))", "mark"); len(rows) != 1 || rows[0][1] != "mark" {
			t.Errorf("%s: got %v", hidden, rows)
		}
		s.refuse("someone else's", "select "+hidden+", "+d.lastID)
	}
	s.expect([][]any{{int64(1)}}, "select 1 limit?", int64(1))
}
