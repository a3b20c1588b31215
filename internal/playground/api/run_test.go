package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/search"
)

const twoWriters = `import { task, param, outcome, assert } from "hocket";
let text = param("start", "");
for (const letter of "ab") task(function* () { text += letter; yield; text += letter; assert(text !== "abba"); });
outcome(() => text);`

type lastLine struct {
	Result RunResult
	Report search.Report
}

func ask(ctx context.Context, t *testing.T, route string, request any) (before string, last lastLine) {
	t.Helper()
	body, _ := json.Marshal(request)
	response := httptest.NewRecorder()
	Handler().ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/"+route, bytes.NewReader(body)))
	text := strings.TrimSuffix(response.Body.String(), "\n")
	cut := strings.LastIndex(text, "\n") + 1
	if err := json.Unmarshal([]byte(text[cut:]), &last); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return text[:cut], last
}

func TestSteeringMakesATokenThatReplaysWithItsParameters(t *testing.T) {
	program := Program{File: "t.js", Source: twoWriters, Params: map[string]any{"start": ">", "gone": 1}}
	_, steered := ask(t.Context(), t, "run", RunRequest{Program: program, Steer: &Steer{Turn: 2, Task: 1}})
	_, again := ask(t.Context(), t, "run", RunRequest{Program: Program{Source: twoWriters}, Replay: steered.Result.Replay})
	if string(steered.Result.Outcome) != `"\u003eaabb"` || string(again.Result.Outcome) != string(steered.Result.Outcome) {
		t.Errorf("steered: %s; replayed: %s", steered.Result.Outcome, again.Result.Outcome)
	}
	if trace, last := ask(t.Context(), t, "run", RunRequest{Program: program, Steer: &Steer{Turn: 2, Task: 3}}); trace != "" || last.Result.Verdict != "invalid" {
		t.Errorf("a task that is not ready: %+v", last.Result)
	}
}

func TestASearchedFailureReplaysAsAProblemInPlace(t *testing.T) {
	program := Program{File: "t.js", Source: twoWriters}
	_, found := ask(t.Context(), t, "explore", ExploreRequest{Program: program})
	trace, last := ask(t.Context(), t, "run", RunRequest{Program: program, Replay: found.Report.Failure.Replay})
	if last.Result.Verdict != "assert" || last.Result.Problems[0].Line != 3 || !strings.Contains(trace, `{"kind":"verdict","task":1,"op":"assert"`) {
		t.Errorf("%+v after\n%s", last.Result, trace)
	}
}

func TestColumnsCountAsAnEditorDoes(t *testing.T) {
	_, last := ask(t.Context(), t, "run", RunRequest{Program: Program{Source: "\nlet s = '🙂é', = 1"}})
	if p := last.Result.Problems[0]; last.Result.Verdict != "invalid" || p.Line != 2 || p.Column != 16 {
		t.Errorf("%+v", last.Result)
	}
}

func TestARunStopsWhenItsClientHasGone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, last := ask(ctx, t, "run", RunRequest{Program: Program{Source: "for (;;);"}}); last.Result.Verdict != "interrupted" {
		t.Errorf("%+v", last.Result)
	}
}

func TestBodiesThatAreNoRequestAreRefused(t *testing.T) {
	for _, route := range []string{"run", "explore", "perfetto"} {
		response := httptest.NewRecorder()
		Handler().ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/api/"+route, strings.NewReader("[")))
		if response.Code != http.StatusBadRequest {
			t.Errorf("%s: status %d", route, response.Code)
		}
	}
}
