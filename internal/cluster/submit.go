package cluster

import (
	"context"
	"iter"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

// submit stores jobs as they come, many to a transaction, and then seals the run. After an error in
// the input, the jobs before it are stored and the run stays unsealed. It returns when ctx ends,
// even if the input blocks.
func submit(ctx context.Context, b *broker.Broker, run *broker.Run, queue bool, jobs iter.Seq2[broker.Job, error]) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	read := make(chan broker.Job, mostInBatch)
	var inputErr error
	go func() {
		defer close(read)
		for job, err := range jobs {
			inputErr = err
			if err != nil {
				return
			}
			select {
			case read <- job:
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case first, more := <-read:
			if !more && inputErr != nil {
				return inputErr
			} else if !more {
				return b.Add(ctx, run, nil, queue, true)
			}
			batch := withWaiting(first, read, func(job broker.Job) int { return len(job.Spec) })
			if err := b.Add(ctx, run, batch, queue, false); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// runReader reads a run as it is now.
type runReader func(context.Context) (broker.Run, error)

// readAsDriver is for the process that holds a run's lease. It knows that it lives, even if a
// renewal is late.
func readAsDriver(b *broker.Broker, id int64) runReader {
	return func(ctx context.Context) (broker.Run, error) {
		run, err := b.Run(ctx, id)
		run.Driven = true
		return run, err
	}
}

// storedJobs gives the jobs of a run in order, waiting for those that are yet to be stored.
func storedJobs(ctx context.Context, b *broker.Broker, readRun runReader) iter.Seq2[broker.Job, error] {
	return func(yield func(broker.Job, error) bool) {
		poller := b.NewPoller()
		for after, count := 0, 0; ; {
			run, err := readRun(ctx)
			var page []broker.Job
			switch {
			case err != nil:
			case count < run.Jobs:
				poller.News()
				page, err = b.Jobs(ctx, run.ID, after)
				if err == nil && len(page) == 0 { // it is being pruned
					err = broker.ErrClosed
				}
			case run.Sealed:
				return
			default:
				err = unfinished(run)
				if err == nil {
					err = broker.Pause(ctx, poller.Interval())
				}
			}
			if err != nil {
				yield(broker.Job{}, err)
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

// paged gives all that read has, a page at a time. read is given the Seq of the last item so far.
func paged[T any](seq func(T) int, read func(after int) ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for after := 0; ; {
			page, err := read(after)
			if err != nil {
				yield(*new(T), err)
			}
			if len(page) == 0 {
				return
			}
			for _, item := range page {
				after = seq(item)
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}

func finishedJobs(ctx context.Context, b *broker.Broker, run int64) iter.Seq2[broker.Job, error] {
	return paged(func(job broker.Job) int { return job.Seq }, func(after int) ([]broker.Job, error) { return b.Finished(ctx, run, after) })
}

func history(ctx context.Context, b *broker.Broker, run int64) iter.Seq2[broker.Record, error] {
	return paged(func(record broker.Record) int { return record.Seq }, func(after int) ([]broker.Record, error) { return b.History(ctx, run, after) })
}

func setbacks(ctx context.Context, b *broker.Broker, run int64) iter.Seq2[broker.Record, error] {
	return paged(func(record broker.Record) int { return record.Seq },
		func(after int) ([]broker.Record, error) { return b.Setbacks(ctx, run, after) })
}
