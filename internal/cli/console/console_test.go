package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	for text, want := range map[string]string{
		"naïve \"日本\" 🙂": "naïve \"日本\" 🙂", "a\nb\r": `a\nb\r`, "\x1b[2J": `\x1b[2J`, "\xff\u202e\u009b": `\xff\u202e\u009b`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := Fit("日本語です", 6) + Pad("ab", 4) + "|"; got != "日本…ab  |" {
		t.Errorf("got %q", got)
	}
}

func TestColours(t *testing.T) {
	if got := Colours(io.Discard).Red("x") + Palette(true).Red("y"); got != "x\x1b[31my\x1b[0m" {
		t.Errorf("got %q", got)
	}
}

func TestStatusShowsTheTimeLeft(t *testing.T) {
	got := Status{Done: 25, Total: 100, Text: "25 of 100 jobs"}.Line(time.Minute, 56)
	if want := "[==>         ] 25%  25 of 100 jobs, 3m00s left"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestOtherOutputPassesTheLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		progress := startProgress(&screen, func() Status { return Status{Text: "busy"} })
		time.Sleep(refreshEvery / 2)
		for _, text := range []string{"half", " a line\n"} {
			time.Sleep(refreshEvery)
			_, _ = fmt.Fprint(progress.Pass(&screen), text)
		}
		time.Sleep(refreshEvery)
		progress.Stop()
		if got := strings.ReplaceAll(screen.String(), eraseLine, "|"); got != "|busy|half a line\n|busy|busy|" {
			t.Errorf("got %q", got)
		}
	})
}

func TestSilentProgressPassesEverything(t *testing.T) {
	var progress *Progress
	defer progress.Stop()
	if progress.Pass(os.Stdout) != os.Stdout {
		t.Error("the writer was wrapped")
	}
}
