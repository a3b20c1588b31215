package proc

import (
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// group is a process group. Its methods are safe for concurrent use.
type group struct {
	id      int
	unguard func()
	termSeq TermSeq
	asked   atomic.Bool

	mutex sync.Mutex
	gone  bool // the id may belong to a stranger by now
}

func (g *group) signal(signal syscall.Signal) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.gone {
		_ = syscall.Kill(-g.id, signal) // it may have just ended
	}
}

// stop asks the group to end, and later makes it. It does not wait.
func (g *group) stop() {
	if !g.asked.Swap(true) {
		g.escalate(g.termSeq.orDefault())
	}
}

func (g *group) escalate(steps []termStep) {
	if len(steps) == 0 {
		g.signal(syscall.SIGKILL)
		return
	}
	g.signal(steps[0].signal)
	g.signal(syscall.SIGCONT) // a suspended process would not see the request
	time.AfterFunc(steps[0].wait, func() { g.escalate(steps[1:]) })
}

func (g *group) stopping() bool { return g.asked.Load() }

// alive tells whether the group has members. Call it only once the leader has been reaped.
func (g *group) alive() bool {
	for syscall.Kill(-g.id, 0) == nil {
		// Orphans fall to this program, and count as members until they are reaped.
		if pid, _ := syscall.Wait4(-g.id, nil, syscall.WNOHANG, nil); pid <= 0 {
			return true
		}
	}
	return false
}

func (g *group) forget() {
	g.unguard()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.gone = true
}
