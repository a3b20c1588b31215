// Package poll tells which descriptors are ready: with epoll on Linux, and poll(2) elsewhere.
//
// Readiness is level-triggered: a descriptor is reported for as long as it stays ready, unless it
// was armed with [OneShot]. It is also only a hint, so make descriptors non-blocking.
package poll

import "time"

// Events is a set of conditions, asked for or reported.
type Events uint8

const (
	// Read: a read or an accept would not block. It may find the end of input, or an error.
	Read Events = 1 << iota
	// Write: a write would not block, or a connect has finished. It may find an error.
	Write
	// Hangup: the other end is gone, or the descriptor has failed. It is reported unasked; learn
	// the rest from a read or a write.
	Hangup
	// OneShot asks for one report only. After it the descriptor is silent until [Poller.Modify].
	OneShot
)

// Event reports one ready descriptor.
type Event struct {
	FD int
	// Tag is the one last given for FD. It tells a descriptor from an earlier one of that number.
	Tag   uint32
	Ready Events
}

// Poller watches pipes and sockets; a regular file, being always ready, may be refused.
// One goroutine at a time may call Wait. Any may call Add, Modify, Remove and Wake meanwhile.
type Poller interface {
	// Add starts to watch fd.
	Add(fd int, tag uint32, interest Events) error
	// Modify replaces the tag and the interest of fd, and arms it again.
	Modify(fd int, tag uint32, interest Events) error
	// Remove stops watching fd. Call it before closing fd.
	Remove(fd int) error
	// Wait fills events, which must not be empty, and returns their number. It blocks, using no
	// CPU, until there is one, Wake is called, or the deadline has come. The zero deadline never
	// comes; with one in the past, Wait reports what is ready now.
	Wait(events []Event, deadline time.Time) (int, error)
	// Wake ends the current Wait, or else the next. Several calls may count as one. After Close
	// it does nothing.
	Wake()
	// Close frees the poller, but not the descriptors it watches. Only Wake may overlap with it.
	Close() error
}
