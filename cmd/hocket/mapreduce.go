package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/record"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/mapjob/program"
	"github.com/hocket-dev/hocket/internal/taskfile/script"
)

// mapreduceExtras add flags from other files. One may set the job's engine, in the command's PreRunE.
var mapreduceExtras []func(*cobra.Command, *mapreduceJob)

const (
	mostWorkers     = 1024
	mostReducers    = 1024
	leastMemory     = 1_000_000
	mostMemoryUnset = 4_000_000_000
	backupAfter     = time.Second
)

// mapreduceJob is one use of the command: its flags, and what follows from them.
type mapreduceJob struct {
	spec  program.Spec
	input dataset.Input
	// plan lacks what the engine supplies: Store, Split and Do.
	plan mr.Plan
	// engine runs the plan, then calls deliver while the store is still open.
	engine func(ctx context.Context, job *mapreduceJob) error

	params                      paramFlag
	memory                      int64
	format, separator, encoding string
	output, tmpdir, trace       string
	force, json, quiet, backups bool

	folder *dataset.Folder
	report *mapreduceReport
}

func mapreduceCommand() *cobra.Command {
	job := &mapreduceJob{engine: mapreduceLocally}
	command := &cobra.Command{
		Use:     "mapreduce FILE [INPUT…]",
		GroupID: groupReal,
		Short:   "Run a map and a reduce over files of any size",
		Long: `Runs the map, combine and reduce that a task file exports, on all cores and in bounded
memory. Prints key<TAB>value lines in byte order of keys, or writes a folder of parts.

An INPUT is a file, a folder, a quoted pattern or - for standard input, which is the default.
gzip and zstd are unpacked. With --mapper there is no FILE: commands do the work, reading and
writing lines as in Hadoop Streaming.`,
		Example: `  hocket examples word-count > words.ts
  hocket mapreduce words.ts books/
  hocket mapreduce words.ts 'logs/**/*.gz' -o counts --memory 256MB
  hocket mapreduce sales.ts --format csv --separator ';' sales.csv
  hocket mapreduce --mapper 'python3 map.py' --reducer 'python3 reduce.py' books/`,
		RunE: func(command *cobra.Command, args []string) error {
			if err := job.prepare(command, args); err != nil {
				return err
			}
			return job.run(command.Context())
		},
	}
	job.addFlags(command)
	for _, extra := range mapreduceExtras {
		extra(command, job)
	}
	return command
}

func (job *mapreduceJob) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&job.output, "output", "o", "", "write part-NNNNN files and _SUCCESS to this `folder`, whole or not at all")
	flags.BoolVar(&job.force, "force", false, "let -o replace the output of an earlier job")
	flags.BoolVar(&job.json, "json", false, `write each result as a line {"key":…,"value":…}`)
	flags.IntVarP(&job.plan.Workers, "jobs", "j", 0, "run `N` tasks at once (default: one for each core)")
	flags.IntVar(&job.plan.Reducers, "reducers", 0, "share the keys among `N` reducers; 0 only maps (default: -j, or 1 with --reducer)")
	flags.Var((*units.Size)(&job.memory), "memory", "memory for all workers together (default: 256MB each, up to 4GB)")
	job.params = addParamFlag(command)
	flags.StringVar(&job.format, "format", "lines", "read records of this `kind`: lines, csv, tsv, jsonl, or auto to go by each file's name")
	flags.StringVar(&job.separator, "separator", "", "the `character` between the fields of CSV (default: a comma)")
	flags.BoolVar(&job.input.Format.NoHeader, "no-header", false, "the first row of CSV is data")
	flags.StringVar(&job.encoding, "encoding", "", "convert the input from this `charset`, such as windows-1252")
	flags.BoolVar(&job.plan.SkipBad, "skip-bad", false, "count the records that cannot be read or mapped, and go on")
	flags.StringVar(&job.spec.Mapper, "mapper", "", "map with this `command`")
	flags.StringVar(&job.spec.Combiner, "combiner", "", "combine with this `command`")
	flags.StringVar(&job.spec.Reducer, "reducer", "", "reduce with this `command`")
	flags.IntVar(&job.spec.KeyFields, "key-fields", 1, "the first `N` fields of a command's line are its key")
	flags.StringVar(&job.spec.Stage, "stage", "", "run only this `function` (map, combine or reduce), as a filter for Hadoop or Spark")
	flags.IntVar(&job.plan.Rules.Attempts, "attempts", 3, "give up on a task when `N` of its attempts have failed")
	flags.BoolVar(&job.backups, "backups", false, "let idle workers repeat tasks that lag")
	flags.Var((*units.Size)(&job.input.SplitSize), "split-size", "input for each map task (default: from 256KiB to 64MiB, by the input's size)")
	flags.StringVar(&job.tmpdir, "tmpdir", "", "keep temporary data in this `folder` (default: $TMPDIR)")
	flags.StringVar(&job.trace, "trace", "", "write a trace to this `file`, for the playground or Perfetto")
	flags.BoolVarP(&job.quiet, "quiet", "q", false, "show no progress and no counters")
}

// prepare finds every mistake of usage before any work is done.
func (job *mapreduceJob) prepare(command *cobra.Command, args []string) (err error) {
	if err := job.settleStage(command); err != nil {
		return err
	}
	if args, err = job.takeProgram(args); err != nil {
		return err
	}
	if err := cmp.Or(job.settleSizes(command), job.settleFormat()); err != nil {
		return err
	}
	if len(args) == 0 && console.IsTerminal(os.Stdin) {
		return errors.New("there is no input; name files or folders, or - to type it")
	} else if len(args) == 0 {
		args = []string{"-"}
	}
	if job.input.Files, err = dataset.Find(args); err != nil {
		return err
	}
	if command.Flags().Changed("output") {
		if job.output == "" {
			return errors.New("-o needs the name of a folder")
		}
		job.folder, err = dataset.NewFolder(job.output, job.force)
	}
	job.spec.SortOutput = job.folder == nil
	return err
}

// takeProgram settles the job's code, and returns the arguments that are inputs.
func (job *mapreduceJob) takeProgram(args []string) ([]string, error) {
	namesCode := len(args) > 0 && slices.Contains([]string{".ts", ".js", ".mts", ".mjs"}, filepath.Ext(args[0]))
	switch {
	case job.spec.Mapper != "" || job.spec.Combiner+job.spec.Reducer != "" && !namesCode:
		if len(job.params) > 0 {
			return nil, errors.New("--param is for a task file; pass a command its settings on its own line, or in the environment")
		}
		if namesCode && !job.quiet {
			fmt.Fprintf(os.Stderr, "hocket: with --mapper there is no task file, so %s is read as input\n", console.Safe(args[0]))
		}
		return args, nil
	case len(args) == 0:
		return nil, errors.New("name a task file or a --mapper, as in `hocket mapreduce words.ts books/`; `hocket examples word-count` prints one")
	}
	taskFile, err := loadTaskFile(args[0], script.CompileOptions{Unguarded: true})
	if err != nil {
		if !namesCode {
			fmt.Fprintln(os.Stderr, "hocket: the task file comes first, and then the inputs")
		}
		return nil, err
	}
	job.spec.File, job.spec.Sources, job.spec.Params = taskFile.Name(), taskFile.Files(), map[string]string{}
	for name, text := range job.params {
		job.spec.Params[name] = fmt.Sprint(text)
	}
	trial := program.Worker{Spec: job.spec}
	defer trial.Close()
	err = trial.Check()
	if failure, ok := errors.AsType[*kernel.Failure](err); ok {
		err = reportFailure(taskFile, failure)
	}
	return args[1:], err
}

func (job *mapreduceJob) settleSizes(command *cobra.Command) error {
	plan := &job.plan
	plan.Workers = cmp.Or(plan.Workers, runtime.GOMAXPROCS(0))
	if !command.Flags().Changed("memory") {
		job.memory = min(int64(plan.Workers)*mr.DefaultMemory, mostMemoryUnset)
	}
	if !command.Flags().Changed("reducers") {
		plan.Reducers = plan.Workers
		if job.spec.Reducer != "" {
			plan.Reducers = 1 // as in Hadoop: the command may count on seeing every key
		}
	}
	if job.backups {
		plan.Rules.BackupAfter = backupAfter
	}
	switch {
	case plan.Workers < 1 || plan.Workers > mostWorkers:
		return fmt.Errorf("-j must be from 1 to %d", mostWorkers)
	case plan.Reducers < 0 || plan.Reducers > mostReducers:
		return fmt.Errorf("--reducers must be from 0 to %d", mostReducers)
	case plan.Reducers == 0 && job.spec.Reducer+job.spec.Combiner != "":
		return errors.New("--reducers 0 only maps; leave out --reducer and --combiner")
	case plan.Rules.Attempts < 1 || job.spec.KeyFields < 1:
		return errors.New("--attempts and --key-fields must be at least 1")
	case job.memory < leastMemory:
		return fmt.Errorf("--memory is %s, and must be at least 1MB; give it a unit, as in 256MB", units.FormatSize(job.memory))
	}
	return nil
}

func (job *mapreduceJob) settleFormat() (err error) {
	if job.input.Format, err = record.ParseFormat(job.format, job.separator, job.input.Format.NoHeader); err != nil {
		return err
	}
	if job.encoding != "" {
		if job.input.Charset, err = htmlindex.Get(job.encoding); err != nil {
			return fmt.Errorf("--encoding %q is unknown; try a name such as windows-1252, utf-16le or shift_jis", job.encoding)
		}
	}
	return nil
}
