package search

const (
	// After evenRuns, only every fourth run is random.
	evenRuns = 4000
	// window is how many runs the complete strategy plans before it knows the result of the first.
	// It is the same for any number of workers, so that they all get the same runs.
	window = 64
)

// order fixes the sequence of a search's runs. Workers make them ahead of time and side by side,
// but results count strictly in this sequence. So a report depends only on how far the search got.
type order struct {
	strategy strategy // nil if every run is random
	// random gives the nth random run, from 1. It is nil if there are to be none.
	random func(n int) *trial
	// limit is the length of the sequence, and lookAhead how far workers may be ahead of the count.
	limit, lookAhead int
	// randomFirst says that most of the first runs are random.
	randomFirst bool
	// fewRandom says that only every fourth of the later runs is, for a search that has to end soon.
	fewRandom bool
	// seed is the one that strategy covers, as an offset from the first.
	seed int

	planned, drawn   []*slot // the runs of each kind that have not been counted
	counted, randoms int
}

// slot is a place in the order.
type slot struct {
	*trial
	taken  bool
	result *run
}

// plan fills the window. It is called after each run that counts, and at no other time.
func (o *order) plan() {
	for o.strategy != nil && len(o.planned) < window {
		t := o.strategy.next()
		if t == nil {
			return
		}
		t.seed = o.seed
		o.planned = append(o.planned, &slot{trial: t})
	}
}

// isRandom says which kind the nth run is.
func (o *order) isRandom(n int) bool {
	if o.randomFirst && o.random != nil && n <= earlyRuns {
		return len(o.planned) == 0 || n <= openingRuns || n%4 != 1
	}
	return o.random != nil && (len(o.planned) == 0 || n%4 == 0 || n%2 == 0 && n <= evenRuns && !o.fewRandom)
}

// take gives a worker the first run that nobody has begun, or nil if it has to wait.
func (o *order) take() *slot {
	planned, drawn := 0, 0
	for n := o.counted + 1; n <= min(o.counted+o.lookAhead, o.limit); n++ {
		var next *slot
		if o.isRandom(n) {
			drawn++
			if drawn > len(o.drawn) {
				o.drawn = append(o.drawn, &slot{trial: o.random(o.randoms + drawn)})
			}
			next = o.drawn[drawn-1]
		} else if planned < len(o.planned) {
			next = o.planned[planned]
			planned++
		}
		if next != nil && !next.taken {
			next.taken = true
			return next
		}
	}
	return nil
}

// pop gives the next run to count, or nil if its result is not in.
func (o *order) pop() *slot {
	kind := &o.planned
	if o.isRandom(o.counted + 1) {
		kind = &o.drawn
	}
	if o.spent() || len(*kind) == 0 || (*kind)[0].result == nil {
		return nil
	}
	o.counted++
	if kind == &o.drawn {
		o.randoms++
	}
	next := (*kind)[0]
	(*kind)[0], *kind = nil, (*kind)[1:]
	return next
}

// spent says that the sequence has ended.
func (o *order) spent() bool { return o.counted >= o.limit || o.random == nil && len(o.planned) == 0 }
