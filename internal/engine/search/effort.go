package search

// Effort is an amount of searching, counted so that it is the same on every machine.
type Effort struct{ Schedules, Turns int }

// reaches says whether either count has got to that of limit. The zero limit is never reached.
func (e Effort) reaches(limit Effort) bool {
	return limit != Effort{} && (e.Schedules >= limit.Schedules || e.Turns >= limit.Turns)
}

// MinBound is the lowest cost that a search has to cover before [Options.Enough] ends it.
const MinBound = 2

// A program that draws random numbers is covered for up to autoSeeds seeds, as long as they fit seedsEffort.
const autoSeeds = 100

var seedsEffort = Effort{Schedules: 2000, Turns: 100_000}

// randomSeed gives the seed of the nth random run, as an offset from the first.
func (s *search) randomSeed(n int) int {
	if s.options.Seeds > 0 {
		return n % s.options.Seeds
	}
	return n
}

// wantsNextSeed is asked when the complete strategy has covered a seed.
func (s *search) wantsNextSeed() bool {
	covered := s.order.seed + 1
	switch {
	case !s.seen.draws:
		return false
	case s.options.Seeds > 0:
		return covered < s.options.Seeds
	case covered == 1 && s.order.random == nil:
		return true // no random run tries another
	}
	limit := seedsEffort
	if s.options.Schedules > 0 {
		limit.Schedules = min(limit.Schedules, s.options.Schedules/4) // random runs take their share too
	}
	withNext := Effort{s.planned.Schedules * (covered + 1) / covered, s.planned.Turns * (covered + 1) / covered}
	return covered < autoSeeds && !withNext.reaches(limit)
}

// moveToNextSeed starts the complete strategy anew, if it has finished and there is a seed to go.
func (s *search) moveToNextSeed() {
	reached := s.order.strategy.progress()
	if !reached.finished || reached.gap != "" || !s.wantsNextSeed() {
		return
	}
	s.earlierSeeds.add(reached)
	s.order.seed++
	s.order.strategy = s.newStrategy()
	s.order.plan()
}

// hasDoneEnough says whether [Options.Enough] or [Options.Most] ends the search.
func (s *search) hasDoneEnough(reached coverage) bool {
	// Further seeds have a limit of their own, and end in a pass.
	coversBound := reached.levels > MinBound && s.order.seed == 0
	return s.spent.reaches(s.options.Most) || s.spent.reaches(s.options.Enough) && (coversBound || reached.gap != "")
}
