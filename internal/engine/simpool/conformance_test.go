package simpool

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/core/pool"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/testenv/property"
)

// The conformance suite: each scenario must go the same way on goroutines and on the kernel.

// plan is what a client does, and what its job does.
type plan struct {
	at, takes time.Duration
	cleanUp   time.Duration // after being told to stop
	failures  int           // attempts that fail before one succeeds
	cancelAt  time.Duration // 0 is never
}

type scenario struct {
	config pool.Config
	jobs   []plan
}

// history has a line for each job: when it was admitted, when each attempt began, and how and when it
// ended. The last line says when the pool was drained.
type history struct {
	Lines []string
	Stats pool.Stats
	mutex sync.Mutex
}

func (h *history) note(job int, what string, now time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	// A submitter and its job run side by side, so their notes come in either order.
	if note := fmt.Sprintf("%s@%d ", what, now); what == "in" {
		h.Lines[job] = note + h.Lines[job]
	} else {
		h.Lines[job] += note
	}
}

var errPlanned = errors.New("planned")

func (p plan) result(attempt int) error {
	if attempt <= p.failures {
		return errPlanned
	}
	return nil
}

func ending(err error) string {
	switch {
	case err == nil:
		return "done"
	case errors.Is(err, errPlanned):
		return "failed"
	case errors.Is(err, pool.ErrFull), errors.Is(err, &kernel.Error{Name: "PoolFull"}):
		return "full"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, &kernel.Error{Name: "TimeoutError"}):
		return "timeout"
	case errors.Is(err, context.Canceled), errors.Is(err, errCancelled), errors.Is(err, kernel.ErrUnwind):
		return "cancelled"
	}
	return err.Error()
}

func (s scenario) lastArrival() (last time.Duration) {
	for _, plan := range s.jobs {
		last = max(last, plan.at)
	}
	return last
}

func onGoroutines(t *testing.T, s scenario) *history {
	h := &history{Lines: make([]string, len(s.jobs)+1)}
	synctest.Test(t, func(t *testing.T) {
		p, start := pool.New(s.config), time.Now()
		var clients sync.WaitGroup
		for i, plan := range s.jobs {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if plan.cancelAt > 0 {
				time.AfterFunc(plan.cancelAt, cancel)
			}
			attempts := 0
			clients.Go(func() {
				time.Sleep(plan.at)
				future, err := pool.Submit(ctx, p, func(ctx context.Context) (any, error) {
					attempts++
					h.note(i, "run", time.Since(start))
					select {
					case <-time.After(plan.takes):
						return nil, plan.result(attempts)
					case <-ctx.Done():
						time.Sleep(plan.cleanUp)
						return nil, ctx.Err()
					}
				})
				if err == nil {
					h.note(i, "in", time.Since(start))
					_, err = future.Wait(t.Context())
				}
				h.note(i, ending(err), time.Since(start))
			})
		}
		time.Sleep(s.lastArrival() + 1)
		h.note(len(s.jobs), ending(p.Drain(t.Context())), time.Since(start))
		clients.Wait()
		h.Stats = p.Stats()
	})
	return h
}

func onKernel(t *testing.T, s scenario) *history {
	h, k := &history{Lines: make([]string, len(s.jobs)+1)}, kernel.New(kernel.Options{})
	p := New(k, "", s.config, nil)
	after := func(delay time.Duration, op *kernel.Op, next kernel.Continuation) *kernel.Task {
		return k.Spawn(kernel.Then(kernel.Sleep(delay), func(*kernel.Task, any, error) *kernel.Op { return kernel.Then(op, next) }), kernel.TaskOptions{})
	}
	noteEnd := func(line int) kernel.Continuation {
		return func(_ *kernel.Task, _ any, err error) *kernel.Op {
			h.note(line, ending(err), k.Now())
			return kernel.Nothing
		}
	}
	for i, plan := range s.jobs {
		attempts := 0
		body := kernel.Lazy(func(*kernel.Task) *kernel.Op {
			attempts++
			h.note(i, "run", k.Now())
			return kernel.Then(kernel.Sleep(plan.takes), func(_ *kernel.Task, _ any, err error) *kernel.Op {
				if err != nil && plan.cleanUp > 0 {
					return kernel.Sleep(plan.cleanUp)
				} else if err != nil {
					return kernel.Nothing
				}
				return kernel.Done(nil, plan.result(attempts))
			})
		})
		var victim *kernel.Task
		victim = after(plan.at, kernel.AndThen(p.Submit(kernel.Child{Body: body}), func(_ *kernel.Task, job any) *kernel.Op {
			h.note(i, "in", k.Now())
			victim = job.(*kernel.Task)
			return victim.Join()
		}), noteEnd(i))
		if plan.cancelAt > 0 {
			k.After(plan.cancelAt, func() { victim.Cancel() })
		}
	}
	after(s.lastArrival()+1, p.Drain(), noteEnd(len(s.jobs)))
	if failure := k.Run(); failure != nil {
		t.Fatal(failure)
	}
	h.Stats = p.Stats()
	return h
}

var drivers = map[string]func(*testing.T, scenario) *history{"goroutines": onGoroutines, "kernel": onKernel}

func TestBothDriversConform(t *testing.T) {
	three := []plan{{at: 0, takes: 100}, {at: 10, takes: 100}, {at: 20, takes: 100}}
	for name, c := range map[string]struct {
		scenario
		want string
	}{
		"workers run side by side, and the rest queue in order": {
			scenario{pool.Config{Workers: 2, Queue: 9}, append(three, plan{at: 30, takes: 5})},
			"in@0 run@0 done@100 | in@10 run@10 done@110 | in@20 run@100 done@200 | in@30 run@110 done@115 | done@200",
		},
		"the queue holds exactly its size": {
			scenario{pool.Config{Workers: 1, Queue: 1, Reject: true}, three},
			"in@0 run@0 done@100 | in@10 run@100 done@200 | full@20 | done@200",
		},
		"a full queue blocks the submitter": {
			scenario{pool.Config{Workers: 1, Queue: 1}, three},
			"in@0 run@0 done@100 | in@10 run@100 done@200 | in@100 run@200 done@300 | done@300",
		},
		"with no queue, a job is admitted when it starts": {
			scenario{pool.Config{Workers: 1}, three},
			"in@0 run@0 done@100 | in@100 run@100 done@200 | in@200 run@200 done@300 | done@300",
		},
		"the wait is bounded, queued or blocked": {
			scenario{pool.Config{Workers: 1, Queue: 1, QueueTimeout: 50}, three},
			"in@0 run@0 done@100 | in@10 timeout@60 | in@60 timeout@70 | done@100",
		},
		"an overdue job keeps its worker until it has cleaned up": {
			scenario{pool.Config{Workers: 1, Queue: 1, Timeout: 50}, []plan{{takes: 999, cleanUp: 7}, {at: 1, takes: 49}}},
			"in@0 run@0 timeout@57 | in@1 run@57 done@106 | done@106",
		},
		"the backoff doubles and holds no worker": {
			scenario{pool.Config{Workers: 1, Queue: 1, Attempts: 4, Backoff: 100}, []plan{{takes: 10, failures: 9}, {at: 1, takes: 50}}},
			"in@0 run@0 run@110 run@320 run@730 failed@740 | in@1 run@10 done@60 | done@740",
		},
		"a time-out is retried": {
			scenario{pool.Config{Workers: 1, Timeout: 50, Attempts: 2}, []plan{{takes: 999}}},
			"in@0 run@0 run@50 timeout@100 | done@100",
		},
		"a retry waits its turn, and is never rejected": {
			scenario{pool.Config{Workers: 1, Queue: 1, Reject: true, Attempts: 2, Backoff: 5}, []plan{{takes: 5, failures: 1}, {at: 6, takes: 50}, {at: 7, takes: 50}}},
			"in@0 run@0 run@106 done@111 | in@6 run@6 done@56 | in@7 run@56 done@106 | done@111",
		},
		"a cancelled job leaves from wherever it is": {
			scenario{pool.Config{Workers: 1, Queue: 1, Attempts: 3, Backoff: 500}, []plan{
				{takes: 1, failures: 1, cancelAt: 60}, {at: 2, takes: 999, cleanUp: 5, cancelAt: 50}, {at: 3, cancelAt: 40}, {at: 4, cancelAt: 30}, {at: 5, takes: 1},
			}},
			"in@0 run@0 cancelled@60 | in@2 run@2 cancelled@55 | in@3 cancelled@40 | cancelled@30 | in@40 run@55 done@56 | done@60",
		},
	} {
		for driver, run := range drivers {
			t.Run(driver+"/"+name, func(t *testing.T) {
				if got := strings.TrimSpace(strings.Join(run(t, c.scenario).Lines, "| ")); got != c.want {
					t.Errorf("got  %s\nwant %s", got, c.want)
				}
			})
		}
	}
}

func TestBothDriversAgreeOnRandomScenarios(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		// The rules leave the order within one instant open, so noise keeps all times apart.
		noise := rand.New(rand.NewPCG(1, 2))
		span := func(least, most int) time.Duration {
			seconds := rapid.IntRange(least, most).Draw(r, "seconds")
			if seconds < 0 {
				return 0
			}
			return time.Duration(seconds)*time.Second + time.Duration(1+noise.IntN(1e9))
		}
		s := scenario{config: pool.Config{
			Workers: rapid.IntRange(1, 3).Draw(r, "workers"), Queue: rapid.IntRange(0, 3).Draw(r, "queue"), Reject: rapid.Bool().Draw(r, "reject"),
			Timeout: span(-3, 5), QueueTimeout: span(-3, 9), Attempts: rapid.IntRange(1, 3).Draw(r, "attempts"), Backoff: span(-2, 2),
		}}
		for range rapid.IntRange(1, 12).Draw(r, "jobs") {
			p := plan{at: span(0, 6), takes: span(0, 6), cleanUp: span(0, 1), failures: rapid.IntRange(0, 2).Draw(r, "failures")}
			if delay := span(-9, 9); delay > 0 {
				p.cancelAt = p.at + delay
			}
			s.jobs = append(s.jobs, p)
		}
		goroutines, kernel := onGoroutines(t, s), onKernel(t, s)
		if diff := cmp.Diff(goroutines.Lines, kernel.Lines) + cmp.Diff(goroutines.Stats, kernel.Stats); diff != "" {
			r.Fatalf("%+v (-goroutines +kernel):\n%s", s, diff)
		}
	})
}
