package message

import (
	"errors"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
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

// Commands returns the job's stages that are commands.
func (s MapReduceSpec) Commands() []string {
	stages := []string{s.Program.Mapper, s.Program.Combiner, s.Program.Reducer}
	return slices.DeleteFunc(stages, func(command string) bool { return command == "" })
}

// SpecOf reads the Spec of a map/reduce run.
func SpecOf(run broker.Run) (MapReduceSpec, error) { return Decode[MapReduceSpec](run.Spec) }

// TaskReport is the Report of an attempt.
type TaskReport struct {
	Result    mr.Result `json:"result,omitzero"`
	Error     string    `json:"error,omitempty"`
	Permanent bool      `json:"permanent,omitempty"`
	Log       []byte    `json:"log,omitempty"`
}

func (r TaskReport) Err() error {
	switch {
	case r.Permanent:
		return mr.Permanent(errors.New(r.Error))
	case r.Error != "":
		return errors.New(r.Error)
	}
	return nil
}

// ReportOfTask is that of an attempt which gave result, or err.
func ReportOfTask(result mr.Result, err error) TaskReport {
	if err != nil {
		return TaskReport{Error: err.Error(), Permanent: IsPermanent(err)}
	}
	return TaskReport{Result: result}
}

// IsPermanent tells whether every attempt would meet an error.
func IsPermanent(err error) bool { return mr.IsPermanent(err) || errors.Is(err, broker.ErrFull) }

// Maps have the Seq of their split, and reduces follow far behind.
const reduceSeqs = 1 << 30

// SeqOf gives the number under which a task is stored.
func SeqOf(task tracker.Task) int {
	if task.Phase == tracker.Reduce {
		return reduceSeqs + task.Index + 1
	}
	return task.Index + 1
}

// TaskOf is the reverse of [SeqOf].
func TaskOf(seq int) tracker.Task {
	if seq > reduceSeqs {
		return tracker.Task{Phase: tracker.Reduce, Index: seq - reduceSeqs - 1}
	}
	return tracker.Task{Phase: tracker.Map, Index: seq - 1}
}
