package parallel

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/system/signals"
)

// maxListed is how many failed jobs the summary names.
const maxListed = 10

// report keeps the score of a run, and tells the user about it.
type report struct {
	options Options
	began   time.Time
	feed    *feed
	say     func(line string)
	tracer  *tracer

	// The progress line reads these from its own goroutine.
	running, done, failed atomic.Int64
	awaitsToken           atomic.Bool

	unfinished int
	listed     []string
	halted     bool
	haltStatus int
	err        error
}

func (r *report) now() time.Duration { return time.Since(r.began) }

func (r *report) warn(text string) { r.say("hocket: " + text) }

// fail notes why the run went wrong, unless err is nil or there already is a reason.
func (r *report) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *report) started(t *task) {
	r.running.Add(1)
	r.tracer.started(t, r.now())
	if r.options.Announce {
		r.say(t.command())
	}
}

func (r *report) attempted(t *task) {
	r.running.Add(-1)
	r.tracer.attempted(t, r.now())
	if t.outcome.Leftovers {
		r.warn(fmt.Sprintf("job %d left processes in the background, which were stopped; end it with `wait`, or detach them with `setsid`: %s", t.Seq, shown(t)))
	}
}

func shown(t *task) string { return console.Fit(t.command(), 200) }

// count counts a job that is over, and tells whether the run must now halt.
func (r *report) count(t *task) (halt bool) {
	if !t.finished {
		r.unfinished++
		return false
	}
	r.done.Add(1)
	if !t.outcome.OK() {
		if r.failed.Add(1) <= maxListed {
			r.listed = append(r.listed, fmt.Sprintf("job %d, %v: %s", t.Seq, t.outcome.Result, shown(t)))
		}
	}
	if t.outcome.TimedOut {
		r.warn(fmt.Sprintf("job %d timed out: %s", t.Seq, shown(t)))
	}
	failed, total := int(r.failed.Load()), int(r.feed.total.Load())
	if r.halted || !r.options.Halt.reached(int(r.done.Load()), failed, total) {
		return false
	}
	r.halted, r.haltStatus = true, r.options.Halt.status(t.outcome, failed, total)
	r.warn(fmt.Sprintf("halting (%s) after job %d, %v: %s", r.options.Halt.text, t.Seq, t.outcome.Result, shown(t)))
	return true
}

// progress is safe to call from any goroutine.
func (r *report) progress() console.Status {
	done, total := r.done.Load(), r.feed.total.Load()-r.feed.skipped.Load()
	text := units.Plural(done, "job") + " done"
	if total > 0 {
		text = units.Count(done) + " of " + units.Plural(total, "job")
	}
	if failed := r.failed.Load(); failed > 0 {
		text += ", " + units.Count(failed) + " failed"
	}
	running := int(r.running.Load())
	if r.options.Running != nil {
		running = r.options.Running()
	}
	if running > 0 {
		text += ", " + units.Count(running) + " running"
	} else if r.awaitsToken.Load() {
		text += ", waiting for a token"
	}
	return console.Status{Done: done, Total: total, Text: text}
}

// status is the run's exit status, and the error to show with it.
func (r *report) status() (int, error) {
	if signal, interrupted := errors.AsType[signals.Interrupt](r.err); interrupted {
		return 128 + int(signal), r.stoppedBy(r.err)
	}
	switch {
	case errors.Is(r.err, syscall.EPIPE):
		return 128 + int(syscall.SIGPIPE), nil // the reader has all it wants, as with `| head`
	case r.err != nil && r.done.Load() == 0 && r.unfinished == 0:
		return StatusError, r.err
	case r.err != nil:
		return StatusError, r.stoppedBy(r.err)
	case r.halted:
		return r.haltStatus, nil
	}
	return r.options.Halt.score(int(r.failed.Load()), int(r.feed.total.Load())), nil
}

func (r *report) stoppedBy(cause error) error {
	advice := "To be able to resume a run, start it with --joblog FILE --resume."
	switch {
	case r.options.Resume || r.options.ResumeFailed:
		advice = "To resume, run the same command again."
	case r.options.JobLog != "" && r.options.JobLog != "-":
		advice = "To resume, run the same command with --resume."
	}
	score := units.Plural(r.done.Load(), "job") + " ran to the end"
	if r.unfinished > 0 {
		score += "; " + units.Count(r.unfinished) + " did not, and any output held back for those was dropped"
	}
	return fmt.Errorf("%w\n%s.\n%s", cause, score, advice)
}

// summarise closes a run that a person watched.
func (r *report) summarise(out io.Writer) {
	colours := console.Colours(r.options.Stderr)
	text := ""
	if skipped := r.feed.skipped.Load(); skipped > 0 {
		text = colours.Dim("Skipped "+units.Plural(skipped, "job")+" already in the log.") + "\n"
	}
	if failed := r.feed.failedBefore.Load(); failed > 0 {
		text += colours.Red(units.Count(failed)+" of those had failed") + "; --resume-failed tries them again.\n"
	}
	if failed := r.failed.Load(); failed > 0 {
		text += colours.Red(fmt.Sprintf("%s of %s failed", units.Count(failed), units.Plural(r.done.Load(), "job"))) +
			" in " + units.FormatDuration(r.now()) + ":\n"
		for _, line := range r.listed {
			text += "  " + line + "\n"
		}
		if failed > maxListed {
			text += "  and " + units.Count(failed-maxListed) + " more\n"
		}
		if r.options.JobLog != "" && r.options.JobLog != "-" && r.err == nil {
			text += "To try those again, run the same command with --resume-failed.\n"
		}
	}
	_, _ = io.WriteString(out, text) // the exit status says the same
}
