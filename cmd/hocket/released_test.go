package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/core/trace"
)

// Each folder of testdata/released holds what one release stored, and never changes.
const releasedFiles = "testdata/released/*/"

// storedReplay is a token, and what the release that issued it replayed it to.
type storedReplay struct {
	File, Token, Stdout, Verdict string
	Status                       int
	// Turns lists the task of each turn.
	Turns []int
}

func readTrace(t *testing.T, path string) (turns []int, verdict string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	_, events, err := trace.Read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for event, err := range events {
		count++
		if err != nil {
			t.Fatal(err)
		}
		switch event.Kind {
		case trace.Turn:
			turns = append(turns, event.Task)
		case trace.Verdict:
			verdict = event.Text
		}
	}
	if lines := bytes.Count(data, []byte("\n")); count != lines-1 {
		t.Errorf("%s: read %d events from %d lines", path, count, lines)
	}
	return turns, verdict
}

func TestTokensOfEveryReleaseReplayAsTheyDid(t *testing.T) {
	lists, _ := filepath.Glob(releasedFiles + "replays.json")
	if len(lists) == 0 {
		t.Fatal("no fixtures")
	}
	for _, list := range lists {
		var replays []storedReplay
		if data, err := os.ReadFile(list); err != nil || json.Unmarshal(data, &replays) != nil {
			t.Fatal("cannot read ", list)
		}
		for _, want := range replays {
			t.Run(want.File, func(t *testing.T) {
				t.Parallel()
				file, _ := filepath.Abs(filepath.Join(filepath.Dir(list), want.File))
				traced := filepath.Join(t.TempDir(), "trace")
				status, stdout, stderr := runInCases("run", file, "--replay", want.Token, "--trace", traced)
				turns, verdict := readTrace(t, traced)
				if status != want.Status || stdout != want.Stdout || verdict != want.Verdict || !slices.Equal(turns, want.Turns) {
					t.Errorf("%s: status %d, turns %v\n%s%s", want.Token, status, turns, stdout, stderr)
				}
			})
		}
	}
}

func TestTracesOfEveryReleaseOpenWhole(t *testing.T) {
	paths, _ := filepath.Glob(releasedFiles + "*.trace")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		if _, verdict := readTrace(t, path); strings.TrimSpace(verdict) == "" {
			t.Errorf("%s has no verdict", path)
		}
	}
}
