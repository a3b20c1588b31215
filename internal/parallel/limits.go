package parallel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Limits hold jobs back while the machine is busy. A zero field sets none.
type Limits struct {
	// Load is how many processes may run or wait for a disk before no more jobs start.
	Load float64
	// Memory is how many bytes must be available for a job to start. With less than half of it,
	// the youngest of several jobs is stopped, to run again later.
	Memory int64
	// System is /proc, unless a test sets it.
	System fs.FS
}

// lookEvery is how often the machine is looked at while a limit matters.
const lookEvery = 100 * time.Millisecond

// figure reads the sum of the numbers after some words in a file of /proc.
func (l Limits) figure(file string, names ...string) (sum int64, err error) {
	system := l.System
	if system == nil {
		system = os.DirFS("/proc")
	}
	text, err := fs.ReadFile(system, file)
	words := strings.Fields(string(text))
	for _, name := range names {
		at := slices.Index(words, name)
		if at < 0 || at+1 == len(words) {
			return 0, fmt.Errorf("--load and --memfree need Linux's /proc/%s: %w", file, cmp.Or(err, errors.New("it lacks "+name)))
		}
		number, _ := strconv.ParseInt(words[at+1], 10, 64) // the kernel writes numbers there
		sum += number
	}
	return sum, nil
}

func (l Limits) memory(name string) (int64, error) {
	kibibytes, err := l.figure("meminfo", name+":")
	return kibibytes << 10, err
}

// check refuses a limit that can never be met.
func (l Limits) check() error {
	if l.Memory == 0 {
		return nil
	}
	total, err := l.memory("MemTotal")
	if err == nil && l.Memory >= total {
		err = fmt.Errorf("--memfree asks for %s, and this machine has %s in all", units.FormatSize(l.Memory), units.FormatSize(total))
	}
	return err
}

// obstacle says why no job may start now, or is empty.
func (l Limits) obstacle() (string, error) {
	if l.Memory > 0 {
		if free, err := l.memory("MemAvailable"); err != nil || free < l.Memory {
			return fmt.Sprintf("%s of memory is available, and --memfree asks for %s", units.FormatSize(free), units.FormatSize(l.Memory)), err
		}
	}
	if l.Load > 0 {
		// Unlike the load average, this count shows at once what the last job added. One is the reader itself.
		if load, err := l.figure("stat", "procs_running", "procs_blocked"); err != nil || float64(load-1) >= l.Load {
			return fmt.Sprintf("the load is %d, and --load asks for less than %v", load-1, l.Load), err
		}
	}
	return "", nil
}

// machineAllows tells whether a job may start now. If not, it sets when to ask again.
func (l *loop) machineAllows(now time.Duration) bool {
	const patience = 2 * time.Second
	obstacle, err := l.options.Limits.obstacle()
	l.fail(err)
	if obstacle == "" || len(l.active) > 0 {
		l.idleSince = now
	} else if now-l.idleSince > patience && !l.saidWaiting {
		l.saidWaiting = true
		l.report.warn("waiting to start a job: " + obstacle)
	}
	if obstacle != "" {
		l.nextStart = now + lookEvery
	}
	return obstacle == ""
}

// watchMemory stops the youngest job if memory is short. The last one is left, so the run goes on.
func (l *loop) watchMemory(now time.Duration) {
	limits := l.options.Limits
	if limits.Memory == 0 || now < l.nextLook {
		return
	}
	l.nextLook = now + lookEvery
	var running []*task
	for t := range l.active {
		if t.evicted { // its memory is not free yet
			return
		} else if t.running {
			running = append(running, t)
		}
	}
	if free, err := limits.memory("MemAvailable"); err == nil && free < limits.Memory/2 && len(running) > 1 {
		t := slices.MaxFunc(running, func(a, b *task) int { return cmp.Or(cmp.Compare(a.began, b.began), a.Seq-b.Seq) })
		t.evicted = true
		t.cancel(context.Canceled)
		l.report.warn(fmt.Sprintf("only %s of memory is available, so job %d is stopped, and will run again: %s", units.FormatSize(free), t.Seq, shown(t)))
	}
}
