// Package tracker holds the rules of a map/reduce job: which worker runs which task, and what
// follows when one fails, falls silent or lags.
//
// It is a plain state machine. Events go in, decisions come out, and time is an argument, so the
// simulation, the local run and the cluster all drive the same code. The rules:
//
//   - A worker runs one attempt at a time. Tasks are handed out in order, retries first.
//   - No reduce starts until the input is sealed and every map is done.
//   - The first attempt of a task to finish counts. No other ever does.
//   - A worker that is silent for too long loses its attempt. A heartbeat brings it back, idle.
//   - With nothing else to do, a worker backs up a task that has run much longer than its peers.
//   - A task that has failed or been lost too often fails the job.
package tracker

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrLost is the cause given for an attempt whose worker fell silent.
var ErrLost = errors.New("its worker fell silent")

// Config holds the settings of the rules.
type Config struct {
	Reducers int
	// Attempts is how many attempts of one task may fail or be lost. Less than 1 means 1.
	Attempts int
	// Silence is how long a worker may go without a heartbeat. Zero means for ever.
	Silence time.Duration
	// BackupAfter is the least age of an attempt that gets a backup. Zero means no backups.
	BackupAfter time.Duration
}

// Phase is one half of a job.
type Phase string

// The phases, in order.
const (
	Map    Phase = "map"
	Reduce Phase = "reduce"
)

// Task names a split or a partition. Index counts from 0.
type Task struct {
	Phase Phase `json:"phase"`
	Index int   `json:"index"`
}

// String gives the name that users see, which counts from 1.
func (t Task) String() string { return fmt.Sprintf("%s %d", t.Phase, t.Index+1) }

// Attempt is one run of a task. Number counts the task's attempts from 1.
type Attempt struct {
	Task
	Number int  `json:"number"`
	Worker int  `json:"worker"`
	Backup bool `json:"backup,omitempty"`
}

type taskState struct {
	running  []Attempt
	started  int
	failures int
}

type workerState struct {
	lastBeat time.Duration
	silent   bool
	busy     bool
	attempt  Attempt
	since    time.Duration
}

type phaseState struct {
	tasks   []taskState
	waiting []int
	// durations, sorted, has an entry for each task that is done.
	durations []time.Duration
}

func (p *phaseState) add() int {
	p.waiting = append(p.waiting, len(p.tasks))
	p.tasks = append(p.tasks, taskState{})
	return len(p.tasks) - 1
}

func (p *phaseState) done() bool { return len(p.durations) == len(p.tasks) }

// Tracker is the state of one job. Workers are numbered from 0. It is not safe for concurrent use.
type Tracker struct {
	config        Config
	maps, reduces phaseState
	workers       []workerState
	sealed        bool
	err           error
}

// New returns the tracker of a job that has no map tasks yet.
func New(config Config) *Tracker {
	t := &Tracker{config: config}
	for range config.Reducers {
		t.reduces.add()
	}
	return t
}

// AddMap adds a map task. Input of unknown length can be mapped while it is still being split.
func (t *Tracker) AddMap() Task { return Task{Map, t.maps.add()} }

// Seal says that there will be no more map tasks.
func (t *Tracker) Seal() { t.sealed = true }

// Join adds a worker, and returns its number.
func (t *Tracker) Join(now time.Duration) int {
	t.workers = append(t.workers, workerState{lastBeat: now})
	return len(t.workers) - 1
}

// Heartbeat says that a worker is alive.
func (t *Tracker) Heartbeat(worker int, now time.Duration) {
	t.workers[worker].lastBeat, t.workers[worker].silent = now, false
}

// Phase says whose tasks are being handed out.
func (t *Tracker) Phase() Phase {
	if t.sealed && t.maps.done() {
		return Reduce
	}
	return Map
}

// Waiting counts the tasks of the current phase that wait for a worker.
func (t *Tracker) Waiting() int { return len(t.current().waiting) }

// Over reports whether the job has ended, and the error if it failed.
func (t *Tracker) Over() (bool, error) {
	return t.err != nil || t.Phase() == Reduce && t.reduces.done(), t.err
}

func (t *Tracker) current() *phaseState {
	if t.Phase() == Reduce {
		return &t.reduces
	}
	return &t.maps
}

// Assign gives an idle worker an attempt, if there is one to make.
func (t *Tracker) Assign(worker int, now time.Duration) (Attempt, bool) {
	w, phase := &t.workers[worker], t.current()
	if w.busy || w.silent || t.err != nil {
		return Attempt{}, false
	}
	attempt := Attempt{Task: Task{Phase: t.Phase()}, Worker: worker}
	if len(phase.waiting) > 0 {
		attempt.Index, phase.waiting = phase.waiting[0], phase.waiting[1:]
	} else {
		attempt.Index, attempt.Backup = t.straggler(now)
		if !attempt.Backup {
			return Attempt{}, false
		}
	}
	task := &phase.tasks[attempt.Index]
	task.started++
	attempt.Number = task.started
	task.running = append(task.running, attempt)
	w.busy, w.attempt, w.since = true, attempt, now
	return attempt, true
}

// straggler finds the oldest task that runs alone and has taken over twice the median of its phase.
func (t *Tracker) straggler(now time.Duration) (index int, found bool) {
	phase := t.current()
	if t.config.BackupAfter == 0 || len(phase.durations) == 0 {
		return 0, false
	}
	oldest := max(t.config.BackupAfter, 2*phase.durations[(len(phase.durations)-1)/2])
	for _, w := range t.workers {
		if w.busy && now-w.since > oldest && len(phase.tasks[w.attempt.Index].running) == 1 {
			index, found, oldest = w.attempt.Index, true, now-w.since
		}
	}
	return index, found
}

// Finish says that an attempt succeeded, and reports whether its result counts. If it does, the
// driver should stop the rivals: the other attempts of that task.
func (t *Tracker) Finish(attempt Attempt, now time.Duration) (counts bool, rivals []Attempt) {
	task := t.retire(attempt)
	if task == nil {
		return false, nil
	}
	rivals = slices.Clone(task.running)
	for _, rival := range rivals {
		t.retire(rival)
	}
	phase, took := t.current(), now-t.workers[attempt.Worker].since
	at, _ := slices.BinarySearch(phase.durations, took)
	phase.durations = slices.Insert(phase.durations, at, took)
	return true, rivals
}

// Fail says that an attempt failed, and reports whether it still mattered. A permanent cause, one
// that every attempt would meet, fails the job at once.
func (t *Tracker) Fail(attempt Attempt, cause error, permanent bool) bool {
	task := t.retire(attempt)
	if task == nil {
		return false
	}
	task.failures++
	switch {
	case permanent:
		t.err = cause
	case len(task.running) > 0: // its rival may yet succeed
	case task.failures < t.config.Attempts:
		t.current().waiting = slices.Insert(t.current().waiting, 0, attempt.Index)
	case task.failures == 1:
		t.err = fmt.Errorf("%v failed: %w", attempt.Task, cause)
	default:
		t.err = fmt.Errorf("%v failed %d times: %w", attempt.Task, task.failures, cause)
	}
	return true
}

// Expire gives up on the workers that have been silent for too long. It returns them, and the
// attempts that they lost. A driver calls it at least as often as workers send heartbeats.
func (t *Tracker) Expire(now time.Duration) (workers []int, lost []Attempt) {
	for i := range t.workers {
		w := &t.workers[i]
		if t.config.Silence == 0 || w.silent || now-w.lastBeat < t.config.Silence {
			continue
		}
		w.silent = true
		workers = append(workers, i)
		if w.busy && t.Fail(w.attempt, ErrLost, false) {
			lost = append(lost, w.attempt)
		}
	}
	return workers, lost
}

// retire frees the worker of a running attempt and returns its task. For an attempt that was
// lost, beaten by a rival or reported before, it returns nil.
func (t *Tracker) retire(attempt Attempt) *taskState {
	w := &t.workers[attempt.Worker]
	if !w.busy || w.attempt != attempt || t.err != nil {
		return nil
	}
	w.busy = false
	task := &t.current().tasks[attempt.Index]
	task.running = slices.DeleteFunc(task.running, func(other Attempt) bool { return other == attempt })
	return task
}
