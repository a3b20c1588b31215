package kernel

import "github.com/hocket-dev/hocket/core/trace"

// maxRisks bounds the messages of which a trace says that they could have come next.
const maxRisks = 3

// Faults are what may go wrong on a channel. Each is the chooser's choice, so a plain run has none.
type Faults struct {
	// Lose is how many messages may vanish, and Repeat how many may come twice.
	Lose, Repeat int
	// Reorder lets any message in the buffer come next.
	Reorder bool
}

// suffers lets the chooser make a fault happen to a message, if any of its budget is left.
func (c *Channel) suffers(budget *int, how string, value any) bool {
	if *budget <= 0 {
		return false
	}
	c.emitRisk(how, 1, value)
	if c.kernel.Choose(FaultChoice, 2) == 0 {
		return false
	}
	*budget--
	return true
}

// emitRisk tells the trace of an option of the coming choice, so that a view can offer it.
func (c *Channel) emitRisk(how string, option int, value any) {
	k := c.kernel
	k.emitValue(trace.Event{Kind: trace.Risk, Op: how, Object: c.id, Lane: k.faultChoices + 1, Value: float64(option)}, value)
}

// lost lets the chooser end a send by losing its message, which needs neither room nor a receiver.
func (p *party) lost() bool {
	c := p.channel
	if !p.send || c.closed || !c.suffers(&c.faults.Lose, "lost", p.value) {
		return false
	}
	c.emitFault(p.task, "lost", p.value)
	p.finish(nil, nil)
	return true
}

func (c *Channel) emitFault(t *Task, how string, value any) {
	c.kernel.emitValue(t.place.Mark(trace.Event{Kind: trace.Fault, Op: how, Task: t.id, Object: c.id}), value)
}
