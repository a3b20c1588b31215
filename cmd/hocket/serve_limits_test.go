package main

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

const withLimits = `const ring = []; ring.push(ring);
const endless = { get next() { return this.next; } };
const routes = {
  bytes: (body) => new Uint8Array(JSON.parse(body)),
  from: (body) => Uint8Array.from(JSON.parse(body)),
  apply: (body) => Math.max.apply(null, JSON.parse(body)),
  computed: (body) => "x"[body](1e12),
  pattern: (body) => new RegExp(body.repeat(1e6) + ")".repeat(1e6)),
  flat: () => ring.flat(Infinity),
  getter: () => endless.next,
};
export const handle = ({ path, body }) => (path === "/" ? "fine" : routes[path.slice(1)](body));`

func TestServeAnswers500AtALimitAndLogsTheLine(t *testing.T) {
	t.Parallel()
	s, _, address := servingSource(t, withLimits, "--workers", "256", "--timeout", "0")
	const huge = `{"length":1e12}`
	for _, c := range []struct{ path, body, logged string }{
		{"/bytes", huge, `app.js:4:.*may have at most`},
		{"/from", huge, `app.js:5:.*may have at most`},
		{"/apply", huge, `app.js:6:.*may have at most`},
		{"/computed", "repeat", `app.js:7:.*may have at most`},
		{"/pattern", "(", `app.js:8:.*a regular expression may`},
		{"/flat", "", `app.js:9:.*holds itself`},
	} {
		if response, _ := s.fetch(http.MethodPost, address+c.path, c.body); response.StatusCode != http.StatusInternalServerError {
			t.Errorf("%s: got %s", c.path, response.Status)
		}
		s.hear(c.logged)
	}
	var answers []io.Reader
	for range 256 {
		answers = append(answers, s.send(address, "/getter"))
	}
	s.hear(`app.js:2:.*calls nest more than`)
	for _, answer := range answers {
		if start, _ := io.ReadAll(io.LimitReader(answer, 12)); !strings.HasSuffix(string(start), " 500") {
			t.Fatalf("/getter: got %q", start)
		}
	}
	s.expect(address, "fine")
}
