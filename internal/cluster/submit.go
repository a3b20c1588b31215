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
	read := make(chan broker.Job, broker.MostInBatch)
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
			batch := broker.Batch(first, read, func(job broker.Job) int { return len(job.Spec) })
			if err := b.Add(ctx, run, batch, queue, false); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
