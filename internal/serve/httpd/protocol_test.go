package httpd

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestPipelinedRequestsAreAnsweredInOrder(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		var requests strings.Builder
		for i := range 500 {
			requests.WriteString(get(fmt.Sprint("/", i)))
		}
		client := start(t, config, sayPath).dial().send(requests.String())
		for i := range 500 {
			client.expect(200, fmt.Sprint("/", i))
		}
	})
}

func TestInputBeforeAHalfCloseIsAnswered(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		big := numbered(2 << 20)
		s := start(t, config, func(w http.ResponseWriter, r *http.Request) { say(w, r.URL.Path+big) })
		client := s.dial().send(get("/1") + get("/2") + post("Content-Length: 5", "cut"))
		must(t, client.CloseWrite())
		client.expect(200, "/1"+big)
		client.expect(200, "/2"+big)
		client.expect(400, "")
		client.expectClosed()
	})
}

func TestEitherSideMayEndTheConnection(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		s := start(t, config, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/close" {
				w.Header().Set("Connection", "close")
			}
		})
		for _, request := range []string{withHeaders("Connection: TE, Close"), "GET / HTTP/1.0\r\n\r\n", get("/close")} {
			client := s.dial().send(request + get("/unanswered"))
			if !client.expect(200, "").Close {
				t.Errorf("no Connection: close for %q", request)
			}
			client.expectClosed()
		}
		client := s.dial()
		for range 2 {
			response := client.send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").expect(200, "")
			if got := response.Header.Get("Connection"); got != "keep-alive" {
				t.Errorf("Connection: %q", got)
			}
		}
	})
}

func TestContinueIsSentOnlyToAClientThatWaits(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		client := start(t, config, echo).dial()
		client.send(post("Content-Length: 2\r\nExpect: 100-Continue", "")).expect(100, "")
		client.send("hi").expect(200, "POST h /? [] hi []")
		client.send(post("Content-Length: 2\r\nExpect: 100-continue", "hi")).expect(200, "POST h /? [] hi []")
	})
}

func TestHeadAndBodilessStatusesSendNoBody(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		client := start(t, config, func(w http.ResponseWriter, r *http.Request) {
			status, _ := strconv.Atoi(r.URL.Path[1:])
			w.WriteHeader(status)
			say(w, "hello")
		}).dial()
		client.send("HEAD /200 HTTP/1.1\r\nHost: h\r\n\r\n" + get("/204") + get("/205") + get("/304") + get("/201"))
		if head := client.head(http.MethodHead); head.ContentLength != 5 {
			t.Errorf("HEAD has length %d", head.ContentLength)
		}
		client.expect(204, "")
		client.expect(205, "")
		client.expect(304, "")
		date, err := http.ParseTime(client.expect(201, "hello").Header.Get("Date"))
		if err != nil || time.Since(date).Abs() > patience {
			t.Errorf("Date: %v, %v", date, err)
		}
	})
}

func TestAFlushedPieceArrivesWhileTheHandlerRuns(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		seen := make(chan bool)
		s := start(t, config, func(w http.ResponseWriter, _ *http.Request) {
			say(w, "one")
			w.(http.Flusher).Flush()
			<-seen
			w.(http.Flusher).Flush()
			say(w, "two")
		})
		for _, request := range []string{get("/"), "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"} {
			response := s.dial().send(request).head(http.MethodGet)
			first := make([]byte, 3)
			_, err := io.ReadFull(response.Body, first)
			must(t, err)
			seen <- true
			rest, err := io.ReadAll(response.Body)
			if got := string(first) + string(rest); got != "onetwo" || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
		}
	})
}

// Big bodies take many partial reads and writes, and the connection must be armed for each
// direction in turn.
func TestBigBodiesSurviveInBothDirections(t *testing.T) {
	text := numbered(3 << 20)
	eachModel(t, func(t *testing.T, config Config) {
		client := start(t, config, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				_, _ = io.Copy(w, r.Body)
				return
			}
			for line := range strings.Lines(text) {
				say(w, line)
			}
		}).dial()
		client.send(post(fmt.Sprint("Content-Length: ", len(text)), text)).expect(200, text)
		client.send(get("/in-pieces")).expect(200, text)
		client.send(post(chunked, fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(text), text))).expect(200, text)
	})
}

func TestARefusalReachesAClientThatIsStillSending(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.MaxBody = 10
		start(t, config, echo).dial().send(post("Content-Length: 500000", numbered(500_000))).expect(413, "")
	})
}

func TestAFailingHandlerGives500AndTheServerGoesOn(t *testing.T) {
	failures := map[string]func(http.ResponseWriter){
		"panic: boom":        func(w http.ResponseWriter) { say(w, "half"); panic("boom") },
		"line break":         func(w http.ResponseWriter) { w.Header().Set("X", "a\r\nInjected: 1") },
		"name of a header":   func(w http.ResponseWriter) { w.Header()["Injected: 1\r\nX"] = []string{"a"} },
		"not a final status": func(w http.ResponseWriter) { w.WriteHeader(42) },
		"wrote 1 of the 2":   func(w http.ResponseWriter) { w.Header().Set("Content-Length", "2"); say(w, "a") },
		"more than":          func(w http.ResponseWriter) { w.Header().Set("Content-Length", "2"); say(w, "abc") },
	}
	eachModel(t, func(t *testing.T, config Config) {
		config.Workers = 1
		s := start(t, config, func(w http.ResponseWriter, r *http.Request) {
			if fail := failures[r.Header.Get("X")]; fail != nil {
				fail(w)
			}
		})
		client := s.dial()
		for warning := range failures {
			response := client.send(withHeaders("X: "+warning)).expect(500, "")
			if response.Header.Get("Injected") != "" || !strings.Contains(s.warnings(), warning) {
				t.Errorf("%s: headers %v, warnings %q", warning, response.Header, s.warnings())
			}
			client.send(get("/")).expect(200, "")
		}
	})
}

func TestAHandlerCannotChangeTheFraming(t *testing.T) {
	client := start(t, Defaults(), func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["transfer-encoding"] = []string{"chunked"}
		say(w, "plain")
	}).get("/")
	client.expect(200, "plain")
}

func TestAFailureInMidStreamDoesNotLookLikeSuccess(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		seen := make(chan bool)
		s := start(t, config, func(w http.ResponseWriter, _ *http.Request) {
			w.(http.Flusher).Flush()
			<-seen
			panic("boom")
		})
		for _, request := range []string{get("/"), "GET / HTTP/1.0\r\n\r\n"} {
			response := s.dial().send(request).head(http.MethodGet)
			seen <- true
			if _, err := io.ReadAll(response.Body); err == nil {
				t.Errorf("the body of %q ended well", request)
			}
		}
	})
}

func TestAFileIsSentWithoutHoldingAWorker(t *testing.T) {
	text := numbered(8 << 20)
	eachModel(t, func(t *testing.T, config Config) {
		path := filepath.Join(t.TempDir(), "big")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		config.Workers = 1
		s := start(t, config, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
		stalled := s.get("/")
		response := stalled.head(http.MethodGet)
		s.dial().send(withHeaders("Range: bytes=1001-3000000")).expect(206, text[1001:3000001])
		if held := s.Stats().Buffered; held > bigBuffer*4 {
			t.Errorf("%d bytes are buffered", held)
		}
		must(t, os.Truncate(path, 0))
		if _, err := io.ReadAll(response.Body); err == nil {
			t.Error("a file that shrank was sent as if whole")
		}
	})
}
