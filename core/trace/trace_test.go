package trace_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/core/trace"
)

func fixture(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readAll(data []byte) (header trace.Header, all []trace.Event, err error) {
	header, events, err := trace.Read(bytes.NewReader(data))
	if err != nil {
		return header, nil, err
	}
	for event, err := range events {
		if err != nil {
			return header, all, err
		}
		all = append(all, event)
	}
	return header, all, nil
}

func TestATraceOfVersion1OpensWhole(t *testing.T) {
	stored := fixture(t)
	for _, saved := range [][]byte{stored, bytes.ReplaceAll(stored, []byte("\n"), []byte("\r\n")), append([]byte("\uFEFF"), stored...), bytes.TrimSpace(stored)} {
		header, events, err := readAll(saved)
		var again bytes.Buffer
		writer := trace.NewWriter(&again, header)
		for _, event := range events {
			writer.Write(event)
		}
		if err := errors.Join(err, writer.Flush()); err != nil || !bytes.Equal(again.Bytes(), stored) {
			t.Errorf("%v; written again, it is\n%s", err, &again)
		}
	}
}

func TestATraceThatWasCutOffKeepsItsWholeLines(t *testing.T) {
	stored := fixture(t)
	_, events, err := readAll(stored[:len(stored)-10])
	if !errors.Is(err, io.ErrUnexpectedEOF) || len(events) != bytes.Count(stored, []byte("\n"))-2 {
		t.Errorf("%d events, then %v", len(events), err)
	}
}

func TestOtherFilesAndNewerVersionsAreRefused(t *testing.T) {
	for text, want := range map[string]string{"": "not a Hocket trace", `{"a":1}`: "not a Hocket trace", `{"format":"hocket-trace","version":2}`: "upgrade"} {
		if _, _, err := readAll([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTheChromeFormHasEveryTurnAndNoOverlap(t *testing.T) {
	header, events, _ := trace.Read(bytes.NewReader(fixture(t)))
	var out bytes.Buffer
	var file struct {
		TraceEvents []struct {
			Ph, Name, Cat string
			Pid, Tid      int
			Ts, Dur       float64
			Args          struct{ Name string }
		}
	}
	if err := errors.Join(trace.WriteChrome(&out, header, events), json.Unmarshal(out.Bytes(), &file)); err != nil {
		t.Fatal(err)
	}
	turns, free, names := 0, map[[2]int]float64{}, []string{}
	for _, e := range file.TraceEvents {
		names = append(names, e.Name, e.Args.Name)
		if e.Cat == "turn" {
			turns++
		}
		if track := [2]int{e.Pid, e.Tid}; e.Ph == "X" {
			if e.Ts < free[track] {
				t.Errorf("%+v overlaps the slice before it", e)
			}
			free[track] = e.Ts + e.Dur
		}
	}
	if want := bytes.Count(fixture(t), []byte(`"kind":"turn"`)); turns != want {
		t.Errorf("%d turns, want %d", turns, want)
	}
	for _, want := range []string{"first 1", "waits for lock", "processor", "lane 1"} {
		if !slices.Contains(names, want) {
			t.Errorf("nothing is called %q", want)
		}
	}
}
