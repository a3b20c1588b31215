//go:build !linux

package poll

import "time"

// Punctual has nothing to do here, since kqueue lets the Go runtime sleep to the nanosecond.
func Punctual(time.Time) (release func()) { return func() {} }
