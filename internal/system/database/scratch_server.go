package database

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// statementTime bounds a statement that waits for no lock of the run's own.
const statementTime = 5 * time.Second

// ScratchServer is a schema of PostgreSQL, or a database of MySQL, that is made for one search and
// emptied before each run. It implements [taskfile.ScratchServer].
type ScratchServer struct {
	url   URL // of the scratch space
	name  string
	admin conn
	locks lockWatcher
	// hastens says that the role may shorten PostgreSQL's wait before it looks for a deadlock.
	hastens  bool
	sessions []*session
	// finished wakes Settle.
	finished chan struct{}
}

// session is a connection, lent to one statement or one transaction at a time.
type session struct {
	conn conn
	id   int64
	// open is its transaction, or nil. While a statement is under way, that may change opening, and then open follows.
	open, opening taskfile.Transaction
	job           *job // nil unless a statement is under way
	// latest is the statement that stands for the session, to one that waits for it.
	latest *taskfile.Started
}

type job struct {
	*taskfile.Started
	cancel  context.CancelFunc
	done    chan struct{}
	value   any
	err     error
	holders []*session
}

// OpenScratchServer makes the scratch space, which Close drops.
func OpenScratchServer(ctx context.Context, url URL) (*ScratchServer, error) {
	admin, err := url.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", url, url.Redact(err))
	}
	s := &ScratchServer{name: "hocket_scratch_" + strings.ToLower(rand.Text()[:12]), admin: admin, finished: make(chan struct{}, 1)}
	s.url = url.within(s.name)
	s.locks, err = watchLocks(ctx, url.Kind, admin)
	if err == nil {
		err = s.create(ctx)
	}
	if err != nil {
		admin.close()
		return nil, fmt.Errorf("cannot search on %s: %w", url, url.Redact(err))
	}
	if url.Kind == PostgreSQL {
		_, err := admin.run(ctx, Statement{Text: "SELECT set_config('deadlock_timeout', '1s', true)"})
		s.hastens = err == nil
	}
	return s, nil
}

// within gives the URL whose tables lie in the schema or database of that name.
func (u URL) within(name string) URL {
	server := *u.server
	u.server = &server
	if u.Kind == MySQL {
		server.Path = "/" + name
		return u
	}
	// libpq reads a + as itself, so the other options stay as they are written.
	others := slices.DeleteFunc(strings.Split(server.RawQuery, "&"), func(option string) bool {
		return option == "" || strings.HasPrefix(option, "search_path=")
	})
	server.RawQuery = strings.Join(append(others, "search_path="+name), "&")
	return u
}

func (s *ScratchServer) create(ctx context.Context) error {
	_, err := s.admin.run(ctx, Statement{Text: "CREATE SCHEMA " + s.name, Execute: true})
	return err
}

func (s *ScratchServer) drop(ctx context.Context) error {
	text := "DROP SCHEMA " + s.name
	if s.url.Kind == PostgreSQL {
		text += " CASCADE"
	}
	_, err := s.admin.run(ctx, Statement{Text: text, Execute: true})
	return err
}

// Close drops the scratch space, and disconnects.
func (s *ScratchServer) Close() error {
	s.EndRun()
	for _, session := range s.sessions {
		session.conn.close()
	}
	defer s.admin.close()
	ctx, cancel := context.WithTimeout(context.Background(), statementTime)
	defer cancel()
	if err := s.drop(ctx); err != nil {
		return fmt.Errorf("cannot drop %s: %w", s.name, err)
	}
	return nil
}

// Protocol implements [taskfile.ScratchServer].
func (s *ScratchServer) Protocol() string { return string(s.url.Kind) }

// BeginRun implements [taskfile.ScratchServer].
func (s *ScratchServer) BeginRun() error {
	ctx, cancel := context.WithTimeout(context.Background(), statementTime)
	defer cancel()
	if err := s.drop(ctx); err != nil {
		return err
	}
	return s.create(ctx)
}

// EndRun implements [taskfile.ScratchServer].
func (s *ScratchServer) EndRun() {
	for _, session := range s.sessions {
		session.stop()
	}
	for _, session := range slices.Clone(s.sessions) {
		if session.open != nil {
			session.open.Rollback()
			session.open = nil
		}
		s.giveBack(session)
	}
}

// stop cancels the statement under way, if there is one.
func (s *session) stop() {
	if j := s.job; j != nil {
		j.cancel()
		<-j.done
		j.Done, j.Value, j.Err = true, j.value, j.err
		s.job, s.open = nil, s.opening
	}
}

// giveBack makes a session free, unless it has a statement or a transaction.
func (s *ScratchServer) giveBack(used *session) {
	if used.job != nil || used.open != nil {
		return
	}
	if used.conn.state() != idle || !used.conn.reset() {
		used.conn.close()
		s.sessions = slices.DeleteFunc(s.sessions, func(other *session) bool { return other == used })
	}
}

// lent is a session as a database.
type lent struct {
	*session
	kind Kind
}

func (l lent) Run(ctx context.Context, statement Statement) (Result, error) {
	if err := l.kind.checkAlone(statement.Text); err != nil {
		return Result{}, err
	}
	return runAlone(ctx, l.conn, statement)
}

func (l lent) Begin(ctx context.Context) (tx taskfile.Transaction, err error) {
	l.opening, err = begin(ctx, l.conn, l.kind, func() { l.opening = nil })
	return l.opening, err
}

// Start implements [taskfile.ScratchServer].
func (s *ScratchServer) Start(tx taskfile.Transaction, call func(context.Context, taskfile.Database) (any, error)) (*taskfile.Started, error) {
	used, err := s.sessionFor(tx)
	if err != nil {
		return nil, err
	}
	used.stop()
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{Started: &taskfile.Started{}, cancel: cancel, done: make(chan struct{})}
	// Only a statement that is waited for can close a circle, so that one is always the deadlock's victim.
	hasten := s.hastens && used.conn.state() == inTransaction && slices.ContainsFunc(s.sessions, func(other *session) bool {
		return other.job != nil && slices.Contains(other.job.holders, used)
	})
	used.job, used.latest = j, j.Started
	go func() {
		defer cancel()
		if hasten {
			_, _ = used.conn.run(ctx, Statement{Text: "SET LOCAL deadlock_timeout = '1ms'"}) // if it fails, so does the call
		}
		j.value, j.err = call(ctx, lent{used, s.url.Kind})
		close(j.done)
		select {
		case s.finished <- struct{}{}:
		default:
		}
	}()
	return j.Started, nil
}

func (s *ScratchServer) sessionFor(tx taskfile.Transaction) (*session, error) {
	for _, session := range s.sessions {
		if tx != nil && session.open == tx {
			return session, nil
		}
	}
	for _, session := range s.sessions {
		if session.job == nil && session.open == nil {
			return session, nil
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), statementTime)
	defer cancel()
	conn, err := s.url.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", s.url, s.url.Redact(err))
	}
	made := &session{conn: conn}
	switch conn := conn.(type) {
	case *postgresConn:
		made.id = int64(conn.PID())
	case *mysqlConn:
		made.id = conn.id
	}
	s.sessions = append(s.sessions, made)
	return made, nil
}

var errEndless = errors.New("a statement has run for " + statementTime.String() + ", and waits for no row that the run has locked; give it an end, or less data")

// Settle implements [taskfile.ScratchServer].
func (s *ScratchServer) Settle() error {
	ctx, cancel := context.WithTimeout(context.Background(), statementTime)
	defer cancel()
	for pause := time.Millisecond / 2; ctx.Err() == nil; pause = min(2*pause, 50*time.Millisecond) {
		s.collect()
		if !slices.ContainsFunc(s.sessions, (*session).busy) {
			return nil
		}
		if !s.allBlocked() {
			select {
			case <-s.finished:
				continue
			case <-time.After(pause):
			}
		}
		// An answer that came while the server was asked may have freed a lock since.
		waits, err := s.askWaits()
		if err != nil {
			return err
		}
		stale := s.collect()
		for _, session := range s.sessions {
			if session.busy() {
				session.job.holders = waits[session]
			}
		}
		if !stale && s.allBlocked() {
			for _, session := range s.sessions {
				if session.busy() {
					session.job.WaitsFor = session.job.holders[0].latest
				}
			}
			return nil
		}
	}
	return errEndless
}

// askWaits has time of its own, since a question that is cut off costs the connection.
func (s *ScratchServer) askWaits() (map[*session][]*session, error) {
	ctx, cancel := context.WithTimeout(context.Background(), statementTime)
	defer cancel()
	return s.locks.waits(ctx, s.sessions)
}

func (s *session) busy() bool { return s.job != nil }

// collect takes the results of the statements that have ended, and says whether there were any.
func (s *ScratchServer) collect() (found bool) {
	for _, session := range slices.Clone(s.sessions) {
		if !session.busy() {
			continue
		}
		select {
		case <-session.job.done:
			session.stop()
			s.giveBack(session)
			found = true
		default:
		}
	}
	return found
}

// allBlocked says whether each statement under way was last seen to wait, and not in a circle,
// which is the server's to break.
func (s *ScratchServer) allBlocked() bool {
	var waitsForIdle func(waiter *session, path []*session) bool
	waitsForIdle = func(waiter *session, path []*session) bool {
		if !waiter.busy() {
			return true
		}
		return len(waiter.job.holders) > 0 && !slices.Contains(path, waiter) && !slices.ContainsFunc(waiter.job.holders, func(holder *session) bool {
			return !waitsForIdle(holder, append(path, waiter))
		})
	}
	return !slices.ContainsFunc(s.sessions, func(one *session) bool { return !waitsForIdle(one, nil) })
}
