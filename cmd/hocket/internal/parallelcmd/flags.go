package parallelcmd

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/brokerflag"
	"github.com/hocket-dev/hocket/internal/engine/dates"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/parallel/input"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// parallelFlags is the flags of `hocket parallel`. Those that need no interpreting go straight into
// plan and options.
type parallelFlags struct {
	set     *pflag.FlagSet
	plan    parallel.Plan
	options parallel.Options
	broker  *brokerflag.Submit
	env     []string

	pipeFlags
	delimiter, columns, header, trim string
	listMark, fileMark               string
	null, csv, tag                   bool
	multiple, context, xargs         bool
	maxArgs, maxReplace, maxLines    int
	// renamed has the flags' texts for {}, {.} and the like.
	renamed map[string]*string

	plain, countCores bool
	profiles          []string
}

func addParallelFlags(set *pflag.FlagSet) *parallelFlags {
	f := &parallelFlags{set: set, renamed: map[string]*string{}}
	set.SetInterspersed(false)
	set.SortFlags = false
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(canonicalFlag(name))
	})
	f.addControl()
	f.addInput()
	f.addPipe()
	f.addTemplates()
	f.addOutput()
	set.StringArrayVarP(&f.profiles, "profile", "J", nil, "read flags from `FILE` in ~/.parallel, in place of its config")
	set.BoolVar(&f.plain, "plain", false, "read no flags from $PARALLEL or ~/.parallel")
	set.BoolVar(&f.countCores, "number-of-threads", false, "print how many jobs run at once by default")
	// GNU parallel's other spelling of -j, and its switches for what Hocket does anyway.
	set.VarP(&f.options.Workers, "max-procs", "P", "")
	set.Bool("will-cite", false, "")
	set.Bool("compress", false, "") // only GNU's temporary files show it
	set.BoolVar(&f.options.Progress, "eta", false, "the same as --bar")
	for _, name := range []string{"max-procs", "will-cite", "compress"} {
		set.Lookup(name).Hidden = true
	}
	f.broker = brokerflag.AddSubmit(set)
	set.StringSliceVar(&f.env, "env", nil, "with --broker, give the jobs this variable or exported bash function, by its `NAME`")
	return f
}

func (f *parallelFlags) addControl() {
	set, options := f.set, &f.options
	set.VarP(&options.Workers, "jobs", "j", "run N jobs at once: 8, 200% of the cores, or 0 for no limit (default one a core)")
	set.Var(&options.Halt, "halt", "stop early: now or soon, then fail, success or done, as in now,fail=1 or soon,fail=20%")
	set.IntVar(&options.Attempts, "retries", 0, "run a failing job up to `N` times in all")
	set.Func("timeout", "stop a job, and all it started, after this `TIME`, or a share of the median such as 200%", func(text string) (err error) {
		options.Timeout, options.TimeoutFactor = 0, 0
		if !strings.HasSuffix(text, "%") {
			return (*units.Duration)(&options.Timeout).Set(text)
		}
		options.TimeoutFactor, err = parseAmount(text, 1)
		return err
	})
	set.Var(&options.TermSeq, "termseq", "stop a job by these signals, each with the milliseconds to wait after it (default TERM,1000,KILL)")
	set.Func("load", "start no job while `N` processes are busy; 100% is one a core", func(text string) (err error) {
		options.Limits.Load, err = parseAmount(text, runtime.NumCPU())
		return err
	})
	set.Var((*units.Size)(&options.Limits.Memory), "memfree", "start no job while less memory is available")
	set.IntVar(&options.Nice, "nice", 0, "add `N` to the niceness of jobs")
	set.StringVar(&options.SlotVariable, "process-slot-var", "", "give jobs their slot, counted from 0, in the variable `NAME`")
	set.Var((*units.Duration)(&options.Delay), "delay", "leave this long between starts")
	set.StringVar(&f.plan.Dir, "workdir", "", "run jobs in `DIR`, which may have placeholders")
	set.BoolVar(&options.DryRun, "dry-run", false, "print the commands, and run none")
	set.StringVar(&options.JobLog, "joblog", "", "log each finished job in `FILE`")
	set.BoolVar(&options.Resume, "resume", false, "skip the jobs that are in the job log")
	set.BoolVar(&options.ResumeFailed, "resume-failed", false, "skip the jobs that succeeded, according to the job log")
	set.StringVar(&options.Tokens, "tokens", "", "share one limit with other programs through `FIFO`; the first makes it, with -j tokens")
	set.Func("jobserver", "let jobs such as make share this run's limit; `STYLE` is fds or fifo", func(style string) error {
		options.Jobserver = style
		if style != "fds" && style != "fifo" {
			return errors.New("write fds, or fifo for make 4.4 and later")
		}
		return nil
	})
	set.Lookup("jobserver").NoOptDefVal = "fds"
}

// parseAmount reads a number above 0, or a percentage of whole.
func parseAmount(text string, whole int) (float64, error) {
	digits, isShare := strings.CutSuffix(text, "%")
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(amount > 0 && amount < 1e7) || strings.HasPrefix(digits, "+") {
		return 0, fmt.Errorf("%q is no number or percentage above 0, such as 4 or 200%%", text)
	}
	if isShare {
		amount *= float64(whole) / 100
	}
	return amount, nil
}

func (f *parallelFlags) addInput() {
	set, format := f.set, &f.plan.Format
	set.FuncP("arg-file", "a", "read a list from `FILE`", func(path string) error {
		f.plan.Sources = append(f.plan.Sources, input.Source{File: path})
		return nil
	})
	set.Func("dates", "a list of the days in `A..B`, both included; A..B..1month gives each period's {date} and {end}", func(text string) error {
		starts, ends, err := dates.Periods(text, time.Now())
		source := input.Source{Names: []string{"date"}, Columns: [][]string{starts}}
		if ends != nil {
			source = input.Source{Names: []string{"date", "end"}, Columns: [][]string{starts, ends}}
		}
		f.plan.Sources = append(f.plan.Sources, source)
		return err
	})
	set.StringVar(&f.listMark, "arg-sep", ":::", "write `TEXT` before a list of values")
	set.StringVar(&f.fileMark, "arg-file-sep", "::::", "write `TEXT` before a list of files")
	set.StringVarP(&format.Last, "eof", "E", "", "a list ends at the value `TEXT`")
	set.Func("filter", "run only the jobs for which a `CONDITION` in Perl holds, such as '{1} < {2}'", func(condition string) error {
		f.plan.Filter = cmp.Or(f.plan.Filter, "1") + " && do {" + condition + "\n}"
		return nil
	})
	set.BoolVar(&f.plan.Shuffle, "shuf", false, "take the input in random order")
	set.BoolVar(&format.Link, "link", false, "pair the lists, repeating the shorter ones")
	set.BoolVarP(&f.null, "null", "0", false, "values end in a NUL byte")
	set.StringVarP(&f.delimiter, "delimiter", "d", "", "values end in `TEXT`")
	set.BoolVarP(&format.SkipEmpty, "no-run-if-empty", "r", false, "skip blank values")
	set.StringVarP(&f.columns, "colsep", "C", "", "split values into columns at `REGEXP`")
	set.BoolVar(&f.csv, "csv", false, "read lists as CSV; --colsep names another separator")
	set.StringVar(&f.header, "header", "", "with `:`, the first line names the columns")
	set.BoolVar(&format.SkipFirst, "skip-first-line", false, "drop the first line")
	set.StringVar(&f.trim, "trim", "", "remove white space from values on this `SIDE`: l, r, lr or n")
}

func (f *parallelFlags) addTemplates() {
	set := f.set
	f.renamed[""] = set.StringP("replace-with", "I", "", "write `TEXT` instead of {}")
	for name, flag := range map[string]string{".": "er", "/": "bnr", "//": "dnr", "/.": "bner", "#": "seqreplace", "%": "slotreplace"} {
		f.renamed[name] = set.String(flag, "", "")
		set.Lookup(flag).Hidden = true
	}
	set.BoolVar(&f.plan.Syntax.Plus, "plus", false, "add placeholders such as {..}, {+/}, {##}, {%.gz} and {/old/new}")
	set.Func("rpl", "make a placeholder of a Perl expression: '`TAG EXPRESSION`'", func(text string) error {
		shorthand, err := template.ParseShorthand(text)
		f.plan.Syntax.Shorthands = append(f.plan.Syntax.Shorthands, shorthand)
		return err
	})
	set.StringVar(&f.plan.Syntax.Parens, "parens", "", "write the two halves of `TEXT` around a Perl expression, instead of {= and =}")
	set.BoolVarP(&f.plan.Style.Quoted, "quote", "q", false, "take the command's words literally, not as shell code")
	set.IntVarP(&f.maxArgs, "max-args", "n", 0, "give each job `N` values")
	set.IntVarP(&f.maxReplace, "max-replace-args", "N", 0, "give each job `N` values, as {1}, {2}…; with --pipe, N lines")
	set.IntVarP(&f.maxLines, "max-lines", "L", 0, "give each job `N` lines; with --pipe, keep groups of N lines together")
	set.BoolVarP(&f.multiple, "multiple", "m", false, "give each job as many values as fit, spread over the slots")
	set.BoolVarP(&f.context, "context", "X", false, "like -m, and repeat the word around {} for each value")
	set.BoolVar(&f.xargs, "xargs", false, "like -m, without spreading")
	set.IntVarP(&f.plan.Batch.Length, "max-chars", "s", 0, "give a job only as many values as fit in `N` bytes of command")
}

func (f *parallelFlags) addOutput() {
	set, options := f.set, &f.options
	grouping := func(name, short string, value parallel.Grouping, usage string) {
		set.BoolFuncP(name, short, usage, func(string) error {
			options.Grouping = value
			return nil
		})
	}
	set.BoolVarP(&options.KeepOrder, "keep-order", "k", false, "print in the order of the input")
	grouping("group", "", parallel.ByJob, "print a job's output when it ends (the default)")
	grouping("line-buffer", "", parallel.ByLine, "print whole lines as they come")
	grouping("ungroup", "u", parallel.Ungrouped, "print output as it comes")
	set.BoolVar(&f.tag, "tag", false, "begin each line with the job's input")
	set.StringVar(&f.plan.Tag, "tagstring", "", "begin each line with `TEXT`, which may have placeholders")
	set.StringVar(&f.plan.Results, "results", "", "save each job's output under `DIR`, which may have placeholders, or in a table FILE.csv")
	set.BoolVar(&options.Files, "files", false, "save each job's standard output in a temporary file, and print its name")
	set.StringVar(&options.TempDir, "tmpdir", "", "keep waiting output in `DIR` (default $TMPDIR)")
	set.BoolVarP(&options.Echo, "show-command", "v", false, "print each command before its output")
	set.BoolVarP(&options.Announce, "verbose", "t", false, "print each command on standard error as it starts")
	set.StringVar(&options.Trace, "trace", "", "write a trace for the playground to `FILE`")
	set.BoolVar(&options.Quiet, "no-progress", false, "show no bar and no summary on a terminal")
	set.BoolVar(&options.Progress, "bar", false, "report progress and the time left, also without a terminal")
}

// flagSpellings has each flag's other names in GNU parallel.
var flagSpellings = map[string]string{
	"arg-file": "argfile", "bar": "progress", "block": "block-size blocksize", "colsep": "col-sep", "dry-run": "dryrun dr",
	"halt": "halt-on-error haltonerror", "joblog": "jl", "keep-order": "keeporder", "link": "xapply",
	"line-buffer": "lb linebuffer line-buffered linebuffered", "max-args": "maxargs", "max-lines": "maxlines",
	"max-procs": "maxprocs", "max-replace-args": "maxreplaceargs", "no-run-if-empty": "norunifempty", "pipe": "spreadstdin",
	"termseq": "term-seq", "results": "result res", "resume-failed": "resumefailed", "tagstring": "tag-string", "tmpdir": "tempdir",
	"will-cite": "willcite no-notice nonotice nn gnu", "workdir": "work-dir wd",
	"arg-sep": "argsep", "arg-file-sep": "argfilesep", "files": "output-as-files outputasfiles", "max-chars": "maxchars",
	"er": "extensionreplace", "bnr": "basenamereplace", "dnr": "dirnamereplace", "bner": "basenameextensionreplace",
	"group-by": "groupby", "pipepart": "pipe-part", "regexp": "regex", "remove-rec-sep": "removerecsep rrs", "round-robin": "roundrobin round",
	"number-of-threads": "number-of-cores numberofthreads numberofcores", "process-slot-var": "processslotvar",
}

func canonicalFlag(name string) string {
	for canonical, others := range flagSpellings {
		if strings.Contains(others, name) && slices.Contains(strings.Fields(others), name) {
			return canonical
		}
	}
	return name
}

// insteadOfFlags has advice for those of GNU parallel's flags whose purpose Hocket serves otherwise.
var insteadOfFlags = map[string]string{
	"-S --sshlogin --sshloginfile --slf --onall --nonall --sqlmaster --sqlworker": "use --broker to run jobs on other machines",
	"--retry-failed":        "run the same command with --resume-failed",
	"--semaphore --id --fg": "use --tokens FIFO to share a limit",
	"--noswap --memsuspend": "use --memfree",
	"-i --replace":          "use -I",
	"-l":                    "use -L",
}

func explainParallelFlag(err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return base.FlagError(err)
	}
	name := "--" + unknown.GetSpecifiedName()
	if unknown.GetSpecifiedShortnames() != "" {
		name = name[1:]
	}
	advice := "`hocket parallel --help` lists those that are"
	for names, instead := range insteadOfFlags {
		if slices.Contains(strings.Fields(names), name) {
			advice = instead
		}
	}
	return fmt.Errorf("the flag %s is not supported; %s", name, advice)
}
