package broker

import (
	"cmp"
	"context"
)

// pageSize is the most rows of one read or one bulk write.
const pageSize = 500

// Job is one piece of a run's input. Its Spec is JSON.
type Job struct {
	Seq  int
	Spec []byte
}

func (j *Job) fields() []any { return []any{&j.Seq, &j.Spec} }

func ticketsOf(seqs []int) []Ticket {
	tickets := make([]Ticket, len(seqs))
	for i, seq := range seqs {
		tickets[i].Seq = seq
	}
	return tickets
}

// Add stores jobs, which come in order of Seq, and counts them in run. It can also queue them, and
// seal the run.
func (b *Broker) Add(ctx context.Context, run *Run, jobs []Job, queue, seal bool) error {
	total, rows, seqs := run.Jobs+len(jobs), make([][]any, len(jobs)), make([]int, len(jobs))
	for i, job := range jobs {
		rows[i], seqs[i] = []any{run.ID, job.Seq, job.Spec, queue}, job.Seq
	}
	err := b.writeBulk(ctx, func(s session) error {
		if err := holdOpen(s, run.ID); err != nil {
			return err
		}
		changed, err := s.exec("UPDATE hocket_run SET jobs = $2, sealed = $3, driven = {now} WHERE id = $1 AND jobs = $4", run.ID, total, seal, run.Jobs)
		if err != nil || changed == 0 { // an earlier try got through
			return err
		}
		if err := s.insert("hocket_job", []string{"run", "seq", "spec", "queued"}, rows); err != nil || !queue {
			return err
		}
		_, err = s.enqueueFor(*run, ticketsOf(seqs))
		return err
	})
	if err == nil {
		run.Jobs, run.Sealed = total, seal
	}
	return err
}

// Jobs returns the next few jobs after a Seq.
func (b *Broker) Jobs(ctx context.Context, run int64, after int) ([]Job, error) {
	return query(ctx, b, (*Job).fields, "SELECT seq, spec FROM hocket_job WHERE run = $1 AND seq > $2 ORDER BY seq LIMIT $3", run, after, pageSize)
}

// Job returns one.
func (b *Broker) Job(ctx context.Context, run int64, seq int) (Job, error) {
	jobs, err := query(ctx, b, (*Job).fields, "SELECT seq, spec FROM hocket_job WHERE run = $1 AND seq = $2", run, seq)
	if err != nil || len(jobs) == 0 {
		return Job{}, cmp.Or(err, ErrClosed) // it is being pruned
	}
	return jobs[0], nil
}

const hasResult = "EXISTS (SELECT 1 FROM hocket_attempt a WHERE a.run = hocket_job.run AND a.seq = hocket_job.seq AND counts)"

// Release queues a job, unless that has been done.
func (b *Broker) Release(ctx context.Context, run Run, seq int) error {
	return b.write(ctx, func(s session) error {
		return s.release(run, "seq = $2", seq)
	})
}

func (s session) release(run Run, which string, args ...any) error {
	if err := holdOpen(s, run.ID); err != nil {
		return err
	}
	which, args = " WHERE run = $1 AND NOT queued AND "+which, append([]any{run.ID}, args...)
	seqs, err := collect(s, itself[int], "SELECT seq FROM hocket_job"+which+" ORDER BY seq", args...)
	if err != nil || len(seqs) == 0 {
		return err
	}
	if _, err := s.exec("UPDATE hocket_job SET queued = true"+which, args...); err != nil {
		return err
	}
	_, err = s.enqueueFor(run, ticketsOf(seqs))
	return err
}

// ReleaseAll queues the jobs that have not been, and counts them.
func (b *Broker) ReleaseAll(ctx context.Context, run Run) (total int, err error) {
	for after := 0; ; {
		seqs, err := query(ctx, b, itself[int],
			"SELECT seq FROM hocket_job WHERE run = $1 AND seq > $2 AND NOT queued ORDER BY seq LIMIT $3", run.ID, after, pageSize)
		if err != nil || len(seqs) == 0 {
			return total, err
		}
		after = seqs[len(seqs)-1]
		err = b.writeBulk(ctx, func(s session) error {
			return s.release(run, "seq BETWEEN $2 AND $3", seqs[0], after)
		})
		if err != nil {
			return total, err
		}
		total += len(seqs)
	}
}
