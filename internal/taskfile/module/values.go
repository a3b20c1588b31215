package module

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// maxFrozenDepth bounds the look into a frozen value. A deeper one counts as mutable.
const maxFrozenDepth = 4

// values is [kernel.Values] for JavaScript.
type values Run

// snapshot is an object, and what was in it.
type snapshot struct {
	object   *goja.Object
	contents string
}

func (v *values) Mutable(value any) bool { return v.mutable(value.(goja.Value), maxFrozenDepth) }

func (v *values) mutable(value goja.Value, depth int) bool {
	object, ok := value.(*goja.Object)
	if !ok || is[*kernel.Task](value) || is[*kernel.Shared](value) || is[*kernel.Mutex](value) || is[*kernel.Channel](value) {
		return false
	} else if depth == 0 || !v.Program.Mentions["freeze"] {
		return true
	}
	mutable := true
	_ = v.VM.Try(func() {
		if frozen, _ := v.Method(v.Builtin("Object"), "isFrozen")(goja.Undefined(), object); realm.Faithful(object) && frozen != nil && frozen.ToBoolean() {
			mutable = slices.ContainsFunc(object.Keys(), func(key string) bool { return v.mutable(object.Get(key), depth-1) })
		}
	})
	return mutable
}

func (v *values) Snapshot(value any) any {
	return snapshot{value.(*goja.Object), v.Inspect(value.(goja.Value), realm.ForOutcome)}
}

func (v *values) Same(a, b any) bool {
	x, isValue := a.(goja.Value)
	if y, ok := b.(goja.Value); ok && isValue {
		return x.SameAs(y)
	}
	return !isValue && a == b
}

func is[T any](value goja.Value) bool {
	_, ok := realm.Unwrap[T](value)
	return ok
}
