package broker

import (
	"context"
	"slices"
	"sync"
	"time"
)

// skipLocked is the [delivery] in which the table of tickets is itself the queue. Workers lock the
// first rows that no other has locked.
type skipLocked struct{}

func (skipLocked) release(session, []int64) error       { return nil }
func (skipLocked) remove(session, []int64) error        { return nil }
func (skipLocked) maintain(context.Context, bool) error { return nil }
func (skipLocked) migrate(session, int) (bool, error)   { return false, nil }

func (skipLocked) push(s session, tickets []Ticket) (int64, error) {
	due := slices.Index(ticketColumns, "due")
	rows := make([][]any, len(tickets))
	for i, t := range tickets {
		row := t.row(0, t.state())
		if t.isRetry() && t.due.IsZero() {
			row[due] = int64(-1) // before the new jobs, which have 0
		}
		rows[i] = row[1:] // the table gives the ID
	}
	return s.db.Insert(s.ctx, s.tx, "hocket_ticket", ticketColumns[1:], rows)
}

func (d skipLocked) consume(_, taking context.Context, c *consumer) (func(), error) {
	var polling sync.WaitGroup
	polling.Go(func() {
		c.poll(taking, func(ctx context.Context) (time.Duration, error) { return d.take(ctx, c) })
	})
	return polling.Wait, nil
}

// take fills the worker's free slots from the next queue.
func (skipLocked) take(ctx context.Context, c *consumer) (time.Duration, error) {
	if c.free() == 0 {
		return 0, nil
	}
	// A claim that was cut short might still commit, and leave its tickets to run out.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Lease)
	defer cancel()
	queues, err := c.eligible(ctx)
	if err != nil || len(queues) == 0 {
		return 0, err
	}
	q := c.next(queues)
	var attempts []Attempt
	err = c.broker.transact(ctx, func(s session) (err error) {
		attempts, err = s.claimFirst(q, min(c.room(q), pageSize), c.worker.Name())
		return err
	})
	if err != nil {
		return 0, err
	}
	for _, attempt := range attempts {
		c.occupy(q)
		go func() {
			c.handler.Attempt(attempt)
			c.vacate(q)
			c.wake()
		}()
	}
	if len(attempts) > 0 {
		c.wake() // more may wait, here or in another queue
	}
	return c.broker.db.PollEvery, nil
}

func (s session) claimFirst(q queue, most int, worker string) ([]Attempt, error) {
	state := Ticket{Final: q.final}.state()
	var now Time
	attempts, err := collect(s, func(a *Attempt) []any { return append(a.fieldsWithSpec(), &now) },
		"SELECT "+attemptColumns+", "+specColumn+`, {now} FROM hocket_ticket {queueIndex}
		WHERE state = $1 AND run = $2 AND due <= {now} ORDER BY due, id LIMIT $3 {skipLocked}`, state, q.run, most)
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	for i := range attempts {
		attempts[i].Worker, attempts[i].Started = worker, now
	}
	_, err = s.exec("UPDATE hocket_ticket SET state = 'running', worker = $2, started = {now}, renewed = {now} WHERE id {inList}",
		idsOf(attempts), worker)
	return attempts, err
}
