//go:build wasip1

// Command engine is the WebAssembly of the npm package. It only exports internal/session/nodeloop, whose
// comments are the contract; npm/src/engine/engine.ts is the other side.
package main

import (
	"encoding/json"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session/nodeloop"
)

var (
	options nodeloop.Options // of the next search
	s       *nodeloop.Search
	// buffer holds the text that is on its way in or out.
	buffer []byte
)

func main() {}

// init runs when the package is built: npm/build/snapshot.ts keeps the memory as it is afterwards.
func init() {
	debug.SetGCPercent(400) // the heap is small and nearly all garbage
	// The first use of a type or of a checksum makes tables.
	_, err := json.Marshal(nodeloop.Result{Report: search.Report{Failure: &search.Failure{}}})
	must(err)
	_ = search.Token{}.String()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

//go:wasmexport reserve
func reserve(size int32) { buffer = slices.Grow(buffer[:0], int(size))[:size] }

//go:wasmexport address
func address() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(buffer)) }

//go:wasmexport size
func size() int32 { return int32(len(buffer)) }

//go:wasmexport option
func option(value float64) { options.Set(string(buffer), value) }

//go:wasmexport start
func start() {
	options.Replay = string(buffer)
	s = nodeloop.Start(options)
	options = nodeloop.Options{}
}

//go:wasmexport next
func next() int32 { return int32(s.Next()) }

//go:wasmexport result
func result() {
	var err error
	buffer, err = json.Marshal(s.Result)
	must(err)
}

//go:wasmexport trace
func traceFile() { buffer = s.Trace() }

//go:wasmexport close
func closeSearch() {
	s.Close()
	s, buffer = nil, nil
}

//go:wasmexport text
func text() int32 { return s.Text(string(buffer)) }

//go:wasmexport place
func place(file, line, column int32, imported bool) int32 {
	return s.Place(file, line, column, imported)
}

//go:wasmexport now
func now() float64 { return s.Run.Now() }

//go:wasmexport readClock
func readClock() float64 { return s.Run.ReadClock() }

//go:wasmexport epoch
func epoch() float64 { return s.Run.Epoch() }

//go:wasmexport uptime
func uptime() float64 { return s.Run.Uptime() }

//go:wasmexport random
func random() float64 { return s.Run.Random() }

//go:wasmexport pick
func pick(options int32) int32 { return s.Run.Pick(options) }

//go:wasmexport checked
func checked() { s.Run.Checked() }

//go:wasmexport picked
func picked(text int32) { s.Run.Picked(text) }

//go:wasmexport returned
func returned() { s.Run.Return() }

//go:wasmexport outcome
func outcome(text int32, printed bool) { s.Run.Outcome(text, printed) }

//go:wasmexport fail
func fail(check bool, prefix, text, number int32) { s.Run.Fail(check, prefix, text, number) }

//go:wasmexport invariant
func invariant(message int32) { s.Run.Invariant(message) }

//go:wasmexport broken
func broken(number int32) { s.Run.Break(number) }

//go:wasmexport checkFailed
func checkFailed(flow, place, text, number int32) int32 {
	return s.Run.CheckFailed(flow, place, text, number)
}

//go:wasmexport excuseCheck
func excuseCheck(number int32) { s.Run.Check(number).Excuse() }

//go:wasmexport abandonCheck
func abandonCheck(number int32) { s.Run.Check(number).Abandon() }

//go:wasmexport checkBegins
func checkBegins(place int32) { s.Run.CheckBegins(place) }

//go:wasmexport checkNeverRan
func checkNeverRan(place int32) { s.Run.CheckNeverRan(place) }

//go:wasmexport print
func printLine(text int32) { s.Run.Print(text) }

//go:wasmexport service
func service(name int32, within float64, ordered bool, fails int32) int32 {
	return s.Run.Service(name, within, ordered, fails)
}

//go:wasmexport call
func call(service, name, arguments int32) int32 { return s.Run.Call(service, name, arguments) }

//go:wasmexport server
func server(name, protocol int32, within float64, fails int32) int32 {
	return s.Run.Server(name, protocol, within, fails)
}

//go:wasmexport statement
func statement(server, verb, text int32) int32 { return s.Run.Statement(server, verb, text) }

//go:wasmexport idle
func idle(job int32) { s.Run.Idle(job) }

//go:wasmexport transaction
func transaction(job, began int32) { s.Run.Transaction(job, began) }

//go:wasmexport branch
func branch(job, number, name int32) { s.Run.Branch(job, number, name) }

//go:wasmexport settle
func settle(job int32, threw bool, text int32) { s.Run.Settle(job, threw, text) }

//go:wasmexport touch
func touch(job, key int32, writes bool) { s.Run.Touch(job, key, writes) }

//go:wasmexport block
func block(job, on int32) { s.Run.Block(job, on) }

//go:wasmexport handsOut
func handsOut() bool { return s.Run.HandsOut() }

//go:wasmexport waitForCaller
func waitForCaller(job int32) { s.Run.WaitForCaller(job) }

//go:wasmexport lost
func lost() { buffer = []byte(s.Run.Lost) }

//go:wasmexport sleep
func sleep(ms float64) int32 { return s.Run.Sleep(ms) }

//go:wasmexport timer
func timer(kind int32, ms float64) int32 { return s.Run.Timer(kind, ms) }

//go:wasmexport refresh
func refresh(job int32) { s.Run.Callback(job).Refresh() }

//go:wasmexport clear
func clearTimer(job int32) { s.Run.Callback(job).Clear() }

//go:wasmexport hold
func hold(job int32, held bool) { s.Run.Callback(job).Hold(held) }

//go:wasmexport at
func at(flow, place int32) { s.Run.At(flow, place) }

//go:wasmexport serve
func serve() int32 { return s.Run.Serve() }

//go:wasmexport enter
func enter(name int32) int32 { return s.Run.Enter(name) }

//go:wasmexport wait
func wait(madeAt int32) { s.Run.Await(madeAt) }

//go:wasmexport proceed
func proceed() { s.Run.Resume() }

//go:wasmexport leave
func leave() { s.Run.Leave() }
