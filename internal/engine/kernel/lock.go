package kernel

// Semaphore hands out permits in order of arrival.
type Semaphore struct {
	*Object
	free    int
	waiters queue[*Task]
	holder  *Task // who took a permit last
	freed   stamps
}

// NewSemaphore returns a semaphore with that many permits free.
func (k *Kernel) NewSemaphore(name string, permits int) *Semaphore {
	s := &Semaphore{Object: k.NewObject("semaphore", name, permits), free: permits}
	s.sided = true
	return s
}

// Acquire waits for a permit.
func (s *Semaphore) Acquire() *Op {
	return &Op{Name: "acquire", Object: s.Object, part: asks, steady: true, Do: s.acquire}
}

// Release adds a permit. Any task may.
func (s *Semaphore) Release() *Op {
	return &Op{Name: "release", Object: s.Object, part: supplies, steady: true, Do: s.release}
}

func (s *Semaphore) acquire(t *Task) {
	if s.free > 0 {
		s.grant(t, nil)
		return
	}
	entry := s.waiters.push(t)
	t.Wait(Wait{Abort: func() { s.waiters.remove(entry) }})
}

func (s *Semaphore) grant(t *Task, result any) {
	s.free--
	s.holder = t.standsFor
	s.taken(t.standsFor, s.free)
	s.freed.trim(t, s.free)
	t.hand(result, nil)
	t.OnUnused(func() {
		s.Touch()
		s.release(t)
	})
}

func (s *Semaphore) release(t *Task) {
	s.free++
	s.holder = nil
	s.freed.push(s.kernel, s.kernel.step.Turn)
	s.given(t.standsFor, s.free)
	if s.waiters.len() > 0 {
		s.grant(s.waiters.pop(), nil)
	}
}

// Mutex is a single permit that only its holder may give back.
type Mutex struct {
	*Object
	permit Semaphore
}

// NewMutex returns an unlocked mutex.
func (k *Kernel) NewMutex(name string) *Mutex {
	object := k.NewObject("mutex", name, 1)
	object.sided = true
	return &Mutex{object, Semaphore{Object: object, free: 1}}
}

// Lock waits for the mutex. It is not re-entrant: a holder that locks again waits for itself.
func (m *Mutex) Lock() *Op {
	return &Op{Name: "lock", Object: m.Object, part: asks, steady: true, Do: m.permit.acquire}
}

// TryLock takes the mutex if it is free, and gives whether it did.
func (m *Mutex) TryLock() *Op {
	return &Op{Name: "tryLock", Object: m.Object, Do: func(t *Task) {
		if m.permit.free > 0 {
			m.permit.grant(t, true)
		} else {
			t.round().note(t, m)
			t.Return(false, nil)
		}
	}}
}

func (m *Mutex) look() any          { return m.permit.free > 0 }
func (m *Mutex) same(a, b any) bool { return a == b }
func (m *Mutex) touchRead()         { m.Touch() }
func (m *Mutex) object() *Object    { return m.Object }

// Unlock hands the mutex to the first waiter.
func (m *Mutex) Unlock() *Op {
	return &Op{Name: "unlock", Object: m.Object, part: supplies, steady: true, Do: func(t *Task) {
		if m.heldBy(t, "unlocks") {
			m.permit.release(t)
		}
	}}
}

// heldBy fails t's action, which verb words, unless t is the holder.
func (m *Mutex) heldBy(t *Task, verb string) bool {
	holder := "nobody"
	switch m.permit.holder {
	case t.standsFor:
		if t.kernel.hasLoop {
			m.Touch() // other async code of the same task may have locked it
		}
		return true
	case nil:
	default:
		holder = m.permit.holder.Name()
	}
	m.Touch()
	t.Return(nil, NewError("Error", "%s %s %s, which %s holds; only the holder may, so lock it first", t.Name(), verb, m.Name(), holder))
	return false
}
