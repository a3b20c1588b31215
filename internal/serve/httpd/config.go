package httpd

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/system/poll"
)

// Model says who reads requests and writes responses. It is also a flag's value.
type Model string

const (
	// Reactor: the loop reports readiness; workers read, handle and write.
	Reactor Model = "reactor"
	// Proactor: the loop reads and writes; workers only handle.
	Proactor Model = "proactor"
	// LeaderFollower: workers take turns at being the loop. The one that finds a ready connection
	// serves it as under Reactor, and promotes another.
	LeaderFollower Model = "leader-follower"
)

// Models lists every model.
var Models = []Model{Reactor, Proactor, LeaderFollower}

// Set chooses a model by name.
func (m *Model) Set(name string) error {
	if !slices.Contains(Models, Model(name)) {
		return fmt.Errorf("the models are %s, %s and %s", Reactor, Proactor, LeaderFollower)
	}
	*m = Model(name)
	return nil
}

func (m *Model) String() string { return string(*m) }

// Type names the value in help.
func (*Model) Type() string { return "model" }

// Config describes a server. Start from [Defaults]: a zero field means zero, and for a time-out none.
type Config struct {
	// NewHandler makes the handler of one worker, when that worker is first needed. If the handler
	// is an [io.Closer], it is closed when the worker retires.
	NewHandler func() http.Handler
	Model      Model
	// Workers is how many requests are handled at once. Queue more may wait; the next gets 503.
	Workers, Queue int

	// HandlerTimeout bounds a handler: its context ends, and the client gets 504. If the handler
	// has not returned Grace later, the client is disconnected and the worker replaced.
	HandlerTimeout, Grace time.Duration
	// HeaderTimeout bounds a request's head, and BodyTimeout every 16 KiB of its body.
	HeaderTimeout, BodyTimeout time.Duration
	// IdleTimeout bounds the pause between requests, and SendTimeout a pause of the reader.
	IdleTimeout, SendTimeout time.Duration

	// Proxies are believed about a request's client, scheme and host.
	Proxies Proxies

	// MaxBody bounds a request's body.
	MaxBody int64
	// MaxBuffered is the budget for all buffers together. While it is spent, big requests get 503
	// and handlers with big responses wait for their readers.
	MaxBuffered int64

	// Warn, if set, hears of trouble that the server outlives. It is called concurrently.
	Warn func(error)
	// OnStuck, if set, is called when a handler is given up and left running. It must not block.
	OnStuck func()

	newPoller func() (poll.Poller, error)
}

// Defaults returns the settings of `hocket serve`, without a handler.
func Defaults() Config {
	return Config{
		Model:          Proactor,
		Workers:        8,
		Queue:          10_000,
		HandlerTimeout: 30 * time.Second,
		Grace:          2 * time.Second,
		HeaderTimeout:  10 * time.Second,
		BodyTimeout:    30 * time.Second,
		IdleTimeout:    60 * time.Second,
		SendTimeout:    30 * time.Second,
		MaxBody:        10 << 20,
		MaxBuffered:    128 << 20,
		newPoller:      poll.New,
	}
}

// Shared gives every worker the same handler.
func Shared(handler http.Handler) func() http.Handler {
	return func() http.Handler { return handler }
}

// sweepEvery is how often connections are checked for time-outs, and so how late one may be.
func (c *Config) sweepEvery() time.Duration {
	every := 500 * time.Millisecond
	for _, timeout := range []time.Duration{c.HeaderTimeout, c.BodyTimeout, c.IdleTimeout, c.SendTimeout} {
		if timeout > 0 {
			every = min(every, timeout/8)
		}
	}
	return max(every, time.Millisecond)
}
