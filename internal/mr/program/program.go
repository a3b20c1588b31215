// Package program describes a job's code as plain data, so that any worker can build it.
package program

import (
	"io"

	"github.com/hocket-dev/hocket/internal/mr"
	"github.com/hocket-dev/hocket/internal/mr/streaming"
)

// Spec is a job's code. It survives JSON.
type Spec struct {
	// Mapper, Combiner and Reducer are commands. Each takes the place of the task file's function.
	Mapper    string `json:"mapper,omitempty"`
	Combiner  string `json:"combiner,omitempty"`
	Reducer   string `json:"reducer,omitempty"`
	KeyFields int    `json:"keyFields,omitempty"`
	// SortOutput puts what the Reducer command writes in byte order of keys.
	SortOutput bool `json:"sortOutput,omitempty"`
}

// Build returns the job for one worker. log gets what its code prints.
func (s Spec) Build(log io.Writer) (mr.Job, error) {
	var job mr.Job
	command := func(line string) streaming.Command {
		return streaming.Command{Line: line, KeyFields: s.KeyFields, Log: log}
	}
	if s.Mapper != "" {
		job.Map = command(s.Mapper).Mapper
	}
	if s.Combiner != "" {
		job.Combine = mr.Sorted(command(s.Combiner).Stage("combiner"))
	}
	if s.Reducer != "" {
		job.Reduce = command(s.Reducer).Stage("reducer")
		if s.SortOutput {
			job.Reduce = mr.Sorted(job.Reduce)
		}
	}
	return job, nil
}
