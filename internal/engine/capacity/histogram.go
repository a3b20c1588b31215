package capacity

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A bucket spans the numbers that share their sign, exponent and first six binary digits: at most
// 1.6% from end to end. Taking those from the bits gives the same buckets on every processor.
const droppedBits = 52 - 6

// histogram summarises any number of values in bounded memory.
type histogram struct {
	buckets map[uint32]bucket
	ordered []bucket // a sorted copy, made when it is needed
	count   float64
	sum     float64
}

// bucket takes its values to be spread evenly from least to most, which is exact for equal ones.
type bucket struct{ count, least, most float64 }

func (h *histogram) add(value float64) {
	h.include(uint32(math.Float64bits(value)>>droppedBits), bucket{1, value, value})
	h.count++
	h.sum += value
}

func (h *histogram) merge(other *histogram) {
	for key, b := range other.buckets {
		h.include(key, b)
	}
	h.count += other.count
	h.sum += other.sum
}

func (h *histogram) include(key uint32, b bucket) {
	h.ordered = nil
	if old, ok := h.buckets[key]; ok {
		b = bucket{old.count + b.count, min(old.least, b.least), max(old.most, b.most)}
	} else if h.buckets == nil {
		h.buckets = map[uint32]bucket{}
	}
	h.buckets[key] = b
}

// mean is NaN for an empty histogram, and so is quantile.
func (h *histogram) mean() float64 { return h.sum / h.count }

// quantile is the smallest value that the given share of all values does not exceed.
func (h *histogram) quantile(share float64) float64 {
	// The small allowance keeps 0.07 × 100 from being rounded up to rank 8.
	rank := max(1, math.Ceil(float64(share*h.count)-1e-9))
	if h.ordered == nil {
		h.ordered = slices.SortedFunc(maps.Values(h.buckets), func(a, b bucket) int { return cmp.Compare(a.least, b.least) })
	}
	for _, b := range h.ordered {
		if rank <= b.count {
			return b.least + (b.most-b.least)*(rank-1)/max(1, b.count-1)
		}
		rank -= b.count
	}
	return math.NaN()
}

// above counts the values greater than limit.
func (h *histogram) above(limit float64) float64 {
	count := 0.0
	for _, b := range h.buckets {
		if b.least > limit {
			count += b.count
		} else if b.most > limit {
			count += math.Ceil((b.count - 1) * ((b.most - limit) / (b.most - b.least)))
		}
	}
	return count
}
