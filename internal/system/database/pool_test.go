package database

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/testenv"
)

// dialect is what the conformance suite must say differently to each database.
type dialect struct {
	url, binary string
	// serial is the type of a key that the database fills in, and returning is what makes it tell.
	serial, returning string
	lacksReturning    bool
	lastID            string
	endless           string
	types             []roundTrip
	// quotings are expressions in which %s is quoted, or in a comment.
	quotings []string
	// running counts the endless statements that the server is still busy with.
	running string
	server  *testenv.Database
	// duplicate is the code of a key that is taken.
	duplicate      string
	sessionChanges []sessionChange
}

// sessionChange is a statement that changes its session, and a query that says whether it has.
type sessionChange struct{ change, isChanged string }

func TestSQLite(t *testing.T) {
	t.Parallel()
	conform(t, dialect{
		url: "sqlite:" + filepath.Join(t.TempDir(), "a ?#%.db"), binary: "blob", types: sqliteTypes,
		serial: "integer primary key", lastID: "last_insert_rowid()", quotings: sqliteQuotings, duplicate: "2067",
		endless: "with recursive n(i) as (select 1 union all select i+1 from n) select i from n where i < 2",
	})
}

func postgresDialect(url string) dialect {
	return dialect{
		url: url, binary: "bytea", types: postgresTypes, endless: "select pg_sleep(1000)",
		serial: "serial primary key", returning: " returning id", lastID: "lastval()", quotings: postgresQuotings, duplicate: "23505",
		running: "select count(*) from pg_stat_activity where query like 'select pg_sleep%' and state = 'active'",
	}
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	server := testenv.PostgreSQL(t)
	t.Run("libpq's options", func(t *testing.T) { takesLibpqOptions(t, server) })
	t.Run("arrays", func(t *testing.T) { takesArrays(t, server.URL) })
	t.Run("time zones", func(t *testing.T) { knowsZones(t, server.URL) })
	t.Run("a server's settings change no value", func(t *testing.T) {
		s := open(t, server.URL, 1)
		s.query("create database odd")
		for _, setting := range []string{"timezone = 'America/New_York'", "extra_float_digits = 0", "bytea_output = escape"} {
			s.query("alter database odd set " + setting)
		}
		hasOddSettings(t, testenv.PgBouncer(t, server, "odd").URL)
	})
	t.Run("behind PgBouncer", func(t *testing.T) {
		open(t, server.URL, 1).query("create database pooled")
		d := postgresDialect(testenv.PgBouncer(t, server, "pooled").URL)
		d.endless, d.running = "select pg_sleep(1)", "" // PgBouncer 1.18 forwards no cancel of a client that has hung up
		conform(t, d)
	})
	d := postgresDialect(server.URL)
	d.server = server
	d.sessionChanges = []sessionChange{
		{"set search_path = other", "select current_setting('search_path') = 'other'"},
		{"select set_config('app.tenant', '7', false)", "select coalesce(current_setting('app.tenant', true), '') = '7'"},
		{"select pg_advisory_lock(1)", "select count(*) > 0 from pg_locks where locktype = 'advisory'"},
		{"create temporary table mine (n int)", "select to_regclass('mine') is not null"},
	}
	conform(t, d)
}

func takesLibpqOptions(t *testing.T, server *testenv.Database) {
	u, _ := ParseURL(server.URL)
	_, port, _ := strings.Cut(u.hosts, ":")
	withHosts := func(hosts string) string { return strings.Replace(server.URL, u.hosts, hosts, 1) }
	socket, absent := url.PathEscape(server.Folder())+":"+port, url.PathEscape(t.TempDir())+":"+port
	for _, text := range []string{
		server.URL + "&keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000",
		server.URL + "&keepalives=0&gssencmode=disable&sslcompression=0&ssl_min_protocol_version=TLSv1.2",
		withHosts(socket), withHosts(absent + "," + u.hosts),
		withHosts(absent+","+socket) + "&load_balance_hosts=random&target_session_attrs=read-write",
		withHosts("") + "&host=" + server.Folder() + "&port=" + port,
	} {
		open(t, text+"&fallback_application_name=shop", 1).expect([][]any{{"shop"}}, "show application_name")
	}
	open(t, server.URL+"&application_name=a@b", 1).expect([][]any{{"a@b"}}, "show application_name")
	for _, option := range []string{"gssencmode=require", "sslcrl=revoked.pem", "keepalives_idle=soon"} {
		name, _, _ := strings.Cut(option, "=")
		u, _ := ParseURL(server.URL + "&" + option)
		if _, err := Open(t.Context(), u, 1); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", option, err)
		}
	}
}

type testPool struct {
	*Pool
	t *testing.T
}

func open(t *testing.T, text string, connections int) testPool {
	t.Helper()
	url, err := ParseURL(text)
	if err != nil {
		t.Fatal(err)
	}
	pool, err := Open(t.Context(), url, connections)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pool.Close() })
	return testPool{pool, t}
}

func (s testPool) query(statement string, args ...any) [][]any {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	rows, err := s.Query(ctx, statement, args)
	if err != nil {
		s.t.Errorf("%s: %v", statement, err)
	}
	return rows.Values
}

func (s testPool) expect(want [][]any, statement string, args ...any) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.query(statement, args...)); diff != "" {
		s.t.Errorf("%s:\n%s", statement, diff)
	}
}

func (s testPool) refuse(words, statement string, args ...any) {
	s.t.Helper()
	if _, err := s.Query(s.t.Context(), statement, args); err == nil || !strings.Contains(err.Error(), words) {
		s.t.Errorf("%s: got %v, want %q", statement, err, words)
	}
}

func conform(t *testing.T, d dialect) {
	t.Run("every type goes there and back, and finds its row", func(t *testing.T) { roundTrips(t, d) })
	t.Run("execute", func(t *testing.T) { executes(t, d) })
	t.Run("quotes and comments end where the database ends them", func(t *testing.T) { readsQuotes(t, d) })
	t.Run("transactions", func(t *testing.T) { transacts(t, d) })
	t.Run("a failure has the database's code", func(t *testing.T) {
		s := open(t, d.url, 1)
		s.query("create table coded (n integer unique)")
		tx := s.begin()
		execute(t, tx, "insert into coded values (1)")
		_, err := tx.Run(t.Context(), Statement{Text: "insert into coded values (1)"})
		failures := []error{err}
		if err := tx.Commit(t.Context()); err != nil {
			failures = append(failures, err)
		}
		for _, err := range failures {
			if coded, ok := errors.AsType[*taskfile.CodedError](err); !ok || coded.Code != d.duplicate {
				t.Errorf("got %#v", err)
			}
		}
	})
	t.Run("a session is reset for its next borrower", func(t *testing.T) {
		s := open(t, d.url, 1)
		isChanged := func(on runner, c sessionChange) bool {
			value := execute(t, rowsOf{on}, c.isChanged).Values[0][0]
			return value == true || value == int64(1)
		}
		for _, c := range d.sessionChanges {
			tx := s.begin()
			execute(t, tx, c.change)
			within := isChanged(tx, c)
			if err := tx.Commit(t.Context()); err != nil || !within || isChanged(s, c) {
				t.Errorf("%s: %v, and within the transaction %v", c.change, err, within)
			}
		}
		if d.sessionChanges != nil {
			s.refuse("goes back to the pool", d.sessionChanges[0].change)
		}
	})
	t.Run("a changed table fails no statement", func(t *testing.T) {
		s := open(t, d.url, 3)
		s.query("create table growing (a integer)")
		s.query("insert into growing values (1)")
		for range 3 {
			s.expect([][]any{{int64(1)}}, "select * from growing where a = ?", int64(1))
		}
		s.query("alter table growing add column b integer")
		for range 3 {
			s.expect([][]any{{int64(1), nil}}, "select * from growing where a = ?", int64(1))
		}
	})
	t.Run("arguments must match the marks", func(t *testing.T) {
		s := open(t, d.url, 1)
		s.refuse("", "select 1 where 1 in (?)", int64(2), int64(1))
		s.refuse("", "select 1 where 1 in (?, ?)", int64(1))
		s.expect([][]any{{int64(1)}}, "select 1")
	})
	t.Run("arguments are bound, and values come back alike", func(t *testing.T) {
		s := open(t, d.url, 2)
		s.query("create table things (n bigint, big bigint, x double precision, words text, day date, bytes " + d.binary + ", absent text)")
		const hostile = `é'); drop table things; -- \ ? $1 😀`
		s.query("insert into things values (?, ?, ?, ?, ?, ?, ?)", int64(-7), int64(1<<53+1), 0.5, hostile, "2015-01-31", []byte{0, 255}, nil)
		want := [][]any{{int64(-7), "9007199254740993", 0.5, hostile, "2015-01-31", []byte{0, 255}, nil}}
		s.expect(want, "select * from things where words = ?", hostile)
		s.expect(want, "select * from things")
		s.expect(nil, "select * from things where words = ?", int64(5))
	})
	t.Run("many writers share few connections", func(t *testing.T) {
		s := open(t, d.url, 3)
		s.query("create table counts (n integer)")
		var writers sync.WaitGroup
		for i := range int64(30) {
			writers.Go(func() { s.query("insert into counts values (?)", i) })
		}
		writers.Wait()
		s.expect([][]any{{int64(30)}}, "select count(distinct n) from counts")
	})
	t.Run("a lease comes back after an error and after a time-out", func(t *testing.T) {
		s := open(t, d.url, 1)
		if _, err := s.Query(t.Context(), "select nonsense", nil); err == nil || !strings.Contains(err.Error(), "nonsense") {
			t.Errorf("got %v", err)
		}
		var borrowers sync.WaitGroup
		for range 3 { // one runs, and two wait
			borrowers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
				defer cancel()
				if _, err := s.Query(ctx, d.endless, nil); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("got %v", err)
				}
			})
		}
		borrowers.Wait()
		s.expect([][]any{{int64(1)}}, "select 1")
		for giveUp := time.Now().Add(30 * time.Second); d.running != "" && fmt.Sprint(s.query(d.running)) != "[[0]]"; {
			if time.Now().After(giveUp) {
				t.Fatal("the server is still running the statement")
			}
		}
	})
	t.Run("a time-out while dialling is a time-out", func(t *testing.T) {
		s := open(t, d.url, 1)
		s.all[0].drop()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := s.Query(lateToEnd{ctx}, d.endless, nil); err == nil || err.Error() != context.DeadlineExceeded.Error() {
			t.Errorf("got %v", err)
		}
	})
	t.Run("no transaction is left to the next borrower", func(t *testing.T) {
		s := open(t, d.url, 1)
		if _, err := s.Query(t.Context(), " BEGIN;", nil); !errors.Is(err, errTransaction) {
			t.Errorf("got %v", err)
		}
		s.query("create table kept (n integer)")
		s.refuse("cannot span", "/* disguised */ begin")
		s.query("insert into kept values (1)")
		open(t, d.url, 1).expect([][]any{{int64(1)}}, "select n from kept")
	})
	if d.server != nil {
		t.Run("it outlives a restart, and shows no password", func(t *testing.T) { survivesRestart(t, d) })
	}
}

// rowsOf asks for the rows of each statement.
type rowsOf struct{ runner }

func (r rowsOf) Run(ctx context.Context, s Statement) (Result, error) {
	s.Execute = false
	return r.runner.Run(ctx, s)
}

// lateToEnd is a context whose deadline has passed, but whose timer has yet to fire.
type lateToEnd struct{ context.Context }

func (lateToEnd) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func survivesRestart(t *testing.T, d dialect) {
	wrong, _ := ParseURL(strings.Replace(d.url, testenv.DatabasePassword, testenv.DatabasePassword+"!", 1))
	_, refused := Open(t.Context(), wrong, 1)
	s := open(t, d.url, 1)
	d.server.Stop()
	_, broken := s.Query(t.Context(), "select 1", nil)
	_, absent := s.Query(t.Context(), "select 1", nil)
	for _, err := range []error{refused, broken, absent} {
		if err == nil || strings.Contains(err.Error(), testenv.DatabasePassword) {
			t.Errorf("got %v", err)
		}
	}
	d.server.Start()
	s.expect([][]any{{int64(1)}}, "select 1")
}

func TestADatabaseInMemoryIsOneDatabase(t *testing.T) {
	s := open(t, "sqlite::memory:", 8)
	s.query("create table a (n)")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := s.Query(ctx, "with recursive n(i) as (select 1 union all select i+1 from n) select max(i) from n", nil); err == nil {
		t.Error("an endless statement ended")
	}
	s.expect(nil, "select * from a")
}

func TestSQLiteWritersWaitWithoutAConnection(t *testing.T) {
	s := open(t, "sqlite::memory:", 1)
	s.query("create table a (n)")
	var writer sync.WaitGroup
	_ = s.writeLock.With(t.Context(), func(struct{}) error {
		writer.Go(func() { s.query("insert into a values (1)") })
		for range 50 {
			s.expect(nil, "select n from a")
		}
		return nil
	})
	writer.Wait()
	s.expect([][]any{{int64(1)}}, "select n from a")
}

func TestAHugeResultIsRefused(t *testing.T) {
	statement := "with recursive n(i) as (select 1 union all select i+1 from n) select zeroblob(8000000) from n"
	if _, err := open(t, "sqlite::memory:", 1).Query(t.Context(), statement, nil); !errors.Is(err, errTooBig) {
		t.Errorf("got %v", err)
	}
}
