//go:build !linux

package poll

// New returns the best poller of this system.
func New() (Poller, error) { return NewPortable() }
