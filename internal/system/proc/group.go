package proc

import (
	"sync"
	"syscall"
	"time"
)

// grace is the time between SIGTERM and SIGKILL.
const grace = time.Second

// group is a process group. Its methods are safe for concurrent use.
type group struct {
	id      int
	unguard func()

	mutex  sync.Mutex
	killer *time.Timer
	gone   bool // the id may belong to a stranger by now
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
	g.mutex.Lock()
	first := g.killer == nil
	if first {
		g.killer = time.AfterFunc(grace, func() { g.signal(syscall.SIGKILL) })
	}
	g.mutex.Unlock()
	if first {
		g.signal(syscall.SIGTERM)
		g.signal(syscall.SIGCONT) // a suspended process would not see the request
	}
}

func (g *group) stopping() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.killer != nil
}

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
