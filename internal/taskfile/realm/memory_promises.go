package realm

import (
	"slices"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// promises is the part of [memory] that follows them. Settling a promise writes it, and so does waiting
// for one that is pending, since reactions run in their order.
type promises struct {
	// pending has those that have not settled. The engine tells of no settling, so each flush looks.
	pending []*record
	// combining is the call of Promise.all or the like that is asking its members for their results.
	combining *combination
	// then is as goja has it, and resolved is a promise to queue microtasks with.
	then     native
	resolved goja.Value
}

// combination is a call of Promise.all, allSettled, race or any.
type combination struct {
	*record
	promise *goja.Promise
	// joins says that it waits for every member, and forgiving that a rejection is one more result.
	joins, forgiving bool
}

func addPromiseEffects(add effectAdder) {
	add("Promise.prototype", "catch finally", nil)
	add("Promise.prototype", "then", subscribes)
	add("Promise", "resolve reject try", func(m *memory, original native, c goja.FunctionCall) goja.Value { return m.result(original(c)) })
	add("Promise", "withResolvers", makesResolvers)
	add("Promise", "all", combines(combination{joins: true}))
	add("Promise", "allSettled", combines(combination{joins: true, forgiving: true}))
	add("Promise", "race any", combines(combination{}))
}

func (m *memory) findPromises() {
	m.then = m.original("Promise").Get("prototype").(*goja.Object).Get("then").Export().(native)
	m.resolved = m.original("Promise").Get("resolve").Export().(native)(goja.FunctionCall{This: m.original("Promise")})
}

func isPending(promise *goja.Object) bool {
	return promise.Export().(*goja.Promise).State() == goja.PromiseStatePending
}

func (m *memory) watchPromise(r *record) {
	if isPromise(r.object) && isPending(r.object) {
		m.pending = append(m.pending, r)
	}
}

func (m *memory) pollPromises() {
	m.pending = slices.DeleteFunc(m.pending, func(r *record) bool {
		if isPending(r.object) {
			return false
		}
		m.log = append(m.log, access{record: r, part: whole, mode: kernel.Write})
		return true
	})
}

func (m *memory) awaited(value goja.Value) {
	if !isPromise(value) {
		return
	}
	m.blind = m.blind || !m.recordOf(value).named // it may have settled unseen
	m.subscribe(value.(*goja.Object))
}

func (m *memory) subscribe(promise *goja.Object) {
	mode := kernel.Read
	if isPending(promise) {
		mode = kernel.Write
	}
	m.note(m.recordOf(promise), whole, "", mode)
}

func subscribes(m *memory, original native, c goja.FunctionCall) goja.Value {
	if !isPromise(c.This) {
		return original(c)
	}
	m.subscribe(m.result(c.This).(*goja.Object))
	if all := m.combining; all != nil {
		c.Arguments = []goja.Value{m.member(all, c.Argument(0), true), m.member(all, c.Argument(1), all.forgiving)}
	}
	return m.result(original(c))
}

// resolver stands in for a function that settles a promise. Only the first call of either of a
// promise's two does anything, so each writes their shared record.
func (m *memory) resolver(function goja.Value, shared *record) goja.Value {
	call := m.callable(function)
	if call == nil {
		return function
	}
	return m.VM.ToValue(func(c goja.FunctionCall) goja.Value {
		m.note(shared, whole, "", kernel.Write)
		return call(c)
	})
}

// executor stands in for the function that new Promise is given.
func (m *memory) executor(function goja.Value) goja.Value {
	call := m.callable(function)
	if call == nil {
		return function
	}
	return m.VM.ToValue(func(c goja.FunctionCall) goja.Value {
		shared := m.giveName(new(record))
		result := call(goja.FunctionCall{Arguments: []goja.Value{m.resolver(c.Argument(0), shared), m.resolver(c.Argument(1), shared)}})
		m.building, m.viewing = m.records[m.original("Promise")].builtIn, nil
		return result
	})
}

func makesResolvers(m *memory, original native, c goja.FunctionCall) goja.Value {
	made, shared := m.fresh(original(c)).(*goja.Object), m.giveName(new(record))
	m.result(made.Get("promise"))
	for _, name := range []string{"resolve", "reject"} {
		_ = made.Set(name, m.resolver(made.Get(name), shared))
	}
	return made
}

func combines(kind combination) effect {
	return func(m *memory, original native, c goja.FunctionCall) goja.Value {
		all, outer := kind, m.combining
		all.record = m.giveName(new(record))
		// Going through any other list runs the program's code, whose own promises are no members.
		list := m.recordOf(c.Argument(0))
		all.joins = all.joins && list != nil && list.object == c.Argument(0) && list.object.ClassName() == "Array"
		defer func() { m.combining = outer }()
		m.combining = &all
		result := m.result(original(c))
		all.promise, _ = result.Export().(*goja.Promise)
		return result
	}
}

// member stands in for the function by which a member gives its result. counts says that the
// combination goes on waiting for the others after it.
func (m *memory) member(all *combination, function goja.Value, counts bool) goja.Value {
	call := m.callable(function)
	if call == nil {
		return function
	}
	return m.VM.ToValue(func(c goja.FunctionCall) goja.Value {
		if all.joins && all.seen != m.batch && m.quiet == 0 {
			m.join(all, counts)
		} else {
			m.note(all.record, whole, "", kernel.Write)
		}
		return call(c)
	})
}

// join is for a member of Promise.all that is about to give its result.
//
// The members come in any order to the same effect, as long as each is the last thing that its turn
// does, and what the last one sets off is a [kernel.Kernel.Sequel]. A microtask that is queued now runs
// next exactly if that is so.
func (m *memory) join(all *combination, counts bool) {
	key, l := all.key(whole, ""), m.loop
	m.Flush()
	m.Kernel.Access(key, kernel.Append)
	microtasks := l.microtasks
	check := m.VM.ToValue(func(goja.FunctionCall) goja.Value {
		alone := l.microtasks == microtasks+1 && len(m.log)+len(l.ticks)+len(l.unhandled) == 0
		switch {
		case !counts || !alone || !m.Kernel.OnlyDelivers():
			m.Kernel.Order(key)
		case all.promise.State() != goja.PromiseStatePending:
			m.Kernel.Sequel(key)
			m.fresh(all.promise.Result())
		}
		return nil
	})
	m.then(goja.FunctionCall{This: m.resolved, Arguments: []goja.Value{check}})
}
