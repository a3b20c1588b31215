package parallelcmd

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/parallel/input"
)

// mostShares bounds the jobs that one input is shared among, since -j may be unlimited.
const mostShares = 1024

// pipeFlags are those of --pipe and --pipepart.
type pipeFlags struct {
	pipe, inPlace, tee, roundRobin, regexps, strip, cat, fifo bool
	block, recordEnd, recordStart, groupBy                    string
}

func (f *parallelFlags) addPipe() {
	set := f.set
	set.BoolVar(&f.pipe, "pipe", false, "cut the input into blocks, and give each to a job's standard input")
	set.BoolVar(&f.inPlace, "pipepart", false, "like --pipe for files, which jobs read in place")
	set.StringVar(&f.block, "block", "", "the `SIZE` of a block (default 1MiB); with --pipepart, -N makes N for each slot (default -10)")
	set.StringVar(&f.recordEnd, "recend", "", "a record ends in `TEXT` (default a newline)")
	set.StringVar(&f.recordStart, "recstart", "", "a record starts with `TEXT`")
	set.BoolVar(&f.regexps, "regexp", false, "--recend and --recstart are regular expressions")
	set.BoolVar(&f.strip, "remove-rec-sep", false, "remove those texts from the blocks")
	set.StringVar(&f.groupBy, "group-by", "", "with --pipe and --colsep, keep neighbouring lines together if they agree in `COLUMN`")
	set.BoolVar(&f.roundRobin, "round-robin", false, "with --pipe, start one job for each slot, and share the blocks among those")
	set.BoolVar(&f.fifo, "fifo", false, "like --pipe, and {} is a name from which a job can read its block")
	set.BoolVar(&f.cat, "cat", false, "like --fifo, with each block in a file")
	set.BoolVar(&f.tee, "tee", false, "with --pipe, give all the input to a job for each value of the lists")
}

// without returns an error if one of some flags was given. format has a %s for its name.
func (f *parallelFlags) without(format string, names ...string) error {
	if at := slices.IndexFunc(names, f.set.Changed); at >= 0 {
		return fmt.Errorf(format, "--"+names[at])
	}
	return nil
}

func (f *parallelFlags) checkPipe() error {
	if !f.pipe && !f.inPlace {
		return f.without("%s needs --pipe or --pipepart", "block", "recend", "recstart", "regexp", "remove-rec-sep", "round-robin", "tee", "group-by")
	}
	if f.tee {
		return f.without("--tee gives each job all the input, so %s cannot go with it",
			"block", "recend", "recstart", "remove-rec-sep", "round-robin", "max-lines", "header", "skip-first-line", "group-by", "cat", "fifo")
	}
	err := f.without("%s is about arguments, and with --pipe jobs have none",
		"csv", "trim", "link", "multiple", "context", "xargs", "shuf", "eof", "filter")
	if f.set.Changed("colsep") != f.set.Changed("group-by") {
		err = cmp.Or(err, errors.New("with --pipe, --colsep and --group-by need each other"))
	} else if f.set.Changed("group-by") {
		err = cmp.Or(err, f.without("--group-by makes records of lines, so %s cannot go with it", "recend", "recstart", "remove-rec-sep", "pipepart"))
	}
	if f.inPlace {
		err = cmp.Or(err, f.without("--pipepart does not read its input, so %s cannot go with it; use --pipe",
			"max-args", "max-replace-args", "max-lines", "remove-rec-sep", "round-robin"))
	}
	if f.roundRobin {
		err = cmp.Or(err, f.without("with --round-robin a job's input depends on timing, so %s cannot go with it",
			"keep-order", "retries", "resume", "resume-failed", "memfree", "broker"))
	}
	return err
}

// readPipe takes the data out of the plan's sources.
func (f *parallelFlags) readPipe(plan *parallel.Plan) (err error) {
	p := &parallel.Pipe{InPlace: f.inPlace, Tee: f.tee, TempDir: f.options.TempDir}
	if f.cat {
		p.Name = parallel.AsFile
	} else if f.fifo {
		p.Name = parallel.AsStream
	}
	data := len(plan.Sources)
	if f.tee && (f.inPlace || f.set.Changed("arg-file")) {
		data = 1
	} else if f.tee {
		data, p.Files = 0, []string{input.Stdin}
	}
	for _, source := range plan.Sources[:data] {
		p.Files = append(p.Files, source.File)
	}
	plan.Pipe, plan.Sources = p, plan.Sources[data:]
	switch {
	case slices.Contains(p.Files, "") || len(p.Files) > 1 && !f.inPlace:
		return errors.New("--pipe reads standard input or one file, and --pipepart files; name them after :::: or -a")
	case f.tee && (len(plan.Sources) == 0 || slices.ContainsFunc(plan.Sources, func(s input.Source) bool { return s.File == input.Stdin })):
		return errors.New("--tee needs a list of values, as in ::: a b c")
	case f.tee:
		return nil
	case f.roundRobin:
		p.RoundRobin = min(f.options.Workers.OrCores(), mostShares)
	}
	p.Lines, p.Records, p.Strip = f.maxLines, cmp.Or(f.maxReplace, f.maxArgs), f.strip
	p.LineEnd, p.SkipFirst = cmp.Or(plan.Format.Delimiter, "\n"), plan.Format.SkipFirst
	if f.groupBy != "" {
		p.Groups = &input.Groups{Column: f.groupBy, Separator: plan.Format.Columns}
	}
	return cmp.Or(f.readMarks(p), f.readBlockSize(p), f.readPipeHeader(p))
}

func (f *parallelFlags) readMarks(p *parallel.Pipe) (err error) {
	end, start := f.recordEnd, f.recordStart
	if !f.regexps {
		end, start = unescape(end), unescape(start)
	}
	if !f.set.Changed("recend") && !f.set.Changed("recstart") {
		end = p.LineEnd
	}
	p.Marks, err = input.NewMarks(end, start, f.regexps)
	if err != nil {
		return fmt.Errorf("--recend or --recstart: %w", err)
	}
	if p.Marks.Empty() && p.Lines+p.Records > 0 {
		return errors.New("with an empty --recend there are no records to count; use --block")
	}
	return nil
}

func (f *parallelFlags) readBlockSize(p *parallel.Pipe) (err error) {
	text := f.block
	if text == "" {
		// Blocks for a broker are held in memory, so they stay small.
		text = "1MiB"
		if f.inPlace && !f.set.Changed("broker") {
			text = "-10"
		}
	}
	if shares, err := strconv.Atoi(text); err == nil && shares < 0 && f.inPlace {
		p.Shares = min(-shares, 1<<20) * min(f.options.Workers.OrCores(), mostShares)
		return nil
	}
	p.Size, err = units.ParseSize(text)
	if err == nil && p.Size < 1 {
		err = errors.New("a block has at least one byte")
	}
	if err != nil {
		return fmt.Errorf("--block: %w", err)
	}
	return nil
}

func (f *parallelFlags) readPipeHeader(p *parallel.Pipe) (err error) {
	switch {
	case f.header == ":":
		p.HeaderLines = 1
	case strings.Trim(f.header, "0123456789") == "":
		p.HeaderLines, err = strconv.Atoi("0" + f.header)
	default:

		p.Header, err = regexp.Compile(`\A(?:` + f.header + ")")
	}
	if err != nil {
		return fmt.Errorf("--header: %w", err)
	}
	return nil
}
