package broker

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// riverDriver turns off River's notifications, since a worker serves queues that it cannot name
// beforehand, and lets a fetcher choose among them. River may change these interfaces in any
// release, which is one reason why its version is pinned.
type riverDriver struct {
	riverdriver.Driver[*sql.Tx]
	fetcher *fetcher
}

func (riverDriver) SupportsListener() bool     { return false }
func (riverDriver) SupportsListenNotify() bool { return false }

func (d riverDriver) GetExecutor() riverdriver.Executor {
	return riverExecutor{d.Driver.GetExecutor(), d.fetcher}
}

type riverExecutor struct {
	riverdriver.Executor
	fetcher *fetcher
}

func (e riverExecutor) JobGetAvailable(ctx context.Context, params *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	f := e.fetcher
	if time.Now().Before(f.restUntil) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*Lease)
	defer cancel()
	jobs, err := f.fetch(ctx, e.Executor, *params)
	if passing := f.broker.noteTrouble(err); err != nil && !passing && err.Error() != f.complaint {
		f.complaint = err.Error()
		f.broker.say(fmt.Sprint("cannot take jobs: ", f.broker.url.Redact(err)))
	}
	if len(jobs) > 0 {
		f.poller.News()
	} else {
		f.restUntil = time.Now().Add(f.poller.Interval() - f.broker.pollEvery)
	}
	return &riverdriver.JobGetAvailableResult{Jobs: jobs}, nil
}

// JobSetStateIfRunningMany has nothing left to do: settling an attempt deletes its row.
func (riverExecutor) JobSetStateIfRunningMany(context.Context, *riverdriver.JobSetStateIfRunningManyParams) ([]*rivertype.JobRow, error) {
	return nil, nil
}

// turnOfQueue is how long a fetcher stays with a queue that keeps it busy.
const turnOfQueue = 50 * time.Millisecond

// fetcher takes from the queues between first and last in turn, so a big run does not hold up a
// small one. While all are empty it only reads, which on SQLite locks nobody out.
type fetcher struct {
	broker               *Broker
	first, last, current string
	stayUntil            time.Time
	// River polls at one pace. An idle fetcher lets some of its calls pass.
	poller    *Poller
	restUntil time.Time
	complaint string
	// A job that kills its worker takes its neighbours along. So that they do not fail with it, a
	// worker runs only one job at a time that is on its last chance.
	holdsLastChance atomic.Bool
}

// fetch returns the jobs that it has taken, also with an error.
func (f *fetcher) fetch(ctx context.Context, executor riverdriver.Executor, params riverdriver.JobGetAvailableParams) (taken []*rivertype.JobRow, _ error) {
	for room, tried := params.MaxToLock, map[string]bool{}; len(taken) < room; {
		if len(tried) > 0 || time.Now().After(f.stayUntil) {
			if err := f.moveOn(ctx); err != nil {
				return taken, err
			}
		}
		queue := f.current
		if queue == "" || tried[queue] {
			f.stayUntil = time.Time{}
			return taken, nil
		}
		tried[queue] = true
		params.Queue, params.MaxToLock = queue, room-len(taken)
		lastChance := strings.HasSuffix(queue, lastChanceEnd)
		if lastChance && f.holdsLastChance.Load() {
			continue
		} else if lastChance {
			params.MaxToLock = 1
		}
		result, err := executor.JobGetAvailable(ctx, &params)
		if err != nil {
			return taken, err
		}
		if taken = append(taken, result.Jobs...); lastChance {
			f.holdsLastChance.Store(len(result.Jobs) > 0)
		}
	}
	return taken, nil
}

// moveOn goes to the next queue that has a job, or to none.
func (f *fetcher) moveOn(ctx context.Context) error {
	const waiting = "SELECT queue FROM river_job WHERE state = 'available' AND queue >= $1 AND queue <= $2 AND scheduled_at <= {riverNow}"
	const first = " ORDER BY queue LIMIT 1"
	f.stayUntil = time.Now().Add(turnOfQueue)
	return f.broker.on(ctx, f.broker.reader).
		row("SELECT coalesce(("+waiting+" AND queue > $3"+first+"), ("+waiting+first+"), '')", f.first, f.last, f.current).Scan(&f.current)
}
