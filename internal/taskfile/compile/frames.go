package compile

import (
	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// PlaceOf gives the innermost frame that is the user's own code.
func (p *Program) PlaceOf(frames []goja.StackFrame) *kernel.Place {
	for i := range frames {
		if m := p.modules[frames[i].SrcName()]; m != nil {
			position := frames[i].Position()
			if place := m.original(position.Line, position.Column); place != nil {
				return place
			}
		}
	}
	return nil
}
