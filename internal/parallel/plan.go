package parallel

import (
	"errors"
	"io"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/hocket-dev/hocket/internal/parallel/input"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// Plan says how jobs are made.
type Plan struct {
	// Command is the words of the command's template.
	Command []string
	Style   template.Style
	// Syntax says which placeholders there are. The plan adds what the lists say of their columns.
	Syntax template.Syntax
	// Dir, Tag and Results are templates for the fields of a Job; each may be empty.
	Dir, Tag, Results string

	Sources []input.Source
	Format  input.Format
	Batch   Batch
	// Filter, if set, is a Perl expression with placeholders. Only values for which it holds get a job.
	Filter string
	// Shuffle puts the records in random order.
	Shuffle bool
	// Pipe, if set, gives jobs their standard input. Unless it is a Tee, there are no Sources.
	Pipe *Pipe
	// Unlogged spares the jobs their digests, which take a reading of all their input. Sent says that
	// they must carry that input with them.
	Unlogged, Sent bool
	// Warn, if set, is told of likely mistakes.
	Warn func(error)
}

func (p Plan) count() (int, error) {
	p.Warn, p.Unlogged, p.Sent = nil, true, false // it has been said, and no input is needed
	work, err := p.Open()
	if err != nil {
		return 0, err
	}
	count := 0
	for _, err := range work.Jobs {
		if err != nil {
			return 0, err
		}
		count++
	}
	return count, nil
}

// Open checks the plan and opens its input. Errors that come later in the input end the jobs.
func (p Plan) Open() (work Work, err error) {
	inputs := func(yield func(stdin, error) bool) { yield(stdin{}, nil) }
	if p.Pipe != nil {
		if len(p.Command) == 0 {
			return work, errors.New("--pipe needs a command")
		}
		inputs, err = p.Pipe.open()
		if err != nil {
			return work, err
		}
	}
	p.Format.Warn, p.Format.Commands = p.Warn, len(p.Command) == 0
	table, err := input.Open(p.Sources, p.Format)
	if err != nil {
		return work, err
	}
	maker, err := p.newMaker(table.Names)
	if err != nil {
		table.Close()
		return work, err
	}
	work.Columns = maker.names
	if (p.Pipe == nil || p.Pipe.InPlace) && input.Repeatable(p.Sources) && !maker.perl.Used { // Perl may have side effects
		work.Count = p.count
	}
	work.Jobs = func(yield func(Job, error) bool) {
		defer table.Close()
		defer maker.perl.Close()
		for in, err := range inputs {
			if err == nil && p.Sent && in.open != nil {
				in.text, err = io.ReadAll(in.open())
				in.open = nil
			}
			if err != nil {
				yield(Job{}, err)
				return
			}
			for args, err := range p.arguments(table, maker) {
				var job Job
				if err == nil {
					job, err = maker.next(args, in)
				}
				if job.Seq == 0 && err == nil {
					continue
				}
				if !yield(job, err) || err != nil {
					return
				}
			}
		}
	}
	return work, nil
}

// arguments gives the values of each job.
func (p Plan) arguments(table *input.Table, m *maker) iter.Seq2[[]string, error] {
	if len(p.Sources) == 0 {
		return func(yield func([]string, error) bool) {
			if name := p.Pipe.Name.value; name != "" {
				yield([]string{name}, nil)
			} else {
				yield(nil, nil)
			}
		}
	}
	records := table.Records()
	if p.Shuffle {
		records = gathered(records, func(all []input.Record) {
			rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		})
	}
	batches := p.Batch.of(records, m.command)
	if slices.ContainsFunc(m.templates(), (*template.Template).NeedsTotal) {
		return gathered(batches, func(all [][]string) { m.place.Total = len(all) })
	}
	return batches
}

// gathered reads all of records into memory, and shows them to use before it gives the first.
func gathered(records iter.Seq2[[]string, error], use func([][]string)) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		var all [][]string
		for record, err := range records {
			if err != nil {
				yield(nil, err)
				return
			}
			all = append(all, record)
		}
		use(all)
		for _, record := range all {
			if !yield(record, nil) {
				return
			}
		}
	}
}
