// Package mr is the map/reduce engine behind core/mapreduce, `hocket mapreduce`, the simulation
// and the cluster.
//
// A [Splitter] cuts the input into [Split]s. A [Coordinator] turns the tracker's decisions into
// [Order]s, and a [Worker] carries out one order and gives a [Result]. Orders and results are
// plain data that survive JSON; the bytes that they refer to are in a [shuffle.Store]. [Run]
// drives a coordinator on the real clock.
package mr

import (
	"context"
	"errors"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

// Job is the user's code. A worker calls it from one goroutine at a time.
type Job struct {
	Map func(*MapTask) error
	// Combine, if set, runs over each spill. It must give out its keys in the order they came.
	Combine Stage
	// Reduce, if nil, is Combine; with neither, every pair is a result.
	Reduce Stage
}

// Stage turns groups of values into pairs.
type Stage func(task *Task, in shuffle.Groups, out shuffle.Sink) error

// Order is all that a worker needs to make one attempt.
type Order struct {
	tracker.Attempt
	Settings
	// Split is the input of a map, and Runs that of a reduce, in input order.
	Split Split         `json:"split,omitzero"`
	Runs  []shuffle.Run `json:"runs,omitempty"`
}

// Settings are the same for every order of a job.
type Settings struct {
	// Reducers is the number of partitions. With 0, what the maps emit is the result, unsorted.
	Reducers int `json:"reducers"`
	// SkipBad passes over records that cannot be read or mapped, and counts them.
	SkipBad bool `json:"skipBad,omitempty"`
}

// Result is the output of one attempt.
type Result struct {
	// Spills has, for each spill of a map, one run for each reducer, all in one blob. A reduce, or
	// a map with no reducers, gives a single run.
	Spills   [][]shuffle.Run `json:"spills,omitempty"`
	Counters Counters        `json:"counters"`
}

// Task is an attempt in progress, as the job's code sees it.
type Task struct {
	Order
	Ctx      context.Context
	Counters Counters

	worker   *Worker
	progress func(fraction float64)
	sorts    int
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks an error that any other attempt would meet too, so that none is made.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err was marked by [Permanent].
func IsPermanent(err error) bool { return errors.As(err, new(permanentError)) }
