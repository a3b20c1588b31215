package httpd

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

// gate holds every request for /wait until it is opened.
type gate struct{ entered, open chan bool }

func newGate() gate { return gate{make(chan bool, 100), make(chan bool)} }

func (g gate) handle(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/wait" {
		g.entered <- true
		select {
		case <-g.open:
		case <-r.Context().Done():
		}
	}
	sayPath(w, r)
}

func TestAFullQueueAnswers503(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.Workers, config.Queue = 2, 3
		gate := newGate()
		s := start(t, config, gate.handle)
		var admitted []*client
		for i := range 5 {
			admitted = append(admitted, s.get("/wait"))
			s.until(func(stats Stats) bool { return stats.Busy+stats.Queued == i+1 })
		}
		refused := s.dial().send(get("/") + get("/"))
		for range 2 {
			if wait := refused.expect(503, "").Header.Get("Retry-After"); wait != "1" {
				t.Errorf("Retry-After: %q", wait)
			}
		}
		if len(gate.entered) > 2 {
			t.Errorf("%d handlers run at once", len(gate.entered))
		}
		close(gate.open)
		for _, client := range admitted {
			client.expect(200, "/wait")
		}
		refused.send(get("/")).expect(200, "/")
	})
}

func TestAClientIsNotTurnedAwayByItsOwnLastRequest(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.Workers, config.Queue = 1, 0
		client := start(t, config, sayPath).dial()
		for range 300 {
			client.send(get("/")).expect(200, "/")
		}
	})
}

type workerHandler struct {
	requests int // unguarded, so the race detector sees any sharing
	closed   *atomic.Int64
}

func (h *workerHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.requests++
	sayPath(w, r)
}

func (h *workerHandler) Close() error {
	h.closed.Add(int64(h.requests))
	return nil
}

func TestAThousandBusyClientsSeeNoError(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		var handled atomic.Int64
		config.NewHandler = func() http.Handler { return &workerHandler{closed: &handled} }
		s := start(t, config, nil)
		clients := make([]*client, 1000)
		for i := range clients {
			clients[i] = s.dial()
		}
		for range 3 {
			for i, client := range clients {
				client.send(get(fmt.Sprint("/", i)))
			}
			for i, client := range clients {
				client.expect(200, fmt.Sprint("/", i))
			}
		}
		s.Shutdown()
		await(t, s.stopped)
		if handled.Load() != 3000 {
			t.Errorf("the workers' own handlers counted %d requests", handled.Load())
		}
	})
}

func TestSlowClientsHoldNoWorker(t *testing.T) {
	big := numbered(1 << 20)
	eachModel(t, func(t *testing.T, config Config) {
		config.Workers = 1
		s := start(t, config, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/big" {
				say(w, big)
			}
		})
		for range 5 {
			s.get("/big").head(http.MethodGet)
		}
		for range 100 {
			s.dial().send("GET / HT")
			s.dial().send(post("Content-Length: 100", "some"))
		}
		s.get("/").expect(200, "")
	})
}

func TestUploadsStayWithinTheBudget(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.MaxBuffered = 1 << 20
		s := start(t, config, sayPath)
		s.dial().send(post("Content-Length: 3000000", numbered(1_100_000))).expect(503, "")
		s.dial().send(post("Content-Length: 100000", numbered(100_000))).expect(200, "/")
	})
}

// budgetWatch notes what is charged when a response is queued, which is before any of it is sent.
type budgetWatch struct {
	server  *Server
	charged chan int64
}

func (w *budgetWatch) Answered(*Record) { w.charged <- w.server.buffered.Load() }

// Otherwise a client that had its answer could be refused for the sake of its own last upload.
func TestAnUploadLeavesTheBudgetBeforeItsAnswerIsSent(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.MaxBuffered = 1 << 20
		for status, request := range map[int]string{
			200: post("Content-Length: 800000", numbered(800_000)),
			400: post("Transfer-Encoding: chunked", "40000\r\n"+numbered(0x40000)+"\r\nno size\r\n"),
			503: post("Content-Length: 3000000", numbered(1_100_000)),
		} {
			watch := &budgetWatch{charged: make(chan int64, 1)}
			s := start(t, config, sayPath, func(s *Server) {
				watch.server = s
				s.Observe(watch)
			})
			s.dial().send(request).expect(status, "/")
			if charged := await(t, watch.charged); charged > 2*bigBuffer {
				t.Errorf("%d bytes were still charged when the %d was queued", charged, status)
			}
		}
	})
}

func TestPastTheBudgetAHandlerWaitsForItsReader(t *testing.T) {
	big := numbered(8 << 20)
	eachModel(t, func(t *testing.T, config Config) {
		config.MaxBuffered = 1 << 20
		var returned atomic.Bool
		client := start(t, config, func(w http.ResponseWriter, _ *http.Request) {
			say(w, big)
			returned.Store(true)
		}).dial()
		must(t, client.SetReadBuffer(256<<10)) // or the kernel may grow it to take all the rest
		body := client.send(get("/")).head(http.MethodGet).Body
		_, err := io.CopyN(io.Discard, body, 1<<20)
		must(t, err)
		if returned.Load() {
			t.Error("the response was left in memory")
		}
		if rest, err := io.ReadAll(body); err != nil || string(rest) != big[1<<20:] {
			t.Errorf("%d more bytes, %v", len(rest), err)
		}
	})
}

func TestAnIdleConnectionHoldsNoBuffer(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		s := start(t, config, echo)
		s.dial().send(post("Content-Length: 100000", numbered(100_000))).receive()
		s.until(func(stats Stats) bool { return stats.Connections == 1 && stats.Buffered == 0 })
	})
}

func TestShutdownFinishesRequestsInFlight(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.Workers = 1
		gate := newGate()
		s := start(t, config, gate.handle)
		idle := s.get("/")
		idle.expect(200, "/")
		running := s.get("/wait")
		await(t, gate.entered)
		queued, arriving := s.get("/queued"), s.dial().send("GET /arriving HT")
		s.Shutdown()
		idle.expectClosed()
		close(gate.open)
		arriving.send("TP/1.1\r\nHost: h\r\n\r\n")
		for path, client := range map[string]*client{"/wait": running, "/queued": queued, "/arriving": arriving} {
			if !client.expect(200, path).Close {
				t.Errorf("%s was not told that the connection ends", path)
			}
			client.expectClosed()
			client.Close()
		}
		await(t, s.stopped)
	})
}

func TestAbortDisconnectsAndStopsHandlers(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		gate := newGate()
		s := start(t, config, gate.handle)
		s.get("/wait")
		await(t, gate.entered)
		s.dial().send("GET")
		s.Abort()
		await(t, s.stopped)
	})
}

// countingPoller counts the turns of the loop.
type countingPoller struct {
	poll.Poller
	waits *atomic.Int64
}

func (p countingPoller) Wait(events []poll.Event, deadline time.Time) (int, error) {
	p.waits.Add(1)
	return p.Poller.Wait(events, deadline)
}

// This test lowers the limit of the whole process, so it must not run beside another.
func TestRunningOutOfDescriptorsCausesNoSpin(t *testing.T) {
	for _, model := range Models {
		t.Run(string(model), func(t *testing.T) {
			var waits atomic.Int64
			config := Defaults()
			config.Model = model
			config.newPoller = func() (poll.Poller, error) {
				poller, err := poll.New()
				return countingPoller{poller, &waits}, err
			}
			s := start(t, config, sayPath)
			socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
			must(t, err)
			defer unix.Close(socket)

			var limit syscall.Rlimit
			must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
			restore := func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }
			defer restore()
			must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 0, Max: limit.Max}))
			began := time.Now()
			must(t, unix.Connect(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: s.Addr().(*net.TCPAddr).Port}))
			s.until(func(Stats) bool { return waits.Load() >= 8 })
			if took := time.Since(began); took < 2*acceptPause || !strings.Contains(s.warnings(), "ulimit") {
				t.Errorf("eight turns took %v; warnings: %q", took, s.warnings())
			}
			restore()
			s.until(func(stats Stats) bool { return stats.Connections == 1 })
		})
	}
}

func TestIdleConnectionsMakeRoomForWaitingClients(t *testing.T) {
	config := Defaults()
	config.SendTimeout = brief // for frequent sweeps
	s := start(t, config, sayPath, func(s *Server) { s.room = 1 })
	for range 3 {
		s.get("/").expect(200, "/")
	}
}

func TestARetiringServerAnswersItsOwnClientsAndLeavesNewOnes(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		var file int
		var err error
		s := start(t, config, sayPath, func(s *Server) { file, err = unix.Dup(s.listener) })
		must(t, err)
		defer unix.Close(file)
		kept, silent := s.get("/a"), s.dial()
		kept.expect(200, "/a")
		s.until(func(stats Stats) bool { return stats.Connections == 2 })
		s.Retire()
		if !kept.send(get("/b")).expect(200, "/b").Close {
			t.Error("the client was not told to close")
		}
		kept.Close()
		silent.expectClosed()
		s.get("/c")
		await(t, s.stopped)
		waiting, _, err := acceptSocket(file)
		must(t, err)
		unix.Close(waiting)
	})
}
