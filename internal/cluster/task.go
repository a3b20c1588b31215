package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/mapjob/program"
)

// The stored forms of `hocket mapreduce`. A job's Spec is an mr.Split, and a ticket's an mr.Order.

// MapReduceSpec is the Spec of a run.
type MapReduceSpec struct {
	Program  program.Spec `json:"program"`
	Settings mr.Settings  `json:"settings"`
	// Attempts and BackupAfter are the tracker's, and Memory is for one attempt.
	Attempts    int           `json:"attempts"`
	BackupAfter time.Duration `json:"backupAfter,omitempty"`
	Memory      int           `json:"memory"`
	Dir         []byte        `json:"dir,omitempty"`
	// Inputs counts the files, and JSON is the form of the output. They are for whoever prints it.
	Inputs int  `json:"inputs"`
	JSON   bool `json:"json,omitempty"`
}

// commands returns the job's stages that are commands.
func (s MapReduceSpec) commands() []string {
	stages := []string{s.Program.Mapper, s.Program.Combiner, s.Program.Reducer}
	return slices.DeleteFunc(stages, func(command string) bool { return command == "" })
}

// SpecOf reads the Spec of a map/reduce run.
func SpecOf(run broker.Run) (MapReduceSpec, error) { return decode[MapReduceSpec](run.Spec) }

// taskReport is the Report of an attempt.
type taskReport struct {
	Result    mr.Result `json:"result,omitzero"`
	Error     string    `json:"error,omitempty"`
	Permanent bool      `json:"permanent,omitempty"`
	Log       []byte    `json:"log,omitempty"`
}

func reportOfTask(result mr.Result, err error) taskReport {
	if err != nil {
		return taskReport{Error: err.Error(), Permanent: isPermanent(err)}
	}
	return taskReport{Result: result}
}

// isPermanent tells whether every attempt would meet an error.
func isPermanent(err error) bool { return mr.IsPermanent(err) || errors.Is(err, broker.ErrFull) }

func (r taskReport) err() error {
	switch {
	case r.Permanent:
		return mr.Permanent(errors.New(r.Error))
	case r.Error != "":
		return errors.New(r.Error)
	}
	return nil
}

// Maps have the Seq of their split, and reduces follow far behind.
const reduceSeqs = 1 << 30

func seqOf(task tracker.Task) int {
	if task.Phase == tracker.Reduce {
		return reduceSeqs + task.Index + 1
	}
	return task.Index + 1
}

func taskOf(seq int) tracker.Task {
	if seq > reduceSeqs {
		return tracker.Task{Phase: tracker.Reduce, Index: seq - reduceSeqs - 1}
	}
	return tracker.Task{Phase: tracker.Map, Index: seq - 1}
}

// nameOf is how a log names a job. Only map/reduce leaves its retries to a driver.
func nameOf(ticket broker.Ticket) string {
	if ticket.Attempts == 0 {
		return fmt.Sprintf("run %d, %s", ticket.Run, taskOf(ticket.Seq))
	}
	return fmt.Sprintf("run %d, job %d", ticket.Run, ticket.Seq)
}

func (w *Worker) taskAttempter(ctx context.Context, run broker.Run) (attempter, error) {
	spec, err := SpecOf(run)
	if err != nil {
		return nil, err
	}
	var dir string
	if len(spec.commands()) > 0 {
		dir = w.dirHere(ctx, run.ID, spec.Dir)
	}
	return func(ctx context.Context, attempt broker.Attempt, _ int) (broker.Outcome, []byte) {
		a := assignment{spec.Program, attempt.Spec, spec.Memory, []byte(dir), []byte(w.TempDir)}
		do := a.do
		if spec.Program.File != "" {
			do = a.doIsolated
		}
		var log taskLog
		store := ownBlobs{w.broker.Blobs(run), fmt.Sprint("-", attempt.ID)}
		result, err := do(ctx, store, &log)
		if err != nil && ctx.Err() != nil {
			return broker.Returned, encode(taskReport{Log: log.text})
		} else if errors.As(err, new(crash)) && w.run == 0 {
			w.Say(fmt.Sprintf("%s: %v", nameOf(attempt.Ticket), err))
		}
		report := reportOfTask(store.named(result), err)
		report.Log = log.text
		if err != nil {
			return broker.Failed, encode(report)
		}
		return broker.Done, encode(report)
	}, nil
}

// assignment is all that an attempt needs besides the run's data. It survives JSON.
type assignment struct {
	Program program.Spec
	// Order is an mr.Order.
	Order        json.RawMessage
	Memory       int
	Dir, TempDir []byte
}

func (a assignment) do(ctx context.Context, store shuffle.Store, log io.Writer) (mr.Result, error) {
	order, err := decode[mr.Order](a.Order)
	if err != nil {
		return mr.Result{}, err
	}
	scratch, err := dataset.NewScratch(string(a.TempDir))
	if err != nil {
		return mr.Result{}, err
	}
	defer scratch.Close()
	code := program.Worker{
		Spec: a.Program, Dir: string(a.Dir), Log: log,
		Engine: mr.Worker{Store: store, Scratch: scratch, Memory: a.Memory},
	}
	defer code.Close()
	return code.Do(ctx, order, nil)
}

// ownBlobs adds an attempt's ID to the names of what it writes. The tracker's numbers would not do,
// since they start again with each driver.
type ownBlobs struct {
	shuffle.Store
	suffix string
}

func (s ownBlobs) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	return s.Store.Create(ctx, name+s.suffix)
}

func (s ownBlobs) Remove(ctx context.Context, name string) { s.Store.Remove(ctx, name+s.suffix) }

// named gives a result the names under which its blobs were stored.
func (s ownBlobs) named(result mr.Result) mr.Result {
	for _, runs := range result.Spills {
		for i := range runs {
			runs[i].Blob += s.suffix
		}
	}
	return result
}

// taskLog keeps the start of what an attempt's code prints.
type taskLog struct {
	mutex sync.Mutex
	text  []byte
}

func (l *taskLog) Write(data []byte) (int, error) {
	const most = 256 << 10
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if room := most - len(l.text); room >= len(data) {
		l.text = append(l.text, data...)
	} else if room >= 0 {
		l.text = append(append(l.text, data[:room]...), "\nhocket: this task printed too much; the rest was dropped\n"...)
	}
	return len(data), nil
}
