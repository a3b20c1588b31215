package kernel

// Op is what a task does next. An action, made as a literal, ends the turn. [Call], [Then] and
// [Done] only steer the task from one action to the next, at no cost in turns.
//
// An Op is immutable: making one has no effect, and it can be performed any number of times.
type Op struct {
	// Name and Object go into the trace.
	Name   string
	Object *Object
	// Do performs the action for t, the current task. It gives a result by [Task.Return], or calls
	// [Task.Wait] and leaves the Return to whatever ends the wait. The default result is nil.
	Do func(t *Task)

	part part
	// steady says that what the action touches does not depend on the state of Object.
	steady bool
	joins  *Task

	form  form
	body  Body
	first *Op
	next  Continuation
	value any
	err   error
	offer *offer // set for the actions that Select takes
}

type form uint8

const (
	action form = iota
	call
	then
	done
)

// Body is a coroutine: a generator, or a Go function made by [Func].
type Body interface {
	// Resume continues with the result of the last operation, and returns the next one. At the end
	// more is false, and next is the body's result, from [Done]. Given [ErrUnwind], it runs only
	// its clean-up, which may perform operations.
	Resume(t *Task, value any, err error) (next *Op, more bool)
}

// Continuation receives the result of one operation and returns the next. If err is [ErrUnwind],
// what it returns is clean-up, after which the cancellation goes on by itself.
type Continuation func(t *Task, value any, err error) *Op

var (
	// Yield only ends the turn.
	Yield = &Op{}
	// Nothing is done at once, with no result.
	Nothing = Done(nil, nil)
)

// Call runs body on the task's own stack, and gives its result.
func Call(body Body) *Op { return &Op{form: call, body: body} }

// Done gives a result without ending the turn.
func Done(value any, err error) *Op { return &Op{form: done, value: value, err: err} }

// Then performs first, and then whatever next makes of its result. A next that returns another
// Then does not grow the stack, so loops can be written by recursion.
func Then(first *Op, next Continuation) *Op { return &Op{form: then, first: first, next: next} }

// AndThen is [Then] for a next that is wanted only after a success.
func AndThen(first *Op, next func(t *Task, value any) *Op) *Op {
	return Then(first, func(t *Task, value any, err error) *Op {
		if err != nil {
			return Done(nil, err)
		}
		return next(t, value)
	})
}

// Lazy makes its operation each time it is performed. State that belongs to one performance of a
// compound operation starts here.
func Lazy(build func(t *Task) *Op) *Op {
	return Then(Nothing, func(t *Task, _ any, _ error) *Op { return build(t) })
}

// Finally performs body and then cleanUp, also when body fails or the task is cancelled.
func Finally(body, cleanUp *Op) *Op {
	return Then(body, func(_ *Task, value any, err error) *Op {
		return AndThen(cleanUp, func(*Task, any) *Op { return Done(value, err) })
	})
}

// With performs body between acquire and release.
func With(acquire, body, release *Op) *Op {
	return AndThen(acquire, func(*Task, any) *Op { return Finally(body, release) })
}
