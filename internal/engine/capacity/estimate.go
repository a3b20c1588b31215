package capacity

import "math"

// Estimate is a figure with its 95% confidence interval. Low and High are absent when the data give
// none, as for a single short run.
type Estimate struct {
	Value float64  `json:"value"`
	Low   *float64 `json:"low,omitempty"`
	High  *float64 `json:"high,omitempty"`
}

// estimate centres an interval on a figure of all the data, and takes its width from the same figure
// of independent sections. Jobs that follow each other are strongly correlated, so the spread among
// jobs would give an interval far too narrow. Sections that lack the figure (NaN) are left out.
func estimate(value float64, sections []float64) Estimate {
	n, squares := 0.0, 0.0
	for _, x := range sections {
		if !math.IsNaN(x) {
			n++
			squares += float64((x - value) * (x - value))
		}
	}
	if n < 2 {
		return Estimate{Value: value}
	}
	half := float64(student(int(n)-1) * math.Sqrt(squares/(n-1)/n))
	if half < 1e-9*math.Abs(value) {
		half = 0 // rounding, not randomness
	}
	return Estimate{value, new(value - half), new(value + half)}
}

// positive reshapes the interval of a figure that cannot be negative. Waits are skewed: a run that
// misses the rare long queue shows both a low mean and a low spread. So the interval is made even
// on a logarithmic scale, which reaches further up than down.
func (e Estimate) positive() Estimate {
	switch {
	case e.Low == nil:
	case e.Value == 0:
		e.Low = new(0.0)
	default:
		r := (*e.High - e.Value) / e.Value
		factor := 1 + r + min(r*r, 1)/2 // close to e^r, but tamer when the data say little
		e.Low, e.High = new(e.Value/factor), new(e.Value*factor)
	}
	return e
}

// share reshapes the interval of a figure from 0 to 1, away from the nearer end.
func (e Estimate) share() Estimate {
	if e.Low == nil {
		return e
	}
	if e.Value > 0.5 {
		rest := Estimate{max(0, 1-e.Value), new(1 - *e.High), new(1 - *e.Low)}.share()
		return Estimate{e.Value, new(min(e.Value, 1-*rest.High)), new(max(e.Value, 1-*rest.Low))}
	}
	e = e.positive()
	e.High = new(min(1, *e.High))
	return e
}

// student is the 97.5% point of Student's t distribution.
func student(freedom int) float64 {
	if exact := [...]float64{12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060, 2.2622}; freedom <= len(exact) {
		return exact[freedom-1]
	}
	// The Cornish–Fisher expansion around the normal distribution.
	n := float64(freedom)
	return 1.959964 + (2.372271+(2.822499+2.555850/n)/n)/n
}
