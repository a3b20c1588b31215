package traffic

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/decode"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const maxProblems = 5

// Reader gathers the rows of one or more files.
type Reader struct {
	options Options
	unit    time.Duration
	zone    *time.Location

	log   Log
	files []*file
	// held is the rows from the first that depends on a convention which no row has shown yet.
	held           []row
	awaited        *convention
	heldBy         error
	dates, decimal convention
	// assumedPoint is the first number such as 1.234 that was taken to have a fraction, unproven.
	assumedPoint   string
	wholeDurations bool
	// The rows by the basis of their times, and those with dates by whether they name a zone.
	byBasis        [bases]sighting
	zoned, unzoned sighting
	east           int // of the first that names one
	mixedZones     bool
	absent         sighting
	lastText       string
	lastStamp      stamp
}

// file is what holds for all rows of one input.
type file struct {
	name, format string
	batch, atEnd bool
	// doubtPoint says that 1.234 may be over a thousand, as where semicolons separate the fields.
	doubtPoint bool
	// Its requests are count from first on. tick is the finest of their stamps'.
	first, count int
	tick         time.Duration
	checksum     time.Duration
}

// row is the cells of one line that matter.
type row struct {
	file                  *file
	line                  int
	at, took, end, waited string
	// unit is that of a plain duration, where the format has its own.
	unit       time.Duration
	untimed    bool
	turnedAway bool
	columns    string
}

func (w *row) place() string { return fmt.Sprintf("%s:%d", w.file.name, w.line) }

// sighting counts rows of some kind, and remembers the first.
type sighting struct {
	count       int
	place, text string
}

func (s *sighting) add(w *row, text string) {
	s.count++
	if s.count == 1 {
		s.place, s.text = w.place(), strings.Clone(text)
	}
}

// refusal is an error that ends the reading, where any other leaves out one row.
type refusal struct{ error }

// NewReader returns a reader that has read nothing.
func NewReader(options Options) (*Reader, error) {
	r := &Reader{options: options, unit: unitsByName[options.Unit], log: Log{Problems: []string{}, Notes: []string{}}}
	r.dates = convention{
		doubt:  "could have its day or its month first; add --dates dmy or --dates mdy",
		chosen: options.Dates, given: options.Dates != "",
	}
	r.decimal = convention{
		doubt:  "could have a fraction or thousands; add --decimal comma or --decimal point",
		chosen: options.Decimal, given: options.Decimal != "",
	}
	err := options.check()
	if err == nil && options.Zone != "" {
		r.zone, err = parseZone(options.Zone)
	}
	return r, err
}

// Read takes in one file, whose format it knows by the content.
func (r *Reader) Read(name string, source io.Reader) error {
	text := bufio.NewReaderSize(decode.Reader(source, nil), HeadSize)
	head, err := text.Peek(HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	start := headOf(string(head))
	if strings.TrimSpace(start) == "" && len(head) < HeadSize {
		return nil // as a log is just after its rotation
	}
	f := &file{name: name, format: formatOf(start, r.options.At != ""), tick: time.Minute}
	f.batch, f.atEnd = r.options.Batch, r.options.Stamp == "end"
	r.files = append(r.files, f)
	if err := r.checkFlags(f); err != nil {
		return err
	}
	switch f.format {
	case formatTrace:
		return r.readTrace(f, text)
	case formatJobs:
		return r.readJobs(f, text)
	case formatAccess:
		return r.readAccess(f, text)
	case formatJSON:
		return r.readJSON(f, start, text)
	}
	return r.readTable(f, start, text)
}

// checkFlags refuses a flag that the file's format would pass over.
func (r *Reader) checkFlags(f *file) error {
	o, fixed := r.options, f.format == formatTrace || f.format == formatJobs
	for _, flag := range []struct {
		name   string
		unused bool
	}{
		{"--pool", o.Pool != "" && f.format != formatTrace},
		{"--at", o.At != "" && f.format == formatTrace},
		{"--took", o.Took != "" && fixed}, {"--unit", o.Unit != "" && fixed}, {"--stamp", o.Stamp != "" && fixed},
		{"--waited", o.Waited != "" && (fixed || f.format == formatAccess)},
		{"--had-workers", o.HadWorkers > 0 && (fixed || o.Batch)},
	} {
		if flag.unused {
			return fmt.Errorf("%s does not apply to %s, which is read as: %s; leave it out", flag.name, f.name, f.format)
		}
	}
	return nil
}

// skip leaves out a row.
func (r *Reader) skip(w *row, why error) {
	r.log.Skipped++
	if len(r.log.Problems) < maxProblems {
		r.log.Problems = append(r.log.Problems, fmt.Sprintf("%s: %v", w.place(), why))
	}
}

// add takes in a row, now or once its way of writing is known. An error ends the reading.
func (r *Reader) add(w *row) error {
	request, when, err := r.parse(w)
	if len(r.held) > 0 {
		return r.hold(w)
	}
	if err == nil {
		if !w.file.batch {
			r.sight(w, when)
		}
		return r.keep(w.file, request, when.tick, w.columns)
	}
	if awaited, ok := errors.AsType[*convention](err); ok {
		r.awaited, r.heldBy = awaited, fmt.Errorf("%s: %w", w.place(), err)
		return r.hold(w)
	}
	if _, ok := errors.AsType[refusal](err); ok {
		return fmt.Errorf("%s: %w", w.place(), err)
	}
	if errors.Is(err, errAbsent) {
		r.absent.add(w, w.took)
	}
	r.skip(w, err)
	return nil
}

var errTooMany = fmt.Errorf("the log has more than %s rows; size its busiest day or week", units.Count(MaxRequests))

func (r *Reader) hold(w *row) error {
	copied := *w // without the block of text that its cells are part of
	for _, cell := range []*string{&copied.at, &copied.took, &copied.end, &copied.waited} {
		*cell = strings.Clone(*cell)
	}
	// Two million rows that never show the convention are enough to give up on it.
	r.held = append(r.held, copied)
	if len(r.held) > MaxRequests/10 {
		return r.heldBy
	}
	if r.awaited.chosen == "" {
		return nil
	}
	held := r.held
	r.held = nil
	for i := range held {
		if err := r.add(&held[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) parse(w *row) (request Request, when stamp, err error) {
	// Every cell is read, since one may show the convention that another needs.
	blame := func(cell string, problem error) {
		if problem != nil && err == nil {
			err = fmt.Errorf("%.60q %w", cell, problem)
		}
	}
	var problem error
	var waited time.Duration
	unit, doubtPoint := cmp.Or(r.unit, w.unit), w.file.doubtPoint
	if !w.file.batch || r.options.At != "" {
		when, problem = r.stamp(w.at, doubtPoint)
		blame(w.at, problem)
	}
	switch {
	case r.options.End != "":
		end, problem := r.stamp(w.end, doubtPoint)
		blame(w.end, problem)
		request.Took = end.at - when.at
		if request.Took < 0 || request.Took > longest || end.basis != when.basis {
			blame(w.end, errors.New("is before its start, or over a year after"))
		}
	case !w.untimed:
		request.Took, problem = r.duration(w.took, unit, doubtPoint)
		blame(w.took, problem)
	}
	if r.options.Waited != "" {
		waited, problem = r.duration(w.waited, unit, doubtPoint)
		if waited > request.Took {
			problem = errors.New("is a longer wait than the whole duration")
		}
		blame(w.waited, problem)
	}
	// A time at the end is kept as the end of the work alone, as if the request had not waited.
	request.At, request.Took = when.at, request.Took-waited
	if w.file.atEnd {
		request.At -= waited
	}
	request.basis, request.turnedAway = when.basis, w.turnedAway && request.Took <= time.Millisecond
	r.log.Timed = r.log.Timed || !w.untimed
	return request, when, err
}

// sight takes note of how a row writes its time.
func (r *Reader) sight(w *row, when stamp) {
	r.byBasis[when.basis].add(w, w.at)
	switch {
	case when.basis != calendar:
	case !when.zoned:
		r.unzoned.add(w, w.at)
	case r.zoned.count == 0:
		r.east = when.east
		fallthrough
	default:
		r.mixedZones = r.mixedZones || when.east != r.east
		r.zoned.add(w, w.at)
	}
}

func (r *Reader) keep(f *file, request Request, tick time.Duration, columns string) error {
	requests := r.log.Requests
	if len(requests) == MaxRequests {
		return errTooMany
	}
	if f.count == 0 {
		f.first = len(requests)
	}
	f.count, f.tick, f.checksum = f.count+1, min(f.tick, tick), 31*f.checksum+request.At^request.Took
	if len(requests) == cap(requests) {
		r.log.Requests = slices.Grow(requests, len(requests)) // append would copy a long log five times over
	}
	r.log.Requests = append(r.log.Requests, request)
	if r.options.ForProgram {
		r.log.columns = append(r.log.columns, columns)
	}
	return nil
}
