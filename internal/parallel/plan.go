package parallel

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/parallel/input"
	"github.com/hocket-dev/hocket/internal/parallel/joblog"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// Plan says how jobs are made.
type Plan struct {
	// Command is the words of the command's template.
	Command []string
	Style   template.Style
	// Placeholder is written instead of {}, if it is set.
	Placeholder string
	// Dir, Tag and Results are templates for the fields of a Job; each may be empty.
	Dir, Tag, Results string

	Sources []input.Source
	Format  input.Format
	Batch   Batch
	// Pipe, if set, gives jobs the one source as their standard input, instead of as arguments.
	Pipe *input.Blocks
	// Warn, if set, is told of likely mistakes.
	Warn func(error)
}

// Open checks the plan and opens its input. Errors that come later in the input end the jobs.
func (p Plan) Open() (Work, error) {
	jobs, err := p.open()
	work := Work{Jobs: jobs}
	if p.Pipe == nil && input.Repeatable(p.Sources) {
		work.Count = p.count
	}
	return work, err
}

func (p Plan) count() (int, error) {
	p.Warn = nil // it has been said
	jobs, err := p.open()
	if err != nil {
		return 0, err
	}
	count := 0
	for _, err := range jobs {
		if err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}

func (p Plan) open() (iter.Seq2[Job, error], error) {
	if p.Pipe != nil {
		return p.openPipe()
	}
	if len(p.Command) > 0 { // as a command of its own, a blank line does no harm
		p.Format.Warn = p.Warn
	}
	table, err := input.Open(p.Sources, p.Format)
	if err != nil {
		return nil, err
	}
	maker, err := p.newMaker(table.Names)
	if err != nil {
		table.Close()
		return nil, err
	}
	return func(yield func(Job, error) bool) {
		defer table.Close()
		for args, err := range p.Batch.of(table.Records(), maker.command) {
			if !yield(maker.next(args, nil), err) {
				return
			}
		}
	}, nil
}

func (p Plan) openPipe() (iter.Seq2[Job, error], error) {
	if len(p.Command) == 0 || len(p.Sources) != 1 || p.Sources[0].File == "" {
		return nil, errors.New("--pipe needs a command, and reads standard input or one file")
	}
	maker, err := p.newMaker(nil)
	if err != nil {
		return nil, err
	}
	file, err := input.OpenFile(p.Sources[0].File)
	if err != nil {
		return nil, err
	}
	return func(yield func(Job, error) bool) {
		defer file.Close()
		for block, err := range p.Pipe.Cut(file) {
			if !yield(maker.next(nil, block), err) {
				return
			}
		}
	}, nil
}

// maker fills a plan's templates for one job after another.
type maker struct {
	command, dir, tag, results *template.Template
	plan                       Plan
	names                      []string
	seq                        int
}

func (p Plan) newMaker(names []string) (*maker, error) {
	syntax := template.Syntax{Whole: p.Placeholder, Names: names}
	m := &maker{plan: p, names: names}
	style := p.Style
	style.Bare = p.Pipe != nil || p.Batch.Silent
	var errs [4]error
	m.command, errs[0] = syntax.Command(p.Command, style)
	m.dir, errs[1] = syntax.Text(p.Dir)
	m.tag, errs[2] = syntax.Text(p.Tag)
	m.results, errs[3] = syntax.Text(p.Results)
	if errs[0] == nil && m.command.Doubt != nil && p.Warn != nil {
		p.Warn(m.command.Doubt)
	}
	return m, errors.Join(errs[:]...)
}

func (m *maker) next(args []string, stdin []byte) Job {
	m.seq++
	shown := args
	if m.plan.Batch.Silent {
		shown = nil
	}
	text := func(t *template.Template) string {
		text, _ := t.Expand(shown, m.seq) // only shell code can be refused
		return text
	}
	job := Job{Seq: m.seq, Stdin: stdin, Dir: text(m.dir), Tag: text(m.tag), Results: text(m.results)}
	var err error
	if job.Command, err = m.command.Expand(shown, m.seq); err != nil {
		job.Refusal = err.Error()
	}
	if m.plan.Tag != "" {
		job.Tag += "\t"
	}
	if m.plan.Results != "" && !m.results.Varies() {
		job.Results = resultsFolder(job.Results, m.names, shown, m.seq)
	}
	if stdin != nil || m.dir.Varies() || !m.command.Shows(len(args)) || strings.Contains(job.Command, template.Slot) {
		job.Digest = joblog.Digest(stdin, slices.Concat([]string{job.Command, job.Dir}, args)...)
	}
	return job
}
