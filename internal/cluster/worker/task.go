package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/mapjob/program"
)

// nameOf is how a log names a job. Only map/reduce leaves its retries to a driver.
func nameOf(ticket broker.Ticket) string {
	if ticket.Attempts == 0 {
		return fmt.Sprintf("run %d, %s", ticket.Run, message.TaskOf(ticket.Seq))
	}
	return fmt.Sprintf("run %d, job %d", ticket.Run, ticket.Seq)
}

func (w *Worker) taskRunner(ctx context.Context, run broker.Run) (runner, error) {
	spec, err := message.SpecOf(run)
	if err != nil {
		return nil, err
	}
	var dir string
	if len(spec.Commands()) > 0 {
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
			return broker.Returned, message.Encode(message.TaskReport{Log: log.text})
		} else if errors.As(err, new(crash)) && w.Run == 0 {
			w.Say(fmt.Sprintf("%s: %v", nameOf(attempt.Ticket), err))
		}
		report := message.ReportOfTask(store.named(result), err)
		report.Log = log.text
		if err != nil {
			return broker.Failed, message.Encode(report)
		}
		return broker.Done, message.Encode(report)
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
	order, err := message.Decode[mr.Order](a.Order)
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
