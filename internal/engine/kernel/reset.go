package kernel

import "fmt"

// maxSpare bounds how many values of each type a kernel keeps for its next run.
const maxSpare = 1024

// spare holds the values that earlier runs allocated.
type spare struct {
	tasks     arena[Task]
	calls     arena[RemoteCall]
	callbacks arena[Callback]
	services  arena[Service]
	objects   arena[Object]
}

// arena hands out the same values again after each rewind. Before the first, it keeps none.
type arena[T any] struct {
	items       []*T
	used, limit int
}

// get gives a value that the caller must overwrite.
func (a *arena[T]) get() *T {
	if a.used == a.limit {
		return new(T)
	}
	if a.used == len(a.items) {
		a.items = append(a.items, new(T))
	}
	a.used++
	return a.items[a.used-1]
}

func (a *arena[T]) rewind() { a.used, a.limit = 0, maxSpare }

// New returns a run with no tasks.
func New(options Options) *Kernel {
	k := new(Kernel)
	k.begin(options)
	return k
}

// Reset makes the kernel a new run, which takes over the memory of the last. That run's tasks, calls,
// callbacks and objects must not be used again; its [Failure] may. The zero Kernel can be reset.
func (k *Kernel) Reset(options Options) {
	k.Close()
	k.spare.tasks.rewind()
	k.spare.calls.rewind()
	k.spare.callbacks.rewind()
	k.spare.services.rewind()
	k.spare.objects.rewind()
	*k = Kernel{
		spare: k.spare, ready: readyQueue{slots: k.ready.slots[:0]}, live: liveSet{tasks: k.live.tasks[:0]},
		timers: k.timers[:0], continued: k.continued[:0], deadlines: k.deadlines[:0], invariants: k.invariants[:0],
		step: Step{Accesses: k.step.Accesses[:0], Edges: k.step.Edges[:0]},
	}
	k.begin(options)
}

func (k *Kernel) begin(options Options) {
	if options.Show == nil {
		options.Show = func(value any) string { return fmt.Sprint(value) }
	}
	if options.MaxTurns == 0 {
		options.MaxTurns = DefaultMaxTurns
	}
	k.options = options
	k.observer, _ = options.Chooser.(Observer)
	k.explainer, _ = options.Chooser.(Explainer)
}

var closed = &Failure{Kind: Interrupted, Message: "the run is over"}

// Close frees what the tasks that never ended still hold, such as goroutines.
func (k *Kernel) Close() {
	k.Fail(closed)
	if k.coroutines == 0 {
		return
	}
	for _, t := range k.liveTasks() {
		k.abandoned = append(k.abandoned, t.frames...)
	}
	for _, frame := range k.abandoned {
		if coroutine, ok := frame.body.(*Coroutine); ok {
			coroutine.stop()
		}
	}
	k.abandoned = nil
}
