package explorecmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/examples/challenges"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/session"
)

const (
	shownOutcomes = 20
	outcomeWidth  = 48
	barWidth      = 12
)

// formatReport words a search's report for people.
func formatReport(program *session.Program, path, flags string, report search.Report, colours console.Palette) string {
	var out strings.Builder
	if quoted, err := syntax.Quote(path, syntax.LangPOSIX); err == nil {
		path = quoted
	}
	path += flags
	paint := map[string]func(string) string{
		search.Pass: colours.Green, search.Bounded: colours.Green, search.Failed: colours.Red, search.Inconclusive: colours.Yellow,
	}
	first, rest, _ := strings.Cut(report.Message+"\n", "\n")
	out.WriteString(paint[report.Verdict](first) + "\n" + rest)
	if failure := report.Failure; failure != nil {
		writeStory(&out, program, failure.Story, colours)
		writeRace(&out, program, failure.Race, colours)
		fmt.Fprintf(&out, "\n%s\n\nto see it again:\n  hocket run %s --lanes --replay %s\n", base.SafeLines(failure.Message), path, failure.Replay)
	} else if len(report.Outcomes) > 1 || len(report.Outcomes) == 1 && string(report.Outcomes[0].Value) != `""` {
		writeOutcomes(&out, report.Outcomes, colours)
		fmt.Fprintf(&out, "\nto see one: hocket run %s --lanes --replay TOKEN\n", path)
	}
	return out.String()
}

func writeStory(out *strings.Builder, program *session.Program, story []search.Step, colours console.Palette) {
	for i, step := range story {
		fmt.Fprintf(out, "\n%3d. %s", i+1, colours.Series(uint(step.Task), console.Safe(step.Text)))
		writeLine(out, program, step, colours)
	}
	if len(story) > 0 {
		out.WriteString("\n")
	}
}

// writeLine quotes the source of a step.
func writeLine(out *strings.Builder, program *session.Program, step search.Step, colours console.Palette) {
	if step.Line > 0 {
		place := &kernel.Place{File: cmp.Or(step.File, program.Name()), Line: step.Line}
		out.WriteString("\n" + colours.Dim(console.Fit("       "+place.Short()+"  "+strings.TrimSpace(program.Line(place)), 110)))
	}
}

func writeRace(out *strings.Builder, program *session.Program, race *search.Race, colours console.Palette) {
	if race == nil {
		return
	}
	out.WriteString("\nthe race: " + console.Safe(race.Text))
	first, second := race.Accesses[0], race.Accesses[1]
	writeLine(out, program, first, colours)
	if second.File != first.File || second.Line != first.Line {
		writeLine(out, program, second, colours)
	}
	out.WriteString("\n")
}

func writeOutcomes(out *strings.Builder, outcomes []search.Outcome, colours console.Palette) {
	shown := outcomes[:min(len(outcomes), shownOutcomes)]
	width, most := len("outcome"), 1
	for _, outcome := range shown {
		width, most = max(width, min(len(outcome.Value), outcomeWidth)), max(most, outcome.Count)
	}
	fmt.Fprintf(out, "\n%s\n", colours.Dim(fmt.Sprintf("  %-*s  %9s  %*s  token", width, "outcome", "schedules", barWidth, "")))
	for _, outcome := range shown {
		bar := strings.Repeat("█", (outcome.Count*barWidth+most-1)/most)
		fmt.Fprintf(out, "  %s  %9s  %-*s  %s\n", console.Pad(string(outcome.Value), width), units.Count(outcome.Count), barWidth, bar, outcome.Replay)
	}
	if rest := len(outcomes) - len(shown); rest > 0 {
		fmt.Fprintf(out, "  and %s; --json lists them all\n", units.Plural(rest, "more outcome"))
	}
}

func printJSONLine(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// judgeFix is `hocket explore --challenge`.
func judgeFix(ctx context.Context, program *session.Program, path string, f exploreFlags) error {
	judgement, err := challenges.Judge(ctx, f.challenge, program, search.Options{Workers: f.jobs})
	if err != nil {
		return err
	}
	switch colours := console.Colours(os.Stdout); {
	case f.json:
		err = printJSONLine(judgement)
	case judgement.Own != nil:
		_, err = fmt.Print(formatReport(program, path, "", *judgement.Own, colours))
	case judgement.Accepted:
		_, err = fmt.Println(colours.Green("Accepted. " + judgement.Reason))
	default:
		var story strings.Builder
		writeStory(&story, program, judgement.Story, colours)
		_, err = fmt.Print(colours.Red(base.SafeLines(judgement.Reason)), "\n", story.String())
	}
	if err == nil && !judgement.Accepted {
		return base.Exit(base.ExitFailed, nil)
	}
	return base.Failed(err)
}
