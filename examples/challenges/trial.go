package challenges

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/search"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

const (
	// pauseTurns bounds the turns of all the runs with pauses together.
	pauseTurns = 1_500_000
	// enduranceTurns bounds the long run. A fix that lasts so long has passed it.
	enduranceTurns   = 60_000
	progressInterval = 200 * time.Millisecond
)

var (
	errStopped = errors.New("stopped")
	errTooLong = errors.New("too many turns")
)

// trial is a fix under its judge.
type trial struct {
	program *session.Program
	options taskfile.Options
	// Of how, a trial uses Progress and Pulse.
	how       search.Options
	schedules int
	reported  time.Time
}

// tryPauses runs every plan, those with fewer pauses first, until one fails.
func (t *trial) tryPauses(ctx context.Context) (*search.Failure, error) {
	spent := 0
	for plans := []plan{{}}; len(plans) > 0; plans = plans[1:] {
		if spent > pauseTurns {
			return nil, errTooLong
		}
		chooser := newPauser(plans[0])
		options := t.options
		options.MaxTurns += len(chooser.pauses) * chooser.patience
		turns, failure, err := t.run(ctx, chooser, options)
		if failure != nil || err != nil {
			return failure, err
		}
		spent += turns
		plans = append(plans, chooser.successors(turns)...)
	}
	return nil, nil
}

// tryEndurance makes the judge's long run, if it has one. That repeats a race many times, for a fix
// which survives only so many.
func (t *trial) tryEndurance(ctx context.Context) (*search.Failure, error) {
	if !t.program.ParamNames["endurance"] {
		return nil, nil
	}
	options := t.options
	options.Params, options.MaxTurns = map[string]any{"endurance": true}, enduranceTurns
	_, failure, err := t.run(ctx, nil, options)
	if failure != nil && failure.Kind == kernel.Limit {
		return nil, nil
	}
	return failure, err
}

// run makes one run, and tells its story if it fails.
func (t *trial) run(ctx context.Context, chooser kernel.Chooser, options taskfile.Options) (turns int, _ *search.Failure, _ error) {
	recorder := search.Record(chooser, math.MaxInt)
	options.Chooser = recorder
	options.Pulse = func() error { return t.pulse(ctx) }
	result := t.program.Run(options)
	t.schedules++
	if t.pulse(ctx) != nil {
		return 0, nil, errStopped
	}
	if result.Failure == nil || result.Failure.Kind == kernel.Void {
		return result.Turns, nil, nil
	}
	report, err := search.Once(func(attempt search.Attempt) search.Ending {
		options.Chooser, options.Trace = attempt.Chooser, attempt.Trace
		again := t.program.Run(options)
		return search.Ending{Failure: again.Failure, Facts: again.Facts}
	}, recorder.Token(search.Inputs{Seed: options.Seed, MaxTurns: options.MaxTurns}))
	if err != nil || t.pulse(ctx) != nil {
		return 0, nil, errStopped
	}
	return result.Turns, report.Failure, nil
}

func (t *trial) pulse(ctx context.Context) error {
	if t.how.Progress != nil && time.Since(t.reported) >= progressInterval {
		t.how.Progress(search.Report{Verdict: search.Inconclusive, Schedules: t.schedules})
		t.reported = time.Now()
	}
	if t.how.Pulse == nil {
		return ctx.Err()
	}
	return cmp.Or(ctx.Err(), t.how.Pulse())
}
