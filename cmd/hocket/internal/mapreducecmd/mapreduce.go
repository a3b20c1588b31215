// Package mapreducecmd is `hocket mapreduce`.
package mapreducecmd

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/brokerflag"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/record"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/mapjob"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/mapjob/program"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

const (
	mostWorkers     = 1024
	mostReducers    = 1024
	leastMemory     = 1_000_000
	mostMemoryUnset = 4_000_000_000
	backupAfter     = time.Second
)

// mapreduceJob is one use of the command: its flags, and what follows from them.
type mapreduceJob struct {
	mapjob.Job
	ResultFlags
	broker *brokerflag.Submit

	params                      base.ParamFlag
	format, separator, encoding string
	output, trace               string
	force, json, quiet, backups bool

	// home is the folder of the task file.
	home     string
	onBroker bool
	folder   *dataset.Folder
	report   *mapreduceReport
}

func Command() *cobra.Command {
	job := &mapreduceJob{}
	command := &cobra.Command{
		Use:     "mapreduce FILE [INPUT…]",
		GroupID: base.GroupReal,
		Short:   "Run a map and a reduce over files of any size",
		Long: `Runs the map, combine and reduce that a task file exports, on all cores and in bounded
memory. Prints key<TAB>value lines in byte order of keys, or writes a folder of parts.

An INPUT is a file, a folder, a quoted pattern or - for standard input, which is the default.
gzip and zstd are unpacked. With --mapper there is no FILE: commands do the work, reading and
writing lines as in Hadoop Streaming.`,
		Example: `  hocket examples word-count > words.ts
  hocket mapreduce words.ts books/ --top 10
  hocket mapreduce words.ts 'logs/**/*.gz' -o counts --memory 256MB
  hocket mapreduce sales.ts --format csv --separator ';' sales.csv
  hocket mapreduce --mapper 'python3 map.py' --reducer 'python3 reduce.py' books/`,
		RunE: func(command *cobra.Command, args []string) error {
			if err := job.prepare(command, args); err != nil {
				return err
			}
			return job.run(command.Context(), job.perform)
		},
	}
	job.addFlags(command)
	job.broker = brokerflag.AddSubmit(command.Flags())
	return command
}

func (job *mapreduceJob) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&job.output, "output", "o", "", "write part-NNNNN files and _SUCCESS to this `folder`, whole or not at all")
	flags.BoolVar(&job.force, "force", false, "let -o replace the output of an earlier job")
	flags.BoolVar(&job.json, "json", false, `write each result as a line {"key":…,"value":…}`)
	job.AddResultFlags(flags)
	flags.IntVarP(&job.Plan.Workers, "jobs", "j", 0, "run `N` tasks at once (default: one for each core)")
	flags.IntVar(&job.Plan.Reducers, "reducers", 0, "share the keys among `N` reducers; 0 only maps (default: -j, or 1 with --reducer)")
	flags.Var((*units.Size)(&job.Memory), "memory", "memory for all workers together (default: 256MB each, up to 4GB)")
	job.params = base.AddParamFlag(command)
	flags.StringVar(&job.format, "format", "lines", "read records of this `kind`: lines, csv, tsv, jsonl, or auto to go by each file's name")
	flags.StringVar(&job.separator, "separator", "", "the `character` between the fields of CSV (default: a comma)")
	flags.BoolVar(&job.Input.Format.NoHeader, "no-header", false, "the first row of CSV is data")
	flags.BoolVar(&job.Input.Format.NoQuotes, "no-quotes", false, "quotes in CSV or TSV are ordinary characters")
	flags.StringVar(&job.encoding, "encoding", "", "convert the input from this `charset`, such as windows-1252")
	flags.BoolVar(&job.Plan.SkipBad, "skip-bad", false, "count the records that cannot be read or mapped, and go on")
	flags.StringVar(&job.Spec.Mapper, "mapper", "", "map with this `command`")
	flags.StringVar(&job.Spec.Combiner, "combiner", "", "combine with this `command`")
	flags.StringVar(&job.Spec.Reducer, "reducer", "", "reduce with this `command`")
	flags.IntVar(&job.Spec.KeyFields, "key-fields", 1, "the first `N` fields of a command's line are its key")
	flags.StringVar(&job.Spec.Stage, "stage", "", "run only this `function` (map, combine or reduce), as a filter for Hadoop or Spark")
	flags.IntVar(&job.Plan.Rules.Attempts, "attempts", 3, "give up on a task when `N` of its attempts have failed")
	flags.Var((*units.Duration)(&job.Spec.Timeout), "timeout",
		"fail if the job's code makes no progress for this long; 0 never does (default: 30s; none for commands)")
	flags.BoolVar(&job.backups, "backups", false, "let idle workers repeat tasks that lag")
	flags.Var((*units.Size)(&job.Input.SplitSize), "split-size", "input for each map task (default: from 256KiB to 64MiB, by the input's size)")
	flags.StringVar(&job.TempDir, "tmpdir", "", "keep temporary data in this `folder` (default: $TMPDIR)")
	flags.StringVar(&job.trace, "trace", "", "write a trace to this `file`, for the playground or Perfetto")
	flags.BoolVarP(&job.quiet, "quiet", "q", false, "show no progress and no counters")
}

// prepare finds every mistake of usage before any work is done.
func (job *mapreduceJob) prepare(command *cobra.Command, args []string) (err error) {
	job.onBroker, err = job.broker.Wanted(nil, []string{"output", "trace", "top", "csv"})
	if err != nil {
		return err
	}
	if err := cmp.Or(job.resolveStage(command), job.CheckResultFlags(command.Flags())); err != nil {
		return err
	}
	if command.Flags().Changed("timeout") && job.Spec.Timeout == 0 {
		job.Spec.Timeout = program.NoTimeout
	}
	args, err = job.takeProgram(args)
	if err != nil {
		return err
	}
	if err := cmp.Or(job.resolveSizes(command), job.resolveFormat()); err != nil {
		return err
	}
	if len(args) == 0 && console.IsTerminal(os.Stdin) {
		return errors.New("there is no input; name files or folders, or - to type it")
	} else if len(args) == 0 {
		args = []string{"-"}
	}
	if command.Flags().Changed("output") && job.output == "" {
		return errors.New("-o needs the name of a folder")
	}
	job.Spec.SortOutput = job.output == ""
	return job.resolveFiles(args)
}

// takeProgram resolves the job's code, and returns the arguments that are inputs.
func (job *mapreduceJob) takeProgram(args []string) ([]string, error) {
	namesCode := len(args) > 0 && slices.Contains([]string{".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"}, filepath.Ext(args[0]))
	switch {
	case job.Spec.Mapper != "" || job.Spec.Combiner+job.Spec.Reducer != "" && !namesCode:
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
	taskFile, err := base.LoadTaskFile(args[0], compile.Options{Unguarded: true})
	if err != nil {
		if !namesCode {
			fmt.Fprintln(os.Stderr, "hocket: the task file comes first, and then the inputs")
		}
		return nil, err
	}
	job.home = filepath.Dir(args[0])
	job.Spec.File, job.Spec.Sources, job.Spec.Params = taskFile.Name(), taskFile.Files(), map[string]string{}
	for name, text := range job.params {
		job.Spec.Params[name] = fmt.Sprint(text)
	}
	trial := program.Worker{Spec: job.Spec}
	defer trial.Close()
	err = trial.Check()
	if failure, ok := errors.AsType[*kernel.Failure](err); ok {
		err = base.ReportFailure(taskFile, failure)
	}
	if trial.ReplacesReduce() {
		base.SayAside("warning: --reducer takes the place of the reduce in " + console.Safe(args[0]) +
			", which does not run; to work on its results, use --top or a pipe")
	}
	return args[1:], err
}

func (job *mapreduceJob) resolveSizes(command *cobra.Command) error {
	plan := &job.Plan
	plan.Workers = cmp.Or(plan.Workers, runtime.GOMAXPROCS(0))
	if !command.Flags().Changed("memory") {
		job.Memory = min(int64(plan.Workers)*mr.DefaultMemory, mostMemoryUnset)
	}
	if !command.Flags().Changed("reducers") {
		plan.Reducers = plan.Workers
		if job.Spec.Reducer != "" {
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
	case plan.Reducers == 0 && job.Spec.Reducer+job.Spec.Combiner != "":
		return errors.New("--reducers 0 only maps; leave out --reducer and --combiner")
	case plan.Rules.Attempts < 1 || job.Spec.KeyFields < 1:
		return errors.New("--attempts and --key-fields must be at least 1")
	case job.Memory < leastMemory:
		return fmt.Errorf("--memory is %s, and must be at least 1MB; give it a unit, as in 256MB", units.FormatSize(job.Memory))
	}
	return nil
}

func (job *mapreduceJob) resolveFormat() (err error) {
	noQuotes := job.Input.Format.NoQuotes
	job.Input.Format, err = record.ParseFormat(job.format, job.separator, job.Input.Format.NoHeader)
	if err != nil {
		return err
	}
	job.Input.Format.NoQuotes = noQuotes
	if noQuotes && job.Input.Format.Kind != record.CSV && job.Input.Format.Kind != record.Auto {
		return errors.New("only CSV and TSV have quotes; set the format to one of those")
	}
	job.Input.Charset, err = base.Charset(job.encoding)
	return err
}

// resolveStage makes the job a filter for another engine, which does the shuffle and brings the
// parallelism. Under combine and reduce it is a whole job on the lines of the stage before, so it
// does not count on their being sorted.
func (job *mapreduceJob) resolveStage(command *cobra.Command) error {
	if !command.Flags().Changed("stage") {
		return nil
	}
	for _, flag := range []string{"output", "mapper", "combiner", "reducer", "reducers", "trace", "broker", "top", "csv"} {
		if command.Flags().Changed(flag) {
			return fmt.Errorf("--stage runs one function of a task file as a filter, and does not go with --%s", flag)
		}
	}
	job.quiet, job.Plan.Workers = true, cmp.Or(job.Plan.Workers, 1)
	switch job.Spec.Stage {
	case "map":
	case "combine", "reduce":
		// One command line can serve all three stages: only map reads the job's own input.
		job.format, job.separator, job.encoding, job.Input.Format, job.Plan.SkipBad = "", "", "", record.Format{}, false
	default:
		return fmt.Errorf("--stage is %q; it must be map, combine or reduce", job.Spec.Stage)
	}
	return nil
}
