package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"syscall"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/manage"
	"github.com/hocket-dev/hocket/internal/cluster/message"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/system/proc"
	"github.com/hocket-dev/hocket/internal/system/signals"
)

// mostAhead is how many more jobs a submitter stores than it has printed, so that endless input
// does not fill the database.
const mostAhead = 1_000_000

func (c Client) commandRunOf(options parallel.Options) (message.CommandRun, error) {
	shell, err := proc.UsersShell()
	return message.CommandRun{
		Shell: shell, Dir: message.WorkingDir(), Timeout: options.Timeout, Delay: options.Delay, Halt: options.Halt.String(),
		KeepOrder: options.KeepOrder, Echo: options.Echo, TermSeq: options.TermSeq.String(), Env: variables(c.Env),
	}, err
}

func (c Client) createCommands(ctx context.Context, spec message.CommandRun, options parallel.Options) (broker.Run, string, error) {
	title := console.Fit(strings.TrimSpace(strings.TrimPrefix(options.Title, "hocket parallel")), 200)
	retries := broker.Retries{Attempts: max(options.Attempts, 1), Backoff: options.Delay}
	return c.create(ctx, broker.Run{Kind: message.Parallel, Title: title, Retries: retries}, spec)
}

// storing turns work into stored jobs. room, if set, blocks until so many may be stored.
func (c Client) storing(
	ctx context.Context, run broker.Run, work parallel.Work, room func(count int) error,
) iter.Seq2[broker.Job, error] {
	return func(yield func(broker.Job, error) bool) {
		count, store, unsent := 0, c.Broker.Blobs(run), newUnsent(c.Env, c.warnOfEnv)
		for job, err := range work.Jobs {
			var stored broker.Job
			count++
			if err == nil && room != nil {
				err = room(count)
			}
			if err == nil {
				unsent.check(job.Command)
				stored, err = message.StoreJob(ctx, store, job)
			}
			if !yield(stored, err) {
				return
			}
		}
	}
}

// Detach stores the work as a run and returns. If it cannot store all, it cancels the run.
func (c Client) Detach(ctx context.Context, work parallel.Work, options parallel.Options) (broker.Run, error) {
	spec, err := c.commandRunOf(options)
	if err != nil {
		return broker.Run{}, err
	}
	run, driver, err := c.createCommands(ctx, spec, options)
	if err != nil {
		return run, err
	}
	_, leave := c.Broker.KeepDriving(ctx, run.ID, driver)
	defer leave()
	err = submit(ctx, c.Broker, &run, true, c.storing(ctx, run, work, nil))
	if err != nil {
		c.closeRun(ctx, run.ID, broker.RunCancelled)
		err = fmt.Errorf("%w\nRun %d was cancelled, after %s had been submitted", err, run.ID, units.Plural(run.Jobs, "job"))
	}
	return run, err
}

// Run is parallel.Run through the broker. Unless this process is killed, the run ends with it.
// options.Trace is left to [WriteTrace].
func (c Client) Run(ctx context.Context, work parallel.Work, options parallel.Options) (_ broker.Run, status int, err error) {
	spec, err := c.commandRunOf(options)
	if err == nil {
		work, options, err = parallel.Undone(ctx, work, options)
	}
	if err != nil {
		return broker.Run{}, parallel.StatusError, err
	}
	run, driver, err := c.createCommands(ctx, spec, options)
	if err != nil {
		return run, parallel.StatusError, err
	}
	f := &follower{Client: c, run: run, spec: spec}
	submitting, cancel := context.WithCancel(ctx)
	_, leave := c.Broker.KeepDriving(submitting, run.ID, driver)
	var submitter sync.WaitGroup
	submitted := run
	// Nothing is stored until parallel.Run has opened its files and asks for jobs.
	f.begin = sync.OnceFunc(func() {
		submitter.Go(func() {
			defer leave()
			room := func(count int) error { return f.awaitPrinted(submitting, count-mostAhead) }
			jobs := c.storing(submitting, run, work, room)
			if err := submit(submitting, c.Broker, &submitted, !spec.Paced(), jobs); err != nil {
				f.inputErr.Store(&err)
			}
		})
	})
	status, err = f.follow(ctx, options, func(err error) {
		cancel()
		f.begin()
		submitter.Wait()
		if err != nil || !submitted.Sealed || f.printed.Load() < int64(submitted.Jobs) {
			c.closeRun(ctx, run.ID, verdictOf(spec, err))
		}
	})
	return run, status, err
}

// verdictOf is that of a run which parallel.Run left unfinished, with that error.
func verdictOf(spec message.CommandRun, err error) broker.Verdict {
	if err == nil && spec.Halt != "" {
		return broker.RunHalted
	}
	return broker.RunCancelled
}

// Follow prints a run from its start, as its submitter would, and waits for its end. The run goes on
// if this process is interrupted.
func (c Client) Follow(ctx context.Context, run broker.Run, options parallel.Options) (status int, err error) {
	spec, err := message.Decode[message.CommandRun](run.Spec)
	if err == nil && spec.Halt != "" {
		err = options.Halt.Set(spec.Halt)
	}
	if err != nil {
		return parallel.StatusError, err
	}
	options.KeepOrder, options.Echo, options.Delay = options.KeepOrder || spec.KeepOrder, spec.Echo, spec.Delay
	now, err := manage.Describe(ctx, c.Broker, run)
	if err != nil {
		return parallel.StatusError, err
	}
	f := &follower{Client: c, run: run, spec: spec}
	if now.Over() {
		return f.replay(ctx, now, options)
	}
	status, err = f.follow(ctx, options, func(error) {})
	if err == nil && spec.Halt != "" && status != 128+int(syscall.SIGPIPE) {
		c.closeRun(ctx, run.ID, broker.RunHalted)
	}
	if signal, interrupted := errors.AsType[signals.Interrupt](err); interrupted {
		err = fmt.Errorf("%w; run %d goes on", signal, run.ID)
	}
	return status, err
}

// Results prints the jobs of a run that have finished, in the order of the input.
func (c Client) Results(ctx context.Context, run broker.Run, options parallel.Options) (status int, err error) {
	spec, err := message.Decode[message.CommandRun](run.Spec)
	if err != nil {
		return parallel.StatusError, err
	}
	now, err := manage.Describe(ctx, c.Broker, run)
	if err != nil {
		return parallel.StatusError, err
	}
	options.KeepOrder, options.Echo = true, spec.Echo
	status, err = (&follower{Client: c, run: run, spec: spec}).replay(ctx, now, options)
	if stopped := status > 128 && status != parallel.StatusError; !stopped {
		err = cmp.Or(err, c.nameFailures(ctx, run))
	}
	return status, err
}
