// Package parallelcmd is `hocket parallel`.
package parallelcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/parallel/input"
	"github.com/hocket-dev/hocket/internal/system/signals"
)

func Command(version string) *cobra.Command {
	command := &cobra.Command{
		Use:     "parallel [flags] [COMMAND…] [::: VALUE… | :::: FILE…]…",
		GroupID: base.GroupReal,
		Short:   "Run a command for each input, several at once",
		Long: `Run a command for each line of input, several at once, with the flags of GNU parallel.
Flags come before the command. With no command, each line is one.

Input:  standard input, ::: VALUE…, :::: FILE…, -a FILE or --dates. Several lists combine
        each with each; :::+ and ::::+ pair a list with the one before it.
In the command:
  {}   the input, added at the end if there is no placeholder
  {.}  without extension   {/}  file name   {//}  folder   {/.}  name without extension
  {2}, {-1}, {2/.}  by position     {name}  by --header     {#}  job number     {%}  slot
  With --plus also {..}, {+/}, {+.}, {##}, {%.gz}, {/old/new} and others.

The exit status is the number of jobs that failed, up to 101, or 255 for any other error.`,
		Example: `  hocket parallel gzip ::: *.log
  hocket parallel -j8 --dates 2015-01-01..2015-12-31 --joblog run.log --resume ./report.sh {}
  find . -name '*.png' -print0 | hocket parallel -0 convert {} {.}.jpg
  hocket parallel --csv --header : 'curl -so {name}.html {url}' :::: sites.csv
  hocket parallel --pipepart -a big.fasta --recstart '>' grep -c GATTACA
  hocket parallel --pipe -k --block 10M gzip < big.txt > big.txt.gz`,
		DisableFlagsInUseLine: true,
		DisableFlagParsing:    true,    // those of $PARALLEL come first
		Version:               version, // scripts look for GNU parallel with --version
	}
	flags := addParallelFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := flags.set.Parse(args); err != nil {
			return base.Exit(parallel.StatusError, explainParallelFlag(err))
		}
		switch {
		case flags.set.Changed("help"):
			return pflag.ErrHelp
		case flags.set.Changed("version"):
			_, err := fmt.Println("hocket version", command.Version)
			return err
		case flags.countCores:
			_, err := fmt.Println(runtime.NumCPU())
			return err
		}
		flags, words, err := withDefaults(flags, args)
		if err != nil {
			return base.Exit(parallel.StatusError, err)
		}
		status, err := runParallel(command.Context(), flags, words)
		if status == 0 && err == nil {
			return nil
		}
		return base.Exit(status, err)
	}
	return command
}

// runWithThreads is parallel.Run with a processor of the Go runtime for each slot. A slot waits for a
// short job in the kernel, and when processors are scarce, the runtime spends the jobs' time on
// taking them back.
func runWithThreads(ctx context.Context, work parallel.Work, options parallel.Options) (int, error) {
	const spare, most = 2, 64
	runtime.GOMAXPROCS(min(options.Workers.OrCores(), most) + spare)
	return parallel.Run(ctx, work, options)
}

func runParallel(ctx context.Context, flags *parallelFlags, args []string) (int, error) {
	plan, err := flags.planFor(args)
	if err != nil {
		return parallel.StatusError, err
	}
	options := flags.options
	options.Stdout, options.Stderr = os.Stdout, os.Stderr
	options.Title = strings.TrimSpace("hocket parallel " + strings.Join(plan.Command, " "))
	readsStdin := slices.ContainsFunc(plan.Sources, func(s input.Source) bool { return s.File == input.Stdin }) ||
		plan.Pipe != nil && !plan.Pipe.InPlace && plan.Pipe.Files[0] == input.Stdin
	if readsStdin && console.IsTerminal(os.Stdin) {
		if len(args) == 0 {
			return parallel.StatusError, errors.New("there is no command and no input; see `hocket parallel --help`")
		}
		fmt.Fprintln(os.Stderr, "hocket: reading the input from the terminal, a value a line; end it with Ctrl+D")
		options.Quiet = true
	}
	plan.Warn = func(doubt error) { fmt.Fprintln(os.Stderr, "hocket: warning:", doubt) }
	work, err := plan.Open()
	if err != nil {
		return parallel.StatusError, err
	}
	ctx, stop := signals.Interruptible(ctx, signals.Children)
	defer stop()
	onBroker, err := flags.broker.Wanted(
		[]string{"tokens", "jobserver", "load", "memfree", "nice", "process-slot-var"},
		[]string{"halt", "delay", "joblog", "resume", "resume-failed", "trace", "files"})
	if onBroker && (options.Table != "" || options.TimeoutFactor > 0) {
		err = errors.New("--results as a table and --timeout as a percentage cannot go with --broker; see `hocket jobs results --json`")
	}
	if err != nil {
		return parallel.StatusError, err
	} else if !onBroker || options.DryRun {
		return runWithThreads(ctx, work, options)
	}
	status, err := submitParallel(ctx, flags.broker, flags.env, work, options)
	if err != nil && status == 0 {
		status = parallel.StatusError
	}
	return status, err
}
