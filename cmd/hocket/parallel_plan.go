package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/parallel/input"
)

// planFor interprets the flags, with the words that followed them.
func (f *parallelFlags) planFor(args []string) (parallel.Plan, error) {
	plan := f.plan
	command, lists := splitLists(args)
	plan.Command, plan.Sources = command, append(plan.Sources, lists...)
	if len(plan.Sources) == 0 {
		plan.Sources = []input.Source{{File: input.Stdin}}
	}
	for _, source := range plan.Sources {
		if sameFile(source.File, f.options.JobLog) || sameFile(source.File, f.options.Trace) {
			return plan, fmt.Errorf("the input file %s would be overwritten; name another file for --joblog or --trace", source.File)
		}
	}
	if plan.Tag = unescape(plan.Tag); f.tag {
		plan.Tag = cmp.Or(plan.Tag, plan.Placeholder, "{}")
	}
	return plan, cmp.Or(f.check(), f.readFormat(&plan.Format), f.readBatch(&plan))
}

// splitLists separates the command from the lists that ::: and its like begin.
func splitLists(args []string) (command []string, lists []input.Source) {
	isMark := func(word string) bool { return slices.Contains([]string{":::", ":::+", "::::", "::::+"}, word) }
	upToMark := func() []string {
		end := slices.IndexFunc(args, isMark)
		if end < 0 {
			end = len(args)
		}
		words := args[:end]
		args = args[end:]
		return words
	}
	command = upToMark()
	for len(args) > 0 {
		mark, linked := strings.CutSuffix(args[0], "+")
		args = args[1:]
		words := upToMark()
		if mark == ":::" || len(words) == 0 {
			lists = append(lists, input.Source{Values: words, Linked: linked})
			continue
		}
		for _, path := range words {
			lists = append(lists, input.Source{File: path, Linked: linked})
		}
	}
	return command, lists
}

var tableResults = regexp.MustCompile(`(?i)\.(csv|tsv|json)$`)

func (f *parallelFlags) check() error {
	switch {
	case min(f.options.Attempts, f.maxArgs, f.maxReplace, f.maxLines) < 0:
		return errors.New("--retries, -n, -N and -L cannot be negative")
	case !slices.Contains([]string{"", ":", "1"}, f.header):
		return fmt.Errorf("--header %s is not supported; write --header : to take the first line as the header", f.header)
	case !slices.Contains([]string{"", "n", "l", "r", "lr", "rl"}, f.trim):
		return errors.New("--trim takes l, r, lr or n")
	case f.plan.Dir == "...":
		return errors.New("--workdir ... is not supported; name a folder, such as work/{#}")
	case f.plan.Results == "-" || tableResults.MatchString(f.plan.Results) && !strings.Contains(f.plan.Results, "{"):
		return errors.New("--results as one table is not supported; name a folder, and use --joblog for a table of the jobs")
	case f.set.Changed("block") && (!f.pipe || f.block < 1):
		return errors.New("--block needs --pipe, and a size of at least one byte")
	case f.set.Changed("delimiter") && f.delimiter == "":
		return errors.New("-d needs a delimiter; use -0 for the NUL byte")
	case f.csv && (f.null || f.delimiter != ""):
		return errors.New("--csv reads lines, so -0 and -d cannot go with it; name its separator with --colsep")
	}
	return nil
}

func (f *parallelFlags) readFormat(format *input.Format) (err error) {
	format.Header, format.Trim = f.header != "", f.trim
	if format.Delimiter = unescape(f.delimiter); f.null {
		format.Delimiter = "\x00"
	}
	switch {
	case f.csv:
		separator := cmp.Or(unescape(f.columns), ",")
		if utf8.RuneCountInString(separator) != 1 {
			return errors.New("with --csv, --colsep is one character, such as ';' or '\\t'")
		}
		format.CSV, _ = utf8.DecodeRuneInString(separator)
	case f.columns != "":
		format.Trim = cmp.Or(f.trim, "lr")
		if format.Columns, err = regexp.Compile(f.columns); err != nil {
			return fmt.Errorf("--colsep: %w", err)
		}
		if f.columns == "|" {
			return errors.New(`--colsep is a regular expression, in which | means "or"; write '\|'`)
		}
	case format.Header:
		format.Columns = regexp.MustCompile("\t")
	}
	return nil
}

func (f *parallelFlags) readBatch(plan *parallel.Plan) error {
	records := cmp.Or(f.maxReplace, f.maxArgs)
	if f.pipe {
		return f.readPipe(plan, records)
	}
	if f.maxLines > 0 {
		records = max(records, 1) * f.maxLines
	}
	plan.Style.Repeat = f.context || f.maxReplace > 0 || f.maxLines > 0 && !f.multiple
	plan.Batch = parallel.Batch{
		Records: records,
		Fill:    f.multiple || f.context || f.xargs,
		Silent:  records == 0 && (f.set.Changed("max-args") || f.set.Changed("max-replace-args")),
	}
	if f.multiple || f.context {
		plan.Batch.Spread = f.options.Workers.OrCores()
	}
	return nil
}

func (f *parallelFlags) readPipe(plan *parallel.Plan, records int) error {
	for _, name := range []string{"colsep", "csv", "trim", "link", "multiple", "context", "xargs"} {
		if f.set.Changed(name) {
			return fmt.Errorf("--%s is about arguments, and with --pipe jobs have none", name)
		}
	}
	delimiter := cmp.Or(plan.Format.Delimiter, "\n")
	if len(delimiter) != 1 {
		return errors.New("with --pipe, the delimiter is one byte")
	}
	plan.Pipe = &input.Blocks{
		Delimiter: delimiter[0], Lines: f.maxLines, Records: records, Size: f.block,
		Header: plan.Format.Header, SkipFirst: plan.Format.SkipFirst,
	}
	return nil
}

var escapes = regexp.MustCompile(`\\([tnr\\]|[0-7]{3}|x[[:xdigit:]]{2}|0)`)

// unescape reads \t, \n, \0, \033 and their like.
func unescape(text string) string {
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		if escape == `\0` {
			return "\x00"
		}
		if value, err := strconv.Unquote(`"` + escape + `"`); err == nil {
			return value
		}
		return escape
	})
}
