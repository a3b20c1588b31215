package httpd

import (
	"context"
	"errors"
	"math"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/system/poll"
)

const never = time.Duration(math.MaxInt64)

// Server is a listening socket, and all that serves it.
type Server struct {
	config    Config
	address   net.Addr
	poller    poll.Poller
	epoch     time.Time // times inside the server count from here
	ctx       context.Context
	abort     context.CancelCauseFunc
	observers []Observer
	done      chan struct{}
	// retired ends when retiring is set.
	retired     context.Context
	markRetired context.CancelFunc

	// A retiring server takes no new clients. One that is stopping also keeps no idle ones.
	retiring, stopping    atomic.Bool
	connections, buffered atomic.Int64
	date                  atomic.Pointer[dated]

	loop
	inbox
	workerPool
}

// Listen opens a TCP address such as "127.0.0.1:8080". Clients wait there until [Server.Serve],
// which must follow.
func Listen(address string, config Config) (*Server, error) {
	listener, err := ListenTCP(address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return New(listener, config)
}

// New is [Listen] on a socket that is open already, and that other processes may share. The caller
// may close its own at once.
func New(socket *net.TCPListener, config Config) (*Server, error) {
	listener, err := duplicate(socket) // so that the Go runtime does not watch it
	if err != nil {
		return nil, err
	}
	tuneSocket(listener)
	s := &Server{config: config, address: socket.Addr(), epoch: time.Now(), done: make(chan struct{})}
	s.loop = loop{listener: listener, events: make([]poll.Event, eventsPerWait), room: connectionRoom()}
	s.resumeAt, s.stopAt = never, never
	s.poller, err = config.newPoller()
	if err != nil {
		return nil, errors.Join(err, unix.Close(listener))
	}
	if err := s.poller.Add(listener, 0, poll.Read|poll.OneShot); err != nil {
		return nil, errors.Join(err, unix.Close(listener), s.poller.Close())
	}
	s.ctx, s.abort = context.WithCancelCause(context.Background())
	s.retired, s.markRetired = context.WithCancel(context.Background())
	s.runnable = make(chan *worker, 2*config.Workers+1)
	s.rules = pool.NewRules[job](pool.Config{Workers: config.Workers, Queue: config.Queue, Reject: true, Timeout: config.HandlerTimeout})
	return s, nil
}

// Addr returns the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.address }

// Serve answers requests until [Server.Shutdown] or [Server.Abort] has run its course. It leaves
// behind only the goroutines of handlers that would not stop.
func (s *Server) Serve() error {
	if s.config.Model == LeaderFollower {
		// One more than there are workers, so that someone leads while all of them are busy.
		s.startGoroutine()
		s.runnable <- nil
	} else {
		s.lead()
	}
	<-s.done
	close(s.runnable)
	s.goroutines.Wait()
	for _, w := range s.workers {
		w.retire()
	}
	s.abort(errAborted)
	return errors.Join(s.failure, s.poller.Close())
}

// Stats is a snapshot of a server.
type Stats struct {
	Connections int
	// Busy of the Workers have a job, and Queued jobs wait.
	Workers, Busy, Queued int
	// Replaced counts the workers whose handlers would not stop.
	Replaced int
	// Buffered is the bytes held for requests and responses.
	Buffered int64
}

// Stats returns the present counts.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	jobs := s.rules.Stats()
	return Stats{int(s.connections.Load()), s.config.Workers, jobs.Running, jobs.Queued, s.replaced, s.buffered.Load()}
}

func (s *Server) now() time.Duration { return time.Since(s.epoch) }

// after returns the deadline of a time-out that starts at now.
func after(now, timeout time.Duration) time.Duration {
	if timeout > 0 && timeout < never-now {
		return now + timeout
	}
	return never
}

func (s *Server) overBudget() bool { return s.buffered.Load() > s.config.MaxBuffered }

func (s *Server) disconnected() {
	if s.connections.Add(-1) == 0 && s.retiring.Load() {
		s.poller.Wake()
	}
}

func (s *Server) warn(err error) {
	if s.config.Warn != nil {
		s.config.Warn(err)
	}
}
