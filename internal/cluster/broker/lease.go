package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes. They are stored, so their text never changes.
const (
	Done   Outcome = "done"
	Failed Outcome = "failed"
	// Lost: its lease ran out.
	Lost Outcome = "lost"
	// Returned: its worker gave it back, through no fault of the job.
	Returned  Outcome = "returned"
	Cancelled Outcome = "cancelled"
)

// Ending is an attempt that is over, with its worker's report, if there is one.
type Ending struct {
	Attempt
	Outcome Outcome
	Report  []byte
}

// A lease counts from the later of attempted_at and scheduled_at. River no longer needs the latter
// once a job runs, so renewals go there, and a short job's lease costs no write at all.
const (
	isRunning = "state = 'running' AND kind = 'hocket'"
	isExpired = isRunning + " AND attempted_at < {riverCutoff} AND scheduled_at < {riverCutoff}"
	isHeld    = isRunning + " AND (attempted_at >= {riverCutoff} OR scheduled_at >= {riverCutoff})"
)

// Renew extends the leases of attempts, and returns those that had not been ended by others. They
// last for at least a [Lease] from asked.
func (b *Broker) Renew(ctx context.Context, ids []int64) (held []int64, asked time.Time, err error) {
	err = b.persist(ctx, func(ctx context.Context) (err error) {
		asked = time.Now()
		held, err = collect(b.on(ctx, b.writer), itself[int64], "UPDATE river_job SET scheduled_at = {riverNow} WHERE id {inList} RETURNING id", b.list(ids))
		return err
	})
	return held, asked, err
}

// Settle records the ends of attempts, and queues the retries that they call for. It returns the
// IDs that it accepted: the others had already been ended.
func (b *Broker) Settle(ctx context.Context, endings []Ending) (accepted map[int64]bool, err error) {
	err = b.write(ctx, func(s session) (err error) {
		accepted, err = b.settle(s, endings, "true")
		return err
	})
	return accepted, err
}

// settle ends those of the attempts whose rows still meet a condition.
func (b *Broker) settle(s session, endings []Ending, condition string) (map[int64]bool, error) {
	ids, byID := make([]int64, len(endings)), make(map[int64]*Ending, len(endings))
	for i := range endings {
		ids[i], byID[endings[i].ID] = endings[i].ID, &endings[i]
	}
	deleted, err := collect(s, func(d *[3]int64) []any { return []any{&d[0], &d[1], &d[2]} },
		"DELETE FROM river_job WHERE id {inList} AND "+condition+" RETURNING id, {attemptedAt}, {now}", b.list(ids))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(deleted, func(a, b [3]int64) int { return cmp.Compare(a[0], b[0]) }) // retries keep their order
	accepted := make(map[int64]bool, len(deleted))
	var rows [][]any
	var tickets []Ticket
	for _, row := range deleted {
		ending, started, now := byID[row[0]], row[1], row[2]
		next, again := ending.next(ending.Outcome, time.UnixMicro(now))
		if accepted[ending.ID] = true; again {
			tickets = append(tickets, next)
		}
		counts := !again && ending.counts(ending.Outcome)
		rows = append(rows, []any{ending.Run, ending.Seq, ending.ID, counts, string(ending.Outcome), ending.Worker, started, now, ending.Report})
	}
	columns := []string{"run", "seq", "id", "counts", "outcome", "worker", "started", "ended", "report"}
	if err := s.insert("hocket_attempt", columns, rows); err != nil {
		return nil, err
	}
	return accepted, s.enqueue(tickets)
}

// Reap ends the attempts whose leases have run out, or whose run is closed. Every process that uses
// the broker calls it now and then. After an outage it holds back, so that workers can hand in what
// they have.
func (b *Broker) Reap(ctx context.Context) error {
	if err := b.helpClear(ctx); err != nil {
		return err
	}
	ids, err := query(ctx, b, itself[int64], "SELECT id FROM river_job WHERE "+isExpired)
	if err != nil || len(ids) == 0 || b.recovering() {
		return err
	}
	return b.write(ctx, func(s session) error { return b.endRunning(s, ids, Lost, isExpired) })
}

// endRunning ends attempts in place of their workers.
func (b *Broker) endRunning(s session, ids []int64, outcome Outcome, condition string) error {
	jobs, err := s.river().JobGetByIDMany(s.ctx, &riverdriver.JobGetByIDManyParams{ID: ids})
	if err != nil {
		return err
	}
	var endings []Ending
	for _, job := range jobs {
		ending := Ending{Attempt: Attempt{ID: job.ID, Worker: job.AttemptedBy[0]}, Outcome: outcome}
		if err := json.Unmarshal(job.EncodedArgs, &ending.Ticket); err != nil {
			return err
		}
		endings = append(endings, ending)
	}
	_, err = b.settle(s, endings, condition)
	return err
}
