package exact

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestResultsThatAFloatCanHoldAreExact(t *testing.T) {
	for _, c := range [][2]float64{
		{Pow(10, 2), 100}, {Pow(10, 22), 1e22}, {Pow(10, -2), 0.01}, {Pow(10, 308), 1e308}, {Pow(3, 33), 5559060566555523},
		{Pow(-2, 3), -8}, {Pow(-3, 4), 81}, {Pow(9, 0.5), 3}, {Pow(2, 0.5), math.Sqrt2}, {Pow(2, -1074), 5e-324}, {Pow(1, 1e19), 1},
		{Pow(10, 400), math.Inf(1)}, {Pow(0, 0), 1}, {Exp(0), 1}, {Exp(1), math.E}, {Exp(math.Inf(-1)), 0},
		{Log(1), 0}, {Log(math.E), 1}, {Log(10), math.Ln10}, {Log(0), math.Inf(-1)}, {Cosh(0), 1}, {Tanh(99), 1},
	} {
		if c[0] != c[1] {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}

func TestFunctionsAgreeWithPackageMath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		x := (random.Float64() - 0.5) * math.Pow(10, float64(random.IntN(9)-6))
		y := random.Float64() * 9
		for name, pair := range map[string][2]float64{
			"exp": {Exp(x), math.Exp(x)}, "log": {Log(y), math.Log(y)}, "pow": {Pow(y, x), math.Pow(y, x)},
			"sinh": {Sinh(x), math.Sinh(x)}, "cosh": {Cosh(x), math.Cosh(x)}, "tanh": {Tanh(x), math.Tanh(x)},
		} {
			if !(math.Abs(pair[0]-pair[1]) <= 1e-14*math.Abs(pair[1])) {
				t.Fatalf("%s at x=%v y=%v: got %v, want about %v", name, x, y, pair[0], pair[1])
			}
		}
	}
}
