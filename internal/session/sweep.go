package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/capacity"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// A long run makes a better sample, so a sweep allows more turns than a run that someone watches.
const maxSweepTurns = 10 * kernel.DefaultMaxTurns

// Axis reads the values to sweep a parameter over, as [capacity.ParseAxis] does, and checks them
// against declared, the parameters of the program's top level.
func Axis(declared []taskfile.Param, name, text string) (capacity.Axis, error) {
	i := slices.IndexFunc(declared, func(p taskfile.Param) bool { return p.Name == name })
	if i < 0 {
		// A task may declare it later. If none does, the first run says so.
		if axis, err := capacity.ParseAxis(name, text, 0.0); err == nil || strings.Contains(text, "..") {
			return axis, err
		}
		return capacity.ParseAxis(name, text, "")
	}
	axis, err := capacity.ParseAxis(name, text, declared[i].Default)
	for _, value := range axis.Values {
		if _, wanted := declared[i].Read(value); wanted != "" {
			return axis, fmt.Errorf("the parameter %s must be %s, not %s; change the values, or its param() in the file", name, wanted, capacity.FormatValue(value))
		}
	}
	return axis, err
}

// Declared runs only the top level, and lists the parameters that it declares.
func (p *Program) Declared(options taskfile.Options) []taskfile.Param {
	r := p.Start(options)
	defer r.Close()
	return r.Params()
}

// Simulator makes the runs of a sweep. Each gets base, with its own seed, and its own parameters
// over those of base. warn, which is called concurrently, receives each run's warnings.
func (p *Program) Simulator(base taskfile.Options, warn func(taskfile.Problem)) capacity.Simulate {
	return func(ctx context.Context, params map[string]any, seed uint64, run *capacity.Run) error {
		options := base
		options.Seed, options.MaxTurns, options.Params = seed, maxSweepTurns, map[string]any{}
		maps.Copy(options.Params, base.Params)
		maps.Copy(options.Params, params)
		options.Measurements = run
		if options.Pulse == nil {
			options.Pulse = ctx.Err
		}
		result := p.Run(options)
		for _, warning := range result.Warnings {
			warn(warning)
		}
		run.Duration = result.Elapsed
		if failure := result.Failure; failure != nil {
			if failure.Kind == taskfile.Usage || failure.Kind == kernel.Interrupted {
				return errors.New(failure.Message)
			}
			run.Failure, run.Limit = failure.Error(), failure.Kind == kernel.Limit
			run.Uncaught = failure.Kind == kernel.Uncaught && failure.Cause != nil && !failure.Hung
		}
		return nil
	}
}
