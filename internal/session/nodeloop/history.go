package nodeloop

import (
	"fmt"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

// These bound the memory of a long search, and the time to find a branch. Runs that go beyond
// them are still held to what is known.
const (
	maxHistory  = 1 << 18
	maxBranches = 64
)

// history is the tree of the choices made so far. Each node has what the first run to get there had
// done by then. Node cannot give each run fresh modules, and a search is sound only if later runs agree.
// Node 0 stands for all that is not kept, and node 1 is the root.
type history []node

type node struct {
	behaviour      behaviour
	known          bool
	pick           int64 // that leads here
	child, sibling int32
}

// follow gives the node that pick leads to, and adds it if there is room.
func (h *history) follow(from int32, pick int64) int32 {
	if from == 0 {
		return 0
	}
	nodes, branches := *h, 0
	for at := nodes[from].child; at != 0; at = nodes[at].sibling {
		if nodes[at].pick == pick {
			return at
		}
		branches++
	}
	if branches == maxBranches || len(nodes) == maxHistory {
		return 0
	}
	added := node{pick: pick, sibling: nodes[from].child}
	nodes[from].child = int32(len(nodes))
	*h = append(*h, added)
	return int32(len(nodes))
}

// behaviour sums up the calls, timers and choices of a run so far, and how it ended.
// It leaves out arguments and replies, which the host compares, since ids differ without harm.
type behaviour struct {
	hash          hash
	calls, timers int32
	// outcome and lastCall are numbers of texts.
	outcome, lastCall int32
	// ending is the number of one of endings, or 0 while the run goes on.
	ending int8
}

// endings are those that depend on the choices alone, unlike a limit's. The second is no failure.
var endings = []kernel.FailureKind{"none", "", kernel.Deadlock, kernel.Assert, kernel.Uncaught, kernel.Void}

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
		r.node = r.search.history.follow(r.node, int64(pick))
	}
	return pick
}

func (r *Run) compare() {
	s := r.search
	here := &s.history[r.node]
	if !here.known {
		here.behaviour, here.known = r.behaviour, r.node != 0
	}
	if here.behaviour == r.behaviour {
		return
	}
	earlier := here.behaviour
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
	case c.ending == 0:
		return text + " and went on"
	case c.outcome != 0:
		return fmt.Sprintf("%s and ended with the outcome %.200s", text, s.texts[c.outcome])
	case endings[c.ending] == "":
		return text + " and ended well"
	}
	return text + " and failed (" + string(endings[c.ending]) + ")"
}
