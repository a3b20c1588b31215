package database

import (
	"errors"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/testenv"
)

func TestMariaDB(t *testing.T) {
	t.Parallel()
	conformAsMySQL(t, testenv.MariaDB(t), true)
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	conformAsMySQL(t, testenv.MySQL(t), false)
}

func conformAsMySQL(t *testing.T, server *testenv.Database, isMariaDB bool) {
	types := mysqlTypes
	if isMariaDB {
		types = slices.Concat(types, []roundTrip{same("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"), same("json", `{"a": [1]}`)})
	}
	t.Run("a Date is written in the session's zone, in any year", func(t *testing.T) { writesLocalTimes(t, server.URL) })
	t.Run("nothing commits a transaction half way in silence", func(t *testing.T) { keepsTransactionsWhole(t, server.URL) })
	t.Run("autocommit is on for every borrower", func(t *testing.T) { keepsAutocommit(t, server.URL) })
	conform(t, dialect{
		serial: "integer primary key auto_increment", lastID: "last_insert_id()", types: types, lacksReturning: !isMariaDB,
		quotings: mysqlQuotings, duplicate: "1062",
		url: server.URL, server: server, binary: "blob", endless: "select benchmark(1e15, sha2('a', 256))",
		running: "select count(*) from information_schema.processlist where info like 'select benchmark%'",
		sessionChanges: []sessionChange{
			{"set time_zone = '+03:00'", "select now() = utc_timestamp() + interval 3 hour"},
			{"/*!40101 set foreign_key_checks = 0 */", "select @@foreign_key_checks = 0"},
			{"select 1 into @mine", "select @mine is not null"},
			{"select get_lock('mine', 0)", "select coalesce(is_used_lock('mine') = connection_id(), 0)"},
			{"use mysql", "select database() = 'mysql'"},
		},
	})
}

func writesLocalTimes(t *testing.T, server string) {
	// The server's own table of zones need only know the name: beyond 2038 it converts nothing.
	admin := open(t, server, 1)
	admin.query("insert into mysql.time_zone values (1, 'N')")
	admin.query("insert into mysql.time_zone_name values ('America/New_York', 1)")
	admin.query("insert into mysql.time_zone_transition_type values (1, 0, -18000, 0, 'EST')")
	for zone, times := range map[string]map[string]string{
		"+05:30": {
			"2024-03-01T10:00:00.25Z": "2024-03-01 15:30:00.25", "1970-01-01T00:00:00Z": "1970-01-01 05:30:00",
			"1960-02-29T20:00:00Z": "1960-03-01 01:30:00", "2400-12-31T23:00:00Z": "2401-01-01 04:30:00",
		},
		"America/New_York": {
			"2050-07-01T12:00:00Z": "2050-07-01 08:00:00", "2050-01-01T12:00:00Z": "2050-01-01 07:00:00",
			"1960-04-10T12:00:00Z": "1960-04-10 07:00:00",
		},
	} {
		s := open(t, server+"?time_zone="+url.QueryEscape("'"+zone+"'"), 1)
		for utc, local := range times {
			moment, _ := time.Parse(time.RFC3339, utc)
			s.expect([][]any{{local}}, "select cast(? as char)", moment)
		}
		s.refuse("years 0 to 9999", "select ?", time.Date(10000, 6, 1, 0, 0, 0, 0, time.UTC))
	}
}

func keepsTransactionsWhole(t *testing.T, server string) {
	s := open(t, server, 1)
	s.query("create table whole (n int)")
	s.query("create procedure restarts() begin commit; start transaction; end")
	s.query("create procedure adds() insert into whole values (2)")
	tx := s.begin()
	execute(t, tx, "insert into whole values (1)")
	for _, text := range []string{
		"create table early (n int)", "create table early (temporary int)", "check table whole", "flush tables", "repair table whole",
		"reset master", "cache index whole in default", "load index into cache whole", "install plugin a soname 'b'", "unlock tables",
		"set password = 'a'", "set autocommit = 1", "set @@session.autocommit := on", "/*!40101 create table early */ select 1",
		"set statement sql_mode = '' for truncate whole",
	} {
		if _, err := tx.Run(t.Context(), Statement{Text: text}); !errors.Is(err, errCommits) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	for _, text := range []string{"call adds()", "create temporary table mine (n int)", "show tables", "set @a = 1", "(select 1)"} {
		execute(t, tx, text)
	}
	tx.Rollback()
	s.expect(nil, "select n from whole")

	tx = s.begin()
	if _, err := tx.Run(t.Context(), Statement{Text: "call restarts()"}); !errors.Is(err, errEnded) {
		t.Errorf("got %v", err)
	}
	if err := tx.Commit(t.Context()); !errors.Is(err, errEnded) {
		t.Errorf("got %v", err)
	}
}

func keepsAutocommit(t *testing.T, server string) {
	s, witness := open(t, server+"?completion_type=CHAIN", 1), open(t, server, 1)
	s.query("create table lasting (n int)")
	s.query("create procedure by_hand() set autocommit = 0")
	s.refuse("cannot span", "set @@autocommit=0")
	s.refuse("left a transaction open", "call by_hand()")
	for i, text := range []string{"set autocommit=0", "call by_hand()", "select 1"} {
		tx := s.begin()
		execute(t, tx, text)
		if err := tx.Commit(t.Context()); err != nil {
			t.Error(err)
		}
		execute(t, s, "insert into lasting values (1)")
		witness.expect([][]any{{int64(i + 1)}}, "select count(*) from lasting")
	}
}

func TestALikeYearHasTheSameCalendar(t *testing.T) {
	for year := -400; year < 2800; year++ {
		moment := time.Date(year, 2, 29, 12, 0, 0, 0, time.UTC)
		like := inLikeYear(moment)
		if like.Year() < 1971 || like.Year() > 2037 || like.Format("Mon Jan 2 15") != moment.Format("Mon Jan 2 15") {
			t.Fatalf("%v became %v", moment, like)
		}
	}
}
