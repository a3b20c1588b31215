package parallel

import (
	"cmp"
	"iter"
	"slices"

	"github.com/hocket-dev/hocket/internal/parallel/input"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// Batch says how many records one job takes.
type Batch struct {
	// Records is the most. 0 means 1 or, with Fill, no bound.
	Records int
	// Fill takes as many as fit on a command line. Spread then divides the last of them between
	// that many jobs, so that no slot stays idle.
	Fill   bool
	Spread int
	// Length, if not 0, is how long a command may get.
	Length int
	// Silent: the job takes a record, but is not told of it.
	Silent bool
}

// maxCommand is a little under the 128 KiB that Linux allows the argument of `sh -c`.
const maxCommand = 120_000

// of gives the values of each job.
func (b Batch) of(records iter.Seq2[input.Record, error], command *template.Template) iter.Seq2[[]string, error] {
	if b.Records <= 1 && !b.Fill {
		return records
	}
	return func(yield func([]string, error) bool) {
		var batch []input.Record
		room := min(cmp.Or(b.Length, maxCommand), maxCommand) - command.Length()
		size := 0
		flush := func() bool {
			full := batch
			batch, size = nil, 0
			return len(full) == 0 || yield(slices.Concat(full...), nil)
		}
		for record, err := range records {
			if err != nil {
				if flush() {
					yield(nil, err)
				}
				return
			}
			growth := command.Growth(record)
			if size+growth > room && !flush() {
				return
			}
			batch, size = append(batch, record), size+growth
			if len(batch) == b.Records && !flush() {
				return
			}
		}
		spread := max(b.Spread, 1)
		for part := range slices.Chunk(batch, max((len(batch)+spread-1)/spread, 1)) {
			if !yield(slices.Concat(part...), nil) {
				return
			}
		}
	}
}
