package database

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// lockWatcher asks a server which sessions wait for which others' locks. Waits for outsiders do not count.
type lockWatcher interface {
	waits(ctx context.Context, sessions []*session) (map[*session][]*session, error)
}

// watchLocks checks that the user may ask.
func watchLocks(ctx context.Context, kind Kind, admin conn) (lockWatcher, error) {
	if kind == PostgreSQL {
		return postgresLocks{admin}, nil
	}
	version, err := admin.run(ctx, Statement{Text: "SELECT VERSION(), @@performance_schema"})
	if err != nil {
		return nil, err
	}
	locks := innodbLocks{admin, strings.Contains(fmt.Sprint(version.Values), "MariaDB")}
	if _, err := locks.transactions(ctx); err != nil {
		return nil, fmt.Errorf("the user needs the privilege PROCESS, to ask who waits for a lock: %w", err)
	}
	if !locks.isMariaDB {
		if fmt.Sprint(version.Values[0][1]) != "1" {
			return nil, errors.New("start the server with performance_schema on, which shows who waits for a lock")
		}
		if _, err := admin.run(ctx, Statement{Text: askLockWaits}); err != nil {
			return nil, fmt.Errorf("the user needs SELECT on performance_schema, to ask who waits for a lock: %w", err)
		}
	}
	return locks, nil
}

func sessionByID(sessions []*session, id any) *session {
	for _, session := range sessions {
		if fmt.Sprint(id) == strconv.FormatInt(session.id, 10) {
			return session
		}
	}
	return nil
}

// addWait notes a wait, if both sessions are the run's.
func addWait(waits map[*session][]*session, waiter, holder *session) {
	if waiter != nil && holder != nil && !slices.Contains(waits[waiter], holder) {
		waits[waiter] = append(waits[waiter], holder)
	}
}

type postgresLocks struct{ admin conn }

func (p postgresLocks) waits(ctx context.Context, sessions []*session) (map[*session][]*session, error) {
	var pids []any
	for _, session := range sessions {
		if session.busy() {
			pids = append(pids, session.id)
		}
	}
	const question = "SELECT pid, unnest(pg_blocking_pids(pid)) FROM unnest(?::int[]) AS pid"
	answer, err := p.admin.run(ctx, Statement{Text: question, Args: []any{pids}})
	waits := map[*session][]*session{}
	for _, row := range answer.Values {
		addWait(waits, sessionByID(sessions, row[0]), sessionByID(sessions, row[1]))
	}
	return waits, err
}

// innodbLocks reads InnoDB's status report, which is live. The lock tables of information_schema are
// a cache that polling keeps from being refreshed.
type innodbLocks struct {
	admin     conn
	isMariaDB bool
}

const askLockWaits = "SELECT requesting_engine_transaction_id, blocking_engine_transaction_id FROM performance_schema.data_lock_waits"

type innodbTransaction struct {
	id, connection string
	waits          bool
}

var threadID = regexp.MustCompile(`(?m)^\w+ thread id (\d+)`)

func (i innodbLocks) transactions(ctx context.Context) ([]innodbTransaction, error) {
	answer, err := i.admin.run(ctx, Statement{Text: "SHOW ENGINE INNODB STATUS"})
	if err != nil {
		return nil, err
	}
	_, list, _ := strings.Cut(fmt.Sprintf("%s", answer.Values[0][2]), "\nLIST OF TRANSACTIONS")
	var transactions []innodbTransaction
	for _, entry := range strings.Split(list, "\n---TRANSACTION ")[1:] {
		id, _, _ := strings.Cut(entry, ",")
		if thread := threadID.FindStringSubmatch(entry); thread != nil {
			transactions = append(transactions, innodbTransaction{id, thread[1], strings.Contains(entry, "\nLOCK WAIT ")})
		}
	}
	return transactions, nil
}

func (i innodbLocks) waits(ctx context.Context, sessions []*session) (map[*session][]*session, error) {
	transactions, err := i.transactions(ctx)
	if err != nil {
		return nil, err
	}
	if i.isMariaDB {
		return i.mariadbWaits(ctx, sessions, transactions)
	}
	owners := map[string]*session{}
	for _, t := range transactions {
		owners[t.id] = sessionByID(sessions, t.connection)
	}
	answer, err := i.admin.run(ctx, Statement{Text: askLockWaits})
	waits := map[*session][]*session{}
	for _, row := range answer.Values {
		addWait(waits, owners[fmt.Sprint(row[0])], owners[fmt.Sprint(row[1])])
	}
	return waits, err
}

// mariadbWaits takes each idle transaction for a holder, since MariaDB names none. It reports a wait
// before it has looked for a deadlock, and counts it only afterwards.
func (i innodbLocks) mariadbWaits(ctx context.Context, sessions []*session, transactions []innodbTransaction) (map[*session][]*session, error) {
	counted, err := i.admin.run(ctx, Statement{Text: "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'"})
	if err != nil {
		return nil, err
	}
	waiting := slices.DeleteFunc(transactions, func(t innodbTransaction) bool { return !t.waits })
	waits := map[*session][]*session{}
	if fmt.Sprintf("%s", counted.Values[0][1]) != strconv.Itoa(len(waiting)) {
		return waits, nil
	}
	for _, t := range waiting {
		for _, holder := range sessions {
			if !holder.busy() && holder.open != nil {
				addWait(waits, sessionByID(sessions, t.connection), holder)
			}
		}
	}
	return waits, nil
}
