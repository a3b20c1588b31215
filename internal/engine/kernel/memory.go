package kernel

import "math"

// Memory is a driver's account of the program's own variables and objects. With one, no turn of async
// code needs to touch [Everything].
type Memory interface {
	// Flush calls [Kernel.Access] for all that the program has touched since the last call.
	Flush()
}

// Use is an access, as the story of a race tells it.
type Use struct {
	Access
	What  string
	Place *Place
}

// Explainer is an [Observer] that also hears where in the program each access of memory is.
type Explainer interface{ Explain(Use) }

// Observed says whether the chooser is an [Observer].
func (k *Kernel) Observed() bool { return k.observer != nil }

// SetMemory is for an observed run. Call it before the first turn.
func (k *Kernel) SetMemory(memory Memory) { k.memory = memory }

func (k *Kernel) flush() {
	if k.memory != nil {
		k.memory.Flush()
	}
}

// touchCode records that the turn runs code of the program's, which may share anything unless a
// [Memory] follows it.
func (k *Kernel) touchCode() {
	if k.memory == nil {
		k.Touch(Everything)
	}
}

// Access records that the current turn uses key.
func (k *Kernel) Access(key Key, mode Mode) { k.touch(key, mode) }

// Explaining says whether the observer is an [Explainer].
func (k *Kernel) Explaining() bool { return k.explainer != nil }

// Explain passes a use on to the [Explainer].
func (k *Kernel) Explain(use Use) {
	if k.current != nil {
		k.explainer.Explain(use)
	}
}

// MemoryKey gives the [DataKey] of a hash.
func MemoryKey(hash uint64) Key { return DataKey(int64(hash >> 2)) }

// IsData says whether the key is a [DataKey].
func (key Key) IsData() bool { return key >= DataKey(0) }

// Mix makes a hash of two. It ends with the finaliser of SplitMix64.
func Mix(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b + 1
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// NewName gives a hash to call something new by, in an observed run. It depends on the task and on how
// far that has got, and not on what other tasks have done meanwhile.
func (k *Kernel) NewName() uint64 {
	if k.current == nil {
		k.lastOuterName = Mix(k.lastOuterName, math.MaxUint32)
		return k.lastOuterName
	}
	k.lastName = Mix(k.lastName, 0)
	return k.lastName
}

// Orders is what a reduced search has learnt of the keys that are used with [Append].
type Orders struct {
	// Scanned has those whose order some run has looked at, and Kept those for which Append is Write.
	Scanned, Kept map[Key]bool
}

// Scanned records that the program looks at the order in which turns have appended to key.
func (k *Kernel) Scanned(key Key) {
	if k.observer != nil {
		k.observer.Orders().Scanned[key] = true
	}
}

// Order has the search try each order of the turns that append to key.
func (k *Kernel) Order(key Key) { k.observer.Orders().Kept[key] = true }

// OnlyDelivers says whether the turn has nothing left to do but the microtasks of a reply.
func (k *Kernel) OnlyDelivers() bool {
	t := k.current
	return t != nil && t.call != nil && t.call.state == Delivered && len(k.continued) == 0 && !k.watched
}

// Sequel says that the rest of the turn is what follows once every turn has appended to key, whichever
// came last. The observer gets it as a step of its own.
func (k *Kernel) Sequel(key Key) {
	if k.observer.Orders().Kept[key] || k.Explaining() {
		return
	}
	k.step.Steady = false
	k.observer.AfterTurn(&k.step)
	k.nextStep(int(key) >> 3)
	k.step.Follows, k.step.AfterClock, k.lastName = key, false, uint64(key)
}
