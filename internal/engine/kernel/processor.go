package kernel

import (
	"container/heap"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// Policy orders the tasks that want a core.
type Policy int

// The policies. Only RoundRobin takes a core away.
const (
	FirstCome Policy = iota
	ShortestJob
	RoundRobin
)

// ProcessorOptions describe a simulated processor.
type ProcessorOptions struct {
	Cores   int
	Policy  Policy
	Quantum time.Duration
	// SwitchCost passes each time a core goes from one task to another.
	SwitchCost time.Duration
}

// Usage is what one task asked of the processor, and got.
type Usage struct {
	Task int
	Name string
	// Arrived, Started and Finished are the times of its first request, its first slice and the
	// end of its last.
	Arrived, Started, Finished time.Duration
	Work, Waiting              time.Duration
}

// Times are the figures of a [Usage], or their means, in milliseconds.
type Times struct {
	Work float64 `json:"work"`
	// Turnaround is from the first request to the end of the last slice, and Response to the first slice.
	Turnaround float64 `json:"turnaround"`
	Waiting    float64 `json:"waiting"`
	Response   float64 `json:"response"`
}

// Times gives the task's figures.
func (u Usage) Times() Times {
	return Times{
		Work: trace.Millis(u.Work), Turnaround: trace.Millis(u.Finished - u.Arrived),
		Waiting: trace.Millis(u.Waiting), Response: trace.Millis(u.Started - u.Arrived),
	}
}

// Usages sums up the tasks that asked for a core and got one.
type Usages struct {
	Tasks int
	Mean  Times
	// First lists those among the first thousand to ask, by their ids.
	First []Usage
}

// maxUsages keeps memory flat over millions of jobs.
const maxUsages = 1000

// usageSum adds up the figures of tasks.
type usageSum struct {
	tasks int
	Times
}

func (s *usageSum) add(u *Usage) {
	if u.Started == Never {
		return
	}
	t := u.Times()
	s.tasks++
	s.Times = Times{s.Work + t.Work, s.Turnaround + t.Turnaround, s.Waiting + t.Waiting, s.Response + t.Response}
}

// Processor is the simulated cores that Work runs on.
type Processor struct {
	*Object
	options     ProcessorOptions
	cores       []core
	queue       burstHeap
	preempted   []*burst
	lastBurst   int
	dispatching bool
	// users are the tasks that have asked for a core, in that order, but for those that are summed up in retired.
	users    []*Task
	usages   map[*Task]*Usage
	retired  usageSum
	retireAt int
	first    []*Usage
}

type core struct {
	burst *burst
	last  *Task
	since time.Duration // when the burst began to get work done
	timer *Timer
}

// burst is one request for a core.
type burst struct {
	task     *Task // nil once cancelled
	usage    *Usage
	left     time.Duration
	queuedAt time.Duration
	rank     time.Duration
	order    int
}

// NewProcessor returns an idle processor.
func (k *Kernel) NewProcessor(options ProcessorOptions) *Processor {
	object := k.NewObject("cpu", "processor", options.Cores)
	return &Processor{Object: object, options: options, cores: make([]core, options.Cores), usages: map[*Task]*Usage{}}
}

// Work waits until the task has had amount of time on a core.
func (p *Processor) Work(amount time.Duration) *Op {
	return &Op{Name: "work", Object: p.Object, Do: func(t *Task) {
		b := &burst{task: t, usage: p.usageOf(t), left: amount, queuedAt: p.kernel.now}
		p.enqueue(b)
		p.dispatchSoon()
		t.Wait(Wait{For: "the processor", Abort: func() {
			if i := slices.IndexFunc(p.cores, func(c core) bool { return c.burst == b }); i >= 0 {
				p.vacate(i, "cancelled")
			}
			b.task = nil
		}})
	}}
}

// Usages sums up the run so far.
func (p *Processor) Usages() Usages {
	sum := p.retired
	for _, t := range p.users {
		sum.add(p.usages[t])
	}
	n := float64(max(sum.tasks, 1))
	usages := Usages{Tasks: sum.tasks, Mean: Times{sum.Work / n, sum.Turnaround / n, sum.Waiting / n, sum.Response / n}}
	for _, usage := range p.first {
		if usage.Started != Never {
			usages.First = append(usages.First, *usage)
		}
	}
	slices.SortFunc(usages.First, func(a, b Usage) int { return a.Task - b.Task })
	return usages
}

func (p *Processor) usageOf(t *Task) *Usage {
	if usage := p.usages[t]; usage != nil {
		return usage
	}
	if len(p.users) >= p.retireAt {
		p.retireEnded()
	}
	usage := &Usage{Task: t.id, Arrived: p.kernel.now, Started: Never}
	p.users, p.usages[t] = append(p.users, t), usage
	if len(p.first) < maxUsages {
		usage.Name, p.first = t.Name(), append(p.first, usage)
	}
	return usage
}

// retireEnded lets go of the tasks that have ended. Waiting until the list has doubled keeps that linear.
func (p *Processor) retireEnded() {
	p.users = slices.DeleteFunc(p.users, func(t *Task) bool {
		if t.Ended() {
			p.retired.add(p.usages[t])
			delete(p.usages, t)
		}
		return t.Ended()
	})
	p.retireAt = max(maxUsages, 2*len(p.users))
}

func (p *Processor) enqueue(b *burst) {
	p.lastBurst++
	b.order = p.lastBurst
	if p.options.Policy == ShortestJob {
		b.rank = b.left
	}
	heap.Push(&p.queue, b)
}

// dispatchSoon lets every request of this instant arrive before a core is given out, and puts those
// ahead of the tasks that have just been preempted.
func (p *Processor) dispatchSoon() {
	if p.dispatching {
		return
	}
	p.dispatching = true
	p.kernel.After(0, func() {
		p.dispatching = false
		for _, b := range p.preempted {
			p.enqueue(b)
		}
		p.preempted = p.preempted[:0]
		for i := range p.cores {
			for p.cores[i].burst == nil && len(p.queue) > 0 {
				if b := heap.Pop(&p.queue).(*burst); b.task != nil {
					p.occupy(i, b)
				}
			}
		}
	})
}

func (p *Processor) occupy(index int, b *burst) {
	k, c := p.kernel, &p.cores[index]
	var cost time.Duration
	if c.last != nil && c.last != b.task {
		cost = p.options.SwitchCost
	}
	c.burst, c.last, c.since = b, b.task, k.now+cost
	slice := b.left
	if p.options.Policy == RoundRobin {
		slice = min(slice, p.options.Quantum)
	}
	run := func() {
		b.usage.Started, b.usage.Finished = min(b.usage.Started, k.now), k.now
		b.usage.Waiting += k.now - b.queuedAt
		k.Emit(trace.Event{Kind: trace.Occupy, Object: p.id, Lane: index + 1, Task: b.task.id})
		c.timer = k.After(slice, func() { p.endSlice(index, slice) })
	}
	if cost == 0 {
		run()
		return
	}
	k.Emit(trace.Event{Kind: trace.Occupy, Object: p.id, Lane: index + 1, Name: "switch"})
	c.timer = k.After(cost, func() {
		k.Emit(trace.Event{Kind: trace.Vacate, Object: p.id, Lane: index + 1, Op: "done"})
		run()
	})
}

func (p *Processor) endSlice(index int, slice time.Duration) {
	b := p.cores[index].burst
	b.left -= slice
	if b.left > 0 {
		p.vacate(index, "preempted")
		b.queuedAt = p.kernel.now
		p.preempted = append(p.preempted, b)
		return
	}
	p.vacate(index, "done")
	b.task.Return(nil, nil)
}

func (p *Processor) vacate(index int, how string) {
	k, c := p.kernel, &p.cores[index]
	c.timer.Stop()
	c.burst.usage.Work += max(k.now-c.since, 0)
	c.burst.usage.Finished = k.now
	c.burst = nil
	k.Emit(trace.Event{Kind: trace.Vacate, Object: p.id, Lane: index + 1, Op: how})
	p.dispatchSoon()
}

type burstHeap []*burst

func (h burstHeap) Len() int      { return len(h) }
func (h burstHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *burstHeap) Push(x any)   { *h = append(*h, x.(*burst)) }

func (h burstHeap) Less(i, j int) bool {
	return h[i].rank < h[j].rank || h[i].rank == h[j].rank && h[i].order < h[j].order
}

func (h *burstHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
