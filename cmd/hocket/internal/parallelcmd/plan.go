package parallelcmd

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/parallel/input"
)

// planFor interprets the flags, with the words that followed them.
func (f *parallelFlags) planFor(args []string) (parallel.Plan, error) {
	plan := f.plan
	f.pipe = f.pipe || f.cat || f.fifo
	command, lists := splitLists(args, f.listMark, f.fileMark)
	plan.Command, plan.Sources = command, append(plan.Sources, lists...)
	if len(plan.Sources) == 0 {
		plan.Sources = []input.Source{{File: input.Stdin}}
	}
	plan.Syntax.Slots, plan.Syntax.Renamed = f.options.Workers.OrCores(), map[string]string{}
	for name, text := range f.renamed {
		plan.Syntax.Renamed[name] = *text
	}
	plan.Tag = unescape(plan.Tag)
	if f.tag {
		plan.Tag = cmp.Or(plan.Tag, *f.renamed[""], "{}")
	}
	if tableName.MatchString(plan.Results) && !strings.Contains(plan.Results, "{") {
		f.options.Table, plan.Results = plan.Results, ""
	}
	plan.Sent = f.set.Changed("broker")
	plan.Unlogged = !plan.Sent && f.options.JobLog == ""
	if err := cmp.Or(f.check(), f.checkPipe(), f.protect(plan), f.readFormat(&plan.Format)); err != nil {
		return plan, err
	}
	if f.pipe || f.inPlace {
		err := f.readPipe(&plan)
		if err != nil || !f.tee {
			return plan, err
		}
	}
	f.readBatch(&plan)
	return plan, nil
}

// protect refuses to write over a list or the command's own script, or two things to one file.
func (f *parallelFlags) protect(plan parallel.Plan) error {
	var read []dataset.File
	if f.tee {
		read = append(read, dataset.File{Name: dataset.StdinName, IsStdin: true})
	}
	for _, source := range plan.Sources {
		read = append(read, dataset.File{Name: source.File, IsStdin: source.File == input.Stdin})
	}
	if words := strings.Fields(strings.Join(plan.Command, " ")); len(words) > 0 && strings.Contains(words[0], "/") {
		read = append(read, dataset.File{Name: words[0]})
	}
	written := []string{strings.TrimPrefix(f.options.JobLog, "+"), f.options.Trace, f.options.Table}
	for i, path := range written {
		isFile := path != "" && path != "-" && !strings.HasPrefix(path, "/dev/")
		if isFile && slices.ContainsFunc(written[:i], func(other string) bool {
			return filepath.Clean(other) == filepath.Clean(path) || base.SameFile(other, path)
		}) {
			return fmt.Errorf("%s is named twice; --joblog, --trace and --results each need a file of their own", path)
		}
	}
	if err := dataset.Protect(read, written...); err != nil {
		return fmt.Errorf("%w; name another file for --joblog, --trace or --results", err)
	}
	return nil
}

// splitLists separates the command from the lists that ::: and its like begin.
func splitLists(args []string, listMark, fileMark string) (command []string, lists []input.Source) {
	isMark := func(word string) bool {
		return slices.Contains([]string{listMark, listMark + "+", fileMark, fileMark + "+"}, word)
	}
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
		linked, ofValues := args[0] != listMark && args[0] != fileMark, args[0] == listMark || args[0] == listMark+"+"
		args = args[1:]
		words := upToMark()
		if ofValues || len(words) == 0 {
			lists = append(lists, input.Source{Values: words, Linked: linked})
			continue
		}
		for _, path := range words {
			lists = append(lists, input.Source{File: path, Linked: linked})
		}
	}
	return command, lists
}

var (
	tableName    = regexp.MustCompile(`(?i)\.[ct]sv$`)
	variableName = regexp.MustCompile(`^([A-Za-z_]\w*)?$`)
)

func (f *parallelFlags) check() error {
	switch {
	case min(f.options.Attempts, f.maxArgs, f.maxReplace, f.maxLines, f.plan.Batch.Length) < 0:
		return errors.New("--retries, -n, -N, -L and -s cannot be negative")
	case !variableName.MatchString(f.options.SlotVariable):
		return errors.New("--process-slot-var takes the name of a variable, such as SLOT")
	case len(f.plan.Syntax.Parens)%2 != 0:
		return errors.New("--parens takes two halves of the same length, such as {==} or ,,,,")
	case f.set.Changed("compress") && (f.options.Files || f.plan.Results != ""):
		return errors.New("--compress is not supported for saved output; end the command with | gzip")
	case f.options.Files && f.plan.Results != "":
		return errors.New("--files and --results both save the output; choose one")
	case !slices.Contains([]string{"", ":", "0", "1"}, f.header) && !f.pipe && !f.inPlace:
		return fmt.Errorf("--header %s is not supported; write --header : to take the first line as the header", f.header)
	case !slices.Contains([]string{"", "n", "l", "r", "lr", "rl"}, f.trim):
		return errors.New("--trim takes l, r, lr or n")
	case f.plan.Dir == "...":
		return errors.New("--workdir ... is not supported; name a folder, such as work/{#}")
	case f.plan.Results == "-" || strings.HasSuffix(f.plan.Results, ".json") && !strings.Contains(f.plan.Results, "{"):
		return fmt.Errorf("--results %s is not supported; name a folder, a table such as jobs.csv, or -.csv to print that", f.plan.Results)
	case f.set.Changed("delimiter") && f.delimiter == "":
		return errors.New("-d needs a delimiter; use -0 for the NUL byte")
	case f.csv && (f.null || f.delimiter != "" || f.plan.Format.Last != ""):
		return errors.New("--csv reads lines, so -0, -d and -E cannot go with it; name its separator with --colsep")
	}
	return nil
}

func (f *parallelFlags) readFormat(format *input.Format) (err error) {
	format.Header, format.Trim, format.Continued = f.header != "" && f.header != "0", f.trim, f.maxLines > 0
	format.Delimiter = unescape(f.delimiter)
	if f.null {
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
		format.Columns, err = regexp.Compile(f.columns)
		if err != nil {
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

func (f *parallelFlags) readBatch(plan *parallel.Plan) {
	records := cmp.Or(f.maxReplace, f.maxArgs)
	if f.maxLines > 0 {
		records = max(records, 1) * f.maxLines
	}
	plan.Style.Repeat = f.context || f.maxReplace > 0 || f.maxLines > 0 && !f.multiple
	plan.Batch = parallel.Batch{
		Records: records,
		Length:  plan.Batch.Length,
		Fill:    f.multiple || f.context || f.xargs,
		Silent:  records == 0 && (f.set.Changed("max-args") || f.set.Changed("max-replace-args")),
	}
	if f.multiple || f.context {
		plan.Batch.Spread = f.options.Workers.OrCores()
	}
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
