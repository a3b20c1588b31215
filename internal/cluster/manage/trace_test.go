package manage

import (
	"fmt"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

func TestATraceReusesALaneOnceItIsFree(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	spans := []span{
		{worker: "1@a", name: "third", started: at(2), ended: at(3)},
		{worker: "1@a", name: "first", started: at(0), ended: at(2)},
		{worker: "1@a", name: "second", started: at(1), ended: at(4)},
	}
	lanes := map[string]int{}
	for _, event := range layOut(spans, at(0)) {
		if event.Kind == trace.Occupy {
			lanes[event.Name] = event.Lane
		}
	}
	if got := fmt.Sprint(lanes); got != "map[first:1 second:2 third:1]" {
		t.Errorf("the lanes are %s", got)
	}
}
