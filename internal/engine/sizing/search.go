package sizing

import (
	"cmp"
	"slices"
)

// MaxWorkers is the largest pool that is tried.
const MaxWorkers = 1 << 25

// scanBudget bounds the requests replayed to try sizes one by one: some ten seconds' worth.
const scanBudget = 100_000_000

// searcher finds pools that meet goals. It is not safe for concurrent use.
type searcher struct {
	replayer
	meter meter
}

// measure replays the stream to its end, and leaves the outcome in the meter.
func (s *searcher) measure(workers int) error {
	result, _, err := s.replay(workers, nil)
	s.meter.read(result, s.stream)
	return err
}

func (s *searcher) meets(workers int, goals []goal) (bool, error) {
	result, finished, err := s.replay(workers, budgetsFor(goals, s.count))
	s.meter.read(result, s.stream)
	return finished && s.meter.meets(goals), err
}

// improvesWithWorkers reports whether more workers tend to help a goal.
func (g goal) improvesWithWorkers() bool { return g.upper() != (g.Figure == "throughput") }

// monotone reports whether they are certain never to hurt it. In a first-come queue that turns nobody
// away, another worker makes no request start later (Kiefer and Wolfowitz, 1955). With a bound on the
// queue it can admit a long request that keeps out many short ones. And the figures that are averages
// over the whole duration can rise as that shrinks.
func (s *searcher) monotone(g goal) bool {
	return g.improvesWithWorkers() && !s.config.Reject && g.Figure != "utilisation" && g.Figure != "queue"
}

func only(goals []goal, keep func(goal) bool) []goal {
	return slices.DeleteFunc(slices.Clone(goals), func(g goal) bool { return !keep(g) })
}

// bisect gives a size that meets the goals while the one below does not, or 0 if even an idle pool
// misses them. It starts from a guess.
func (s *searcher) bisect(goals []goal, guess int) (int, error) {
	idleHelps := slices.ContainsFunc(goals, func(g goal) bool { return g.Figure == "utilisation" })
	missing, meeting := 0, 0
	for size := guess; meeting != missing+1; size = (missing + meeting) / 2 {
		if meeting == 0 {
			size = min(max(guess, 2*missing), MaxWorkers)
		}
		met, err := s.meets(size, goals)
		switch {
		case err != nil:
			return 0, err
		case met:
			meeting = size
		case meeting == 0 && (size == MaxWorkers || s.peak < size && (!idleHelps || s.overBudget)):
			// A worker was left over all along, so more would change nothing.
			return 0, nil
		default:
			missing = size
		}
	}
	return meeting, nil
}

// finding is the result of a search.
type finding struct {
	// workers is the smallest size that was found to meet the goals, or 0.
	workers int
	// untried is the first and last of the sizes that might also meet them, if the budget ran out.
	untried []int
}

// smallest finds the smallest pool that meets the goals. It passes over a size only where that is
// proved to miss, or says that it has.
func (s *searcher) smallest(goals []goal, guess int) (found finding, err error) {
	certain, low := only(goals, s.monotone), 1
	if len(certain) > 0 {
		low, err = s.bisect(certain, guess)
		if low == 0 || len(certain) == len(goals) {
			return finding{workers: low}, err
		}
	}
	// A size that meets all the goals bounds the search, and is the answer if time runs out.
	high, err := s.bisect(only(goals, goal.improvesWithWorkers), max(low, guess))
	if high > 0 {
		var met bool
		met, err = s.meets(high, goals)
		if met {
			found.workers = high
		}
	}
	for size, limit := low, s.steps+scanBudget; size != found.workers && err == nil; {
		if s.steps > limit {
			found.untried = []int{size, max(size, cmp.Or(found.workers, s.count+1)-1)}
			break
		}
		met, err := s.meets(size, goals)
		if met || err != nil {
			return finding{workers: size}, err
		}
		if s.peak < size && size >= high {
			break
		}
		size = min(s.nextCandidate(goals), cmp.Or(found.workers, MaxWorkers))
	}
	return found, err
}

// nextCandidate gives the size to try after the one that has just missed. If larger pools do the same
// work, they do it in no more time, which bounds their utilisation from below.
func (s *searcher) nextCandidate(goals []goal) int {
	next := s.workers + 1
	for _, g := range goals {
		if g.Figure == "utilisation" && g.upper() && g.Limit > 0 && !s.overBudget && s.rejected == 0 {
			next = max(next, int(min(s.busy/float64(s.duration)/g.Limit, MaxWorkers)))
		}
	}
	return next
}
