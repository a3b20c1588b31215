// Package supervisor keeps a server's port open when its process ends.
//
// Go cannot recover from a stack overflow or from running out of memory, and cannot stop a
// goroutine. So the program runs twice. The parent only holds the sockets and waits. Its child does
// all the work, and no request passes through the parent. When the child ends, or asks to be
// replaced, new clients wait in the kernel's backlog for the next.
package supervisor

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/system/signals"
)

// retryPause separates the attempts to start a child, as while the database is down.
const retryPause = time.Second

const (
	statusFailed      = 1
	statusInterrupted = 130
)

type parent struct {
	warn     func(error)
	events   chan func()
	children map[*process]bool
	// current takes new clients, or is about to. The others finish what they have.
	current *process
	// kept are the descriptors that children have left for their successors.
	kept             map[KeptName]int
	served, stopping bool
	status           int
	retry            <-chan time.Time
}

// Run starts this program again, with the same arguments, and sees that one such child is serving
// until a signal stops it. There, [Attach] gives the other end. If the first child ends before it is
// ready, so does Run. It returns the status to exit with.
func Run(warn func(error)) (status int) {
	incoming := make(chan os.Signal, 8)
	Notify(incoming)
	defer signal.Stop(incoming)
	p := &parent{warn: warn, events: make(chan func()), children: map[*process]bool{}, kept: map[KeptName]int{}}
	for p.start(); len(p.children) > 0 || p.retry != nil; {
		select {
		case event := <-p.events:
			event()
		case received := <-incoming:
			p.relay(received.(syscall.Signal))
		case <-p.retry:
			p.start()
		}
	}
	return p.status
}

// Notify relays the signals that a server acts on: those that stop it, SIGUSR1 and SIGUSR2.
func Notify(incoming chan<- os.Signal) {
	signal.Notify(incoming, os.Interrupt, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
	signals.NotifyHangup(incoming)
	// A closed pipe for the log or for warnings is a failed write, not the end of the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

func (p *parent) start() {
	child, err := startProcess(p.kept)
	p.current, p.retry = child, nil
	if err != nil {
		p.warn(fmt.Errorf("cannot start the server's process: %w", err))
		p.failedToStart(statusFailed)
		return
	}
	p.children[child] = true
	go func() {
		ending := child.watch(func(message byte, fd int) { p.events <- func() { p.hear(child, message, fd) } })
		p.events <- func() { p.ended(child, ending) }
	}()
}

func (p *parent) failedToStart(status int) {
	if p.served {
		p.retry = time.After(retryPause)
	} else {
		p.status = status
	}
}

func (p *parent) hear(child *process, message byte, fd int) {
	switch {
	case fd >= 0 && (p.stopping || child != p.current):
		syscall.Close(fd)
	case fd >= 0:
		if old, ok := p.kept[KeptName(message)]; ok {
			syscall.Close(old)
		}
		p.kept[KeptName(message)] = fd
	case message == ready:
		child.ready, p.served = true, true
		child.tell(0) // it may go on
	case message == replaceMe && child == p.current && !p.stopping:
		p.start()
	}
}

func (p *parent) relay(received syscall.Signal) {
	stops := received != syscall.SIGUSR1 && received != syscall.SIGUSR2
	if stops && !p.stopping {
		p.stopping, p.retry = true, nil
		for _, fd := range p.kept {
			syscall.Close(fd) // so that the port closes with the child's socket
		}
	}
	for child := range p.children {
		switch {
		case stops && !child.ready:
			_ = child.Kill() // it may have ended
		case received != syscall.SIGUSR2 || child == p.current:
			child.tell(received)
		}
	}
}

func (p *parent) ended(child *process, how ending) {
	delete(p.children, child)
	child.control.Close()
	if p.stopping && !child.ready {
		if !p.served {
			p.status = statusInterrupted
		}
		return
	}
	if how.crash != "" {
		message := "the server's process ended: " + how.crash + how.requests
		if child == p.current && p.served && !p.stopping {
			message += "\nA new process takes its place."
		}
		p.warn(errors.New(message))
	}
	switch {
	case p.stopping:
		p.status = max(p.status, how.status)
	case child != p.current:
	case child.ready:
		p.start()
	default:
		p.failedToStart(how.status)
	}
}
