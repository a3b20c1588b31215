package poll

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

var never, past = time.Time{}, time.Unix(1, 0)

// eachPoller runs a test with each poller and a connected pair of sockets.
func eachPoller(t *testing.T, test func(t *testing.T, p Poller, near, far int)) {
	for name, open := range map[string]func() (Poller, error){"native": New, "portable": NewPortable} {
		t.Run(name, func(t *testing.T) {
			p, err := open()
			must(t, err)
			defer p.Close()
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
			must(t, err)
			defer unix.Close(pair[0])
			defer unix.Close(pair[1])
			test(t, p, pair[0], pair[1])
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func send(fd int) { _, _ = unix.Write(fd, []byte("x")) }

func expect(t *testing.T, p Poller, deadline time.Time, want ...Event) {
	t.Helper()
	events := make([]Event, 4)
	n, err := p.Wait(events, deadline)
	must(t, err)
	if !slices.Equal(events[:n], want) {
		t.Fatalf("got %+v, want %+v", events[:n], want)
	}
}

func TestPersistentInterestIsReportedUntilRemoved(t *testing.T) {
	eachPoller(t, func(t *testing.T, p Poller, near, far int) {
		must(t, p.Add(near, 7, Read))
		expect(t, p, past)
		send(far)
		expect(t, p, never, Event{near, 7, Read})
		expect(t, p, past, Event{near, 7, Read})
		must(t, p.Remove(near))
		expect(t, p, past)
	})
}

func TestOneShotIsSilentUntilArmedAgain(t *testing.T) {
	eachPoller(t, func(t *testing.T, p Poller, near, far int) {
		send(far)
		must(t, p.Add(near, 1, Read|OneShot))
		expect(t, p, never, Event{near, 1, Read})
		expect(t, p, past)
		must(t, p.Modify(near, 1<<31, Read|Write|OneShot))
		expect(t, p, never, Event{near, 1 << 31, Read | Write})
	})
}

func TestWaitTakesInAChangeFromAnotherGoroutine(t *testing.T) {
	eachPoller(t, func(t *testing.T, p Poller, near, _ int) {
		must(t, p.Add(near, 0, 0))
		for tag := range uint32(200) {
			done := make(chan error)
			go func() { done <- p.Modify(near, tag, Write|OneShot) }()
			expect(t, p, never, Event{near, tag, Write})
			must(t, <-done)
		}
	})
}

func TestWakeIsNeverLostAndCountsOnce(t *testing.T) {
	eachPoller(t, func(t *testing.T, p Poller, _, _ int) {
		p.Wake()
		p.Wake()
		expect(t, p, never)
		deadline := time.Now().Add(5 * time.Millisecond)
		expect(t, p, deadline)
		if early := time.Until(deadline); early > 0 {
			t.Errorf("returned %v before the deadline", early)
		}
		for range 200 {
			go p.Wake()
			expect(t, p, never)
		}
	})
}

func TestHangupIsReportedUnasked(t *testing.T) {
	eachPoller(t, func(t *testing.T, p Poller, near, far int) {
		must(t, p.Add(near, 0, 0))
		must(t, unix.Shutdown(far, unix.SHUT_RDWR))
		expect(t, p, never, Event{near, 0, Hangup})
	})
}

func TestAShortBufferLosesNoOneShotReport(t *testing.T) {
	eachPoller(t, func(t *testing.T, p Poller, near, far int) {
		must(t, p.Add(near, 0, Write|OneShot))
		must(t, p.Add(far, 0, Write|OneShot))
		seen, event := map[int]bool{}, make([]Event, 1)
		for range 2 {
			_, err := p.Wait(event, never)
			must(t, err)
			seen[event[0].FD] = true
		}
		if !seen[near] || !seen[far] {
			t.Errorf("saw only %v", seen)
		}
	})
}

func TestMisuseIsAnError(t *testing.T) {
	eachPoller(t, func(t *testing.T, p Poller, near, far int) {
		must(t, p.Add(near, 0, Read))
		if p.Add(near, 0, Read) == nil || p.Modify(far, 0, Read) == nil || p.Remove(far) == nil {
			t.Error("a second Add, or a change to an unknown descriptor, was accepted")
		}
	})
}
