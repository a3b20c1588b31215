package kernel

import (
	"time"

	"github.com/hocket-dev/hocket/core/trace"
)

// Channel carries values in order. With capacity 0, a sender waits for a receiver.
type Channel struct {
	*Object
	capacity           int
	closed             bool
	buffer             queue[message]
	senders, receivers queue[*party]
	faults             Faults // that may still happen
	freed              stamps
}

type message struct {
	value any
	from  int
	turn  int       // of the send
	reach []*Shared // of the sender
}

// offer describes an operation that can be a case of a select: a send, a receive, or, with no channel,
// a sleep for delay.
type offer struct {
	channel *Channel
	send    bool
	value   any
	delay   time.Duration
}

// party is one task's send or receive in progress, alone or as a case of a select.
type party struct {
	*offer
	task      *Task
	selection *selection
	index     int
	turn      int            // in which it came
	entry     *entry[*party] // in the channel's queue, while it waits there
}

var channelPhrases = map[string]string{
	"recv": "a value from %s", "send": "room in %s", "read": "data from %s", "accept": "a connection to %s",
}

// NewChannel returns an open, empty channel.
func (k *Kernel) NewChannel(name string, capacity int, faults Faults) *Channel {
	c := newChannel(k.NewObject("channel", name, capacity), capacity)
	c.faults, c.sided = faults, faults.Repeat == 0 && !faults.Reorder
	return c
}

func newChannel(object *Object, capacity int) *Channel {
	object.waitPhrases = channelPhrases
	return &Channel{Object: object, capacity: capacity}
}

// Send waits for room or a receiver. It fails with Closed, also if the channel closes meanwhile.
func (c *Channel) Send(value any) *Op {
	return c.op("send", &offer{channel: c, send: true, value: value})
}

// Recv waits for a value. It gives nil once the channel is closed and empty.
func (c *Channel) Recv() *Op { return c.op("recv", &offer{channel: c}) }

// Close fails the waiting senders and releases the waiting receivers. A second one does nothing.
func (c *Channel) Close() *Op { return &Op{Name: "close", Object: c.Object, Do: c.close} }

func (c *Channel) op(name string, o *offer) *Op {
	side := asks
	if o.send {
		side = supplies
	}
	return &Op{Name: name, Object: c.Object, part: side, steady: c.sided, offer: o, Do: func(t *Task) {
		p := &party{offer: o, task: t, turn: c.kernel.step.Turn}
		if p.lost() {
			return
		} else if o.possible() {
			p.perform()
			return
		}
		p.enqueue()
		t.Wait(Wait{Abort: p.dequeue})
	}}
}

func (c *Channel) close(t *Task) {
	c.Touch()
	if c.closed {
		return
	}
	c.closed = true
	c.kernel.Emit(trace.Event{Kind: trace.Close, Task: t.id, Object: c.id})
	for _, waiters := range []*queue[*party]{&c.receivers, &c.senders} {
		for waiters.len() > 0 {
			waiters.first.value.perform()
		}
	}
}

// possible says whether the offer can be taken up without waiting.
func (o *offer) possible() bool {
	c := o.channel
	if o.send {
		return c.closed || c.receivers.len() > 0 || c.buffer.len() < c.capacity
	}
	return c.closed || c.buffer.len() > 0 || c.senders.len() > 0
}

// perform carries out an offer that is possible.
func (p *party) perform() {
	c := p.channel
	p.withdraw()
	switch {
	case p.send && c.closed:
		p.finish(nil, NewError("Closed", "%s is closed, so nothing more can be sent", c.Name()))
	case p.send:
		c.put(p.task, p.value, p.turn)
		c.freed.trim(p.task, c.capacity-c.buffer.len())
		p.finish(nil, nil)
	case c.buffer.len() > 0:
		p.take()
		if c.senders.len() > 0 && c.buffer.len() < c.capacity {
			c.senders.first.value.perform()
		}
	case c.closed:
		p.finish(nil, nil)
	default:
		c.senders.first.value.perform()
		p.take()
		c.freed.trim(p.task, c.capacity-c.buffer.len())
	}
}

// put adds the message of a send that was made in turn.
func (c *Channel) put(from *Task, value any, turn int) {
	if !c.sided {
		c.Touch()
	}
	m := message{value, from.id, turn, from.reach}
	sent := trace.Event{Kind: trace.Send, Task: from.id, Object: c.id}
	c.buffer.push(m)
	c.kernel.emitValue(sent, value)
	if c.suffers(&c.faults.Repeat, "repeated", value) {
		c.emitFault(from, "repeated", value)
		c.buffer.push(m)
		sent.Op = "repeat"
		c.kernel.emitValue(sent, value)
		c.serveReceiver()
	}
	c.serveReceiver()
}

func (c *Channel) serveReceiver() {
	if c.receivers.len() > 0 && c.buffer.len() > 0 {
		c.receivers.first.value.perform()
	}
}

func (p *party) take() {
	c := p.channel
	k, index := c.kernel, 0
	if c.faults.Reorder {
		for option := 1; option < min(c.buffer.len(), maxRisks+1); option++ {
			c.emitRisk("reordered", option, c.buffer.at(option).value.value)
		}
		index = k.Choose(FaultChoice, c.buffer.len())
	}
	m := c.buffer.remove(c.buffer.at(index))
	if index > 0 {
		c.emitFault(p.task, "reordered", m.value)
	}
	k.emitValue(trace.Event{Kind: trace.Recv, Task: p.task.id, By: m.from, Object: c.id, Value: float64(index)}, m.value)
	k.follow(p.task, m.turn)
	c.freed.push(k, p.turn)
	p.task.inherit(m.reach)
	p.finish(m.value, nil)
	p.task.OnUnused(func() {
		c.Touch()
		c.buffer.pushFront(m)
		c.kernel.emitValue(trace.Event{Kind: trace.Send, Op: "return", Task: p.task.id, Object: c.id}, m.value)
		c.serveReceiver()
	})
}

func (p *party) finish(value any, err error) {
	switch {
	case p.selection == nil:
		p.channel.hand(p.task, value, err)
	case err != nil:
		p.task.Return(nil, err)
	default:
		p.task.Return(Selected{p.index, value}, nil)
	}
}

func (p *party) waiters() *queue[*party] {
	if p.send {
		return &p.channel.senders
	}
	return &p.channel.receivers
}

func (p *party) enqueue() { p.entry = p.waiters().push(p) }

func (p *party) dequeue() {
	if p.entry != nil {
		if p.selection != nil || !p.channel.sided {
			p.channel.Touch()
		}
		p.waiters().remove(p.entry)
		p.entry = nil
	}
}

// withdraw takes the task out of every queue that it waits in.
func (p *party) withdraw() {
	if p.selection != nil {
		p.selection.withdraw()
	} else {
		p.dequeue()
	}
}

// channelEnd is what a select with a default finds unready.
type channelEnd struct {
	channel *Channel
	send    bool
}

func (e channelEnd) look() any          { return (&offer{channel: e.channel, send: e.send}).possible() }
func (e channelEnd) same(a, b any) bool { return a == b }
func (e channelEnd) touchRead()         { e.channel.Touch() }
func (e channelEnd) object() *Object    { return e.channel.Object }
