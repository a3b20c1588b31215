package sizecmd

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

func printSweepTable(w io.Writer, report *capacity.Report, figures []capacity.Figure) {
	verdicts := columnOf(report, "target", func(p capacity.Point) string { return p.Target })
	printTable(w, settingColumns(report), verdicts, figureGroups(report, figures))
}

func columnOf(report *capacity.Report, heading string, cell func(capacity.Point) string) tableColumn {
	column := tableColumn{console.Safe(heading)}
	for _, point := range report.Points {
		column = append(column, console.Safe(cell(point)))
	}
	return column
}

func settingColumns(report *capacity.Report) []tableColumn {
	var columns []tableColumn
	for _, axis := range report.Axes {
		if len(axis.Values) > 1 || axis.Name == report.Minimise {
			columns = append(columns, columnOf(report, axis.Name, func(p capacity.Point) string { return capacity.FormatValue(p.Params[axis.Name]) }))
		}
	}
	return columns
}

// figureGroups keeps the figures of one distribution together.
func figureGroups(report *capacity.Report, figures []capacity.Figure) [][]tableColumn {
	var groups [][]tableColumn
	previous := ""
	for _, figure := range figures {
		targeted := slices.ContainsFunc(report.Targets, func(t capacity.Target) bool { return t.Figure == figure.Name })
		column := columnOf(report, figure.Name, func(p capacity.Point) string { return sweepCell(p, figure, targeted) })
		if figure.Distribution == "" || figure.Distribution != previous {
			groups = append(groups, nil)
		}
		groups[len(groups)-1], previous = append(groups[len(groups)-1], column), figure.Distribution
	}
	return groups
}

// sweepCell gives three digits of a figure, and the longer arm of its interval. It gives both ends
// where a target is judged by them.
func sweepCell(point capacity.Point, figure capacity.Figure, targeted bool) string {
	e, ok := point.Figures[figure.Name]
	switch {
	case !ok && (point.Status == capacity.StatusUnstable || point.Status == capacity.StatusFailed):
		return point.Status
	case !ok:
		return "-"
	}
	scale, unit := 1.0, ""
	if figure.Unit == "share" {
		scale, unit = 100, "%"
	}
	decimals := 0
	if e.Value != 0 {
		decimals = min(max(0, 2-int(math.Floor(math.Log10(math.Abs(e.Value*scale))))), 9)
	}
	if figure.Unit != "" {
		decimals = min(decimals, 3)
	}
	text := strconv.FormatFloat(e.Value*scale, 'f', decimals, 64)
	if e.Low == nil || *e.Low == *e.High || e.Value == 0 && figure.Unit == "share" {
		return text + unit
	}
	arm := max(*e.High-e.Value, e.Value-*e.Low) * scale
	digit := math.Pow10(-decimals)
	if targeted {
		return fmt.Sprintf("%s%s (%.*f..%.*f)", text, unit, decimals, *e.Low*scale, decimals, *e.High*scale)
	}
	return text + unit + " ±" + strconv.FormatFloat(math.Ceil(arm/digit)*digit, 'f', decimals, 64)
}

const maxSweepRemarks = 12

// printSweepRemarks says how to read the figures, and why some are missing.
func printSweepRemarks(w io.Writer, report *capacity.Report) {
	colours, remarks := console.Colours(w), 0
	for _, point := range report.Points {
		if point.Message == "" {
			continue
		}
		setting := report.Setting(point.Params, "")
		if point.OfOneRun {
			setting = strings.TrimSpace(fmt.Sprintf("%s seed=%d", setting, point.Seed))
		}
		remarks++
		if remarks <= maxSweepRemarks {
			fmt.Fprintln(w, colours.Yellow(base.SafeLines(cmp.Or(setting, point.Status)+": "+point.Message)))
		}
	}
	if remarks > maxSweepRemarks {
		fmt.Fprintf(w, "and %d more, which --json and --csv list\n", remarks-maxSweepRemarks)
	}
	switch len(report.Figures) {
	case 0:
		return
	case 1:
		fmt.Fprintln(w, "only the duration was measured; for more, use pool, resources, loadTest or metric")
	}
	method := "whole runs"
	if slices.ContainsFunc(report.Points, func(p capacity.Point) bool {
		return p.Status == capacity.StatusSteady || p.Status == capacity.StatusUnsettled
	}) {
		method = fmt.Sprintf("the first %.3g%% of each run discarded", 100*report.Warmup)
	}
	fmt.Fprintln(w, colours.Dim(fmt.Sprintf("times in ms, throughput a second; 95%% intervals from %s, %s", units.Plural(report.Seeds, "seed"), method)))
}
