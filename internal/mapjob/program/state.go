package program

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/record"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

// budget keeps the checks of a slow function to a small share of a worker's time.
type budget struct {
	began time.Time
	spent time.Duration
}

func (b *budget) allows() bool { return b.spent < 500*time.Millisecond+time.Since(b.began)/50 }

// checked returns job with checks on its functions. log is muted during those.
func (w *Worker) checked(job mr.Job, log *fileLog) mr.Job {
	twin := Worker{Spec: w.Spec, Log: io.Discard, program: w.program, epoch: w.epoch, isTwin: true}
	c := &checker{file: w.file, job: job, log: log, twin: &twin, budget: budget{began: time.Now()}}
	w.checker = c
	for _, source := range w.Spec.Sources {
		c.random = c.random || strings.Contains(strings.ToLower(source), "random")
	}
	if job.Map != nil {
		job.Map = c.mapSplit
	}
	if job.Reduce != nil && mr.Builtins[w.file.Exported("reduce").String()] == nil {
		job.Reduce = c.reduce
	}
	return job
}

// checker runs the functions of a job, and then checks them.
type checker struct {
	file *module.JobFile
	job  mr.Job
	log  *fileLog
	// twin starts its runtime at the first check.
	twin   *Worker
	budget budget
	// random says that the code may draw random numbers, which a repeated call does not get again.
	random bool
}

func (c *checker) mapSplit(task *mr.MapTask) error {
	var samples []sample
	var chooser sampler
	var before int64
	task.Mapped = func(reader *record.Reader) {
		pairs := int(task.Counters.Emitted - before)
		before = task.Counters.Emitted
		if chooser.takes(len(reader.Text()), pairs > 0) {
			samples = append(samples, sampleOfRecord(task.Ctx, reader, pairs))
		}
	}
	if err := c.job.Map(task); err != nil {
		return err
	}
	return c.check(task.Ctx, samples, "what map emits depends on the records before it, so the result would change with -j",
		"Keep no state between records, other than a cache. To drop duplicates or to join, emit the id as the key, "+
			"and let reduce decide; to count, emit 1; for a header, use lineNumber or --format csv")
}

// reduce leaves a single reducer alone: it sees every key, in order, whatever -j is.
func (c *checker) reduce(task *mr.Task, in shuffle.Groups, out shuffle.Sink) error {
	if task.Reducers == 1 {
		return c.job.Reduce(task, in, out)
	}
	sampled := &sampledGroups{Groups: in}
	if err := c.job.Reduce(task, sampled, out); err != nil {
		return err
	}
	samples := make([]sample, len(sampled.groups))
	for i, g := range sampled.groups {
		samples[i] = sample{fmt.Sprintf("the key %q", mr.Excerpt(g.key)), func(job mr.Job, sink shuffle.Sink) error {
			unread := *g
			return job.Reduce(task, &unread, sink)
		}, -1}
	}
	return c.check(task.Ctx, samples, "what reduce gives depends on earlier calls, so the result would change with -j",
		"Use only the key and its values. For a total or a rank over all keys, use --top or a second job")
}

// check returns an error, made of fault and cure, if the answers to a sample differ.
func (c *checker) check(ctx context.Context, samples []sample, fault, cure string) error {
	if len(samples) == 0 || !c.budget.allows() {
		return nil
	}
	if c.twin.file == nil {
		job, err := c.twin.startTaskFile(ctx)
		if err != nil {
			return mr.Permanent(err)
		}
		c.twin.Engine.Job = job
	}
	defer func(to io.Writer) { c.log.to = to }(c.log.to)
	c.log.to = io.Discard
	for i := range samples {
		// From both ends inward, so that a check that runs out of time has had some of each.
		s := samples[i/2]
		if i%2 == 0 {
			s = samples[len(samples)-1-i/2]
		}
		began := time.Now()
		difference, err := c.compare(ctx, s)
		if difference != "" && err == nil && ctx.Err() == nil {
			return mr.Permanent(fmt.Errorf("%s: %s\n  %s\n  %s", s.name, fault, difference, cure))
		}
		c.budget.spent += time.Since(began)
		if err != nil || i > 0 && !c.budget.allows() {
			return err
		}
	}
	return ctx.Err()
}

// compare returns how the answers to a sample differ, if they do.
func (c *checker) compare(ctx context.Context, s sample) (difference string, err error) {
	twin, file := c.twin, c.twin.file
	used := answerOf(c.file, c.job, s)
	fresh, err := guard(ctx, twin, func() (answers [2]answer, _ error) {
		for i := range answers {
			answers[i] = answerOf(file, twin.Engine.Job, s)
		}
		return answers, cmp.Or(answers[0].fatal, answers[1].fatal)
	})
	err = cmp.Or(used.fatal, err)
	switch {
	case err != nil:
		return "", err
	case !used.equals(fresh[0]):
		return fmt.Sprintf("after the rest of its task it gives %v, and without that %v", used, fresh[0]), nil
	case !fresh[0].equals(fresh[1]):
		return fmt.Sprintf("it gives %v, and at once after that %v", fresh[0], fresh[1]), nil
	case s.pairs >= 0 && s.pairs != used.pairs && !c.random:
		return fmt.Sprintf("it gave %s at first, and now gives %v", units.Plural(s.pairs, "pair"), used), nil
	}
	return "", nil
}

// answer sums up what a call gave.
type answer struct {
	pairs int
	hash  uint64
	first string
	threw bool
	// fatal is an error that has stopped the runtime, such as a time-out.
	fatal error
}

var hashSeed = maphash.MakeSeed()

func answerOf(file *module.JobFile, job mr.Job, s sample) (a answer) {
	file.Reseed(0)
	var hash maphash.Hash
	hash.SetSeed(hashSeed)
	err := s.call(job, func(key, value []byte) error {
		if a.pairs == 0 {
			a.first = fmt.Sprintf("%q, %s", mr.Excerpt(key), mr.Excerpt(value))
		}
		a.pairs++
		maphash.WriteComparable(&hash, [2]int{len(key), len(value)})
		_, _ = hash.Write(key) // a hash takes every write
		_, _ = hash.Write(value)
		return nil
	})
	a.hash, a.threw = hash.Sum64(), err != nil
	if file.Failure() != nil {
		a.fatal = err
	}
	return a
}

func (a answer) equals(b answer) bool {
	return a.pairs == b.pairs && a.hash == b.hash && a.threw == b.threw
}

func (a answer) String() string {
	switch {
	case a.threw:
		return "an error"
	case a.pairs == 0:
		return "nothing"
	case a.pairs == 1:
		return "(" + a.first + ")"
	}
	return fmt.Sprintf("(%s) and %d more", a.first, a.pairs-1)
}
