package module

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// JobFile is a run of a file whose exports are the functions of a real job.
type JobFile struct {
	*Run
	// Watches time the calls of map, and those of combine and reduce, which may come within one of map.
	Watches [2]mr.Watch
}

// NewJobFile makes a runtime in which nothing has run yet. It must be closed.
func NewJobFile(p *compile.Program, options taskfile.Options) *JobFile {
	options.IgnoreTasks = true
	f := &JobFile{Run: newRun(p, options)}
	f.speedUpText()
	return f
}

// Job runs the top level, and gives the job made of the file's map, combine and reduce, less those
// named in without. Its Map is nil if the file has none.
func (f *JobFile) Job(without ...string) (job mr.Job, err error) {
	watch := &f.Watches[0]
	watch.Where = func() string { return "the top level of " + f.Program.Name() }
	watch.Begin()
	f.start()
	watch.Pause()
	if f.Failure() != nil {
		return job, f.Failure()
	}
	_, err = f.Try(func() goja.Value {
		job = f.newJob(&f.Watches, func(name string) realm.Argument {
			a := f.Argument(f.Program.Name(), name, goja.Undefined())
			if !slices.Contains(without, name) {
				a.Value = f.exportedStage(name)
			}
			return a
		})
		return nil
	})
	if err != nil {
		return job, &kernel.Failure{Kind: taskfile.Usage, Message: strings.TrimPrefix(err.Error(), "TypeError: ")}
	}
	return job, nil
}

// hadoopNames are what the functions are called elsewhere. Overlooking one would give a wrong result.
var hadoopNames = map[string]string{"map": "mapper", "combine": "combiner", "reduce": "reducer"}

func (f *JobFile) exportedStage(name string) goja.Value {
	stage := f.Exported(name)
	if stage == nil && f.Exported(hadoopNames[name]) != nil {
		panic(f.VM.NewTypeError("%s exports %s; name it %s", f.Program.Name(), hadoopNames[name], name))
	}
	return stage
}
