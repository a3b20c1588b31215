package pool

import "math/bits"

// workerSet knows which workers are free, with one bit for each that has ever been used.
type workerSet struct {
	taken []uint64
	full  int // this many words at the front are known to have no free worker
}

// takeLowest returns the lowest free number, from 1.
func (s *workerSet) takeLowest() int32 {
	for ; ; s.full++ {
		if s.full == len(s.taken) {
			s.taken = append(s.taken, 0)
		}
		if word := s.taken[s.full]; ^word != 0 {
			s.taken[s.full] = word | (word + 1)
			return int32(s.full<<6 + bits.TrailingZeros64(^word) + 1)
		}
	}
}

func (s *workerSet) put(worker int32) {
	bit := uint(worker - 1)
	s.taken[bit/64] &^= 1 << (bit % 64)
	s.full = min(s.full, int(bit/64))
}
