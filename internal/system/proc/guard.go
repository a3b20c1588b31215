package proc

import (
	"fmt"
	"math/rand/v2"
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
//
// A command runs, and may start others, before its group's id is known here. For that moment its
// row holds a mark that is also in its environment, by which the guard finds them all in /proc.
const guardScript = `# ends the jobs if their runner is killed
trap '' HUP INT TERM
read -r _
while read -r row; do
	case $row in
	[0-9]*) kill -s KILL -- "-$row" ;;
	job-*)
		for _ in 1 2 3; do
			for path in $(grep -lsF -e "=$row" /proc/[0-9]*/environ); do
				path=${path#/proc/}
				kill -s KILL "${path%/environ}"
			done
		done ;;
	esac
done <&3`

const (
	blankRow     = "                    \n"
	markVariable = "HOCKET_JOB"
)

type guard struct {
	null     uintptr // /dev/null
	table    *os.File
	lifeline int // the writing end of the pipe that the guard sleeps on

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
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	g := &guard{null: uintptr(null)}
	g.table, err = AnonymousFile()
	if err == nil {
		err = g.launch()
	}
	if err != nil {
		closeAll(null)
		g.table.Close()
		return nil, err
	}
	g.adoptOrphans()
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
		return err
	}
	g.lifeline = lifeline
	return nil
}

// reserve takes a row for a command that is about to start, with entry in its environment. The row
// must be released, also after an error.
func (g *guard) reserve() (row int, entry string, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	row = len(g.rows)
	if last := len(g.free) - 1; last >= 0 {
		row, g.free = g.free[last], g.free[:last]
	} else {
		g.rows = append(g.rows, nil)
	}
	mark := fmt.Sprintf("job-%016x", rand.Uint64())
	return row, markVariable + "=" + mark, g.write(row, mark)
}

// add lists a group in its row, until it is forgotten.
func (g *guard) add(row int, member *group) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.rows[row] = member
	member.unguard = func() { g.release(row) }
	return g.write(row, strconv.Itoa(member.id))
}

func (g *guard) release(row int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.rows[row] = nil
	g.free = append(g.free, row)
	_ = g.write(row, "") // the row has its room already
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
