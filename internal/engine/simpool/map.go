package simpool

import "github.com/hocket-dev/hocket/internal/engine/kernel"

// Settled is the result of one job of [Pool.Map].
type Settled struct {
	Value any
	Err   error
}

// mapping is one run of Map.
type mapping struct {
	*scope
	child   func(i int) kernel.Child
	results []Settled
	next    int
	settle  bool
	failure error
}

// Map runs count jobs, and gives their results in order, as a []Settled. Unless settle is set, the
// first failure cancels the rest and becomes its own. It submits as a loop would, so only the jobs
// that the pool has room for exist at any time, yet it takes one turn of the caller.
func (p *Pool) Map(count int, child func(i int) kernel.Child, settle bool) *kernel.Op {
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		m := &mapping{child: child, results: make([]Settled, count), settle: settle}
		m.scope = newScope(p, t, "map", func() bool { return m.next < count })
		start := &kernel.Op{Name: "map", Object: p.object, Do: func(t *kernel.Task) {
			m.feed()
			m.wait(t)
		}}
		return m.own(start, func() *kernel.Op {
			if m.failure != nil {
				return kernel.Done(nil, m.failure)
			}
			return kernel.Done(m.results, nil)
		})
	})
}

// feed offers jobs until one is blocked.
func (m *mapping) feed() {
	for !m.abandoned && m.more() {
		i := m.next
		m.next++
		j := m.adopt(i, m.child(i), func(value any, err error) { m.record(i, value, err) })
		j.visit = m.pool.arrive()
		j.unblock = func(err error) {
			m.refused(i, err)
			m.feed()
		}
		blocked, err := m.pool.offer(j)
		if blocked {
			return
		}
		m.refused(i, err)
	}
	m.wakeIfOver()
}

func (m *mapping) refused(i int, err error) {
	if err != nil {
		delete(m.jobs, i)
		m.record(i, nil, err)
	}
}

func (m *mapping) record(i int, value any, err error) {
	m.results[i] = Settled{value, err}
	if err != nil && !m.settle {
		m.failure = err
		m.abandon()
	}
}
