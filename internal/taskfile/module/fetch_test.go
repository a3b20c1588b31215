package module

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

func TestMockFetchAnswersAsAServerWould(t *testing.T) {
	checkPrints(t, []printCase{
		{"there and back", `mockFetch(async (r) => Response.json([r.method, r.url, r.headers.get("x"), await r.text()], { status: 201 }));
			const r = await fetch("/a#b", { method: "PUT", headers: { X: 1 }, body: "b" }); say(r.status, r.url, await r.text())`,
			`201 http://localhost/a ["PUT","http://localhost/a","1","b"]`},
		{"HEAD has no body, and no fragment is sent", `mockFetch((r) => new Response("body", { headers: { url: r.url } }));
			const r = await fetch("/x#top", { method: "HEAD" }); say(r.url, r.headers.get("url"), r.body, r.type)`,
			"http://localhost/x http://localhost/x null basic"},
		{"one response serves many calls", `const same = new Response("x"); mockFetch(() => same);
			for (const _ of "ab") say(await (await fetch("/")).text())`, "x|x"},
		{"an aborted call still takes effect", `mockFetch(async (r) => { await sleep(9); say("done", r.signal.aborted); return new Response(); });
			await fetch("/", { signal: AbortSignal.timeout(5) }).catch((e) => say(e.name, now()))`, "TimeoutError 5|done true"},
		{"one that is aborted already is not sent", `mockFetch(() => say("sent"));
			await fetch("/", { signal: AbortSignal.abort() }).catch((e) => say(e.name))`, "AbortError"},
		{"a redirect leaves the secrets behind", `
			mockFetch((r) => r.url.includes("//a") ? Response.redirect("http://b/", 303) : new Response(r.method + r.headers.get("authorization")));
			const options = { method: "POST", body: "x", headers: { authorization: "s" } }, r = await fetch("http://a/", options);
			say(r.url, r.redirected, await r.text(), (await fetch("http://a/", { redirect: "manual" })).status)`, "http://b/ true GETnull 303"},
		{"redirects end", `mockFetch(() => Response.redirect("http://a/")); await fetch("/").catch((e) => say(e.name, e.cause.message))`,
			"TypeError redirect count exceeded"},
		{"the handler gives a Response", `mockFetch(() => ({})); await fetch("/").catch((e) => say(e.message))`,
			"the handler of mockFetch must give a Response, not {}"},
	})
}

func TestFetchWithoutANetworkNamesTheCure(t *testing.T) {
	_, verdict, message := runSource("\nawait fetch('http://a/').catch(() => {});", taskfile.Options{})
	if verdict != "error" || !strings.Contains(message, "t.ts:2:") || !strings.Contains(message, "mockFetch") {
		t.Errorf("%s: %s", verdict, message)
	}
}

func TestRealFetchGoesOutsideDespiteAMock(t *testing.T) {
	outside := &taskfile.Outside{
		Background: func(_, _ string, function func(context.Context) (any, error)) *kernel.Op {
			return kernel.Done(function(t.Context()))
		},
		Fetch: func(_ context.Context, r *taskfile.HTTPRequest) (*taskfile.HTTPResponse, error) {
			if r.Method == http.MethodGet {
				return nil, errors.New("refused")
			}
			return &taskfile.HTTPResponse{Status: 404, Headers: []taskfile.Header{{Name: "X-Url", Value: r.URL}}, Body: r.Body}, nil
		},
	}
	printed, _, message := runSource(everything()+`mockFetch(() => new Response("mock"));
		const r = await fetch("http://a/", { method: "POST", body: new Blob(["é"]).stream() });
		console.log(r.status, r.headers.get("x-url"), await r.text());
		await fetch("http://a/").catch((e) => console.log(e.name, e.cause.message))`, taskfile.Options{Real: outside})
	if want := "404 http://a/ é|TypeError refused"; printed != want {
		t.Errorf("printed %q, want %q\n%s", printed, want, message)
	}
}

func TestRandomBytesFollowTheSeedOnlyWhenSimulated(t *testing.T) {
	draw := func(options taskfile.Options) string {
		printed, _, _ := runSource(`console.log(crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(1))[0])`, options)
		return printed
	}
	real := taskfile.Options{Seed: 1, Real: &taskfile.Outside{}}
	if first := draw(taskfile.Options{Seed: 1}); first != draw(taskfile.Options{Seed: 1}) || first == draw(taskfile.Options{Seed: 2}) {
		t.Errorf("%q does not depend on the seed alone", first)
	} else if secure := draw(real); secure == first || secure == draw(real) {
		t.Errorf("a real run drew %q twice", secure)
	}
}
