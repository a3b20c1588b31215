// Package session runs, searches, sweeps and stops a task file. The commands and the playground
// share it, and need to know nothing of the JavaScript engine.
package session

import (
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

// Program is a compiled task file, which any number of goroutines may share.
type Program struct{ *compile.Program }

// Compile prepares a task file, whose base name is name. Its error is a [*taskfile.CompileError].
func Compile(name string, source []byte, options compile.Options) (*Program, error) {
	options.Exports, options.Builtins = module.Names, realm.Builtins
	compiled, err := compile.Compile(name, source, options)
	if err != nil {
		return nil, err
	}
	return &Program{compiled}, nil
}

// Start runs the top level in a fresh runtime, which must be closed.
func (p *Program) Start(options taskfile.Options) *module.Run {
	return module.Start(p.Program, options)
}

// Run runs the program once, from its top level to its end.
func (p *Program) Run(options taskfile.Options) taskfile.Result {
	r := p.Start(options)
	defer r.Close()
	return r.Finish()
}
