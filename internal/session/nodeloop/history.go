package nodeloop

import (
	"fmt"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// maxHistory bounds the memory of a long search. Later runs are still held to what is known.
const maxHistory = 1 << 18

// history holds, by a hash of the choices so far, what the first run to make them had done by then.
// Node cannot give each run fresh modules, and a search is sound only if the two always agree.
type history map[hash]behaviour

// behaviour sums up the calls, timers and choices of a run so far, and how it ended.
// It leaves out arguments and replies, which the host compares, since ids differ without harm.
type behaviour struct {
	hash          hash
	calls, timers int32
	// outcome and lastCall are numbers of texts.
	outcome, lastCall int32
	ending            string
}

// hash is 64-bit FNV-1a over whole numbers.
type hash uint64

func (h *hash) mix(n int64) { *h = (*h ^ hash(n+1)) * 1099511628211 }

// Choose implements [kernel.Chooser], and checks the run against the history at each real choice.
func (r *Run) Choose(choice kernel.Choice) int {
	pick := 0
	if r.chooser != nil {
		pick = r.chooser.Choose(choice)
	}
	r.behaviour.hash.mix(int64(choice.Options))
	if choice.Options > 1 {
		r.compare()
		r.picks.mix(int64(pick))
	}
	return pick
}

func (r *Run) compare() {
	s := r.search
	earlier, known := s.history[r.picks]
	if !known && len(s.history) < maxHistory {
		s.history[r.picks] = r.behaviour
	}
	if !known || earlier == r.behaviour {
		return
	}
	before, now := s.describe(earlier), s.describe(r.behaviour)
	switch {
	case before == now && earlier.lastCall != r.behaviour.lastCall:
		before += fmt.Sprintf(", and the last call was `%.200s`", s.texts[earlier.lastCall])
		now = fmt.Sprintf("did that, but the last call was `%.200s`", s.texts[r.behaviour.lastCall])
	case before == now:
		now = "did that with other methods, delays or choices"
	}
	r.abandon(fmt.Errorf("the body went another way under the same choices, so there is no verdict\n"+
		"  before, it %s\n  now, it %s\n"+
		"something outlives a run, such as a module's cache, a counter, a mock's list of calls or rows in a database\n"+
		"make it inside the body, or reset it in the option `setup`; if a package only fills a cache, run the body once first", before, now))
}

func (s *Search) describe(c behaviour) string {
	text := "made " + units.Plural(int(c.calls), "remote call") + ", set " + units.Plural(int(c.timers), "timer")
	switch {
	case c.ending == "":
		return text + " and went on"
	case c.outcome != 0:
		return fmt.Sprintf("%s and ended with the outcome %.200s", text, s.texts[c.outcome])
	}
	return text + " and " + c.ending
}
