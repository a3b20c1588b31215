package nodeloop

import (
	"time"

	"github.com/hocket-dev/hocket/internal/engine/search"
)

// firstTurnLimit is lower than the command line's, so that a loop without end is reported before
// the test runner's time is up.
const firstTurnLimit = 100_000

// The limits of a search that was given none. They are counts, so that a test's verdict does not depend
// on the machine. With enough, two clients with three calls each pass.
var (
	enough      = search.Effort{Schedules: 2000, Turns: 40_000}
	most        = search.Effort{Schedules: 20_000, Turns: 400_000}
	mostIfAsked = search.Effort{Schedules: 200_000, Turns: 4_000_000}
)

const turnLimitOnServices = 5000

// Options are those of explore(). With neither Schedules nor Budget, counts limit the search.
type Options struct {
	search.Options
	// Exhaustive asks for a pass, and so allows many more schedules.
	Exhaustive bool
	// Services says that the body uses real services. See [search.OnServices].
	Services bool
	Replay   string
	// KeepTrace is needed for [Search.Trace].
	KeepTrace bool
	// TracePass has a search that finds no failure trace the schedule in which the calls take turns.
	TracePass bool
}

// Set sets the option that the host calls name. A flag is 0 or 1, and a time is in milliseconds.
// The host sends no JSON, since compiling a decoder would be a tenth of its start.
func (o *Options) Set(name string, value float64) {
	switch name {
	case "seed":
		o.Inputs.Seed = uint64(value)
	case "seeds":
		o.Seeds = int(value)
	case "maxTurns":
		o.Inputs.MaxTurns = int(value)
	case "earlyTimers":
		o.Inputs.EarlyTimers = value != 0
	case "epoch":
		o.Inputs.Epoch = time.UnixMilli(int64(value))
	case "schedules":
		o.Schedules = int(value)
	case "preemptions":
		o.Preemptions = new(int(value))
	case "budget":
		o.Budget = min(duration(value), 100*365*24*time.Hour)
	case "exhaustive":
		o.Exhaustive = value != 0
	case "services":
		o.Services = value != 0
	case "keepTrace":
		o.KeepTrace = value != 0
	case "tracePass":
		o.TracePass = value != 0
	default:
		panic("nodeloop: there is no option " + name)
	}
}

// searchOptions adds the limits, and the words that suit a test.
func (o Options) searchOptions() search.Options {
	how := o.Options
	how.FirstTurnLimit, how.EarlyTimersName = firstTurnLimit, "`earlyTimers: true`"
	how.Inputs.Epoch = time.Time{} // the test gives it again, and it may be the real time, so no token has it
	if o.Services {
		how.FirstTurnLimit = turnLimitOnServices
	}
	switch {
	case o.Schedules != 0 || o.Budget != 0:
	case o.Exhaustive || o.Preemptions != nil:
		how.Most = mostIfAsked
	case o.Services:
		how.Enough, how.Most = search.EnoughOnServices, search.MostOnServices
	default:
		how.Enough, how.Most = enough, most
	}
	return how
}
