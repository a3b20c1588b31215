package poll

import (
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// With more sleepers than this, the runtime is seldom asleep for long.
const maxAlarms = 32

// alarm is a timerfd that the Go runtime's poller watches. Nobody reads it: waking is all it is for.
type alarm struct {
	fd   int
	file *os.File
}

var alarms struct {
	sync.Mutex
	idle []*alarm
	made int
}

// Punctual makes the timers that are due at deadline fire on time. Left alone, an idle Go runtime
// sleeps in whole milliseconds, and so is late by up to one. Call release once the wait is over.
func Punctual(deadline time.Time) (release func()) {
	wait := time.Until(deadline)
	if wait <= 0 {
		return func() {}
	}
	a := takeAlarm()
	if a == nil {
		return func() {}
	}
	_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(wait))}, nil) // the timers still fire
	return func() {
		alarms.Lock()
		defer alarms.Unlock()
		alarms.idle = append(alarms.idle, a)
	}
}

// takeAlarm returns nil if none is to be had.
func takeAlarm() *alarm {
	alarms.Lock()
	defer alarms.Unlock()
	if last := len(alarms.idle) - 1; last >= 0 {
		a := alarms.idle[last]
		alarms.idle = alarms.idle[:last]
		return a
	}
	if alarms.made == maxAlarms {
		return nil
	}
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil
	}
	alarms.made++
	return &alarm{fd, os.NewFile(uintptr(fd), "alarm")}
}
