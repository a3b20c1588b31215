// Package sim runs a map/reduce job on the kernel's clock, with workers that can crash or slow down.
//
// The tracker's rules and the data path are those of a real run. Only the time that an attempt takes
// is made up, and in a way that lets a fault at a given time mean the same for any input: mapping
// all of the input takes 600 ms of work, and so does reducing every pair that was emitted. Each
// attempt costs 20 ms more.
package sim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

const (
	phaseWork   = 600 * time.Millisecond
	startUp     = 20 * time.Millisecond
	beatEvery   = 50 * time.Millisecond
	silence     = 3 * beatEvery
	backupAfter = 100 * time.Millisecond
	// Up to this many inputs, each starts a split of its own, which makes the picture plainer.
	fewInputs = 16
)

// Input is a named text.
type Input struct{ Name, Text string }

// Fault is something that happens to a worker.
type Fault struct {
	// Worker counts from 0, and At from the start of the job.
	Worker int
	At     time.Duration
	// Slowdown multiplies the time that the worker's work takes from then on. 0 is a crash.
	Slowdown float64
}

// Options describe a job. Every number must be at least 1.
type Options struct {
	Job    mr.Job
	Inputs []Input
	Format record.Format
	// Splits is about how many map tasks there will be.
	Workers, Reducers, Splits, Attempts int
	Backups                             bool
	Faults                              []Fault
}

type worker struct {
	crashed  bool
	slowdown float64
	// The rest is of the attempt in hand, if it is busy.
	busy    bool
	attempt tracker.Attempt
	result  mr.Result
	due     time.Duration
}

type simulation struct {
	Options
	ctx         context.Context
	store       shuffle.MemoryStore
	journal     *mr.Journal
	coordinator *mr.Coordinator
	workers     []worker

	now, nextBeat  time.Duration
	bytes, emitted int64
}

func start(options Options, journal *mr.Journal) (*simulation, error) {
	s := &simulation{Options: options, ctx: context.Background(), journal: journal, nextBeat: beatEvery}
	s.workers = slices.Repeat([]worker{{slowdown: 1}}, s.Workers)
	s.Faults = slices.SortedStableFunc(slices.Values(s.Faults), func(a, b Fault) int { return cmp.Compare(a.At, b.At) })
	rules := tracker.Config{Attempts: s.Attempts, Silence: silence}
	if s.Backups {
		rules.BackupAfter = backupAfter
	}
	s.coordinator = mr.NewCoordinator(rules, mr.Settings{Reducers: s.Reducers}, s.Workers, &s.store, journal)
	return s, s.split()
}

func (s *simulation) split() (err error) {
	for _, input := range s.Inputs {
		s.bytes += int64(len(input.Text))
	}
	splitter := mr.NewSplitter(s.ctx, &s.store, mr.Fixed(s.bytes/int64(s.Splits)+1), func(split mr.Split) error {
		s.noteInput(s.coordinator.AddSplit(split, 0), split)
		return nil
	})
	for _, input := range s.Inputs {
		if err == nil {
			err = splitter.Copy(input.Name, strings.NewReader(input.Text), s.Format.For(input.Name))
		}
		if len(s.Inputs) <= fewInputs {
			err = splitter.Flush(err)
		}
	}
	err = splitter.Flush(err)
	s.coordinator.Seal()
	return err
}

// step does all that is due now.
func (s *simulation) step() (over bool, err error) {
	for i := range s.workers {
		if w := &s.workers[i]; w.busy && !w.crashed && w.due <= s.now {
			s.report(w, nil)
		}
	}
	for ; len(s.Faults) > 0 && s.Faults[0].At <= s.now; s.Faults = s.Faults[1:] {
		s.injectFault(s.Faults[0])
	}
	if s.now == s.nextBeat {
		s.beat()
	}
	for i := range s.workers {
		if order, ok := s.coordinator.Assign(i, s.now); ok && !s.workers[i].crashed {
			s.begin(&s.workers[i], order)
		}
	}
	over, err = s.coordinator.Over()
	if over {
		return true, err
	}
	if !slices.ContainsFunc(s.workers, func(w worker) bool { return !w.crashed }) {
		return true, errors.New("every worker has crashed, so the job cannot finish; leave one alive")
	}
	return false, nil
}

func (s *simulation) nextEvent() time.Duration {
	next := s.nextBeat
	if len(s.Faults) > 0 {
		next = min(next, s.Faults[0].At)
	}
	for _, w := range s.workers {
		if w.busy && !w.crashed {
			next = min(next, w.due)
		}
	}
	return next
}

// begin does an attempt's work at once, and holds back its result until the time has passed.
func (s *simulation) begin(w *worker, order mr.Order) {
	result, share, err := s.attempt(order)
	w.busy, w.attempt, w.result = true, order.Attempt, result
	w.due = s.now + scale(startUp+scale(phaseWork, share).Round(time.Millisecond), w.slowdown)
	if err != nil {
		s.report(w, mr.Permanent(err))
	}
}

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }

func (s *simulation) report(w *worker, err error) {
	w.busy = false
	counts, rivals := s.coordinator.Report(s.ctx, w.attempt, w.result, err, s.now)
	if counts {
		s.emitted += w.result.Counters.Emitted
	}
	for _, rival := range rivals {
		s.workers[rival.Worker].busy = false
	}
}

// injectFault crashes or slows a worker. The tracker is not told: it has only heartbeats and time to go by.
func (s *simulation) injectFault(fault Fault) {
	w := &s.workers[fault.Worker]
	if w.crashed {
		return
	}
	s.journal.Note(s.now, "fault", map[string]any{"worker": fault.Worker, "slowdown": fault.Slowdown})
	w.crashed = fault.Slowdown == 0
	if !w.crashed {
		w.due = s.now + scale(max(w.due-s.now, 0), fault.Slowdown/w.slowdown)
		w.slowdown = fault.Slowdown
	}
}

func (s *simulation) beat() {
	alive := []int{}
	for i, w := range s.workers {
		if !w.crashed {
			s.coordinator.Heartbeat(i, s.now)
			alive = append(alive, i)
		}
	}
	s.journal.Note(s.now, "heartbeat", map[string]any{"workers": alive})
	s.coordinator.Expire(s.now)
	s.nextBeat += beatEvery
}
