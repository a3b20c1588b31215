package proc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// TermSeq says how a command is stopped: signals, each with the time that it gets to act. SIGKILL
// follows the last. The zero value is SIGTERM, with a second. It is the value of a flag, written as
// GNU parallel's --termseq.
type TermSeq struct {
	text  string
	steps []termStep
}

type termStep struct {
	signal syscall.Signal
	wait   time.Duration
}

const (
	defaultWait = time.Second
	longestWait = 30 * 24 * time.Hour
)

// Set reads pairs of a signal and a wait, as in TERM,200,KILL. A wait with no unit is in milliseconds.
func (t *TermSeq) Set(text string) error {
	const example = "write signals and milliseconds in pairs, as in TERM,30000,KILL,25"
	var steps []termStep
	for pair := range slices.Chunk(strings.Split(text, ","), 2) {
		step := termStep{parseSignal(strings.TrimSpace(pair[0])), defaultWait}
		if step.signal == 0 {
			return fmt.Errorf("%q is no signal; %s", pair[0], example)
		}
		if len(pair) == 2 {
			step.wait = parseWait(strings.TrimSpace(pair[1]))
		}
		if step.wait < 0 || step.wait > longestWait {
			return fmt.Errorf("%q is no time to wait; %s", pair[1], example)
		}
		steps = append(steps, step)
	}
	t.text, t.steps = text, steps
	return nil
}

// parseSignal takes a name or a number, and gives 0 for neither.
func parseSignal(text string) syscall.Signal {
	if number, err := strconv.Atoi(text); err == nil {
		text = unix.SignalName(syscall.Signal(number))
	}
	return unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(text), "SIG"))
}

// parseWait gives a negative time for none.
func parseWait(text string) time.Duration {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "ms"
	}
	wait, err := time.ParseDuration(text)
	if err != nil {
		return -1
	}
	return wait
}

// String gives what Set was given.
func (t *TermSeq) String() string { return t.text }

// Type names the value in a command's help.
func (t *TermSeq) Type() string { return "SEQUENCE" }

// Duration is the time from the first signal until the SIGKILL that follows the last.
func (t *TermSeq) Duration() (total time.Duration) {
	for _, step := range t.orDefault() {
		total += step.wait
	}
	return total
}

func (t *TermSeq) orDefault() []termStep {
	if t.steps == nil {
		return []termStep{{syscall.SIGTERM, defaultWait}}
	}
	return t.steps
}
