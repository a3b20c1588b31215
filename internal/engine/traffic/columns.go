package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/logfile"
)

// columns says which fields of a file's rows are read: those that flags name, or else its layout.
type columns struct {
	log     *logfile.File
	at, end instant
	// took is "" if --took is one duration for all, or if the log does without.
	took   string
	waited []string
	unit   time.Duration
	// unseen has the fields that flags name and no row has had yet.
	unseen []string
}

// bind chooses the fields to read, and notes what that assumes.
func (r *Reader) bind(f *file, log *logfile.File) (*columns, error) {
	o := r.options
	r.fieldList = log.ListFields()
	f.batch = f.batch || log.Name == logfile.JobLog
	f.dated = o.At != "" || log.Known()
	f.doubtPoint = log.Separator == ";"
	if err := r.checkNamed(f, log); err != nil {
		return nil, err
	}
	c := &columns{log: log, at: instant{fields: log.At}}
	if err := cmp.Or(r.bindDuration(c), r.bindTimes(c)); err != nil {
		return nil, err
	}
	ownTime := log.Known() && o.End == "" && slices.Contains(log.At, c.at.fields[0])
	f.atEnd = o.Stamp == logfile.End || o.Stamp == "" && ownTime && log.Marks == logfile.End
	switch timed := o.Took != "" || c.took != ""; {
	case f.batch || o.Stamp != "" || !timed:
	case !ownTime:
		r.log.note("times are taken to mark the start of a request; if they mark its end, add --stamp end")
	case log.Assumption != "":
		r.log.note("%s", log.Assumption)
	}
	if log.Note != "" && o.Unit == "" {
		r.log.note("%s", log.Note)
	}
	if log.HTTP && c.took != "" && o.HadWorkers == 0 && c.waited == nil && !o.ForProgram && !f.batch {
		r.log.note("a request's whole time is taken for work; if some was spent in a queue, add --had-workers N")
	}
	return c, nil
}

// checkNamed refuses a file whose times or durations neither its layout nor the flags point out.
func (r *Reader) checkNamed(f *file, log *logfile.File) error {
	o := r.options
	untimed := o.Took == "" && o.End == "" && log.Took == "" && !o.ForProgram
	switch {
	case log.Name == logfile.JSONLines && len(log.Sample) == 0:
		return fmt.Errorf("%s does not have one whole JSON object on each line; `jq -c '.[]'` makes that of an array", f.name)
	case log.Known() && untimed:
		return fmt.Errorf("--log-format has no duration; %s, or assume one for all, as in --took 50ms", log.Advice)
	case !f.dated && !o.Batch || untimed:
		at, took := suggest(log)
		return fmt.Errorf("%s has no known layout, so name its columns of arrival times and durations, as in --at %s --took %s; %s%s",
			f.name, quoted(cmp.Or(o.At, at, "NAME")), quoted(cmp.Or(o.Took, took, "NAME")), log.ListFields(), numberedLine(log))
	case o.At != "" && (o.At == o.Took || o.At == o.End):
		return fmt.Errorf("%s is named for both the arrivals and the durations; name two columns", o.At)
	}
	return nil
}

// numberedLine shows a row of a file whose columns have only numbers.
func numberedLine(log *logfile.File) string {
	if len(log.Sample) == 0 || !slices.Contains(log.Fields, "2") {
		return ""
	}
	var text strings.Builder
	row := log.Sample[len(log.Sample)/2]
	names := row.Names()
	fmt.Fprintf(&text, "; line %d has", row.Line)
	for _, name := range names[:min(len(names), 30)] {
		fmt.Fprintf(&text, "\n    %s: %.60s", name, row.Get(name))
	}
	return text.String() + "\nfor a log of nginx or Apache, copy its log_format or LogFormat to --log-format"
}

func (r *Reader) bindDuration(c *columns) (err error) {
	o, log := r.options, c.log
	switch {
	case r.query.Took != "":
		c.took, err = c.resolve(o.Took)
	case o.Took != "":
		r.log.note("every request is taken to need %s; durations that vary would need more workers", o.Took)
	case o.End == "":
		c.took = log.Took
	}
	own := log.UnitOf(c.took)
	c.unit = cmp.Or(r.unit, own)
	if named := unitsByName[unitOf(c.took)]; r.unit != 0 && !log.FractionsOnly && cmp.Or(own, named, r.unit) != r.unit {
		r.log.note("%s is read in %s, as --unit says, though its name or its server suggests another unit", c.took, o.Unit)
	}
	switch {
	case err != nil:
	case o.Waited != "":
		c.waited = []string{""}
		c.waited[0], err = c.resolve(o.Waited)
	case c.took == log.Took && o.HadWorkers == 0:
		c.waited = log.Waited
	}
	return err
}

func (r *Reader) bindTimes(c *columns) (err error) {
	if r.options.At != "" {
		c.at, err = c.instantOf(r.options.At, r.options.End)
	}
	if r.options.End != "" && err == nil {
		c.end, err = c.instantOf(r.options.End, r.options.At)
	}
	return err
}

// resolve finds a field that a flag names.
func (c *columns) resolve(name string) (string, error) {
	field, err := c.log.Resolve(name)
	if !c.log.Has(name) {
		c.unseen = append(c.unseen, name)
	}
	return field, err
}

// checkSeen refuses a field that no row of the file had.
func (r *Reader) checkSeen(c *columns) error {
	if len(c.unseen) == 0 || len(c.log.Sample) == 0 {
		return nil
	}
	return c.log.Missing(c.unseen[0])
}

var lineSeed = maphash.MakeSeed()

// fill copies the cells of a row that matter into w.
func (r *Reader) fill(w *row, fields *logfile.Row) (err error) {
	c := w.file.columns
	c.unseen = slices.DeleteFunc(c.unseen, fields.Has)
	w.digest = uint32(maphash.String(lineSeed, fields.Text))
	if source := fields.Source; source != "" && len(r.sources) < 2 && !slices.Contains(r.sources, source) {
		r.sources = append(r.sources, source)
	}
	if r.options.ForProgram {
		w.object = c.log.Object(fields)
	}
	if c.log.HTTP {
		status := fields.Common("status")
		w.turnedAway = status == "503" || status == "429"
	}
	for i, name := range c.waited {
		w.waited[i] = fields.Get(name)
		if w.waited[i] == "-1" && r.options.Waited == "" {
			w.waited[i] = "0" // HAProxy's request never came that far
		}
	}
	w.atField, w.at = c.at.in(fields)
	_, w.end = c.end.in(fields)
	return cmp.Or(c.at.checkDay(fields), r.fillDuration(w, fields))
}

func (r *Reader) fillDuration(w *row, fields *logfile.Row) (err error) {
	var found bool
	c := w.file.columns
	w.unit = c.unit
	switch c.took {
	case "":
		w.took, w.untimed = r.options.Took, r.options.Took == "" && r.options.End == ""
		return nil
	case logfile.OnlyNumber:
		w.took, err = fields.OnlyNumber()
		found = w.took != ""
	default:
		w.took, found = fields.Lookup(c.took)
	}
	switch {
	case err != nil:
		return err
	case found && c.log.FractionsOnly && r.unit == 0 && leadingDigits(w.took) == len(w.took):
		w.unit = 0
	case found:
	case r.options.ForProgram && !r.log.Timed && r.query.Took == "":
		w.untimed = true
	case c.log.Advice == "" || r.query.Took != "" || strings.HasSuffix(fields.Text, " -") && c.took == logfile.OnlyNumber:
		return errNoField
	default:
		return errors.New("the line has no duration; " + c.log.Advice + ", or assume one for all, as in --took 50ms")
	}
	return nil
}

var errNoField = fmt.Errorf("in this row there %w", errAbsent)

// shareDate reports whether the start and the end are times of day beside one column of dates.
func (c *columns) shareDate() bool { return c.at.date != "" && c.at.date == c.end.date }

func quoted(name string) string {
	if strings.ContainsAny(name, " ()[]$") {
		return "'" + name + "'"
	}
	return name
}
