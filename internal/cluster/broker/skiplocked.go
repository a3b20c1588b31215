package broker

import (
	"context"
	"slices"
	"sync"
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

func (skipLocked) listen(_ context.Context, c *consumer) (listener, error) {
	return &tableListener{consumer: c}, nil
}

// tableListener has a goroutine that fetches for the current subscription.
type tableListener struct {
	consumer *consumer
	stop     context.CancelFunc
	stopped  chan struct{}
}

func (l *tableListener) subscribe(sub *subscription) error {
	ctx, stop := context.WithCancel(context.Background())
	l.stop, l.stopped = stop, make(chan struct{})
	go func() {
		defer close(l.stopped)
		l.fetch(ctx, sub)
	}()
	return nil
}

func (l *tableListener) unsubscribe(ctx context.Context, sub *subscription) error {
	l.stop()
	sub.end()
	select {
	case <-l.stopped:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (*tableListener) close(context.Context) {}

func (l *tableListener) fetch(ctx context.Context, sub *subscription) {
	var serving sync.WaitGroup
	defer serving.Wait()
	// held has an element for each call of serve.
	held := make(chan struct{}, sub.slots+sub.prefetch)
	for {
		select {
		case held <- struct{}{}:
			<-held
		case <-ctx.Done():
		}
		room := min(cap(held)-len(held), pageSize)
		if ctx.Err() != nil { // this follows the count, which includes the calls that the end has freed
			return
		}
		attempts, err := l.claim(sub.queue, room)
		for _, attempt := range attempts {
			held <- struct{}{}
			serving.Go(func() {
				l.consumer.serve(sub.name, func() (Attempt, bool) { return attempt, true })
				<-held
			})
		}
		pause := sub.cooldown()
		if err != nil {
			l.consumer.report(err)
			pause = retryAfter
		} else if len(attempts) < room {
			pause = l.consumer.broker.db.PollEvery
		}
		_ = Pause(ctx, pause) // the loop checks ctx
	}
}

// claim is not cut short when its subscription ends: it might still commit, and leave its tickets to
// run out.
func (l *tableListener) claim(q queue, most int) (attempts []Attempt, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), Lease)
	defer cancel()
	err = l.consumer.broker.transact(ctx, func(s session) (err error) {
		attempts, err = s.claimFirst(q, most, l.consumer.worker.Name())
		return err
	})
	if err != nil {
		return nil, err
	}
	return attempts, nil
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
