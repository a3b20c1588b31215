package traffic

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// spread gives the requests of each whole second their own moments within it, in the order of their
// rows. By default they fall as independent arrivals would, from a fixed seed: even steps would hide
// the waits that chance causes, and no steps would invent a burst every second.
func (l *Log) spread(how string) {
	whole := func(of func(Request) time.Duration) bool {
		return !slices.ContainsFunc(l.Requests, func(r Request) bool { return of(r)%time.Second != 0 })
	}
	wholeTimes := whole(func(r Request) time.Duration { return r.At })
	coarse := slices.ContainsFunc(l.Requests, func(r Request) bool { return r.tick > 0 })
	// Whole seconds are no coarser than durations in whole seconds, and zeros after a point may be exact.
	exact := !coarse || l.Timed && l.Requests[0].tick == 1 && whole(func(r Request) time.Duration { return r.Took })
	if how == "none" || exact && (how == "" || !wholeTimes) {
		if wholeTimes && len(l.Requests) > 1 && how == "" && l.Format != formatTrace {
			l.note("all times are whole seconds, and are taken as exact; if they were cut, add --spread random")
		}
		return
	}
	random := rand.New(rand.NewPCG(1, 2))
	var shares []float64
	var previous time.Duration
	for rest := l.Requests; len(rest) > 0; rest = rest[len(shares):] {
		at, tick, before := rest[0].At, time.Duration(rest[0].tick)*time.Second, len(shares)
		if !coarse {
			tick = time.Second
		}
		if previous != at-tick {
			before = 0
		}
		count := leading(rest, at)
		after := leading(rest[count:], at+tick)
		for previous, shares = at, shares[:0]; len(shares) < count; {
			shares = append(shares, random.Float64())
		}
		slices.Sort(shares)
		for i, share := range shares {
			if how == "even" {
				share = (float64(i) + 0.5) / float64(len(shares))
			}
			share = place(share, before, count, after)
			rest[i].At += time.Duration(share * float64(tick))
			rest[i].moved = uint8(share * wholeTick)
		}
		l.Tick = max(l.Tick, tick)
	}
	unit, manner := "minute", "at random (always alike)"
	if l.Tick == time.Second {
		unit = "second"
	}
	if how == "even" {
		manner = "evenly"
	}
	l.note("times are only to the %s, so the requests of each are spread over it %s; see --spread", unit, manner)
}

const wholeTick = math.MaxUint8

// Bunch is a run of requests that may all have come at one moment, for all that coarse times tell.
type Bunch struct {
	// From is the arrival of its first request, and At the moment.
	From, At time.Duration
}

// Bunches cuts a log with a Tick into the longest such runs. If the times mark starts, those are the
// seconds. If they mark ends, each request leaves a second of its own open, and a run's seconds overlap.
func (l *Log) Bunches() (bunches []Bunch) {
	var latest time.Duration
	rounding := 2 * l.Tick / wholeTick
	for _, request := range l.Requests {
		earliest := request.At - l.Tick*time.Duration(request.moved)/wholeTick
		last := len(bunches) - 1
		if last >= 0 && max(earliest, bunches[last].At)+rounding < min(latest, earliest+l.Tick) {
			bunches[last].At, latest = max(earliest, bunches[last].At), min(latest, earliest+l.Tick)
			continue
		}
		latest = earliest + l.Tick
		if last >= 0 {
			earliest = max(earliest, bunches[last].At)
		}
		bunches = append(bunches, Bunch{request.At, earliest})
	}
	return bunches
}

// leading counts the requests at the front that have this time.
func leading(requests []Request, at time.Duration) (count int) {
	for count < len(requests) && requests[count].At == at {
		count++
	}
	return count
}

// place gives the moment in a second, from 0 to 1, by which a share of its requests have come.
//
// A count that lies between those of two very different neighbours is taken for the edge of a burst:
// the earlier rate holds for a part of the second, and the later one for the rest. To spread it over
// the whole would blunt both ends of every burst, and make the waits too short.
func place(share float64, before, count, after int) float64 {
	early, late, n := float64(before), float64(after), float64(count)
	const deviations = 3 // of the difference that chance makes
	if (n-early)*(late-n) <= 0 || math.Abs(late-early) < deviations*math.Sqrt(early+late) {
		return share
	}
	edge, come := (late-n)/(late-early), float64(share*n)
	if come < edge*early {
		return come / early
	}
	return 1 - (n-come)/late
}
