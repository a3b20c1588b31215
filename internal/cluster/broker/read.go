package broker

import (
	"context"
	"iter"
	"slices"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
)

// Stored gives the jobs of a run in order, waiting for those that are yet to be stored. readRun
// says how the run stands.
func (b *Broker) Stored(ctx context.Context, readRun func(context.Context) (Run, error)) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		poller := b.NewPoller()
		for after, count := 0, 0; ; {
			run, err := readRun(ctx)
			var page []Job
			switch {
			case err != nil:
			case count < run.Jobs:
				poller.News()
				page, err = b.Jobs(ctx, run.ID, after)
				if err == nil && len(page) == 0 { // it is being pruned
					err = ErrClosed
				}
			case run.Sealed:
				return
			default:
				err = run.Unfinished()
				if err == nil {
					err = Pause(ctx, poller.Interval())
				}
			}
			if err != nil {
				yield(Job{}, err)
				return
			}
			for _, job := range page {
				after, count = job.Seq, count+1
				if !yield(job, nil) {
					return
				}
			}
		}
	}
}

// paged gives all the rows of a query about a run, a page at a time. Its arguments are the run, the
// Seq of the last row so far, and the size of a page.
func paged[T any](
	ctx context.Context, b *Broker, fields func(*T) []any, statement string, run int64,
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for after := 0; ; {
			page, err := query(ctx, b, fields, statement, run, after, pageSize)
			if err != nil {
				yield(*new(T), err)
			}
			if len(page) == 0 {
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
			after = *fields(&page[len(page)-1])[0].(*int) // Seq is the first column
		}
	}
}

// Finished gives the jobs of a run that have a result, in order.
func (b *Broker) Finished(ctx context.Context, run int64) iter.Seq2[Job, error] {
	return paged(ctx, b, (*Job).fields,
		"SELECT seq, spec FROM hocket_job WHERE run = $1 AND seq > $2 AND "+hasResult+" ORDER BY seq LIMIT $3", run)
}

// Record is an attempt that has ended. Of a job's records, at most one Counts: its result.
type Record struct {
	Seq            int
	ID             int64
	Counts         bool
	Outcome        Outcome
	Worker         string
	Started, Ended Time
	Report         []byte
	// Reason says why an attempt ended, where its outcome and its report do not.
	Reason string
}

const recordColumns = "seq, id, counts, outcome, worker, started, ended, report, reason"

func (r *Record) fields() []any {
	return []any{&r.Seq, &r.ID, &r.Counts, &r.Outcome, &r.Worker, &r.Started, &r.Ended, &r.Report, &r.Reason}
}

// Records returns those of some jobs and of the jobs from first to last, in the order they ended.
func (b *Broker) Records(ctx context.Context, run int64, seqs []int64, first, last int) ([]Record, error) {
	const ofRun = "SELECT " + recordColumns + " FROM hocket_attempt WHERE run = $2 AND seq "
	return query(ctx, b, (*Record).fields, ofRun+"{inList} UNION ALL "+ofRun+"BETWEEN $3 AND $4 ORDER BY ended, id", dialect.List(seqs), run, first, last)
}

// History gives the records of a run, by job.
func (b *Broker) History(ctx context.Context, run int64) iter.Seq2[Record, error] {
	return paged(ctx, b, (*Record).fields, "SELECT "+recordColumns+` FROM hocket_attempt
		WHERE run = $1 AND seq > $2 AND seq <= coalesce(
			(SELECT seq FROM hocket_attempt WHERE run = $1 AND seq > $2 ORDER BY seq LIMIT 1 OFFSET $3), 9223372036854775807)
		ORDER BY seq, id`, run)
}

// Troubled gives the records of each job that has had an attempt which did not succeed, by job.
func (b *Broker) Troubled(ctx context.Context, run int64) iter.Seq2[[]Record, error] {
	return func(yield func([]Record, error) bool) {
		for after := int64(0); ; {
			seqs, err := query(ctx, b, itself[int64],
				"SELECT seq FROM hocket_attempt WHERE run = $1 AND seq > $2 AND outcome <> 'done' ORDER BY seq LIMIT $3",
				run, after, pageSize)
			var records []Record
			if len(seqs) > 0 {
				after = seqs[len(seqs)-1]
				records, err = b.Records(ctx, run, seqs, 0, 0)
			}
			if err != nil {
				yield(nil, err)
			}
			if len(records) == 0 {
				return
			}
			byJob := map[int64][]Record{}
			for _, record := range records {
				byJob[int64(record.Seq)] = append(byJob[int64(record.Seq)], record)
			}
			for _, seq := range slices.Compact(seqs) {
				if !yield(byJob[seq], nil) {
					return
				}
			}
		}
	}
}

// LastFailure returns the last of a job's records, unless one succeeded. Attempts that were given
// back are left out.
func LastFailure(records []Record) (last Record, found bool) {
	for _, record := range records {
		switch record.Outcome {
		case Done:
			return Record{}, false
		case Failed, Lost, Cancelled:
			last, found = record, true
		case Returned:
		}
	}
	return last, found
}
