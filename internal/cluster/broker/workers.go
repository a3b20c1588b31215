package broker

import (
	"context"
	"fmt"
	"time"
)

// WorkerState is what a worker is doing.
type WorkerState string

// A draining worker finishes its attempts and takes no more. One is gone when it has said so, or
// has sent no heartbeat for as long as a lease lasts.
const (
	Ready    WorkerState = "ready"
	Busy     WorkerState = "busy"
	Draining WorkerState = "draining"
	Gone     WorkerState = "gone"
)

// Worker is a process that takes attempts.
type Worker struct {
	ID    int64  `json:"id"`
	Host  string `json:"host"`
	PID   int    `json:"pid"`
	Slots int    `json:"slots"`
	// Run is set for a submitter, which works on its own run alone.
	Run      int64       `json:"run,omitempty"`
	State    WorkerState `json:"state"`
	Running  int         `json:"running"`
	Finished int64       `json:"finished"`

	Started   Time `json:"started"`
	Heartbeat Time `json:"heartbeat"`
}

// Name is how records and traces name the worker.
func (w Worker) Name() string { return fmt.Sprintf("%d@%.80s", w.ID, w.Host) }

var isAlive = fmt.Sprintf("state <> 'gone' AND heartbeat > {now} - %d", Lease.Microseconds())

// Register adds a worker, and sets its ID.
func (b *Broker) Register(ctx context.Context, w *Worker) (err error) {
	w.ID, err = b.insertOne(ctx, `INSERT INTO hocket_worker (host, pid, slots, run, state, started, heartbeat)
		VALUES ($1, $2, $3, $4, 'ready', {now}, {now})`, w.Host, w.PID, w.Slots, w.Run)
	return err
}

// Heartbeat stores a worker's state, and reports whether it has been asked to exit. A worker that
// was pruned while it was silent is listed again.
func (b *Broker) Heartbeat(ctx context.Context, w Worker) (dismissed bool, err error) {
	err = b.persist(ctx, func(ctx context.Context) error {
		s := b.on(ctx, b.db.Writer)
		listed, err := s.exec("UPDATE hocket_worker SET state = $2, running = $3, finished = $4, heartbeat = {now} WHERE id = $1",
			w.ID, string(w.State), w.Running, w.Finished)
		switch {
		case err != nil:
			return err
		case listed > 0:
			return s.row("SELECT count(*) > 0 FROM hocket_worker WHERE id = $1 AND dismissed", w.ID).Scan(&dismissed)
		}
		_, err = s.exec(`INSERT INTO hocket_worker (id, host, pid, slots, run, state, running, finished, started, heartbeat)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, {now}, {now})`,
			w.ID, w.Host, w.PID, w.Slots, w.Run, string(w.State), w.Running, w.Finished)
		return err
	})
	return dismissed, err
}

// Workers lists all that have not been pruned.
func (b *Broker) Workers(ctx context.Context) ([]Worker, error) {
	return query(ctx, b, func(w *Worker) []any {
		return []any{&w.ID, &w.Host, &w.PID, &w.Slots, &w.Run, &w.State, &w.Running, &w.Finished, &w.Started, &w.Heartbeat}
	}, `SELECT id, host, pid, slots, run, CASE WHEN `+isAlive+` THEN state ELSE 'gone' END, CASE WHEN `+isAlive+` THEN running ELSE 0 END,
		finished, started, heartbeat FROM hocket_worker ORDER BY id`)
}

// Slots counts those of the workers that would take a run's attempts.
func (b *Broker) Slots(ctx context.Context, run int64) (int, error) {
	sums, err := query(ctx, b, itself[int],
		"SELECT coalesce(sum(slots), 0) FROM hocket_worker WHERE run IN (0, $1) AND state <> 'draining' AND "+isAlive, run)
	if err != nil {
		return 0, err
	}
	return sums[0], nil
}

// Dismiss asks a worker to drain and exit.
func (b *Broker) Dismiss(ctx context.Context, worker int64) error {
	_, err := b.exec(ctx, "UPDATE hocket_worker SET dismissed = true WHERE id = $1", worker)
	return err
}

// Forget takes a worker off the list.
func (b *Broker) Forget(ctx context.Context, worker int64) error {
	_, err := b.exec(ctx, "DELETE FROM hocket_worker WHERE id = $1", worker)
	return err
}

// Now reads the database's clock.
func (b *Broker) Now(ctx context.Context) (time.Time, error) {
	times, err := query(ctx, b, itself[Time], "SELECT {now}")
	if err != nil {
		return time.Time{}, err
	}
	return times[0].Time, nil
}
