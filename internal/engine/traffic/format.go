package traffic

import (
	"regexp"
	"slices"
	"strings"
)

// HeadSize is how much of a file's start decides its format and its columns.
const HeadSize = 256 << 10

// headRows is how many rows are looked at, and so how far down a header may be.
const headRows = 40

const (
	formatTable  = "CSV"
	formatJSON   = "JSON Lines"
	formatAccess = "access log"
	formatJobs   = "job log"
	formatTrace  = "trace"
)

var (
	traceStart = regexp.MustCompile(`^\s*\{\s*"format":\s*"hocket-trace"`)
	jsonStart  = regexp.MustCompile(`^[\s\[]*\{`)
	jobLine    = regexp.MustCompile(`^(Seq\tHost\tStarttime\tJobRuntime\t|\d+\t\S+\t\d{10}\.\d+\t *\d+\.\d+\t\d+\t\d+\t)`)
	accessLine = regexp.MustCompile(`^[^"\[]*\[[^\]]+\] +".*?" \d{3} `)
)

// headOf drops a last line that may be cut off.
func headOf(start string) string {
	if end := strings.LastIndexByte(start, '\n'); len(start) >= HeadSize && end > 0 {
		start = start[:end+1]
	}
	return start
}

func headLines(head string) []string {
	lines := strings.SplitN(head, "\n", headRows+1)
	return lines[:min(len(lines), headRows)]
}

// formatOf tells a file's format. One whose column of times has been named is a table of some kind.
func formatOf(head string, named bool) string {
	lines := headLines(head)
	switch {
	case traceStart.MatchString(head):
		return formatTrace
	case slices.ContainsFunc(lines, isObject) || jsonStart.MatchString(head):
		return formatJSON
	case !named && slices.ContainsFunc(lines, jobLine.MatchString):
		return formatJobs
	case !named && slices.ContainsFunc(lines, accessLine.MatchString):
		return formatAccess
	}
	return formatTable
}

// Preview is the start of a file, for choosing its columns.
type Preview struct {
	Format string `json:"format"`
	// Columns is empty for a format that has its own. Rows then has whole lines.
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
	// At, Took and Unit are what the names and the values suggest, if anything.
	At   string `json:"at"`
	Took string `json:"took"`
	Unit string `json:"unit"`
}

const previewRows = 5

var (
	namesTime     = regexp.MustCompile(`(?i)time|date|start|arriv|creat|^(at|ts|t)$`)
	namesDuration = regexp.MustCompile(`(?i)took|dur|elapsed|latency|runtime|service|(request|response).?time`)
)

// Look previews a file by its first [HeadSize] bytes.
func Look(start string) Preview {
	head := headOf(start)
	p := Preview{Format: formatOf(head, false), Columns: []string{}, Rows: [][]string{}}
	switch p.Format {
	case formatJSON:
		p.Columns, p.Rows = jsonColumns(head)
	case formatTable:
		found := findTable(head, nil)
		p.Columns, p.Rows = append(p.Columns, found.header...), append(p.Rows, found.rows...)
	default:
		for _, line := range headLines(head) {
			p.Rows = append(p.Rows, []string{line})
		}
	}
	p.Rows = p.Rows[:min(len(p.Rows), previewRows)]
	for _, column := range slices.Backward(p.Columns) {
		if namesDuration.MatchString(column) || UnitOf(column) != "" && !namesTime.MatchString(column) {
			p.Took, p.Unit = column, UnitOf(column)
		} else if namesTime.MatchString(column) {
			p.At = column
		}
	}
	return p
}
