package pool

import "time"

type state uint8

const (
	vacant state = iota
	blocked
	queued
	running
	overdue   // still running, and told to stop
	cancelled // likewise
	retrying
)

// entry is a job in the pool.
type entry[J any] struct {
	job        J
	since      time.Duration // when its present wait or attempt began
	prev, next int32
	generation uint32
	worker     int32
	attempt    int
	state      state
}

// line is a first-in first-out list of entries, linked by their indices. Index 0 means none.
type line struct {
	head, tail int32
	length     int
}

// table stores entries in one slice and reuses them, so that a pool that has reached its peak
// allocates nothing more.
type table[J any] struct {
	entries []entry[J] // entries[0] is never used
	spare   int32      // vacant entries, linked by next
}

func (t *table[J]) add(job J) int32 {
	i := t.spare
	if i == 0 {
		i = int32(len(t.entries))
		t.entries = append(t.entries, entry[J]{})
	}
	e := &t.entries[i]
	t.spare = e.next
	e.job = job
	return i
}

func (t *table[J]) discard(i int32) {
	e := &t.entries[i]
	var none J
	e.job, e.state, e.worker, e.attempt = none, vacant, 0, 0
	e.generation++
	e.next = t.spare
	t.spare = i
}

// find returns nil for a stale ticket.
func (t *table[J]) find(ticket Ticket) *entry[J] {
	if e := &t.entries[ticket.index]; e.generation == ticket.generation && e.state != vacant {
		return e
	}
	return nil
}

func (t *table[J]) link(l *line, i int32) {
	e := &t.entries[i]
	e.prev, e.next = l.tail, 0
	if l.tail == 0 {
		l.head = i
	} else {
		t.entries[l.tail].next = i
	}
	l.tail = i
	l.length++
}

func (t *table[J]) unlink(l *line, i int32) {
	e := &t.entries[i]
	if e.prev == 0 {
		l.head = e.next
	} else {
		t.entries[e.prev].next = e.next
	}
	if e.next == 0 {
		l.tail = e.prev
	} else {
		t.entries[e.next].prev = e.prev
	}
	l.length--
}
