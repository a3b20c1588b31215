package database

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

func TestAScriptBindsInOrderAndIsAtomic(t *testing.T) {
	s := open(t, "sqlite::memory:", 1)
	s.query("create table a (name text unique); create trigger t after insert on a begin select 1; end; -- done")
	s.query("insert into a values (?); insert into a values (?);", "a", "b")
	s.expect([][]any{{"d", "c"}}, "insert into a values ($1); insert into a values (?2); select $2, $1", "c", "d")
	s.refuse("constraint failed: UNIQUE constraint failed: a.name (2067)", "insert into a values ('e'); insert into a values ('a')")
	s.refuse("more ? marks", "insert into a values (?); insert into a values (?)", "e")
	s.refuse("more arguments", "insert into a values (?); select 1", "e", "f")
	s.refuse("syntax error", "insert into a values ('e'); nonsense")
	s.refuse("left a transaction open", "begin; insert into a values ('e')")
	s.refuse("UNIQUE", "begin; insert into a values ('e'); insert into a values ('a'); commit")
	s.refuse("one transaction", "insert into a values ('e'); commit; nonsense")
	s.refuse("NUL", "delete from a\x00 where 0")
	s.query("pragma foreign_keys = off; begin immediate; insert into a values ('f'); commit; pragma foreign_keys = on")

	tx := s.begin()
	execute(t, tx, "insert into a values ('g')")
	if _, err := tx.Run(t.Context(), Statement{Text: "insert into a values ('h'); insert into a values ('a')"}); err == nil {
		t.Error("a duplicate went in")
	}
	if err := tx.Commit(t.Context()); err != nil {
		t.Error(err)
	}
	s.expect([][]any{{"a,b,c,d,f,g"}}, "select group_concat(name order by name) from a")
}

func TestAnInsertedIDIsNeverAnEarlierOne(t *testing.T) {
	s := open(t, "sqlite::memory:", 1)
	s.query("create table a (id integer primary key, n unique); create table b (id integer primary key, a)")
	tx := s.begin()
	for _, step := range []struct {
		text string
		id   any
	}{
		{"insert into a (n) values (5)", int64(1)},
		{"insert into a (n) values (5) on conflict do update set n = 6", nil},
		{"insert into b (a) values (last_insert_rowid())", int64(1)},
		{"insert into b (a) select a from b where a = 1", int64(2)},
	} {
		if got := execute(t, tx, step.text); got.InsertID != step.id || got.Changes != 1 {
			t.Errorf("%s: %+v", step.text, got)
		}
	}
}

func TestATransactionThatSQLiteRolledBackTakesNoMoreStatements(t *testing.T) {
	s := open(t, "sqlite::memory:", 1)
	s.query("create table a (n unique)")
	tx := s.begin()
	for _, text := range []string{"insert or rollback into a values (1), (1)", "insert into a values (2)"} {
		if _, err := tx.Run(t.Context(), Statement{Text: text}); err == nil {
			t.Errorf("%s succeeded", text)
		}
	}
	if err := tx.Commit(t.Context()); !errors.Is(err, errFailed) {
		t.Errorf("got %v", err)
	}
	s.expect(nil, "select n from a")
}

func TestSQLiteOptions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	for _, mode := range []string{"ro", "rw"} {
		u, _ := ParseURL("sqlite:" + path + "?mode=" + mode)
		if _, err := Open(t.Context(), u, 1); err == nil {
			t.Errorf("mode=%s made a file", mode)
		}
	}
	open(t, "sqlite:"+path, 1).query("create table a (n); insert into a values (1)")
	reader := open(t, "sqlite:"+path+"?mode=ro", 2)
	reader.expect([][]any{{int64(1)}}, "select n from a")
	reader.refuse("readonly", "delete from a")

	if err := os.WriteFile(path+"?mode=rw", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ParseURL("sqlite:" + path + "?mode=rw"); err == nil || !strings.Contains(err.Error(), "rename it") {
		t.Errorf("a file of the whole name was passed over: %v", err)
	}
}

func TestAWriterWaitsForAnotherProgramsLock(t *testing.T) {
	url := "sqlite:" + filepath.Join(t.TempDir(), "a.db")
	ours, theirs := open(t, url, 1), open(t, url, 1)
	ours.query("create table a (n)")
	tx := theirs.begin()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := ours.Query(ctx, "insert into a values (1)", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	time.AfterFunc(3*busyPause, tx.Rollback)
	ours.expect([][]any{{int64(2)}}, "insert into a values (2); select n from a")
}

func TestAScratchDatabaseShowsReadersWhatWasCommitted(t *testing.T) {
	s, err := NewScratch()
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	execute(t, s, "create table a (n); insert into a values (1)")
	tx, err := s.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	execute(t, tx, "update a set n = 2")
	_, write := s.Run(t.Context(), Statement{Text: "delete from a"})
	_, second := s.Begin(t.Context())
	during := execute(t, s, "select n from a").Values[0][0]
	err = tx.Commit(t.Context())
	after := execute(t, s, "select n from a").Values[0][0]
	if !errors.Is(write, taskfile.ErrLocked) || !errors.Is(second, taskfile.ErrLocked) || err != nil || during != int64(1) || after != int64(2) {
		t.Errorf("write: %v, begin: %v, commit: %v, read %v and then %v", write, second, err, during, after)
	}
}
