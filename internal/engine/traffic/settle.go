package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/logfile"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Log ends the reading, and gives the requests of all files. Call it once.
func (r *Reader) Log() (*Log, error) {
	if len(r.held) > 0 {
		return nil, r.heldBy
	}
	l := &r.log
	r.files = slices.DeleteFunc(r.files, func(f *file) bool { return f.count == 0 })
	if err := r.checkKept(); err != nil {
		return nil, err
	}
	if unreadable := l.Skipped - r.absent; len(l.Requests) == 0 || unreadable > len(l.Requests) {
		return nil, fmt.Errorf("%s of the %s cannot be used, such as:\n  %s", units.Count(l.Skipped),
			units.Plural(l.Skipped+len(l.Requests), "row"), strings.Join(l.Problems[:min(3, len(l.Problems))], "\n  "))
	}
	if err := cmp.Or(r.checkFiles(), r.checkConventions()); err != nil {
		return nil, err
	}
	r.dropOverlaps()
	r.noteRows()
	l.Format, l.Batch = r.files[0].format, r.files[0].batch
	for _, f := range r.files {
		if err := r.orient(f); err != nil {
			return nil, err
		}
	}
	if !l.Batch && l.Format != formatTrace {
		if err := cmp.Or(r.settleBasis(), r.settleZone()); err != nil {
			return nil, err
		}
	}
	l.Example = r.example.words(l)
	return l, r.arrange()
}

// checkKept refuses a log of which nothing is left, and a condition on a field that it lacks.
func (r *Reader) checkKept() error {
	filter := r.query.Filter
	switch empty := len(r.log.Requests) == 0 && r.log.Skipped == 0; {
	case filter.Unseen() != "" && filter.Dropped+len(r.log.Requests) > 0:
		return fmt.Errorf("no row has the field %q that --where names; %s", filter.Unseen(), r.fieldList)
	case empty && r.advice != "" && filter.Dropped == 0:
		return fmt.Errorf("the log (%s) has no durations; %s", r.messages.text, r.advice)
	case empty && filter.Dropped > 0:
		return fmt.Errorf("--where keeps none of the %s; %s, and * stands for any text", units.Plural(filter.Dropped, "row"), filter.Values())
	case empty:
		return errors.New("the log has no rows")
	}
	return nil
}

// noteRows says which rows do not count, though nothing is wrong with them.
func (r *Reader) noteRows() {
	l := &r.log
	if dropped := r.query.Filter.Dropped; dropped > 0 {
		l.note("--where passes over %s", units.Plural(dropped, "row"))
	}
	if r.messages.count > 0 {
		l.note("%s about no request passed over, such as %s", units.Plural(r.messages.count, "line"), r.messages.place)
	}
	if len(r.sources) > 1 {
		l.note("the requests of %.60s and %.60s count together; to keep one, add --where source=%.60[1]s", r.sources[0], r.sources[1])
	}
	if r.failedJobs > 0 {
		l.note("%d of the jobs failed, and count with the time that they ran", r.failedJobs)
	}
}

// checkFiles refuses files that cannot be parts of one log.
func (r *Reader) checkFiles() error {
	first := r.files[0]
	for _, f := range r.files {
		if f.batch != first.batch || f.atEnd != first.atEnd || (f.format == formatTrace) != (first.format == formatTrace) {
			return fmt.Errorf("%s (%s) and %s (%s) keep time in different ways; size one at a time",
				first.name, first.format, f.name, f.format)
		}
	}
	if len(r.files) > 1 && first.format == formatTrace && !first.batch {
		r.log.note("the traces are taken to begin at the same moment")
	}
	return nil
}

func (r *Reader) checkConventions() error {
	switch {
	case r.dates.mixed && r.dates.used:
		return errors.New("some dates have their day first, and others their month; add --dates dmy or --dates mdy")
	case r.assumedPoint != "" && r.files[0].format == logfile.CSV &&
		(r.decimal.chosen == "comma" || r.decimal.chosen == "" && r.wholeDurations):
		return fmt.Errorf("%q %w", r.assumedPoint, &r.decimal)
	case r.decimal.mixed && r.decimal.used:
		return errors.New("some numbers have a decimal point, and others a comma; add --decimal point or --decimal comma")
	}
	if r.dates.used && !r.dates.given {
		r.log.note("dates are read as %s, as some of them show", r.dates.chosen)
	}
	if r.decimal.chosen == "comma" && !r.decimal.given {
		r.log.note("numbers have a decimal comma")
	}
	return nil
}

// orient numbers a file's requests from its oldest row, which may be its last.
func (r *Reader) orient(f *file) error {
	requests, rises, falls := r.log.Requests[f.first:f.first+f.count], 0, 0
	for i := 1; i < len(requests); i++ {
		step := requests[i].At - requests[i-1].At
		if step > 0 {
			rises++
		} else if step < 0 {
			falls++
		}
		if step.Abs() > 12*time.Hour && requests[i].basis == timeOfDay && requests[i-1].basis == timeOfDay {
			return fmt.Errorf("the times in %s have no date, and seem to pass midnight; export them with their dates", f.name)
		}
	}
	if falls > 2*rises {
		slices.Reverse(requests)
		if r.options.ForProgram {
			slices.Reverse(r.log.columns[f.first : f.first+f.count])
		}
	}
	if falls > 0 && !f.batch && f.format != formatTrace && (!f.columns.log.Known() || falls > 2*rises) {
		r.log.note("rows were out of order, and are sorted by time")
	}
	for i := range requests {
		requests[i].order, requests[i].tick = int32(f.first+i), uint8(f.tick/time.Second)
	}
	return nil
}

// settleBasis leaves out the few rows whose times are of another kind than the rest.
func (r *Reader) settleBasis() error {
	l := &r.log
	for b := range bases {
		if r.byBasis[b].count > r.byBasis[l.basis].count {
			l.basis = b
		}
	}
	most := r.byBasis[l.basis]
	for b, strays := range r.byBasis {
		if basis(b) == l.basis || strays.count == 0 {
			continue
		}
		if strays.count > max(1, most.count/100) {
			return fmt.Errorf("%s: the time %q is of another kind than %q at %s; if both count from one moment, add --at-unit",
				strays.place, strays.text, most.text, most.place)
		}
		l.Skipped += strays.count
		l.Problems = append(l.Problems, fmt.Sprintf("%s: %q is not a time like the others", strays.place, strays.text))
		l.Requests = slices.DeleteFunc(l.Requests, func(request Request) bool { return request.basis == basis(b) })
	}
	if l.basis == offset && r.options.AtUnit == "" {
		return r.checkOffsets(most)
	}
	return nil
}

// checkOffsets refuses times in plain numbers that may not be in the unit of the durations.
func (r *Reader) checkOffsets(first sighting) error {
	byTime := func(a, b Request) int { return cmp.Compare(a.At, b.At) }
	least, most := slices.MinFunc(r.log.Requests, byTime).At, slices.MaxFunc(r.log.Requests, byTime).At
	switch named := unitsByName[unitOf(r.options.At)]; {
	case r.unit == 0 || named != 0 && named != r.unit:
		return fmt.Errorf("%s: the unit of the time %q is unclear; %s", first.place, first.text, unitAdvice("--at-unit", r.options.At))
	case least/r.unit > 36_000 && most/r.unit < 73_000 && (most-least)/r.unit < 400 && strings.ContainsAny(first.text, ".,"):
		return fmt.Errorf("%s: the time %q may be a spreadsheet's count of days; add --at-unit d, or --at-unit %s",
			first.place, first.text, r.options.Unit)
	}
	r.log.note("times are plain numbers, and are read in %s like the durations; if they differ, add --at-unit", r.options.Unit)
	return nil
}

func (r *Reader) settleZone() error {
	l := &r.log
	l.zone = r.zone
	switch {
	case r.zone != nil || l.basis != calendar:
	case r.zoned.count > 0 && r.unzoned.count > 0:
		return fmt.Errorf("%s: the time %q names no known zone, while %q at %s does; add --zone UTC, or the zone that is meant",
			r.unzoned.place, r.unzoned.text, r.zoned.text, r.zoned.place)
	case len(r.unknownZones) > 1:
		return fmt.Errorf("some times are in %s and others in %s, whose offsets are not known; add --zone and the zone's name",
			r.unknownZones[0], r.unknownZones[1])
	case r.zoned.count > 0:
		l.zone = time.FixedZone("", r.east)
	default:
		l.note("times name no known zone, and are read on one clock; if it changed for summer, add --zone")
	}
	if r.mixedZones {
		l.note("times are in several zones, and are put on one clock")
	}
	return nil
}
