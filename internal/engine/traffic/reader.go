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
	"github.com/hocket-dev/hocket/internal/engine/logfile"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const maxProblems = 5

// Reader gathers the rows of one or more files.
type Reader struct {
	options Options
	query   logfile.Query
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
	// unknownZones has the abbreviations, such as IST, that several zones share.
	unknownZones []string
	// absent counts the rows that have no duration. messages is the lines about no request.
	absent, failedJobs int
	messages           sighting
	// advice says how to make a log of only such lines have durations.
	advice string
	// fieldList names the fields of the last file, for a message.
	fieldList string
	// sources has the first two containers or programs that logged requests.
	sources []string
	// digests has a hash of each request's line.
	digests   []uint32
	example   example
	lastText  string
	lastStamp stamp
}

// file is what holds for all rows of one input.
type file struct {
	name, format string
	// syntax tells apart the ways in which one server can write the same request.
	syntax       string
	batch, atEnd bool
	// dated says that its rows have times of their own, so that equal rows in two files are one request.
	dated bool
	// doubtPoint says that 1.234 may be over a thousand, as where semicolons separate the fields.
	doubtPoint bool
	// columns is nil for a trace.
	columns *columns
	// Its requests are count from first on. tick is the finest of their stamps'.
	first, count int
	tick         time.Duration
}

// row is the cells of one line that matter.
type row struct {
	file          *file
	line          int
	at, took, end string
	waited        [2]string
	// unit is that of a plain duration.
	unit       time.Duration
	untimed    bool
	turnedAway bool
	// text is the whole line, digest its hash, and object its fields as JSON.
	text   string
	digest uint32
	object string
	// atField is the one that the time came from.
	atField string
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
	if err := options.check(); err != nil {
		return nil, err
	}
	var err error
	r.query, err = queryOf(options)
	if err == nil && options.Zone != "" {
		r.zone, err = parseZone(options.Zone)
	}
	return r, err
}

func queryOf(o Options) (query logfile.Query, err error) {
	query = logfile.Query{At: o.At, Others: []string{o.End, o.Waited}}
	if !withUnit.MatchString(o.Took) {
		query.Took = o.Took
	}
	query.Filter, err = logfile.ParseFilter(o.Where)
	if err == nil && o.LogFormat != "" {
		query.Layouts, err = logfile.ParseFormat(o.LogFormat)
	}
	return query, err
}

// Read takes in one file, whose layout it knows by the content.
func (r *Reader) Read(name string, source io.Reader) error {
	text := bufio.NewReaderSize(decode.Reader(source, nil), logfile.HeadSize)
	start, err := text.Peek(traceStartSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	f := &file{name: name, format: formatTrace, tick: time.Minute, batch: r.options.Batch}
	r.files = append(r.files, f)
	if traceStart.Match(start) {
		if err := r.checkFlags(f); err != nil {
			return err
		}
		return r.readTrace(f, text)
	}
	log, err := logfile.Open(name, text, r.query)
	if err != nil || log.IsEmpty() { // as a log is just after its rotation
		return err
	}
	f.format, f.syntax = log.Name, log.Syntax()
	if err := r.checkFlags(f); err != nil {
		return err
	}
	f.columns, err = r.bind(f, log)
	if err != nil {
		return err
	}
	return r.readRows(f, log)
}

// checkFlags refuses a flag that the file's format would pass over.
func (r *Reader) checkFlags(f *file) error {
	o, isTrace := r.options, f.format == formatTrace
	fixed := isTrace || f.format == logfile.JobLog
	for _, flag := range []struct {
		name   string
		unused bool
	}{
		{"--pool", o.Pool != "" && !isTrace},
		{"--at", o.At != "" && isTrace}, {"--where", len(o.Where) > 0 && isTrace}, {"--log-format", o.LogFormat != "" && isTrace},
		{"--took", o.Took != "" && fixed}, {"--unit", o.Unit != "" && fixed}, {"--stamp", o.Stamp != "" && fixed},
		{"--waited", o.Waited != "" && fixed}, {"--had-workers", o.HadWorkers > 0 && (fixed || o.Batch)},
	} {
		if flag.unused {
			return fmt.Errorf("%s does not apply to %s, which is read as: %s; leave it out", flag.name, f.name, f.format)
		}
	}
	return nil
}

func (r *Reader) readRows(f *file, log *logfile.File) error {
	var w row
	for fields, err := range log.Rows() {
		w = row{file: f, line: fields.Line, text: fields.Text}
		if err == nil {
			err = r.fill(&w, fields)
		}
		switch {
		case err != nil:
			err = r.reject(&w, err)
		case f.format == logfile.JobLog:
			err = r.addJob(&w, fields)
		default:
			err = r.add(&w)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(log.Err(), r.checkSeen(f.columns))
}

// reject leaves out a row, and returns an error if the cause ends the reading.
func (r *Reader) reject(w *row, why error) error {
	if _, refused := errors.AsType[logfile.Refusal](why); refused {
		return fmt.Errorf("%s: %w", w.place(), why)
	}
	switch {
	case errors.Is(why, logfile.ErrNoRequest):
		if w.file.format != logfile.JobLog {
			r.messages.add(w, w.file.format)
			r.advice = w.file.columns.log.Advice
		}
		return nil
	case errors.Is(why, errAbsent):
		r.absent++
	}
	r.log.Skipped++
	if len(r.log.Problems) < maxProblems {
		r.log.Problems = append(r.log.Problems, fmt.Sprintf("%s: %v", w.place(), why))
	}
	return nil
}

// addJob takes in a row of a job log, which is a batch in the order of its input.
func (r *Reader) addJob(w *row, fields *logfile.Row) error {
	// Perl writes the decimal mark of its locale.
	took, err := r.duration(strings.Replace(strings.TrimSpace(w.took), ",", ".", 1), time.Second, false)
	if err != nil {
		return r.reject(w, fmt.Errorf("%.60q %w", w.took, err))
	}
	if fields.Get("Exitval") != "0" || fields.Get("Signal") != "0" {
		r.failedJobs++
	}
	r.log.Timed = true
	// Until the jobs are sorted, At is their place in the input.
	place := time.Duration(len(r.files))<<32 + time.Duration(atoi(fields.Get("Seq")))
	return r.keep(w, reading{Request: Request{At: place, Took: took}})
}

// add takes in a row, now or once its way of writing is known. An error ends the reading.
func (r *Reader) add(w *row) error {
	read, err := r.parse(w)
	if len(r.held) > 0 {
		return r.hold(w)
	}
	if err == nil {
		if !w.file.batch {
			r.sight(w, read.when)
		}
		return r.keep(w, read)
	}
	if awaited, ok := errors.AsType[*convention](err); ok {
		r.awaited, r.heldBy = awaited, fmt.Errorf("%s: %w", w.place(), err)
		return r.hold(w)
	}
	return r.reject(w, err)
}

var errTooMany = fmt.Errorf("the log has more than %s rows; size its busiest day or week", units.Count(MaxRequests))

func (r *Reader) hold(w *row) error {
	copied := *w // without the block of text that its cells are part of
	if len(r.held) > 0 {
		copied.text = "" // the first row will do for an example
	}
	for _, cell := range []*string{&copied.at, &copied.took, &copied.end, &copied.waited[0], &copied.waited[1], &copied.text} {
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

// reading is what a row's cells mean.
type reading struct {
	Request
	when   stamp
	waited time.Duration
}

func (r *Reader) parse(w *row) (read reading, err error) {
	// Every cell is read, since one may show the convention that another needs.
	blame := func(cell string, problem error) {
		if problem != nil && err == nil {
			err = fmt.Errorf("%.60q %w", cell, problem)
		}
	}
	var problem error
	doubtPoint := w.file.doubtPoint
	if w.file.dated {
		read.when, problem = r.stamp(w.at, doubtPoint)
		blame(w.at, problem)
	}
	switch {
	case r.options.End != "":
		end, problem := r.stamp(w.end, doubtPoint)
		blame(w.end, problem)
		read.Took = end.at - read.when.at
		if read.Took < -12*time.Hour && w.file.columns.shareDate() {
			read.Took += 24 * time.Hour // it ran past midnight
		}
		if read.Took < 0 || read.Took > longest || end.basis != read.when.basis {
			blame(w.end, errors.New("is before its start, or over a year after"))
		}
	case !w.untimed:
		read.Took, problem = r.duration(w.took, w.unit, doubtPoint)
		blame(w.took, problem)
	}
	for _, cell := range w.waited[:len(w.file.columns.waited)] {
		waited, problem := r.duration(cell, w.unit, doubtPoint)
		read.waited += waited
		if read.waited > read.Took {
			problem = errors.New("is a longer wait than the whole duration")
		}
		blame(cell, problem)
	}
	// A time at the end is kept as the end of the work alone, as if the request had not waited.
	read.At = read.when.at
	read.Took -= read.waited
	if w.file.atEnd {
		read.At -= read.waited
	}
	read.basis, read.turnedAway = read.when.basis, w.turnedAway && read.Took <= time.Millisecond
	r.log.Timed = r.log.Timed || !w.untimed
	return read, err
}

// sight takes note of how a row writes its time.
func (r *Reader) sight(w *row, when stamp) {
	r.byBasis[when.basis].add(w, w.at)
	switch {
	case when.basis != calendar:
	case !when.zoned:
		r.unzoned.add(w, w.at)
		if when.unknownZone != "" && len(r.unknownZones) < 2 && !slices.Contains(r.unknownZones, when.unknownZone) {
			r.unknownZones = append(r.unknownZones, strings.Clone(when.unknownZone))
		}
	case r.zoned.count == 0:
		r.east = when.east
		fallthrough
	default:
		r.mixedZones = r.mixedZones || when.east != r.east
		r.zoned.add(w, w.at)
	}
}

func (r *Reader) keep(w *row, read reading) error {
	requests, f := r.log.Requests, w.file
	if len(requests) == MaxRequests {
		return errTooMany
	}
	if f.count == 0 {
		f.first = len(requests)
	}
	f.count++
	f.tick = min(f.tick, read.when.tick)
	if len(requests) == cap(requests) {
		// append would copy a long log five times over.
		r.log.Requests, r.digests = slices.Grow(requests, len(requests)), slices.Grow(r.digests, len(requests))
	}
	r.log.Requests = append(r.log.Requests, read.Request)
	r.digests = append(r.digests, w.digest)
	if r.options.ForProgram {
		r.log.columns = append(r.log.columns, w.object)
	}
	r.example.consider(w, read)
	return nil
}
