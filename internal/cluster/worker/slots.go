package worker

import (
	"slices"
	"sync"
)

// slots numbers the attempts that a worker is making, for {%}. River sets the limit.
type slots struct {
	mutex sync.Mutex
	taken []bool
	busy  int
}

// take returns the lowest free slot, counted from 1.
func (s *slots) take() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	index := slices.Index(s.taken, false)
	if index < 0 {
		index, s.taken = len(s.taken), append(s.taken, false)
	}
	s.taken[index] = true
	s.busy++
	return index + 1
}

func (s *slots) free(slot int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.taken[slot-1] = false
	s.busy--
}

func (s *slots) count() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.busy
}
