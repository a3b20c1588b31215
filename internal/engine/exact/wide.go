package exact

// wide is a number of about 106 bits: the sum of two floats, of which lo is too small to change hi.
//
// Every product here is wrapped in float64(), which forbids the compiler to fuse it with an
// addition on processors that can.
type wide struct{ hi, lo float64 }

// sum is a+b with no rounding.
func sum(a, b float64) wide {
	hi := a + b
	part := hi - a
	return wide{hi, (a - (hi - part)) + (b - part)}
}

// product is a×b with no rounding, by Dekker's method.
func product(a, b float64) wide {
	hi := float64(a * b)
	a1, a2 := halves(a)
	b1, b2 := halves(b)
	return wide{hi, float64(a1*b1) - hi + float64(a1*b2) + float64(a2*b1) + float64(a2*b2)}
}

func halves(x float64) (hi, lo float64) {
	spread := float64(x * (1<<27 + 1))
	hi = spread - (spread - x)
	return hi, x - hi
}

func (a wide) add(b wide) wide {
	s := sum(a.hi, b.hi)
	return sum(s.hi, s.lo+(a.lo+b.lo))
}

func (a wide) mul(b wide) wide {
	p := product(a.hi, b.hi)
	return sum(p.hi, p.lo+(float64(a.hi*b.lo)+float64(a.lo*b.hi)))
}

func (a wide) div(b wide) wide {
	q := a.hi / b.hi
	return sum(q, a.add(b.mul(wide{hi: -q})).hi/b.hi)
}

// series is the polynomial with these coefficients, lowest first. Only the first few terms are
// large enough to need wide arithmetic.
func series(x wide, coefficients []wide, wideTerms int) wide {
	var total wide
	for i := len(coefficients) - 1; i >= wideTerms; i-- {
		total.hi = float64(total.hi*x.hi) + coefficients[i].hi
	}
	for i := wideTerms - 1; i >= 0; i-- {
		total = total.mul(x).add(coefficients[i])
	}
	return total
}
