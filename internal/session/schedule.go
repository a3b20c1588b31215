package session

import (
	"context"
	"errors"
	"maps"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// Schedule says how the choices of a run are made. The zero value is first in, first out.
type Schedule struct {
	Random bool
	// Replay is a token, which brings its own seed, parameters and limit of turns.
	Replay string
	// SteerTurn, unless 0, is a turn that goes to SteerTask. Later ones are first in, first out.
	SteerTurn, SteerTask int
	// SteerFault makes the first fault happen that is possible in that turn.
	SteerFault bool
	// SteerRisk and SteerOption name another fault for that, as in [search.Steering].
	SteerRisk, SteerOption int
}

// judge is a chooser that can only tell in a run whether it fits the program.
type judge interface {
	kernel.Chooser
	Decided() bool
}

// Follow sets up options to follow the schedule. It tries a token or a steered turn in a silent run
// first, so that a run that would not fit prints nothing.
func (p *Program) Follow(options *taskfile.Options, schedule Schedule) error {
	base := func() kernel.Chooser { return nil }
	if seed := options.Seed; schedule.Random {
		base = func() kernel.Chooser { return kernel.Random(seed) }
	}
	if schedule.Replay != "" {
		token, err := search.ParseToken(schedule.Replay)
		if err != nil {
			return err
		}
		options.Seed, options.Params, options.MaxTurns = token.Seed, token.Params, token.MaxTurns
		options.EarlyTimers, options.Epoch, options.OldClock = token.EarlyTimers, token.Epoch, token.OldClock
		replay := token.Replay()
		if !p.rehearse(*options, replay) && !replay.Fits() {
			return search.ErrMisfit
		}
		base = func() kernel.Chooser { return token.Replay() }
	}
	options.Chooser = base()
	if schedule.SteerTurn != 0 {
		steering := func() *search.Steering {
			return &search.Steering{
				Base: base(), Turn: schedule.SteerTurn, Task: schedule.SteerTask,
				Fault: schedule.SteerFault, Risk: schedule.SteerRisk, Option: schedule.SteerOption,
			}
		}
		trial := steering()
		options.Chooser = steering()
		if !p.rehearse(*options, trial) {
			return trial.Err()
		}
	}
	return nil
}

// rehearse runs the program until chooser has decided, and says if it was interrupted before that.
func (p *Program) rehearse(options taskfile.Options, chooser judge) (interrupted bool) {
	pulse := options.Pulse
	options.Chooser, options.Stdout, options.Stderr, options.Trace = chooser, nil, nil, nil
	options.Pulse = func() error {
		if chooser.Decided() {
			return errors.New("decided")
		} else if pulse != nil {
			return pulse()
		}
		return nil
	}
	failure := p.Run(options).Failure
	return !chooser.Decided() && failure != nil && (failure.Kind == kernel.Interrupted || failure.Kind == taskfile.Usage)
}

// observable gives the form of the program that tells chooser what each turn touches, if it asks for that.
func (p *Program) observable(chooser kernel.Chooser) *Program {
	if _, observes := chooser.(kernel.Observer); observes && p.Tracked() != nil {
		return &Program{p.Tracked()}
	}
	return p
}

// Explore searches the program's schedules. Of options it uses the seed, the parameters, the limit
// of turns, early timers, the epoch and the page's inputs. Its error is a failure of kind [taskfile.Usage].
func (p *Program) Explore(ctx context.Context, options taskfile.Options, how search.Options) (search.Report, *kernel.Failure) {
	options.Pulse = how.Pulse
	probe := p.Start(options)
	probe.Close()
	if failure := probe.Failure(); failure != nil && failure.Kind == taskfile.Usage {
		return search.Report{}, failure
	}
	how.Inputs = taskfile.Result{Params: probe.Params()}.Inputs(options)
	// A parameter that only a task declares goes into the tokens as it was given.
	late := maps.Clone(options.Params)
	for _, declared := range probe.Params() {
		delete(late, declared.Name)
	}
	maps.DeleteFunc(late, func(name string, _ any) bool { return !p.ParamNames[name] })
	maps.Copy(how.Inputs.Params, late)

	run := search.OnServices
	if options.ScratchServer == nil {
		run, how.Tracks = search.Run, true
	}
	report := run(ctx, func(attempt search.Attempt) search.Ending {
		options := options
		options.Chooser, options.MaxTurns, options.Trace, options.Pulse = attempt.Chooser, attempt.MaxTurns, attempt.Trace, attempt.Pulse
		options.Seed = attempt.Seed
		result := p.observable(attempt.Chooser).Run(options)
		return search.Ending{Failure: result.Failure, Outcome: string(result.Outcome), Facts: result.Facts}
	}, how)
	if report.Failure != nil && report.Failure.Kind == taskfile.Usage {
		return search.Report{}, report.Failure.Cause
	} else if report.Verdict == search.Refused {
		return search.Report{}, &kernel.Failure{Kind: taskfile.Usage, Message: p.Name() + ": " + report.Message}
	}
	return report, nil
}
