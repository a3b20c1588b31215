package broker

import (
	"context"
	"database/sql"
	"time"
)

// session is a transaction or a pool, with statements that may use the dialect's macros.
type session struct {
	*Broker
	ctx    context.Context
	target interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
	// tx is nil outside a transaction.
	tx *sql.Tx
}

// exec returns the number of rows that changed.
func (s session) exec(statement string, args ...any) (int64, error) {
	statement, args = s.db.Bind(statement, args)
	result, err := s.target.ExecContext(s.ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s session) row(statement string, args ...any) *sql.Row {
	statement, args = s.db.Bind(statement, args)
	return s.target.QueryRowContext(s.ctx, statement, args...)
}

// insert skips the rows whose key exists. It needs a transaction.
func (s session) insert(table string, columns []string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	_, err := s.db.Insert(s.ctx, s.tx, table, columns, rows)
	return err
}

// deleteReturning deletes rows, and makes a T of each. It needs a transaction.
func deleteReturning[T any](s session, fields func(*T) []any, columns, from string, args ...any) ([]T, error) {
	if s.db.Returning {
		return collect(s, fields, "DELETE FROM "+from+" RETURNING "+columns, args...)
	}
	rows, err := collect(s, fields, "SELECT "+columns+" FROM "+from+" {forUpdate}", args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	_, err = s.exec("DELETE FROM "+from, args...)
	return rows, err
}

// collect makes a T of each row. fields says where its columns go.
func collect[T any](s session, fields func(*T) []any, statement string, args ...any) ([]T, error) {
	statement, args = s.db.Bind(statement, args)
	rows, err := s.target.QueryContext(s.ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var one T
		if err := rows.Scan(fields(&one)...); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func itself[T any](value *T) []any { return []any{value} }

// query is collect on its own.
func query[T any](ctx context.Context, b *Broker, fields func(*T) []any, statement string, args ...any) (all []T, err error) {
	err = b.persist(ctx, func(ctx context.Context) (err error) {
		all, err = collect(b.on(ctx, b.db.Reader), fields, statement, args...)
		return err
	})
	return all, err
}

// insertOne runs an INSERT of one row, and returns the id that the table gave it.
func (b *Broker) insertOne(ctx context.Context, statement string, args ...any) (id int64, err error) {
	err = b.persist(ctx, func(ctx context.Context) error {
		if b.db.Returning {
			return b.on(ctx, b.db.Writer).row(statement+" RETURNING id", args...).Scan(&id)
		}
		bound, args := b.db.Bind(statement, args)
		result, err := b.db.Writer.ExecContext(ctx, bound, args...)
		if err == nil {
			id, err = result.LastInsertId()
		}
		return err
	})
	return id, err
}

// exec runs one statement that writes, and returns the number of rows that changed.
func (b *Broker) exec(ctx context.Context, statement string, args ...any) (changed int64, err error) {
	err = b.persist(ctx, func(ctx context.Context) (err error) {
		changed, err = b.on(ctx, b.db.Writer).exec(statement, args...)
		return err
	})
	return changed, err
}

func (b *Broker) on(ctx context.Context, db *sql.DB) session {
	return session{Broker: b, ctx: ctx, target: db}
}

// write runs work in a transaction. It may call work more than once.
func (b *Broker) write(ctx context.Context, work func(session) error) error {
	return b.persist(ctx, func(ctx context.Context) error { return b.transact(ctx, work) })
}

// writeBulk is write for one of a long series. It then leaves the database to others for a while,
// so that their leases do not run out.
func (b *Broker) writeBulk(ctx context.Context, work func(session) error) error {
	var began time.Time
	err := b.write(ctx, func(s session) error {
		began = time.Now()
		return work(s)
	})
	if b.db.OneWriter && err == nil {
		time.Sleep(time.Since(began) / 3)
	}
	return err
}

func (b *Broker) transact(ctx context.Context, work func(session) error) error {
	tx, err := b.db.Writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(session{b, ctx, tx, tx}); err != nil {
		_ = tx.Rollback() // a failure closes the connection, which does the same
		return err
	}
	return tx.Commit()
}

// Time is an instant by the database's clock.
type Time struct{ time.Time }

// Scan reads microseconds since 1970.
func (t *Time) Scan(value any) error {
	var micros sql.NullInt64
	err := micros.Scan(value)
	if micros.Valid {
		t.Time = time.UnixMicro(micros.Int64).UTC()
	}
	return err
}
