// Package program describes a job's code as plain data, so that any worker can build and run it.
package program

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
	"github.com/hocket-dev/hocket/internal/engine/record"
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

	// Timeout is how long the code may go without progress. With 0, functions get a default, and commands no limit.
	Timeout time.Duration `json:"timeout,omitempty"`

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

	program *session.Program
	built   bool
	file    *module.JobFile
	// epoch is what Date gives in the file.
	epoch time.Time
	// checker is nil without a file, and in the checker's own twin.
	checker *checker
	isTwin  bool
}

// Do is [mr.Worker.Do].
func (w *Worker) Do(ctx context.Context, order mr.Order, progress func(float64)) (mr.Result, error) {
	engine, err := w.prepare(ctx, order.Task)
	if err != nil {
		return mr.Result{}, err
	}
	return guard(ctx, w, func() (mr.Result, error) { return engine.Do(ctx, order, progress) })
}

// Filter is [mr.Worker.Filter].
func (w *Worker) Filter(ctx context.Context, piece mr.Piece, skipBad bool, out shuffle.Sink) (mr.Counters, error) {
	engine, err := w.prepare(ctx, tracker.Task{})
	if err != nil {
		return mr.Counters{}, err
	}
	return guard(ctx, w, func() (mr.Counters, error) { return engine.Filter(ctx, piece, skipBad, out) })
}

// Check builds the job, to find its mistakes early. Those of a task file are a [*kernel.Failure].
func (w *Worker) Check() error { return w.build(context.Background()) }

// ReplacesReduce reports, after Check, whether the Reducer command keeps a function of the file from running.
func (w *Worker) ReplacesReduce() bool {
	return w.Spec.Reducer != "" && w.file != nil && w.file.Exported("reduce") != nil
}

// Close frees the worker's runtime.
func (w *Worker) Close() {
	if w.file != nil {
		w.file.Close()
	}
	if w.checker != nil {
		w.checker.twin.Close()
	}
	w.built, w.file, w.checker = false, nil, nil
}

// prepare returns a copy of the engine, since an attempt that is stuck keeps its own.
func (w *Worker) prepare(ctx context.Context, task tracker.Task) (mr.Worker, error) {
	if !w.built {
		if err := w.build(ctx); err != nil {
			w.Close()
			return mr.Worker{}, cmp.Or(ctx.Err(), mr.Permanent(err))
		}
	}
	if w.file != nil {
		w.file.Reseed(uint64(task.Index)<<8 | uint64(len(task.Phase)))
	}
	return w.Engine, nil
}

func (w *Worker) build(ctx context.Context) (err error) {
	s := w.Spec
	command := func(line string) streaming.Command {
		return streaming.Command{Line: line, Dir: w.Dir, KeyFields: s.KeyFields, Log: w.Log, Timeout: s.Timeout}
	}
	job := mr.Job{Map: command("").Identity}
	if s.File != "" {
		job, err = w.startTaskFile(ctx)
		if err != nil {
			return err
		}
	}
	if s.Mapper != "" {
		job.Map = command(s.Mapper).Mapper
	}
	if s.Reducer != "" {
		// The file's combine finishes its work first, or the command would see one sum for each split.
		job.Reduce = command(s.Reducer).Stage("reducer")
		if job.Combine != nil {
			job.Reduce = mr.Chain(job.Combine, job.Reduce)
		}
		if s.SortOutput {
			job.Reduce = mr.Sorted(job.Reduce)
		}
	}
	if s.Combiner != "" {
		job.Combine = mr.Sorted(command(s.Combiner).Stage("combiner"))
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

func (w *Worker) compile() (err error) {
	read := func(path string) ([]byte, error) {
		if source, ok := w.Spec.Sources[path]; ok {
			return []byte(source), nil
		}
		return nil, fs.ErrNotExist
	}
	if w.program == nil {
		w.program, err = session.Compile(w.Spec.File, []byte(w.Spec.Sources[w.Spec.File]), compile.Options{Unguarded: true, Read: read})
	}
	return err
}

func (w *Worker) startTaskFile(ctx context.Context) (mr.Job, error) {
	s := w.Spec
	if err := w.compile(); err != nil {
		return mr.Job{}, err
	}
	w.epoch = cmp.Or(w.epoch, time.Now())
	log := &fileLog{to: io.Discard}
	options := taskfile.Options{Seed: 1, Params: map[string]any{}, Epoch: w.epoch, Stdout: log, Stderr: log}
	for name, text := range s.Params {
		options.Params[name] = taskfile.Text(text)
	}
	file := module.NewJobFile(w.program.Program, options)
	w.file, log.file = file, file
	job, err := guard(ctx, w, func() (mr.Job, error) {
		defer func() { log.to = w.Log }()
		if s.Combiner != "" {
			return file.Job("combine")
		}
		return file.Job()
	})
	if err == nil && w.file == nil {
		err = errors.New("the top level of " + s.File + " was stopped just as it ended; raise --timeout")
	}
	if err == nil && !w.isTwin {
		job = w.checked(job, log)
	}
	return job, err
}

func readStageLines(task *mr.MapTask) error {
	var value []byte
	return task.Records(func(line *record.Reader) (err error) {
		var key string
		key, value, err = mr.ParseStageLine(line.Text(), value[:0])
		if err != nil {
			return err
		}
		return task.Emit(key, value)
	})
}
