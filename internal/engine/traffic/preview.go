package traffic

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/logfile"
)

// Preview is the start of a file, for choosing its columns.
type Preview struct {
	Format string `json:"format"`
	// Columns is empty for a layout that says what its fields mean. Rows then has whole lines.
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
	// At, Took and Unit are what the names of the columns suggest, if anything.
	At   string `json:"at"`
	Took string `json:"took"`
	Unit string `json:"unit"`
}

const previewRows = 5

var (
	namesTime     = regexp.MustCompile(`(?i)time|date|start|arriv|creat|^(at|ts|t)$`)
	namesDuration = regexp.MustCompile(`(?i)took|dur|elapsed|latency|runtime|service|(request|response).?time|time.?taken`)
)

// Look previews a file by its first [logfile.HeadSize] bytes, in UTF-8.
func Look(name, start string) (Preview, error) {
	if end := strings.LastIndexAny(start, "\r\n"); len(start) >= logfile.HeadSize && end > 0 {
		start = start[:end+1]
	}
	p := Preview{Format: formatTrace, Columns: []string{}, Rows: [][]string{}}
	if traceStart.MatchString(start) {
		return p, nil
	}
	query := logfile.Query{Filter: new(logfile.Filter), Tolerant: true}
	log, err := logfile.Open(name, strings.NewReader(start), query)
	if err != nil {
		return p, err
	}
	p.Format = log.Name
	if !log.Known() {
		p.Columns = append(p.Columns, log.Fields...)
		p.At, p.Took = suggest(log)
		p.Unit = unitOf(p.Took)
	}
	for _, row := range log.Sample[:min(len(log.Sample), previewRows)] {
		cells := []string{logfile.Excerpt(row.Text)}
		if !log.Known() {
			cells = cells[:0]
			for _, column := range p.Columns {
				cells = append(cells, row.Get(column))
			}
		}
		p.Rows = append(p.Rows, cells)
	}
	return p, nil
}

// suggest gives the first columns whose names are those of a time and of a duration.
func suggest(log *logfile.File) (at, took string) {
	for _, column := range slices.Backward(log.Fields) {
		numeric := slices.ContainsFunc(log.Sample, func(row *logfile.Row) bool { return strings.ContainsAny(row.Get(column), "0123456789") })
		switch {
		case !numeric:
		case namesDuration.MatchString(column) || unitOf(column) != "" && !namesTime.MatchString(column):
			took = column
		case namesTime.MatchString(column):
			at = column
		}
	}
	return at, took
}
