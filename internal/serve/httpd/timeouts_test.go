package httpd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const brief = 40 * time.Millisecond

func TestASilentClientIsDisconnected(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.HeaderTimeout = brief
		start(t, config, sayPath).dial().expectClosed()
	})
}

func TestAnIdleConnectionIsClosed(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.IdleTimeout = brief
		client := start(t, config, sayPath).get("/")
		client.expect(200, "/")
		client.expectClosed()
	})
}

func TestATrickleDoesNotPutOffATimeOut(t *testing.T) {
	trickle := func(t *testing.T, config Config, beginning string) {
		client := start(t, config, sayPath).get("/")
		client.expect(200, "/")
		client.send(beginning)
		go func() {
			for range time.Tick(brief / 8) {
				if _, err := client.Write([]byte("a")); err != nil {
					return
				}
			}
		}()
		client.expect(408, "")
	}
	eachModel(t, func(t *testing.T, config Config) {
		config.BodyTimeout = brief
		trickle(t, config, post("Content-Length: 1000000", ""))
		config.HeaderTimeout = 10 * brief
		trickle(t, config, "GET / HTTP/1.1\r\nX: ")
	})
}

func TestAReaderThatStallsIsCutOffAndNeverBufferedFor(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.SendTimeout = brief
		failure := make(chan error, 1)
		var s atomic.Pointer[testServer]
		s.Store(start(t, config, func(w http.ResponseWriter, _ *http.Request) {
			var err error
			for piece := make([]byte, 10_000); err == nil; _, err = w.Write(piece) {
				if held := s.Load().Stats().Buffered; held > 4*bigBuffer {
					t.Errorf("%d bytes are buffered", held)
					break
				}
			}
			failure <- err
		}))
		s.Load().get("/")
		if err := await(t, failure); !errors.Is(err, net.ErrClosed) {
			t.Errorf("the handler's write gave %v", err)
		}
	})
}

func TestAnOverdueHandlerIsToldToStop(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.Workers, config.HandlerTimeout, config.Grace = 1, brief, patience
		contexts := make(chan context.Context, 2)
		s := start(t, config, func(w http.ResponseWriter, r *http.Request) {
			contexts <- r.Context()
			<-r.Context().Done()
			say(w, "late")
		})
		client := s.dial().send(get("/1") + get("/2"))
		client.expect(504, "")
		client.expect(504, "")
		if first, second := <-contexts, <-contexts; first == second || !errors.Is(context.Cause(first), context.DeadlineExceeded) {
			t.Errorf("contexts %v and %v", first, second)
		}
		if !strings.Contains(s.warnings(), "GET /2: the handler took over 40ms") {
			t.Errorf("warnings: %q", s.warnings())
		}
	})
}

// The stuck handler wakes when another client has its descriptor's number and another request its
// lane. It must neither reach the one nor see the other.
func TestAStuckHandlerLosesItsClientAndCanDoNoHarm(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.Workers, config.HandlerTimeout, config.Grace = 1, 10*brief, brief
		release, woke := make(chan bool), make(chan string)
		s := start(t, config, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				sayPath(w, r)
				return
			}
			<-release
			say(w, "late")
			w.(http.Flusher).Flush()
			body, _ := io.ReadAll(r.Body)
			woke <- r.Method + r.Header.Get("X") + string(body)
		})
		s.dial().send(post("X: 1\r\nContent-Length: 4", "body")).expectClosed()
		next := s.get("/next")
		next.expect(200, "/next")
		close(release)
		if got := await(t, woke); got != "POST1body" {
			t.Errorf("the stuck handler's request became %q", got)
		}
		next.send(get("/again")).expect(200, "/again")
		if replaced := s.Stats().Replaced; replaced != 1 {
			t.Errorf("%d workers were replaced", replaced)
		}
	})
}

// Handlers end just as their time-out, their grace and the connection's own time-outs do. A second
// close would show as a wrong count, or as another client's answer.
func TestWorkersAndTimersMayRaceToClose(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.HandlerTimeout, config.Grace, config.IdleTimeout = time.Millisecond, time.Millisecond, time.Millisecond
		var calls atomic.Int64
		s := start(t, config, func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Duration(calls.Add(1)%8) * 500 * time.Microsecond)
			sayPath(w, r)
		})
		var clients sync.WaitGroup
		for i := range 200 {
			path := fmt.Sprintf("/%03d", i)
			client := s.get(path)
			clients.Go(func() {
				all, _ := io.ReadAll(client)
				if text := string(all); strings.Count(text, "HTTP/1.1") > 1 || strings.Contains(text, "200 OK") && !strings.HasSuffix(text, path) {
					t.Errorf("%s got %q", path, text)
				}
			})
		}
		clients.Wait()
		s.until(func(stats Stats) bool { return stats.Connections == 0 })
	})
}
