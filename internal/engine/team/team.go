// Package team shares work among instances of the engine that have no memory in common. That is how
// a search or a sweep uses every core in a browser, where an instance has one thread.
//
// All instances are given the same request. The lead hands out jobs and makes the report; helpers
// only answer jobs. They are the same build, so messages need no version.
package team

import (
	"encoding/json"
	"slices"
	"time"
)

// idleInterval is how often an instance that waits looks up, to give a sign of life and see if it should stop.
const idleInterval = 50 * time.Millisecond

// Team is one instance's view of the others.
type Team struct {
	// Helping says that this instance is a helper, whose only peer is the lead.
	Helping bool
	// Peers send a message each. They do not block, and keep the order.
	Peers []func([]byte)
	Inbox <-chan Message
}

// Message is from a peer, by its index. An empty one says that a helper is ready, or that the lead is done.
type Message struct {
	From int
	Data []byte
}

// Encode makes a message of the values that pointers lead to.
func Encode(pointers ...any) []byte {
	message, err := json.Marshal(pointers)
	if err != nil {
		panic(err)
	}
	return message
}

// Decode is the reverse of [Encode].
func Decode(message []byte, pointers ...any) {
	if err := json.Unmarshal(message, &pointers); err != nil {
		panic(err)
	}
}

// Job is a piece of work for a helper.
type Job struct {
	Request []byte
	// Answered takes each of the helper's answers, and says whether that was the last.
	Answered func([]byte) bool
}

// Work is what a lead has to get done. Its functions are called on the goroutine of [Team.Lead].
type Work struct {
	// Next gives a job, or nil if there is none to start just now.
	Next func() *Job
	// Depth is how many jobs a helper is given at a time. With more than one, it never waits for the next.
	Depth int
	// Alone, unless nil, does a little of the work here. It is called until a helper is ready.
	Alone func()
	// Over says that the work is done, or given up.
	Over func() bool
}

// Lead hands out jobs until the work is over.
func (t *Team) Lead(work Work) {
	ticker := time.NewTicker(idleInterval)
	defer ticker.Stop()
	ready, jobs := make([]bool, len(t.Peers)), make([][]*Job, len(t.Peers))
	for !work.Over() {
		t.handOut(work, ready, jobs)
		if work.Alone != nil && len(t.Inbox) == 0 && !slices.Contains(ready, true) {
			work.Alone()
			continue
		}
		select {
		case <-ticker.C:
		case m := <-t.Inbox:
			if len(m.Data) == 0 {
				ready[m.From] = true
			} else if jobs[m.From][0].Answered(m.Data) {
				jobs[m.From] = jobs[m.From][1:]
			}
		}
	}
}

// handOut gives every helper a job before any gets a second.
func (t *Team) handOut(work Work, ready []bool, jobs [][]*Job) {
	for depth := range work.Depth {
		for i, send := range t.Peers {
			if !ready[i] || len(jobs[i]) > depth {
				continue
			}
			job := work.Next()
			if job == nil {
				return
			}
			jobs[i] = append(jobs[i], job)
			send(job.Request)
		}
	}
}

// Help does jobs until the lead is done, or over says so. An answer must not be empty.
func (t *Team) Help(do func(request []byte, answer func([]byte)), over func() bool) {
	ticker := time.NewTicker(idleInterval)
	defer ticker.Stop()
	for t.Peers[0](nil); !over(); {
		select {
		case <-ticker.C:
		case m := <-t.Inbox:
			if len(m.Data) == 0 {
				return
			}
			do(m.Data, t.Peers[0])
		}
	}
}

// Dismiss lets a lead's helpers go.
func (t *Team) Dismiss() {
	for _, send := range t.Peers {
		if !t.Helping {
			send(nil)
		}
	}
}
