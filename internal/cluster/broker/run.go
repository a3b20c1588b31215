package broker

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Verdict is why a run takes no more attempts. An open run has none.
type Verdict string

// The verdicts. They are stored, so their text never changes.
const (
	RunDone      Verdict = "done"
	RunFailed    Verdict = "failed"
	RunHalted    Verdict = "halted"
	RunCancelled Verdict = "cancelled"
)

// Run is one use of `hocket parallel` or `hocket mapreduce`.
type Run struct {
	ID          int64
	Kind, Title string
	Spec        []byte
	Retries
	// MaxRunning, if not 0, is how many of its attempts may run at once.
	MaxRunning int
	// Lease is how long its attempts may go without a renewal. In a new run, 0 stands for [Lease].
	Lease time.Duration
	// Folder, if set, holds the run's blobs in place of the database.
	Folder  string
	Created Time
	// Jobs counts those stored so far. Once the run is Sealed, there are no more.
	Jobs   int
	Sealed bool
	// Driven says that a process holds the run's lease: its submitter, or one that took over.
	Driven  bool
	Verdict Verdict
	// Summary is what the driver left with the verdict, and Closed is when.
	Summary []byte
	Closed  Time
	// Reopened is when a verdict was last taken back. Failures before then are forgiven.
	Reopened Time
}

// Abandoned tells whether the submitter died before it had stored all the jobs.
func (r Run) Abandoned() bool { return !r.Sealed && !r.Driven }

// Usable returns how many of so many slots the run may use at once.
func (r Run) Usable(slots int) int { return min(slots, cmp.Or(r.MaxRunning, slots)) }

// ErrClosed is the error of adding to a run that has a verdict, or was pruned.
var ErrClosed = errors.New("the run was cancelled")

var (
	isDriven   = fmt.Sprintf("driven > {now} - %d", Lease.Microseconds())
	runColumns = "id, kind, title, spec, attempts, backoff, max_running, lease, folder, created, jobs, sealed, " +
		isDriven + ", verdict, summary, closed, reopened"
)

func (r *Run) fields() []any {
	return []any{
		&r.ID, &r.Kind, &r.Title, &r.Spec, &r.Attempts, &r.Backoff, &r.MaxRunning, &r.Lease, &r.Folder, &r.Created, &r.Jobs,
		&r.Sealed, &r.Driven, &r.Verdict, &r.Summary, &r.Closed, &r.Reopened,
	}
}

// Create stores a new run, whose lease the driver holds.
func (b *Broker) Create(ctx context.Context, run Run, driver string) (Run, error) {
	id, err := b.insertOne(ctx, `INSERT INTO hocket_run
		(kind, title, spec, attempts, backoff, max_running, lease, folder, driver, created, driven)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, {now}, {now})`,
		run.Kind, run.Title, run.Spec, run.Attempts, int64(run.Backoff), run.MaxRunning,
		int64(cmp.Or(run.Lease, Lease)), run.Folder, driver)
	if err != nil {
		return run, err
	}
	return b.Run(ctx, id)
}

// Run reads a run as it is now.
func (b *Broker) Run(ctx context.Context, id int64) (Run, error) {
	runs, err := query(ctx, b, (*Run).fields, "SELECT "+runColumns+" FROM hocket_run WHERE id = $1", id)
	if err != nil {
		return Run{}, err
	} else if len(runs) == 0 {
		return Run{}, fmt.Errorf("there is no run %d in %s; `hocket jobs` lists the runs", id, b)
	}
	runs[0].Driven = runs[0].Driven || b.recovering()
	return runs[0], nil
}

// Runs returns the latest runs, oldest first.
func (b *Broker) Runs(ctx context.Context, most int) ([]Run, error) {
	return query(ctx, b, (*Run).fields,
		"SELECT "+runColumns+" FROM (SELECT * FROM hocket_run ORDER BY id DESC LIMIT $1) AS latest ORDER BY id", most)
}

// lockIfOpen keeps others from closing or locking an open run until the transaction ends.
func lockIfOpen(s session, run int64) (open bool, err error) {
	changed, err := s.exec("UPDATE hocket_run SET closed = NULL WHERE id = $1 AND verdict = ''", run)
	return changed > 0, err
}

// holdOpen is lockIfOpen for work that needs the run open.
func holdOpen(s session, run int64) error {
	open, err := lockIfOpen(s, run)
	if err == nil && !open {
		return ErrClosed
	}
	return err
}

// CloseRun gives an open run its verdict, and cancels the attempts that are left. With a driver,
// it does so only if that one was the last to hold the run's lease.
func (b *Broker) CloseRun(ctx context.Context, run int64, driver string, verdict Verdict, summary []byte) error {
	var left bool
	err := b.write(ctx, func(s session) error {
		_, err := s.exec(`UPDATE hocket_run SET verdict = $3, summary = $4, closed = {now}, clearing = true, closes_as = ''
			WHERE id = $1 AND $2 IN ('', driver) AND verdict = ''`, run, driver, string(verdict), summary)
		if err == nil {
			left, err = s.clearSome(run)
		}
		return err
	})
	if err != nil || !left {
		return err
	}
	return b.clear(ctx, run)
}

// Tally counts a run's jobs by where they are.
type Tally struct {
	Done    int `json:"done"`
	Failed  int `json:"failed"`
	Running int `json:"running"`
	// Latest is when a job last finished.
	Latest Time `json:"-"`
}

// Tally takes time in proportion to the run's jobs.
func (b *Broker) Tally(ctx context.Context, run int64) (tally Tally, err error) {
	tallies, err := query(ctx, b, func(t *Tally) []any { return []any{&t.Done, &t.Failed, &t.Latest} },
		`SELECT count(CASE WHEN outcome = 'done' THEN 1 END), count(CASE WHEN outcome <> 'done' THEN 1 END), max(ended)
		FROM hocket_attempt WHERE run = $1 AND counts`, run)
	if err != nil {
		return tally, err
	}
	tally = tallies[0]
	attempts, err := b.Running(ctx, run)
	tally.Running = len(attempts)
	return tally, err
}

// Delete removes a run with all that it stored.
func (b *Broker) Delete(ctx context.Context, run Run) error {
	if err := b.CloseRun(ctx, run.ID, "", RunCancelled, nil); err != nil {
		return err
	}
	if err := b.Blobs(run).Keep(ctx, nil); err != nil {
		return err
	}
	for _, table := range []string{"hocket_attempt", "hocket_job"} {
		if err := b.deleteInSteps(ctx, table, run.ID); err != nil {
			return err
		}
	}
	for _, from := range []string{"hocket_note WHERE run", "hocket_run WHERE id"} {
		if _, err := b.exec(ctx, "DELETE FROM "+from+" = $1", run.ID); err != nil {
			return err
		}
	}
	if err := b.Blobs(run).Keep(ctx, nil); err != nil { // what cancelled jobs have handed in since
		return err
	}
	return b.delivery.maintain(ctx, true)
}

func (b *Broker) deleteInSteps(ctx context.Context, table string, run int64) error {
	for left := true; left; {
		err := b.writeBulk(ctx, func(s session) error {
			var first sql.NullInt64
			if err := s.row("SELECT min(seq) FROM "+table+" WHERE run = $1", run).Scan(&first); err != nil {
				return err
			}
			left = first.Valid
			_, err := s.exec("DELETE FROM "+table+" WHERE run = $1 AND seq < $2", run, first.Int64+deletedAtOnce)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// RunError says that a run came to no end of its own. Its text is complete.
type RunError string

func (e RunError) Error() string { return string(e) }

// Unfinished explains why a run that has stopped lacks results, or returns nil if it goes on.
func (r Run) Unfinished() error {
	switch {
	case r.Verdict != "" && !r.Sealed:
		return RunError(fmt.Sprintf("run %d was %s before all its input was read", r.ID, r.Verdict))
	case r.Verdict != "":
		return RunError(fmt.Sprintf("run %d was %s; `hocket jobs retry %[1]d` runs what is left", r.ID, r.Verdict))
	case r.Abandoned():
		return RunError(fmt.Sprintf("the submitter of run %d ended before all its input was read, after job %d; submit the rest anew", r.ID, r.Jobs))
	}
	return nil
}
