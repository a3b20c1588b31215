package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// The guard sleeps on a pipe that only this program can write to, so it wakes when this program
// ends, in whatever way. It then kills the groups that its table still lists. The table is a file,
// so that the guard does no work for each command. The script does not name this program, or
// `pkill -f` would kill the guard with it.
const guardScript = `# ends the jobs if their runner is killed
trap '' HUP INT TERM
read -r _
while read -r group; do [ -z "$group" ] || kill -s KILL -- "-$group"; done <&3`

const blankRow = "           \n"

type guard struct {
	null  uintptr // /dev/null
	table *os.File

	mutex sync.Mutex
	rows  []*group
	free  []int
}

var running struct {
	sync.Mutex
	guard *guard
}

// theGuard starts the guard if there is none yet.
func theGuard() (*guard, error) {
	running.Lock()
	defer running.Unlock()
	if running.guard == nil {
		guard, err := startGuard()
		if err != nil {
			return nil, fmt.Errorf("setting up its guard: %w", err)
		}
		running.guard = guard
	}
	return running.guard, nil
}

func startGuard() (*guard, error) {
	adoptOrphans()
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	g := &guard{null: uintptr(null)}
	if g.table, err = anonymousFile(); err == nil {
		err = g.launch()
	}
	if err != nil {
		closeAll(null)
		g.table.Close()
		return nil, err
	}
	return g, nil
}

func (g *guard) launch() error {
	read, lifeline, err := pipe()
	if err != nil {
		return err
	}
	defer closeAll(read)
	_, err = syscall.ForkExec("/bin/sh", []string{"sh", "-c", guardScript}, &syscall.ProcAttr{
		Dir:   "/",
		Files: []uintptr{uintptr(read), g.null, g.null, g.table.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		closeAll(lifeline)
	}
	return err
}

// add lists a group until it is forgotten.
func (g *guard) add(member *group) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	row := len(g.rows)
	if last := len(g.free) - 1; last >= 0 {
		row, g.free = g.free[last], g.free[:last]
	} else {
		g.rows = append(g.rows, nil)
	}
	g.rows[row] = member
	member.unguard = func() {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.rows[row] = nil
		g.free = append(g.free, row)
		_ = g.write(row, "") // the row has its room already
	}
	return g.write(row, strconv.Itoa(member.id))
}

func (g *guard) write(row int, id string) error {
	_, err := g.table.WriteAt([]byte(id+blankRow[len(id):]), int64(row*len(blankRow)))
	return err
}

// SignalAll sends a signal to the group of every running command.
func SignalAll(signal syscall.Signal) {
	running.Lock()
	g := running.guard
	running.Unlock()
	if g == nil {
		return
	}
	g.mutex.Lock()
	groups := slices.Clone(g.rows)
	g.mutex.Unlock()
	for _, member := range groups {
		if member != nil {
			member.signal(signal)
		}
	}
}
