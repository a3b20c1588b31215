package capacity

import "math"

// Queue is an M/M/c or M/M/c/K queue: Poisson arrivals, and exponential service times.
type Queue struct {
	// PerSecond is the rate of arrivals, and Service the mean time on a worker, in milliseconds.
	PerSecond, Service float64
	Workers            int
	// Room is how many jobs may wait before arrivals are rejected. Negative means any number.
	Room int
}

const (
	maxStates  = 1 << 20
	negligible = 1e-15
)

// Figures returns the queue's steady state, under the names that a sweep uses. It returns nil if
// there is none, or if it spreads over more than a million jobs.
func (q Queue) Figures() map[string]float64 {
	present := q.states()
	if present == nil {
		return nil
	}
	var rejected, busy, waiting float64
	// ahead[n] is the share of arrivals that are admitted and must wait for n departures.
	ahead := make([]float64, max(1, len(present)-q.Workers+1))
	for n, p := range present {
		busy += p * float64(min(n, q.Workers))
		waiting += p * float64(max(0, n-q.Workers))
		if q.Room >= 0 && n-q.Workers == q.Room {
			rejected = p
		} else {
			ahead[max(0, n-q.Workers+1)] += p
		}
	}
	for n := range ahead {
		ahead[n] /= 1 - rejected
	}
	perSecond := q.PerSecond * (1 - rejected)
	figures := map[string]float64{
		"throughput": perSecond, "utilisation": busy / float64(q.Workers), "queue": waiting,
		"rejected": rejected, "waited": max(0, 1-ahead[0]),
		"wait.mean": 1000 * waiting / perSecond, "response.mean": 1000*waiting/perSecond + q.Service,
	}
	// Workers beyond those that are ever busy change nothing.
	workers := float64(min(q.Workers, len(present)))
	// A job that leaves one tick after its start was waiting one tick before it leaves.
	wait, response := unfinished(ahead, 0)[1:], unfinished(ahead, 1-1/workers)
	for _, p := range percentiles {
		figures["wait."+p.name] = ticksUntil(wait, 1-p.share) * q.Service / workers
		figures["response."+p.name] = ticksUntil(response, 1-p.share) * q.Service / workers
	}
	return figures
}

// states gives the probability of each number of jobs present.
func (q Queue) states() []float64 {
	erlangs := q.PerSecond * q.Service / 1000
	if !(erlangs > 0) || q.Room < 0 && erlangs >= float64(q.Workers) {
		return nil
	}
	// Weights are relative to the likeliest state, so that none overflows.
	likeliest := math.Floor(erlangs)
	if erlangs >= float64(q.Workers) {
		likeliest = float64(q.Workers) + float64(q.Room)
	}
	if likeliest >= maxStates {
		return nil
	}
	weights := make([]float64, int(likeliest)+1)
	weights[len(weights)-1] = 1
	for n := len(weights) - 1; n > 0; n-- {
		weights[n-1] = weights[n] * float64(min(n, q.Workers)) / erlangs
	}
	for n := len(weights); weights[n-1] > negligible && (q.Room < 0 || n-q.Workers <= q.Room); n++ {
		if n == maxStates {
			return nil
		}
		weights = append(weights, weights[n-1]*erlangs/float64(min(n, q.Workers)))
	}
	sum := 0.0
	for _, weight := range weights {
		sum += weight
	}
	for n := range weights {
		weights[n] /= sum
	}
	return weights
}

// unfinished follows a job on a clock that ticks at random, at the rate at which a full pool
// finishes jobs. Each tick moves a waiting job up one place, and leaves a running one running with
// the probability stay. The result is the share of jobs that are not over after each number of ticks.
func unfinished(ahead []float64, stay float64) []float64 {
	var shares []float64
	waiting, running := 1.0, 0.0
	for n := 0; n < len(ahead) || running > 1e-9; n++ {
		running *= stay
		if n < len(ahead) {
			waiting -= ahead[n]
			running += ahead[n]
		}
		shares = append(shares, waiting+running)
	}
	return append(shares, 0)
}

// ticksUntil finds the time, in mean ticks, at which only the given share of jobs is left.
func ticksUntil(shares []float64, left float64) float64 {
	if shares[0] <= left {
		return 0
	}
	low, high := 0.0, float64(2*len(shares)+20)
	for high-low > 1e-9*high {
		if middle := (low + high) / 2; poissonMean(shares, middle) > left {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// poissonMean is the expected shares[n] for a Poisson number n with the given mean.
func poissonMean(shares []float64, mean float64) float64 {
	var sum, weights float64
	add := func(n int, weight float64) {
		sum += weight * shares[min(n, len(shares)-1)]
		weights += weight
	}
	for n, weight := int(mean), 1.0; weight > negligible; n, weight = n+1, weight*mean/float64(n+1) {
		add(n, weight)
	}
	for n, weight := int(mean)-1, math.Floor(mean)/mean; weight > negligible; n, weight = n-1, weight*float64(n)/mean {
		add(n, weight)
	}
	return sum / weights
}
