package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/team"
)

// lastLineFrom gives the end of the answer of a lead with so many helpers, and how many jobs those did.
func lastLineFrom(t *testing.T, helpers int, route string, request any) (line string, answers int64) {
	t.Helper()
	body, _ := json.Marshal(request)
	serve := func(member *team.Team) string {
		response := httptest.NewRecorder()
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api/"+route, bytes.NewReader(body))
		Handler().ServeHTTP(response, WithTeam(r, member))
		return strings.TrimSpace(response.Body.String())
	}
	var lead *team.Team
	var working, ready sync.WaitGroup
	var answered atomic.Int64
	inbox := make(chan team.Message, 1000)
	if helpers > 0 {
		lead = &team.Team{Inbox: inbox}
	}
	for i := range helpers {
		own := make(chan team.Message, 1000)
		lead.Peers = append(lead.Peers, func(data []byte) { own <- team.Message{Data: data} })
		ready.Add(1)
		working.Go(func() {
			serve(&team.Team{Helping: true, Inbox: own, Peers: []func([]byte){func(data []byte) {
				inbox <- (team.Message{From: i, Data: data})
				if len(data) == 0 {
					ready.Done()
				} else {
					answered.Add(1)
				}
			}}})
		})
	}
	ready.Wait()
	answer := serve(lead)
	if lead != nil {
		lead.Dismiss()
	}
	working.Wait()
	return answer[strings.LastIndex(answer, "\n")+1:], answered.Load()
}

func TestATeamGivesTheReportOfOneEngine(t *testing.T) {
	const counter = `import { assert, outcome, shared, task } from "hocket";
const n = shared(0);
for (const rounds of [1, 2]) task(function* () { for (let i = 0; i < rounds; i++) yield* n.set((yield* n.get()) + 1); });
`
	const queue = `import { loadTest, param, random, sleep, task } from "hocket";
const workers = param("workers", 1);
task(() => loadTest(() => sleep(random.exp(100)), { perSecond: 20, count: 100, workers }));`
	explore := func(source string) any { return ExploreRequest{Program: Program{Source: source}, Budget: maxBudget} }
	sweep := func(target string) any {
		axes := []SweepAxis{{"workers", "0..4"}}
		return SweepRequest{Program: Program{Source: queue}, Axes: axes, Seeds: 2, Targets: []string{target}}
	}
	for _, c := range []struct {
		route, want string
		request     any
	}{
		{"explore", `"verdict":"pass"`, explore(counter + "outcome(() => n.peek());")},
		{"explore", `"verdict":"failure"`, explore(counter + "outcome(() => assert(n.peek() !== 1));")},
		{"explore", "stood for all", explore(counter + "for (let i = 0; i < 5; i++) task(function* () { yield; yield; });")},
		{"sweep", `"answers":`, sweep("wait.p95<200")},
		{"sweep", `"error":`, sweep("wiat.p95<200")},
	} {
		alone, _ := lastLineFrom(t, 0, c.route, c.request)
		together, answers := lastLineFrom(t, 3, c.route, c.request)
		if together != alone || answers == 0 || !strings.Contains(alone, c.want) {
			t.Errorf("alone: %s\nwith %d answers from helpers: %s", alone, answers, together)
		}
	}
}
