package parallel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"syscall"

	"github.com/hocket-dev/hocket/internal/parallel/jobserver"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// Workers is the value of -j. Its zero value means one job for each core or, where tokens set the
// limit, as many as there are tokens.
type Workers int

// Unlimited runs as many jobs as the system allows.
const Unlimited Workers = math.MaxInt32

var workersPattern = regexp.MustCompile(`^([-+]?)(\d{1,9})(%?)$`)

// Set reads a number, 0 for no limit, a share of the cores such as 200%, or a difference from their
// number such as +2 or -1.
func (w *Workers) Set(text string) error {
	match := workersPattern.FindStringSubmatch(text)
	if match == nil {
		return errors.New("write a number such as 8, a share of the cores such as 200%, or 0 for no limit; a file is not supported")
	}
	count, _ := strconv.Atoi(match[2]) // the pattern allows only what fits
	if match[3] == "%" {
		count = count * runtime.NumCPU() / 100
	}
	switch {
	case match[1] == "+":
		count = runtime.NumCPU() + count
	case match[1] == "-":
		count = runtime.NumCPU() - count
	case count == 0 && match[3] == "":
		count = int(Unlimited)
	}
	*w = Workers(min(max(count, 1), int(Unlimited)))
	return nil
}

func (w *Workers) String() string { return strconv.Itoa(int(*w)) }

// Type names the value in help.
func (*Workers) Type() string { return "N" }

// OrCores returns the number, which is that of the cores if none was set.
func (w *Workers) OrCores() int { return cmp.Or(int(*w), runtime.NumCPU()) }

// openTokens connects to the tokens that limit the run, if any do. With make's, trouble is only
// worth a warning, since the user did not ask for them.
func openTokens(options Options, warn func(string)) (*jobserver.Tokens, error) {
	if options.Tokens != "" {
		return jobserver.Share(options.Tokens, options.Workers.OrCores())
	}
	tokens, err := jobserver.Inherit(os.Getenv("MAKEFLAGS"))
	if err != nil {
		warn(err.Error())
	}
	if tokens == nil && options.Jobserver != "" {
		return jobserver.Create(options.Workers.OrCores())
	}
	return tokens, nil
}

// fitDescriptors lowers a number of local jobs to what the limit on open files allows.
func fitDescriptors(wanted Workers, warn func(string)) (int, error) {
	const spare = 16 // the job log, the spool, the trace, the guard and the like
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 0, os.NewSyscallError("getrlimit", err)
	}
	open, _ := os.ReadDir("/dev/fd") // without it, the spare ones must do
	room := (int(min(limit.Cur, math.MaxInt32)) - len(open) - spare) / proc.Descriptors
	if room < 1 {
		return 0, fmt.Errorf("only %d files may be open at once, too few to run a job; raise `ulimit -n`", limit.Cur)
	}
	if int(wanted) > room && wanted != Unlimited {
		warn(fmt.Sprintf("only %d files may be open at once, so %d jobs run at a time and not %d; raise `ulimit -n` to %d",
			limit.Cur, room, wanted, int(limit.Cur)+(int(wanted)-room)*proc.Descriptors))
	}
	return min(int(wanted), room), nil
}
