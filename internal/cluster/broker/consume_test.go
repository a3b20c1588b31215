package broker

import (
	"context"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivermigrate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type handlerFunc func(Attempt)

func (handlerFunc) Accepts(context.Context, int64, string) bool { return true }

func (f handlerFunc) Attempt(attempt Attempt) { f(attempt) }

func consume(t *testing.T, b *Broker, slots int, do func(Attempt) Outcome) {
	handler := handlerFunc(func(a Attempt) {
		must(b.Complete(context.Background(), []Completion{{Attempt: a, Outcome: do(a)}}))
	})
	t.Cleanup(must(b.Consume(t.Context(), t.Context(), Worker{ID: 1, Slots: slots}, handler)))
}

func submit(t *testing.T, b *Broker, retries Retries, count int) Run {
	run := must(b.Create(t.Context(), Run{Spec: []byte("{}"), Retries: retries}, "driver"))
	jobs := make([]Job, count)
	for i := range jobs {
		jobs[i] = Job{i + 1, []byte("{}")}
	}
	if err := b.Add(t.Context(), &run, jobs, true, true); err != nil {
		t.Fatal(err)
	}
	return run
}

// These hold what Hocket expects of River, and so are the first to fail when a release changes it.
// They share a broker, since making one takes seconds under the race detector.
func TestRiver(t *testing.T) {
	url := must(ParseURL("sqlite:" + filepath.Join(t.TempDir(), "jobs.db")))
	b := must(Open(t.Context(), url, func(line string) { t.Log(line) }))
	defer b.Close()

	t.Run("its tables are those of Hocket's latest schema", func(t *testing.T) {
		if steps := len(must(rivermigrate.New(b.db.River(nil), nil)).AllVersions()); steps != 8 {
			t.Errorf("River has %d migrations; add a version of the schema, or old brokers will not get them", steps)
		}
	})

	t.Run("runs that share a worker never overfill its slots", func(t *testing.T) {
		const slots, runs, jobs = 3, 3, 20
		var left sync.WaitGroup
		left.Add(runs * jobs)
		for range runs {
			submit(t, b, Retries{Attempts: 1}, jobs)
		}
		taken := make(chan struct{}, slots)
		consume(t, b, slots, func(a Attempt) Outcome {
			defer left.Done()
			select {
			case taken <- struct{}{}:
				time.Sleep(time.Duration(a.Seq%4) * 20 * time.Millisecond) // some outlast their subscriptions
				<-taken
			default:
				t.Error("there is no slot for an attempt")
			}
			return Done
		})
		left.Wait()
	})

	t.Run("jobs that were fetched ahead do not wait behind a long one", func(t *testing.T) {
		const jobs, long = 4 * quickStreak, 3 * quickStreak
		run := submit(t, b, Retries{Attempts: 1}, jobs)
		var left sync.WaitGroup
		left.Add(jobs - 1)
		stuck := make(chan struct{})
		complete := make(chan Completion, jobs)
		quick := handlerFunc(func(a Attempt) {
			if a.Seq == long {
				close(stuck)
				left.Wait()
			} else {
				defer left.Done()
			}
			complete <- Completion{Attempt: a, Outcome: Done}
		})
		t.Cleanup(must(b.Consume(t.Context(), t.Context(), Worker{ID: 1, Slots: 1}, quick)))
		<-stuck
		t.Cleanup(must(b.Consume(t.Context(), t.Context(), Worker{ID: 2, Slots: 4}, quick)))
		completions := make([]Completion, jobs)
		for i := range completions {
			completions[i] = <-complete
		}
		refused := must(b.Complete(t.Context(), completions))
		if tally := must(b.Tally(t.Context(), run.ID)); tally.Done != jobs || len(refused) > 0 {
			t.Errorf("the run has %+v, and %v were refused", tally, refused)
		}
	})

	t.Run("a retry comes when it is due", func(t *testing.T) {
		const backoff = 100 * time.Millisecond
		submit(t, b, Retries{Attempts: 2, Backoff: backoff}, 1)
		started := make(chan time.Time, 2)
		consume(t, b, 1, func(a Attempt) Outcome {
			started <- a.Started.Time
			return Failed
		})
		if first, second := <-started, <-started; second.Sub(first) < backoff-time.Millisecond {
			t.Errorf("it came after %v", second.Sub(first))
		}
	})

	for name, fate := range map[string]string{
		"its worker died":    "state = 'running', attempted_at = '2000-01-01 00:00:00'",
		"it was turned away": "state = 'completed', finalized_at = '2000-01-01 00:00:00'",
	} {
		t.Run("a ticket is delivered anew if "+name+" before claiming it", func(t *testing.T) {
			run := submit(t, b, Retries{Attempts: 1}, 1)
			must(b.exec(t.Context(), "UPDATE river_job SET "+fate+" WHERE queue = $1", queueName(run.ID, false)))
			for range 2 {
				if b.delivery.maintain(t.Context(), true) != nil {
					t.Fatal("maintenance failed")
				}
			}
			waiting := must(b.delivery.(*riverDelivery).sender.JobList(t.Context(), river.NewJobListParams().States("available"))).Jobs
			records := must(b.Records(t.Context(), run.ID, nil, 1, 1))
			if len(waiting) != 1 || must(b.Pending(t.Context(), run.ID))[1] != waiting[0].ID ||
				len(records) != 1 || records[0].Outcome != Returned {
				t.Errorf("River has %+v, and the records are %+v", waiting, records)
			}
			if err := b.Delete(t.Context(), run); err != nil {
				t.Fatal(err)
			}
		})
	}
}
