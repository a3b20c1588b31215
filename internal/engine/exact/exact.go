// Package exact has the functions that package math computes differently on different processors.
// These use only additions, multiplications and divisions, so they give the same bits everywhere,
// and a trace from the browser equals one from the command line. Exp, Log and Pow are correctly
// rounded in all but rare cases.
package exact

import "math"

var (
	one = wide{hi: 1}
	ln2 = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}

	inverseFactorials, inverseOdds = coefficients()
)

func coefficients() (factorials, odds []wide) {
	term := one
	for n := range 19 {
		factorials = append(factorials, term)
		term = term.div(wide{hi: float64(n + 1)})
		odds = append(odds, one.div(wide{hi: float64(2*n + 1)}))
	}
	return factorials, odds[:15]
}

// exp takes whole powers of two out of x, and sums the Taylor series of the rest.
func exp(x wide) float64 {
	switch {
	case math.IsNaN(x.hi):
		return x.hi
	case x.hi > 710:
		return math.Inf(1)
	case x.hi < -746:
		return 0
	}
	twos := math.Round(x.hi / math.Ln2)
	rest := x.add(ln2.mul(wide{hi: -twos}))
	return math.Ldexp(series(rest, inverseFactorials, 5).hi, int(twos))
}

// log brings x near 1, where log x = 2 atanh((x-1)/(x+1)) converges quickly.
func log(x float64, wideTerms int) wide {
	near, twos := math.Frexp(x)
	if near < math.Sqrt2/2 {
		near, twos = near+near, twos-1
	}
	s := wide{hi: near - 1}.div(sum(near, 1))
	half := s.mul(series(s.mul(s), inverseOdds, wideTerms))
	return ln2.mul(wide{hi: float64(twos)}).add(half.add(half))
}

func ordinary(x float64) bool { return x != 0 && !math.IsInf(x, 0) && !math.IsNaN(x) }

// Exp is e to the power of x.
func Exp(x float64) float64 { return exp(wide{hi: x}) }

// Log is the natural logarithm.
func Log(x float64) float64 {
	if x < 0 || !ordinary(x) {
		return math.Log(x)
	}
	return log(x, 2).hi
}

// Pow is x to the power of y, with the special cases of [math.Pow].
func Pow(x, y float64) float64 {
	whole := y == math.Trunc(y)
	switch {
	case !ordinary(x) || !ordinary(y) || x < 0 && !whole || math.Abs(y) > 1e20 || x == 2 && whole:
		return math.Pow(x, y) // 0, 1, a power of two, infinite or not a number
	case y == 2:
		return x * x
	}
	result := exp(log(math.Abs(x), 5).mul(wide{hi: y}))
	if x < 0 && math.Mod(y, 2) != 0 {
		return -result
	}
	return result
}

// Cosh is the hyperbolic cosine.
func Cosh(x float64) float64 {
	if half := exp(wide{hi: math.Abs(x)}.add(wide{-ln2.hi, -ln2.lo})); !math.IsInf(x, 0) {
		return half + 0.25/half
	}
	return math.Inf(1)
}

// Sinh is the hyperbolic sine.
func Sinh(x float64) float64 {
	if math.Abs(x) > 20 {
		return math.Copysign(Cosh(x), x)
	}
	if math.Abs(x) > 1 {
		return (Exp(x) - Exp(-x)) / 2
	}
	// The two exponentials would cancel, so sum their odd terms.
	total, square := 0.0, float64(x*x)
	for n := 17; n > 1; n -= 2 {
		total = float64((total + inverseFactorials[n].hi) * square)
	}
	return x + float64(x*total)
}

// Tanh is the hyperbolic tangent.
func Tanh(x float64) float64 {
	if math.Abs(x) > 20 {
		return math.Copysign(1, x)
	}
	return Sinh(x) / Cosh(x)
}
