package realm

import (
	"fmt"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

// What the watchdog allows. Counting steps cannot see inside a built-in, such as a regular
// expression that backtracks for ever, nor how much memory a step takes.
const (
	maxTurnTime = 10 * time.Second
	maxMemory   = 2 << 30
	maxStack    = 256 << 20
)

const (
	watchInterval = 20 * time.Millisecond
	grace         = 500 * time.Millisecond
)

// vitals is what the watchdog may read from its own goroutine.
type vitals struct {
	// beats counts entries into JavaScript and exits from it, so it is odd while code runs.
	beats    atomic.Uint64
	lastSite atomic.Pointer[compile.Site]
	entered  int
	lastTurn int
}

// watched holds the open runtimes of guarded programs, while a watchdog runs.
var (
	watching atomic.Bool
	watched  sync.Map
)

func (r *Runtime) watch() {
	if watching.Load() && !r.Program.Options.Unguarded {
		watched.Store(r, true)
	}
}

func (r *Runtime) unwatch() { watched.Delete(r) }

func (r *Runtime) enter() {
	r.entered++
	if r.entered == 1 {
		r.beat()
		if turn := r.Kernel.Turns(); turn != r.lastTurn || r.Kernel.Current() == nil {
			r.lastTurn, r.Steps, r.lastLoop = turn, r.Steps%StepsPerPulse, nil
		}
	}
}

func (r *Runtime) leave() {
	r.entered--
	if r.entered == 0 {
		r.beat()
	}
}

// beat also stands around a write, which may wait on its reader for any time.
func (r *Runtime) beat() { r.beats.Add(1) }

func (r *Runtime) unwatchedTrace() func(trace.Event) {
	if r.Options.Trace == nil {
		return nil
	}
	return func(event trace.Event) {
		if r.entered > 0 {
			r.beat()
			defer r.beat()
		}
		r.Options.Trace(event)
	}
}

func (r *Runtime) lastPlace() *kernel.Place {
	if s := r.lastSite.Load(); s != nil {
		return s.Place
	}
	return nil
}

// Watch starts the process's watchdog. It interrupts a run that stays in one turn too long. If that
// does not help, or memory runs out, it calls abort, which must end the process: nothing else can
// stop a goroutine. In WebAssembly it would never get to run, so there the page watches instead.
func Watch(abort func(*kernel.Failure)) {
	if watching.Swap(true) {
		return
	}
	go func() {
		stalls := map[*Runtime]stall{}
		for range time.Tick(watchInterval) {
			stalls = patrol(stalls, abort)
		}
	}()
}

// stall counts in patrols and not by the clock, so that a suspended process is not blamed.
type stall struct {
	beats uint64
	time  time.Duration
}

func patrol(before map[*Runtime]stall, abort func(*kernel.Failure)) map[*Runtime]stall {
	now := map[*Runtime]stall{}
	var place *kernel.Place
	for key := range watched.Range {
		r := key.(*Runtime)
		s := stall{beats: r.beats.Load()}
		if s.beats%2 == 1 && s.beats == before[r].beats {
			s.time = before[r].time + watchInterval
		}
		now[r], place = s, r.lastPlace()
		message := fmt.Sprintf("one turn has run for %v, near here; unless the machine is overloaded, simplify a regular expression that backtracks, or yield inside long work", maxTurnTime)
		if s.time == maxTurnTime {
			r.Interrupt(kernel.Limit, message)
		} else if s.time >= maxTurnTime+grace {
			abort(&kernel.Failure{Kind: kernel.Limit, Message: message, Place: place})
		}
	}
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	if samples[1].Value.Uint64() > maxStack {
		abort(&kernel.Failure{Kind: kernel.Limit, Message: "code or data nests too deep; flatten it", Place: place})
	} else if len(now) > 0 && samples[0].Value.Uint64() > maxMemory {
		abort(&kernel.Failure{Kind: kernel.Limit, Message: "the run takes more than 2 GiB of memory, near here; keep less data", Place: place})
	}
	return now
}
