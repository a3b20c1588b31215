package parallel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/parallel/joblog"
)

// The input is read this far ahead of the jobs, so that the total of a short one is soon known.
const (
	aheadJobs  = 1 << 15
	aheadBytes = 8 << 20
)

// doubtAfter is how many jobs beyond the log's last may pass before it is said that none matches.
const doubtAfter = 1000

// feed reads jobs on its own goroutine, so that a slow input holds up nothing that already runs.
type feed struct {
	// jobs is closed at the end of the input. err may be read from then on.
	jobs chan *Job
	err  error
	room *semaphore.Weighted
	// total is 0 until it is known. It includes the jobs that were skipped.
	total, skipped atomic.Int64
	// failedBefore counts the skipped jobs that the log lists as failed.
	failedBefore atomic.Int64
	warn         func(string)
}

// prepare counts the work if the halting rule needs that, and takes out what the log lists as done.
func (f *feed) prepare(ctx context.Context, work Work, options Options) (Work, error) {
	if options.Halt.percent {
		work = counted(work)
		failure := make(chan error, 1)
		go func() {
			total, err := work.Count()
			f.total.Store(int64(total))
			failure <- err
		}()
		select {
		case err := <-failure:
			if err != nil {
				return work, err
			}
		case <-ctx.Done():
			return work, context.Cause(ctx)
		}
		work.Count = nil
	}
	if !options.Resume && !options.ResumeFailed {
		return work, nil
	}
	if options.JobLog == "" || options.JobLog == "-" {
		return work, errors.New("there is nothing to resume from; add --joblog FILE")
	}
	history, err := joblog.ReadHistory(strings.TrimPrefix(options.JobLog, "+"), options.ResumeFailed)
	work.Jobs = f.undone(work.Jobs, history)
	return work, err
}

// start begins to read. The goroutine cannot be waited for, since nothing interrupts a read of
// standard input.
func (f *feed) start(ctx context.Context, jobs iter.Seq2[Job, error]) {
	f.jobs, f.room = make(chan *Job, aheadJobs), semaphore.NewWeighted(aheadBytes)
	go func() {
		defer close(f.jobs)
		var count int64
		for job, err := range jobs {
			f.err = err
			if err != nil || f.room.Acquire(ctx, min(job.weight(), aheadBytes)) != nil {
				return
			}
			select {
			case f.jobs <- &job:
				count++
			case <-ctx.Done():
				return
			}
		}
		f.total.Store(count + f.skipped.Load())
	}()
}

// took makes room for more, once job has been received.
func (f *feed) took(job *Job) { f.room.Release(min(job.weight(), aheadBytes)) }

// counted returns the same work with a Count, for which it may have to keep all the jobs in memory.
func counted(work Work) Work {
	if work.Count != nil {
		return work
	}
	var kept []Job
	var failure error
	return Work{
		Columns: work.Columns,
		Count: func() (int, error) {
			for job, err := range work.Jobs {
				failure = err
				if err != nil {
					break
				}
				kept = append(kept, job)
			}
			return len(kept), failure
		},
		Jobs: func(yield func(Job, error) bool) {
			for _, job := range kept {
				if !yield(job, nil) {
					return
				}
			}
		},
	}
}

// undone leaves out the jobs that history lists, and counts them in skipped.
//
// Of several jobs that look the same, the one with the logged number is taken to be the one that
// ran. So a job whose only entry has a later number is held until the input has come that far.
func (f *feed) undone(jobs iter.Seq2[Job, error], history *joblog.History) iter.Seq2[Job, error] {
	return func(yield func(Job, error) bool) {
		var held []Job
		var weight int64
		// release decides the held jobs that need not wait for input beyond seq.
		release := func(seq int) bool {
			for len(held) > 0 && (weight > aheadBytes || !history.Ahead(held[0].identity(), seq)) {
				job := held[0]
				held[0] = Job{}
				held, weight = held[1:], weight-job.weight()
				if history.Claim(job.identity()) {
					f.skipped.Add(1)
				} else if !yield(job, nil) {
					return false
				}
			}
			return true
		}
		example := ""
		doubt := sync.OnceFunc(func() {
			if f.skipped.Load() == 0 && history.Example != "" && example != "" {
				f.warn(fmt.Sprintf("warning: no entry of the job log matches a job so far, so those all run; jobs are matched "+
					"by their command and input\n  logged: %q\n  now:    %q", console.Fit(history.Example, 200), console.Fit(example, 200)))
			}
		})
		for job, err := range jobs {
			// A long input is not left to its end: by then, all would have run again.
			example = cmp.Or(example, job.Command)
			if job.Seq > history.LastSeq+doubtAfter {
				doubt()
			}
			if err != nil {
				if release(math.MaxInt) {
					yield(Job{}, err)
				}
				return
			}
			if history.ClaimAt(job.identity(), job.Seq) {
				f.skipped.Add(1)
			} else {
				held, weight = append(held, job), weight+job.weight()
			}
			if !release(job.Seq) {
				return
			}
		}
		if !release(math.MaxInt) {
			return
		}
		doubt()
		f.failedBefore.Store(int64(history.Failed))
		if history.Failed > 0 {
			f.warn("--resume skips " + units.Plural(history.Failed, "logged job") + " that failed; to try again, use --resume-failed")
		}
	}
}
