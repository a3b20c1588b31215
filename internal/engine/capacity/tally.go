package capacity

// Outcome is how a job ended.
type Outcome int

// Every outcome but Done makes a job lost.
const (
	Done Outcome = iota
	Rejected
	TimedOut
	Failed
	Cancelled
	outcomes
)

// tally is what happened in a stretch of a run. The tally of a metric has only arrivals and
// response, which holds its values.
type tally struct {
	// Of the jobs that arrived in the stretch; wait and response cover those that were done.
	arrivals       float64
	ended          [outcomes]float64
	wait, response histogram
	// shed counts those that a bound on the queue turned away.
	shed float64
	// backlog sums, over arrivals, the jobs that each found waiting, and present those it found at all.
	backlog, present float64

	clock
}

// clock holds what is measured by time rather than by job, in milliseconds.
type clock struct {
	span float64
	// Integrals over the span: of workers, of busy workers, of waiting jobs, and of 1 while a
	// submitter is blocked.
	staffed, busy, waiting, blocked float64
	// Jobs that were done in the stretch, and all that left after having had a worker.
	completed, served float64
}

func (c *clock) merge(other *clock) {
	c.span += other.span
	c.staffed += other.staffed
	c.busy += other.busy
	c.waiting += other.waiting
	c.blocked += other.blocked
	c.completed += other.completed
	c.served += other.served
}

func (t *tally) merge(other *tally) {
	t.arrivals += other.arrivals
	for outcome, count := range other.ended {
		t.ended[outcome] += count
	}
	t.wait.merge(&other.wait)
	t.response.merge(&other.response)
	t.shed += other.shed
	t.backlog += other.backlog
	t.present += other.present
	t.clock.merge(&other.clock)
}

func total(tallies []*tally) *tally {
	sum := new(tally)
	for _, t := range tallies {
		sum.merge(t)
	}
	return sum
}

func (t *tally) lost() float64 {
	return t.ended[Rejected] + t.ended[TimedOut] + t.ended[Failed] + t.ended[Cancelled]
}

func (t *tally) over() float64 { return t.ended[Done] + t.lost() }

const maxBlocks = 64

// series cuts a run into blocks with equally many arrivals. How long the run will be is not known
// in advance, so whenever the blocks run out, each is merged with its neighbour.
type series struct {
	blocks   []*tally
	doubled  int // a block holds 2^doubled arrivals
	arrivals int
}

// arrive counts an arrival, and returns its number.
func (s *series) arrive() int {
	if s.arrivals>>s.doubled == maxBlocks {
		for i := range maxBlocks / 2 {
			s.blocks[i] = s.blocks[2*i]
			s.blocks[i].merge(s.blocks[2*i+1])
		}
		s.blocks = s.blocks[:maxBlocks/2]
		s.doubled++
	}
	if s.arrivals>>s.doubled == len(s.blocks) {
		s.blocks = append(s.blocks, new(tally))
	}
	s.block(s.arrivals).arrivals++
	s.arrivals++
	return s.arrivals - 1
}

func (s *series) block(arrival int) *tally { return s.blocks[arrival>>s.doubled] }

// part returns the blocks between two shares of the run.
func (s *series) part(from, to float64) []*tally {
	at := func(share float64) int { return int(float64(share*float64(len(s.blocks))) + 0.5) }
	return s.blocks[at(from):at(to)]
}
