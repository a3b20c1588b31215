package capacity

// Kind says what a station stands for. A run's main station is its first of the lowest kind.
type Kind int

// The kinds of station.
const (
	Server Kind = iota
	Pool
	Resource
	metric
)

// Shape is the size of a station.
type Shape struct {
	Kind           Kind
	Workers, Queue int
	// Reject says that a full queue turns jobs away.
	Reject bool
}

// Level is how many jobs are at a station.
type Level struct{ Running, Queued, Blocked int }

// Job is a job's visit to a station.
type Job struct {
	number           int
	arrived, started float64
	served           bool
}

// Start notes that the job has a worker. Its wait ends at the first call.
func (j *Job) Start(now float64) {
	if !j.served {
		j.started, j.served = now, true
	}
}

// Wait is the time from the job's arrival to its start.
func (j *Job) Wait() float64 { return j.started - j.arrived }

// Arrived is when the job came.
func (j *Job) Arrived() float64 { return j.arrived }

// Station measures a place where jobs queue for workers, in memory that does not grow with their
// number. Times are milliseconds. A nil Station measures nothing.
type Station struct {
	name  string
	shape Shape
	series
	level Level
	now   float64
	// tail covers the time since the last arrival. After the very last, the station only empties,
	// which is no part of a steady state.
	tail clock
	// paced says that some job came in its own time, rather than as soon as it could be offered.
	paced     bool
	offerable float64 // when a job last arrived, a submitter was unblocked, or the station emptied
}

// NewStation returns a station that belongs to no [Run].
func NewStation(shape Shape) *Station { return &Station{shape: shape} }

// Arrive begins a job's visit.
func (s *Station) Arrive(now float64) Job {
	if s == nil {
		return Job{arrived: now}
	}
	s.advance(now)
	if s.arrivals > 0 {
		s.block(s.arrivals - 1).clock.merge(&s.tail)
		s.paced = s.paced || now > s.offerable
	}
	s.tail, s.offerable = clock{}, now
	number := s.arrive()
	block, waiting := s.block(number), s.level.Queued+s.level.Blocked
	block.backlog += float64(waiting)
	block.present += float64(waiting + s.level.Running)
	return Job{number: number, arrived: now}
}

// Leave ends a job's visit.
func (s *Station) Leave(job Job, outcome Outcome, now float64) {
	if s == nil {
		return
	}
	s.advance(now)
	block := s.block(job.number)
	block.ended[outcome]++
	if job.served {
		s.tail.served++
	} else if outcome != Cancelled {
		block.shed++
	}
	if outcome == Done {
		s.tail.completed++
		block.wait.add(job.Wait())
		block.response.add(now - job.arrived)
	}
}

// SetLevel reports the level from now on.
func (s *Station) SetLevel(level Level, now float64) {
	if s == nil {
		return
	}
	s.advance(now)
	if level == (Level{}) && s.level != level {
		s.offerable = now
	}
	s.level = level
}

// Unblock reports that a submitter who was blocked can offer its next job.
func (s *Station) Unblock(now float64) {
	if s != nil {
		s.offerable = now
	}
}

// The conversions around each product keep a processor from fusing it with the sum, which would
// change the last bit.
func (s *Station) advance(now float64) {
	span := now - s.now
	s.now = now
	s.tail.span += span
	s.tail.staffed += float64(span * float64(s.shape.Workers))
	s.tail.busy += float64(span * float64(s.level.Running))
	s.tail.waiting += float64(span * float64(s.level.Queued+s.level.Blocked))
	if s.level.Blocked > 0 {
		s.tail.blocked += span
	}
}

// whole tallies the run from the first arrival to the last departure.
func (s *Station) whole() *tally {
	sum := total(s.blocks)
	sum.clock.merge(&s.tail)
	return sum
}

// Times describes a distribution of times. It is all zero if no job was done.
type Times struct{ Mean, P50, P95, P99, Max float64 }

// Totals describes a whole run at a station, with no warm-up discarded.
type Totals struct {
	Done, Rejected, TimedOut, Failed int
	// Throughput is in jobs done a second, and Utilisation is the share of workers' time in use.
	Throughput, Utilisation float64
	Wait, Response          Times
	// Unstable says that the backlog kept growing, so the times depend on the length of the run.
	Unstable bool
}

// Totals sums up the run so far.
func (s *Station) Totals() Totals {
	t := s.whole()
	totals := Totals{
		Done: int(t.ended[Done]), Rejected: int(t.ended[Rejected]), TimedOut: int(t.ended[TimedOut]), Failed: int(t.ended[Failed]),
		Wait: timesOf(&t.wait), Response: timesOf(&t.response),
		Unstable: s.paced && s.trend().unstable(s.shape.Kind),
	}
	if t.span > 0 {
		totals.Throughput, totals.Utilisation = throughput(t), utilisation(t)
	}
	return totals
}

func timesOf(h *histogram) Times {
	if h.count == 0 {
		return Times{}
	}
	return Times{h.mean(), h.quantile(0.5), h.quantile(0.95), h.quantile(0.99), h.quantile(1)}
}
