package kernel

import "time"

// Processes runs programs. A real host has it; otherwise a [Simulated] stands in for each one.
type Processes interface {
	// Exec gives an Exit, also for a program that fails or does not exist. Cancelling it stops the
	// program, and all that it started.
	Exec(Command) *Op
}

// Command is a program to run.
type Command struct {
	// Args is a program and its arguments. If it is empty, a shell runs Line.
	Args []string
	Line string
	// Label is the command in a few words, for the trace and for messages.
	Label string
	Stdin string
	Dir   string
	// Env has NAME=value entries, which add to the environment.
	Env []string
}

// Exit is how a program ended.
type Exit struct {
	Code           int
	Stdout, Stderr string
}

// Simulated is a program that takes a given time and ends in a given way.
type Simulated struct {
	Takes time.Duration
	Exit  Exit
}

// Exec waits, and gives the Exit.
func (s Simulated) Exec(command Command) *Op {
	return &Op{Name: "exec", Do: func(t *Task) {
		timer := t.kernel.setTimer(s.Takes, func() { t.Return(s.Exit, nil) })
		t.Wait(timer.bound(Wait{For: command.Label, Abort: timer.Stop}))
	}}
}
