package poll

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestAlarmsAreSetReusedAndBounded(t *testing.T) {
	var releases []func()
	for range 2 * maxAlarms {
		releases = append(releases, Punctual(time.Now().Add(time.Hour)))
	}
	for _, release := range releases {
		release()
	}
	Punctual(time.Now().Add(time.Hour))()
	if alarms.made != maxAlarms || len(alarms.idle) != maxAlarms {
		t.Fatalf("%d alarms were made, and %d came back", alarms.made, len(alarms.idle))
	}
	var left unix.ItimerSpec
	must(t, unix.TimerfdGettime(alarms.idle[0].fd, &left))
	if wait := time.Duration(left.Value.Nano()); wait <= time.Minute || wait > time.Hour {
		t.Errorf("an alarm for an hour from now rings in %v", wait)
	}
}
