package database

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

func (s testPool) begin() taskfile.Transaction {
	s.t.Helper()
	tx, err := s.Begin(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(tx.Rollback)
	return tx
}

type runner interface {
	Run(context.Context, Statement) (Result, error)
}

func execute(t *testing.T, on runner, text string, args ...any) Result {
	t.Helper()
	result, err := on.Run(t.Context(), Statement{Text: text, Args: args, Execute: true})
	if err != nil {
		t.Errorf("%s: %v", text, err)
	}
	return result
}

func executes(t *testing.T, d dialect) {
	s := open(t, d.url, 3)
	s.query("create table people (id " + d.serial + ", name varchar(20) unique)")
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			added := execute(t, s, "insert into people (name) values (?)"+d.returning, fmt.Sprint("p", i))
			s.expect([][]any{{fmt.Sprint("p", i)}}, "select name from people where id = ?", added.InsertID)
		})
	}
	writers.Wait()
	for _, step := range []struct {
		text    string
		changes int64
		id      any
	}{
		{"insert into people (name) values ('last') returning id", 1, int64(21)},
		{"update people set name = name where id <= 3", 3, nil},
		{"update people set name = 'x' where id < 0", 0, nil},
		{"insert into people (name) select name from people where id < 0", 0, nil},
		{"delete from people where id > 19 returning id", 2, nil},
		{"create table unrelated (n integer)", 0, nil},
		{"select * from people", 0, nil},
	} {
		if d.lacksReturning {
			step.text = strings.TrimSuffix(step.text, " returning id")
		}
		if got := execute(t, s, step.text); got.Changes != step.changes || got.InsertID != step.id {
			t.Errorf("%s: %d changes, id %v", step.text, got.Changes, got.InsertID)
		}
	}
	s.refuse("someone else's", "select "+d.lastID)
	s.expect([][]any{{d.lastID}}, "select '"+d.lastID+"'")
}

func transacts(t *testing.T, d dialect) {
	s := open(t, d.url, 2)
	s.query("create table ledger (id " + d.serial + ", n integer unique)")
	const insert, all = "insert into ledger (n) values (?)", "select n from ledger order by n"

	tx := s.begin()
	added := execute(t, tx, insert+d.returning, int64(1))
	if last, err := tx.Run(t.Context(), Statement{Text: "select " + d.lastID}); err != nil || last.Values[0][0] != added.InsertID {
		t.Errorf("inserted %v, but the last id is %v, %v", added.InsertID, last.Values, err)
	}
	execute(t, tx, "savepoint half")
	execute(t, tx, insert, int64(2))
	execute(t, tx, "rollback to savepoint half")
	if _, err := tx.Run(t.Context(), Statement{Text: "commit"}); !errors.Is(err, errControl) {
		t.Errorf("got %v", err)
	}
	s.expect(nil, all)
	if err := tx.Commit(t.Context()); err != nil {
		t.Error(err)
	}
	if _, err := tx.Run(t.Context(), Statement{Text: all}); !errors.Is(err, errOver) {
		t.Errorf("after the end: %v", err)
	}
	kept := [][]any{{int64(1)}}
	s.expect(kept, all)

	tx = s.begin()
	execute(t, tx, insert, int64(3))
	tx.Rollback()
	s.expect(kept, all)

	// After a statement has failed or been stopped, Commit either keeps the rest or says that it has not.
	for i, failing := range []string{"insert into ledger (n) values (1)", d.endless} {
		n := int64(10 * (i + 1))
		tx = s.begin()
		execute(t, tx, insert, n)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if _, err := tx.Run(ctx, Statement{Text: failing}); err == nil {
			t.Errorf("%s succeeded", failing)
		}
		cancel()
		_, _ = tx.Run(t.Context(), Statement{Text: insert, Args: []any{n + 1}})
		if tx.Commit(t.Context()) == nil {
			kept = append(kept, []any{n}, []any{n + 1})
		}
		s.expect(kept, all)
	}

	var movers sync.WaitGroup
	for range 10 {
		movers.Go(func() {
			tx := s.begin()
			execute(t, tx, "update ledger set n = n - 1 where id = ?", added.InsertID)
			if err := tx.Commit(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	movers.Wait()
	s.expect([][]any{{int64(-9)}}, "select min(n) from ledger")
}
