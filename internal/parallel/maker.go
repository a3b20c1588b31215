package parallel

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/parallel/joblog"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// maker fills a plan's templates for one job after another.
type maker struct {
	filter, command, dir, tag, results *template.Template
	plan                               Plan
	// names are those of the header, if there is one.
	names []string
	place template.Position
	perl  template.Perl
}

func (p Plan) newMaker(names []string) (*maker, error) {
	m := &maker{plan: p}
	syntax := p.Syntax
	syntax.Perl = &m.perl
	syntax.Names, syntax.Header = names, p.Format.Header && len(names) > 0
	syntax.Columns = syntax.Header || !p.Format.Header && (p.Format.CSV != 0 || p.Format.Columns != nil)
	if syntax.Header {
		m.names = names
	}
	style := p.Style
	style.Bare = len(p.Sources) == 0 && p.Pipe.Name.value == "" || p.Batch.Silent
	m.place.InTempFile = p.Pipe != nil && p.Pipe.Name == AsFile
	var errs [5]error
	m.command, errs[0] = syntax.Command(p.Command, style)
	m.dir, errs[1] = syntax.Text(p.Dir)
	m.tag, errs[2] = syntax.Text(p.Tag)
	m.results, errs[3] = syntax.Text(p.Results)
	m.filter, errs[4] = syntax.Filter(p.Filter)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if len(p.Sources) == 0 && slices.ContainsFunc(m.templates(), (*template.Template).NeedsTotal) {
		return nil, errors.New("{##}, {0#} and total_jobs() need the number of jobs, which --pipe does not know in advance")
	}
	if m.command.Doubt != nil && p.Warn != nil {
		p.Warn(m.command.Doubt)
	}
	return m, nil
}

func (m *maker) templates() []*template.Template {
	return []*template.Template{m.filter, m.command, m.dir, m.tag, m.results}
}

// next makes a job. If a placeholder rules the values out, it is the zero Job, but takes a number.
func (m *maker) next(args []string, in stdin) (job Job, err error) {
	m.place.Seq++
	shown := args
	if m.plan.Batch.Silent {
		shown = nil
	}
	if !m.command.Keeps(args) {
		return Job{}, nil
	}
	job = Job{Seq: m.place.Seq, Args: shown, Stdin: in.text, Open: in.open, Size: in.size + int64(len(in.text))}
	fields := []*string{new(string), &job.Command, &job.Dir, &job.Tag, &job.Results}
	for i, t := range m.templates() {
		var problem error
		*fields[i], problem = t.Expand(shown, m.place)
		switch {
		case problem == nil:
		case errors.Is(problem, template.ErrSkip):
			return Job{}, nil
		case errors.As(problem, new(template.PerlError)):
			return Job{}, problem
		default:
			job.Refusal = problem.Error()
		}
	}
	if m.plan.Pipe != nil {
		job.Command = m.plan.Pipe.Name.setUp + job.Command
	}
	if m.plan.Tag != "" {
		job.Tag += "\t"
	}
	if m.plan.Results != "" && !m.results.Varies() {
		job.Results = resultsFolder(job.Results, m.names, shown, job.Seq)
	}
	texts := func() []string { return slices.Concat([]string{job.Command, job.Dir}, args) }
	switch {
	case m.plan.Unlogged:
	case in.open != nil && in.size > 0:
		job.Digest, err = joblog.DigestOf(in.open(), texts()...)
	case job.piped() || m.dir.Varies() || !m.command.Shows(len(args)) || strings.Contains(job.Command, template.Slot):
		job.Digest, err = joblog.DigestOf(bytes.NewReader(in.text), texts()...)
	}
	return job, err
}
