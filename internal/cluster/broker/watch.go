package broker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// Watcher waits for the records of many jobs of a run with one query at a time. It hands them out
// one by one, in the order they ended.
type Watcher struct {
	broker *Broker
	run    int64
	// ended is done when no more records will come. Its cause says why.
	ended context.Context
	Stop  func()

	mutex   sync.Mutex
	watches map[int][]*Watch
}

// Watch awaits the result of a job, or the end of one attempt at it.
type Watch struct {
	watcher *Watcher
	seq     int
	attempt int64
	record  chan Record
	// handled lets the watcher go on to the next record.
	handled <-chan struct{}
}

// StartWatcher returns a watcher that polls until it is stopped.
func (b *Broker) StartWatcher(ctx context.Context, run int64) *Watcher {
	ctx, end := context.WithCancelCause(ctx)
	w := &Watcher{broker: b, run: run, ended: ctx, watches: map[int][]*Watch{}}
	var polling sync.WaitGroup
	polling.Go(func() { end(w.poll(ctx)) })
	w.Stop = func() {
		end(nil)
		polling.Wait()
	}
	return w
}

// Watch starts to look for a record. None that ended later is handed out until ctx ends.
func (w *Watcher) Watch(ctx context.Context, seq int, attempt int64) *Watch {
	added := &Watch{w, seq, attempt, make(chan Record, 1), ctx.Done()}
	w.mutex.Lock()
	w.watches[seq] = append(w.watches[seq], added)
	w.mutex.Unlock()
	return added
}

// Wait blocks until the record has come, the run is closed without it, or ctx ends.
func (w *Watch) Wait(ctx context.Context) (Record, error) {
	select {
	case record := <-w.record:
		return record, nil
	case <-w.watcher.ended.Done():
		return Record{}, context.Cause(w.watcher.ended)
	case <-ctx.Done():
		w.watcher.take(w.seq, func(other *Watch) bool { return other == w })
		return Record{}, context.Cause(ctx)
	}
}

// take removes some of a job's watches, and returns them.
func (w *Watcher) take(seq int, wanted func(*Watch) bool) (taken []*Watch) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.watches[seq] = slices.DeleteFunc(w.watches[seq], func(watch *Watch) bool {
		if wanted(watch) {
			taken = append(taken, watch)
		}
		return wanted(watch)
	})
	if len(w.watches[seq]) == 0 {
		delete(w.watches, seq)
	}
	return taken
}

// poll returns when the run has a verdict and none of the records awaited, or on an error.
func (w *Watcher) poll(ctx context.Context) error {
	var closed error
	poller := w.broker.NewPoller()
	for checked := time.Now(); ; {
		watched, found, err := w.deliver(ctx)
		if found > 0 || watched == 0 {
			poller.News()
		}
		switch {
		case err != nil:
			return err
		case found > watched/2: // there is a backlog
			continue
		case found == 0 && watched > 0 && closed != nil:
			return closed
		case time.Since(checked) > Beat/2:
			run, err := w.broker.Run(ctx, w.run)
			if err != nil {
				return err
			}
			checked, closed = time.Now(), nil
			if run.Verdict != "" {
				closed = run.Unfinished()
			}
		}
		if err := Pause(ctx, poller.Interval()); err != nil {
			return err
		}
	}
}

func (w *Watcher) deliver(ctx context.Context) (watched, found int, err error) {
	w.mutex.Lock()
	seqs := slices.Sorted(maps.Keys(w.watches))
	w.mutex.Unlock()
	if len(seqs) == 0 {
		return 0, 0, nil
	}
	// Jobs start in order, so most of those awaited form one range, which is cheap to ask for.
	start := len(seqs) - 1
	for start > 0 && seqs[start-1] == seqs[start]-1 {
		start--
	}
	stragglers := make([]int64, start)
	for i := range stragglers {
		stragglers[i] = int64(seqs[i])
	}
	records, err := w.broker.Records(ctx, w.run, stragglers, seqs[start], seqs[len(seqs)-1])
	for _, record := range records {
		for _, watch := range w.take(record.Seq, func(watch *Watch) bool { return record.Counts || watch.attempt == record.ID }) {
			found++
			watch.record <- record
			select {
			case <-watch.handled:
			case <-ctx.Done():
				return len(seqs), found, context.Cause(ctx)
			}
		}
	}
	return len(seqs), found, err
}
