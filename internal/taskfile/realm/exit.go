package realm

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// exit ends the run. Its argument is the message of a failure, or "" for a code of 0.
func (r *Runtime) exit(c Call) goja.Value {
	var failure *kernel.Failure
	if message := c.Argument(0, "message").Text(); message != "" {
		failure = &kernel.Failure{Kind: kernel.Uncaught, Message: message, Place: r.Here(), Task: r.Kernel.Current().ID()}
	}
	r.Kernel.Exit(failure)
	r.VM.Interrupt(r.Failure())
	return nil
}

// RunExitHandlers calls those of process.on("exit"), if the run has ended well. They may hold its checks.
func (r *Runtime) RunExitHandlers() {
	if r.Failure() != nil || r.required["process"] == nil {
		return
	}
	r.VM.ClearInterrupt()
	_, err := r.Try(func() goja.Value { return r.CallLibrary("process", "runExitHandlers") })
	if err != nil {
		r.FailWith(err, "a handler of exit")
	}
}
