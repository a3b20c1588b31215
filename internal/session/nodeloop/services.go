package nodeloop

import (
	"hash/fnv"
	"strings"

	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// The stages of cleaning up. The first two follow only a failure, and what they wake gets to run.
const (
	timeOutDrivers = iota
	dropConnections
	closeRun
)

// unwindingTurns is what a failed schedule gets at each stage of cleaning up.
const unwindingTurns = 300

// Server adds a real service, and gives its number.
func (r *Run) Server(name, protocol int32, within float64, fails int32) int32 {
	texts := r.search.texts
	options := kernel.ServiceOptions{Within: duration(within), Fails: int(fails), Protocol: texts[protocol]}
	r.services = append(r.services, r.kernel.NewService(texts[name], options))
	return int32(len(r.services) - 1)
}

// Statement is [Run.Call] for a real service. It touches nothing until [Run.Touch] says otherwise.
func (r *Run) Statement(server, verb, text int32) int32 {
	number := r.Call(server, verb, text)
	r.jobs[number].call.Declare()
	return number
}

// Touch declares that a statement reads or writes all that lies under a path, whose parts end in a zero byte.
func (r *Run) Touch(number, path int32, writes bool) {
	r.jobs[number].call.Declare(pathAccesses(r.search.texts[path], writes)...)
}

// pathAccesses gives accesses that conflict with those of another path just if one path begins with
// the other, and one of the two writes. They are a database's intention locks: each node has one key
// that readers of the whole share, and one that readers of its parts share.
func pathAccesses(path string, writes bool) []kernel.Access {
	var accesses []kernel.Access
	digest := fnv.New64a()
	for part := range strings.SplitAfterSeq(path, "\x00") {
		if part == "" {
			break
		}
		digest.Write([]byte(part))
		path = path[len(part):]
		whole := kernel.DataKey(int64(digest.Sum64() >> 3 &^ 1))
		parts := whole + 1
		switch last := path == ""; {
		case last && writes:
			accesses = append(accesses, kernel.Access{Key: whole, Mode: kernel.Write}, kernel.Access{Key: parts, Mode: kernel.Write})
		case last:
			accesses = append(accesses, kernel.Access{Key: whole, Mode: kernel.Read})
		case writes:
			accesses = append(accesses, kernel.Access{Key: whole, Mode: kernel.Add})
		default:
			accesses = append(accesses, kernel.Access{Key: parts, Mode: kernel.Read})
		}
	}
	return accesses
}

// Block says that a statement which has arrived waits for a lock of the connection that sent another.
func (r *Run) Block(number, on int32) { r.jobs[number].call.BlockOn(r.jobs[on].call) }

// Idle says that a statement waits for data. See [kernel.RemoteCall.Idle].
func (r *Run) Idle(number int32) { r.jobs[number].call.Idle() }

// Transaction notes that a statement has ended the transaction that another began, or has begun one itself.
func (r *Run) Transaction(number, began int32) {
	event := trace.Event{Kind: trace.Note, Op: "end", Task: r.jobs[number].call.Task().ID(), By: r.jobs[began].call.Task().ID()}
	if number == began {
		event.Op = "begin"
	}
	r.kernel.Emit(event)
}

// Branch says which call of a package a statement stems from, and what to call that.
func (r *Run) Branch(number, branch, name int32) {
	statement := r.jobs[number].call.Task().ID()
	r.kernel.Emit(trace.Event{Kind: trace.Note, Op: "branch", Task: statement, By: int(branch), Text: r.search.texts[name]})
}

// clean lets a failed schedule end its transactions and give back its connections.
func (r *Run) clean() {
	r.cleaning = true
	if r.kernel.Failure() != nil && r.search.abandoned == nil {
		r.kernel.Unwind(unwindingTurns)
		for _, stage := range []int32{timeOutDrivers, dropConnections} {
			r.order(Clean, stage)
			r.kernel.Unwind(unwindingTurns)
		}
	}
	r.order(Clean, closeRun)
}
