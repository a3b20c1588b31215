package search

import (
	"math"
	"reflect"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/team"
)

// The literals name no fields, so that a type which gains one stops this from compiling until it travels too.
func TestARunComesBackFromAHelperWhole(t *testing.T) {
	size := scale{1, 2, 3, true}
	points := []point{{1, 2, -1, 4, math.MaxUint32, kernel.FaultChoice}, {0, 1 << 20, 3, 0, 2, kernel.EventChoice}}
	sent := &trial{chooser: &follower{size.fairness(2), points, 1, 0, false, false}, seed: 2}
	made := &run{&Recorder{nil, points, 5, 6, 7, 8, 9, true, math.MaxInt}, Ending{Outcome: `"é"`}, math.MaxUint64, 10, true}
	made.Checks, made.Timers = 3, true

	var there scale
	var request runRequest
	team.Decode(team.Encode(append(size.fields(), requestFor(sent))...), append(there.fields(), &request)...)
	received := request.trial(there, nil)
	if there != size || !reflect.DeepEqual(received, sent) {
		t.Fatalf("the helper gets %+v and %+v", there, received.chooser)
	}
	noticed := received.chooser.(*follower)
	noticed.strayed, noticed.spun = true, true

	var reply runReply
	team.Decode(team.Encode(replyFor(received, made)), &reply)
	back := reply.run(sent)
	if !reflect.DeepEqual(back, made) || !reflect.DeepEqual(received, sent) {
		t.Errorf("the lead gets %+v, %+v and %+v", back, back.Recorder, sent.chooser)
	}
}
