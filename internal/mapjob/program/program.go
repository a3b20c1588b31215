// Package program describes a job's code as plain data, so that any worker can build and run it.
package program

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/record"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/mapjob/streaming"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

// Spec is a job's code: a task file, commands, or both. It survives JSON.
type Spec struct {
	// File names the task file among Sources, which also holds all that it imports.
	File    string            `json:"file,omitempty"`
	Sources map[string]string `json:"sources,omitempty"`
	Params  map[string]string `json:"params,omitempty"`

	// Mapper, Combiner and Reducer are commands. Each takes the place of the task file's function.
	// With neither a file nor a Mapper, each line of input is a pair.
	Mapper    string `json:"mapper,omitempty"`
	Combiner  string `json:"combiner,omitempty"`
	Reducer   string `json:"reducer,omitempty"`
	KeyFields int    `json:"keyFields,omitempty"`
	// SortOutput puts what the Reducer command writes in byte order of keys.
	SortOutput bool `json:"sortOutput,omitempty"`

	// Stage, if "combine" or "reduce", makes the job that stage alone, on the lines of [mr.AppendStageLine].
	Stage string `json:"stage,omitempty"`
}

// Worker makes attempts of one job, one at a time. It keeps its JavaScript runtime from one attempt
// to the next, unless the attempt was cancelled or failed. It must be closed.
type Worker struct {
	Spec Spec
	// Log gets what the job's code prints. What a task file's top level prints is dropped, since
	// every worker would repeat it.
	Log io.Writer
	// Dir is the folder in which commands run; by default, the current one.
	Dir string
	// Engine has the worker's stores and memory. Its Job is built from Spec.
	Engine mr.Worker

	built   bool
	runtime *module.Run
}

// Do is [mr.Worker.Do].
func (w *Worker) Do(ctx context.Context, order mr.Order, progress func(float64)) (result mr.Result, err error) {
	err = w.guarded(ctx, order.Task, func() (err error) {
		result, err = w.Engine.Do(ctx, order, progress)
		return err
	})
	return result, err
}

// Filter is [mr.Worker.Filter].
func (w *Worker) Filter(ctx context.Context, piece mr.Piece, skipBad bool, out shuffle.Sink) (counters mr.Counters, err error) {
	err = w.guarded(ctx, tracker.Task{}, func() (err error) {
		counters, err = w.Engine.Filter(ctx, piece, skipBad, out)
		return err
	})
	return counters, err
}

// Check builds the job, to find its mistakes early. Those of a task file are a [*kernel.Failure].
func (w *Worker) Check() error {
	return w.guarded(context.Background(), tracker.Task{}, func() error { return nil })
}

// Close frees the worker's runtime.
func (w *Worker) Close() {
	if w.runtime != nil {
		w.runtime.Close()
	}
	w.built, w.runtime = false, nil
}

func (w *Worker) guarded(ctx context.Context, task tracker.Task, work func() error) (err error) {
	if !w.built {
		if err := w.build(); err != nil {
			w.Close()
			return mr.Permanent(err)
		}
	}
	runtime := w.runtime
	if runtime == nil {
		return work()
	}
	runtime.Reseed(uint64(task.Index)<<8 | uint64(len(task.Phase)))
	stop := session.StopWhen(ctx, runtime, session.Stopping{})
	defer func() {
		if fault := recover(); fault != nil {
			err = mr.Permanent(fmt.Errorf("the JavaScript engine failed: %v", fault))
		}
		if stop() || err != nil {
			w.Close()
		}
	}()
	return work()
}

func (w *Worker) build() (err error) {
	s := w.Spec
	command := func(line string) streaming.Command {
		return streaming.Command{Line: line, Dir: w.Dir, KeyFields: s.KeyFields, Log: w.Log}
	}
	job := mr.Job{Map: command("").Identity}
	if s.File != "" {
		if job, err = w.startTaskFile(); err != nil {
			return err
		}
	}
	if s.Mapper != "" {
		job.Map = command(s.Mapper).Mapper
	}
	if s.Combiner != "" {
		job.Combine = mr.Sorted(command(s.Combiner).Stage("combiner"))
	}
	if s.Reducer != "" {
		if job.Reduce = command(s.Reducer).Stage("reducer"); s.SortOutput {
			job.Reduce = mr.Sorted(job.Reduce)
		}
	}
	switch s.Stage {
	case "combine":
		job.Map, job.Reduce = readStageLines, nil
	case "reduce":
		job.Map = readStageLines
	}
	if job.Map == nil {
		return &kernel.Failure{Kind: taskfile.Usage, Message: s.File + " exports no map; add `export function map(line, emit) {…}`"}
	}
	w.Engine.Job, w.built = job, true
	return nil
}

func (w *Worker) startTaskFile() (mr.Job, error) {
	s := w.Spec
	program, err := session.Compile(s.File, []byte(s.Sources[s.File]), compile.Options{Unguarded: true, Read: func(path string) ([]byte, error) {
		if source, ok := s.Sources[path]; ok {
			return []byte(source), nil
		}
		return nil, fs.ErrNotExist
	}})
	if err != nil {
		return mr.Job{}, err
	}
	log := &struct{ io.Writer }{io.Discard}
	options := taskfile.Options{Seed: 1, Params: map[string]any{}, Epoch: time.Now(), IgnoreTasks: true, Stdout: log, Stderr: log}
	for name, text := range s.Params {
		options.Params[name] = taskfile.Text(text)
	}
	w.runtime = program.Start(options)
	log.Writer = w.Log
	if s.Combiner != "" {
		return w.runtime.ExportedJob("combine")
	}
	return w.runtime.ExportedJob()
}

func readStageLines(task *mr.MapTask) error {
	var value []byte
	return task.Records(func(line *record.Reader) (err error) {
		var key string
		if key, value, err = mr.ParseStageLine(line.Text(), value[:0]); err != nil {
			return err
		}
		return task.Emit(key, value)
	})
}
