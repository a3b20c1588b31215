package scripted

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/serve/httpd"
)

// listener has the head of a response, whose body is still to be read.
type listener struct {
	*http.Response
	t *testing.T
}

func (s *served) open(path string) listener {
	s.t.Helper()
	response, err := (&http.Client{Transport: &http.Transport{}, Timeout: time.Minute}).Get(s.url + path)
	must(s.t, err)
	s.t.Cleanup(func() { response.Body.Close() })
	return listener{response, s.t}
}

func (l listener) expect(want string) {
	l.t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(l.Body, got); err != nil || string(got) != want {
		l.t.Fatalf("got %q and %v, want %q", got, err, want)
	}
}

func (l listener) expectRest(want string) {
	l.t.Helper()
	if got, err := io.ReadAll(l.Body); err != nil || string(got) != want {
		l.t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

const broadcaster = `const listeners = new Set();
export default { async fetch(request) {
	const { pathname, search } = new URL(request.url);
	if (pathname === "/listen") {
		let own;
		request.signal.onabort = () => console.log("aborted");
		return new Response(new ReadableStream({
			start(controller) { listeners.add(own = controller) },
			cancel() { listeners.delete(own); console.log("cancelled") },
		}), { headers: { "content-type": "text/event-stream" } });
	}
	if (pathname === "/wait") {
		await new Promise((resolve) => { request.signal.onabort = resolve; console.log("waiting") });
		return new Response(request.signal.reason.name);
	}
	if (pathname === "/overdue") await sleep(1e6);
	for (const listener of listeners) {
		if (pathname === "/say") listener.enqueue(new TextEncoder().encode(search.slice(1)));
		if (pathname === "/close") listener.close();
		if (pathname === "/break") listener.error(new Error("half way"));
	}
	return new Response(String(listeners.size));
} }`

func TestEventsArriveAsTheyHappenAndHoldNoWorker(t *testing.T) {
	inEachModel(t, func(t *testing.T, model func(*App, *httpd.Config)) {
		s := serve(t, broadcaster, model, overdueSoon)
		first, second := s.open("/listen"), s.open("/listen")
		s.expect("/say?one", 200, "2")
		first.expect("one")
		second.expect("one")
		first.Body.Close()
		s.hear("aborted")
		s.hear("cancelled")
		s.expect("/overdue", 504, "") // the stream is older than the time-out now
		s.expect("/say?two", 200, "1")
		s.expect("/close", 200, "1")
		second.expectRest("two")
	})
}

func TestAStreamThatFailsIsNotTakenForWhole(t *testing.T) {
	s := serve(t, broadcaster)
	l := s.open("/listen")
	s.expect("/break", 200, "1")
	if _, err := io.ReadAll(l.Body); err == nil {
		t.Error("the body ended well")
	}
	s.hear("half way")
}

func TestEventsOfAnEarlierVersionEnd(t *testing.T) {
	t.Parallel()
	var app *App
	s := serve(t, broadcaster, overdueSoon, func(own *App, _ *httpd.Config) { app = own })
	l := s.open("/listen")
	must(t, app.Load((*app.current.Load())[0].program))
	s.hear("cancelled")
	if _, err := io.ReadAll(l.Body); err == nil {
		t.Error("the body ended well")
	}
}

func TestHEADCancelsAStream(t *testing.T) {
	s := serve(t, broadcaster)
	response, err := http.Head(s.url + "/listen")
	must(t, err)
	response.Body.Close()
	if response.StatusCode != http.StatusOK || response.ContentLength != -1 {
		t.Errorf("got %v", response)
	}
	s.hear("cancelled")
}

func TestTheSignalAbortsWhenTheClientClosesItsSide(t *testing.T) {
	inEachModel(t, func(t *testing.T, model func(*App, *httpd.Config)) {
		s := serve(t, broadcaster, model)
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		must(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, "GET /wait HTTP/1.1\r\nHost: h\r\n\r\n")
		must(t, err)
		s.hear("waiting")
		must(t, conn.(*net.TCPConn).CloseWrite())
		if got, _ := io.ReadAll(conn); !strings.HasSuffix(string(got), "\r\n\r\nAbortError") {
			t.Errorf("got %q", got)
		}
	})
}

func TestAStreamWaitsForItsReader(t *testing.T) {
	const chunk, chunks = 64 << 10, 600
	inEachModel(t, func(t *testing.T, model func(*App, *httpd.Config)) {
		s := serve(t, `let made = 0;
		export const handle = ({ path }) => path === "/made" ? String(made) : new Response(new ReadableStream({
			pull(controller) { made < 600 ? controller.enqueue(new Uint8Array(65536).fill(made++)) : controller.close() },
		}))`, model)
		l := s.open("/")
		for before, now := "", "0"; now != before; time.Sleep(50 * time.Millisecond) {
			before = now
			_, now = s.get("/made")
			if made, _ := strconv.Atoi(now); made > chunks/2 {
				t.Fatalf("%d chunks were made, and none read", made)
			}
		}
		for i := range chunks {
			l.expect(strings.Repeat(string([]byte{byte(i)}), chunk))
		}
		l.expectRest("")
	})
}
