package pool

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bubble runs a test on a virtual clock. It fails if goroutines deadlock or outlive the test.
func bubble(t *testing.T, test func(t *testing.T, ctx context.Context)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, t.Context()) })
}

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func nothing(context.Context) error { return nil }

func one(context.Context) (int, error) { return 1, nil }

func untilCancelled(ctx context.Context) (int, error) {
	<-ctx.Done()
	return 1, ctx.Err()
}

func TestAPanicIsAnErrorAndStrandsNoSubmitter(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		p := New(Config{Workers: 1})
		future := must(Submit(ctx, p, func(context.Context) (int, error) {
			time.Sleep(time.Second)
			panic(io.EOF)
		}))
		var submitters sync.WaitGroup
		for range 3 {
			submitters.Go(func() { wantErr(t, p.Go(ctx, func(context.Context) error { panic("plain") }), nil) })
		}
		submitters.Wait()

		_, err := future.Wait(ctx)
		wantErr(t, err, io.EOF)
		var panicked *PanicError
		if !errors.As(p.Drain(ctx), &panicked) || panicked.Value != "plain" || !strings.Contains(panicked.Error(), "pool_test.go") {
			t.Errorf("Drain reported %v", panicked)
		}
		wantErr(t, p.Close(), nil)
	})
}

func TestAPanicIsNotHiddenByATimeout(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		p := New(Config{Workers: 1, Timeout: time.Second})
		wantErr(t, p.Go(ctx, func(ctx context.Context) error { <-ctx.Done(); panic(io.EOF) }), nil)
		wantErr(t, p.Close(), io.EOF)
	})
}

func TestGoexitLosesNoWorker(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		p := New(Config{Workers: 1, Queue: 1})
		wantErr(t, p.Go(ctx, func(context.Context) error { time.Sleep(time.Second); runtime.Goexit(); return nil }), nil)
		_, err := must(Submit(ctx, p, one)).Wait(ctx)
		wantErr(t, err, nil)
		wantErr(t, p.Close(), errGoexit)
	})
}

func TestSubmitRacingWithTheEndIsRefusedOrResolved(t *testing.T) {
	for round := range 200 {
		p, stop := New(Config{Workers: 2, Queue: round % 3}), round%2 == 0
		var ran, admitted atomic.Int64
		var submitters sync.WaitGroup
		started := make(chan struct{}, 4)
		for range cap(started) {
			submitters.Go(func() {
				started <- struct{}{}
				for {
					future, err := Submit(t.Context(), p, func(context.Context) (int64, error) { return ran.Add(1), nil })
					if err != nil {
						wantErr(t, err, ErrClosed)
						return
					}
					admitted.Add(1)
					if _, err := future.Wait(t.Context()); err != nil && (!stop || !errors.Is(err, ErrClosed)) {
						t.Errorf("an admitted job ended with %v", err)
					}
				}
			})
		}
		<-started
		if stop {
			p.Stop()
		} else {
			wantErr(t, p.Close(), nil)
		}
		atEnd := ran.Load()
		submitters.Wait()
		if ran.Load() != atEnd || !stop && atEnd != admitted.Load() {
			t.Fatalf("%d admitted, %d run at the end, %d run later", admitted.Load(), atEnd, ran.Load())
		}
	}
}

func TestStopEndsRunningQueuedAndBlockedJobs(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		p := New(Config{Workers: 2, Queue: 1, Attempts: 5})
		wantErr(t, p.Go(ctx, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }), nil)
		futures := []*Future[int]{must(Submit(ctx, p, untilCancelled)), must(Submit(ctx, p, one))}
		go func() { wantErr(t, p.Go(ctx, nothing), ErrClosed) }()
		synctest.Wait()
		p.Stop()
		for _, future := range futures {
			value, err := future.Wait(ctx)
			wantErr(t, err, ErrClosed)
			if value != 0 {
				t.Errorf("a failed job gave %d", value)
			}
		}
		wantErr(t, p.Close(), nil)
		if stats := p.Stats(); stats.Cancelled != 4 || stats.Retries != 0 {
			t.Errorf("%+v", stats)
		}
	})
}

func TestANestedSubmitOnAFullPoolFailsInsteadOfHanging(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		p := New(Config{Workers: 2})
		for range 2 {
			wantErr(t, p.Go(ctx, func(ctx context.Context) error { time.Sleep(time.Second); return p.Go(ctx, nothing) }), nil)
		}
		wantErr(t, p.Drain(ctx), ErrDeadlock)
		if stats := p.Stats(); stats.Failed != 1 || stats.Done != 2 {
			t.Errorf("only the last worker to wait should fail: %+v", stats)
		}
	})
}

func TestANestedWaitFailsOnlyWhenNoWorkerIsLeft(t *testing.T) {
	for workers, want := range map[int]error{1: ErrDeadlock, 2: nil} {
		bubble(t, func(t *testing.T, ctx context.Context) {
			p := New(Config{Workers: workers, Queue: 3})
			wantErr(t, p.Go(ctx, func(ctx context.Context) error {
				wantErr(t, p.Drain(ctx), ErrDeadlock)
				_, err := Map(ctx, p, make([]int, 500), func(context.Context, int) (int, error) { return 0, nil })
				return err
			}), nil)
			wantErr(t, p.Drain(ctx), want)
			wantErr(t, p.Go(ctx, func(ctx context.Context) error {
				_, err := must(Submit(ctx, p, one)).Wait(ctx)
				return err
			}), nil)
			wantErr(t, p.Drain(ctx), want)
		})
	}
}

func TestAContextWithdrawsItsJobWhereverItIs(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		p := New(Config{Workers: 1, Queue: 1, Attempts: 3})
		mine, cancel := context.WithCancelCause(ctx)
		never := func(context.Context) (int, error) { t.Error("a cancelled job ran"); return 0, nil }
		futures := []*Future[int]{must(Submit(mine, p, untilCancelled)), must(Submit(mine, p, never))}

		brief, stop := context.WithTimeout(ctx, time.Second)
		defer stop()
		wantErr(t, p.Go(brief, nothing), context.DeadlineExceeded)
		wantErr(t, p.Drain(brief), context.DeadlineExceeded)
		_, err := futures[0].Wait(brief)
		wantErr(t, err, context.DeadlineExceeded)

		cancel(io.EOF)
		for _, future := range futures {
			_, err := future.Wait(ctx)
			wantErr(t, err, io.EOF)
		}
		if stats := p.Stats(); stats.Cancelled != 3 || stats.Retries != 0 {
			t.Errorf("%+v", stats)
		}
	})
}

func TestAnOverdueJobSeesItsDeadlineAndKeepsItsWorker(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		p, start := New(Config{Workers: 1, Queue: 1, Timeout: time.Second}), time.Now()
		stubborn := must(Submit(ctx, p, func(ctx context.Context) (int, error) {
			if deadline, _ := ctx.Deadline(); deadline.Sub(start) != time.Second {
				t.Errorf("the deadline is %v", deadline)
			}
			time.Sleep(time.Minute)
			wantErr(t, context.Cause(ctx), ErrTimeout)
			return 1, nil
		}))
		began := must(must(Submit(ctx, p, func(context.Context) (time.Duration, error) { return time.Since(start), nil })).Wait(ctx))
		if began != time.Minute {
			t.Errorf("the next job began after %v", began)
		}
		_, err := stubborn.Wait(ctx)
		wantErr(t, err, ErrTimeout)
	})
}

func TestMapCancelsTheRestAtTheFirstFailure(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		var inside atomic.Int64
		p := New(Config{Workers: 3, Queue: 2})
		_, err := Map(ctx, p, []int{0, 1, 2, 3, 4, 5, 6}, func(ctx context.Context, n int) (int, error) {
			inside.Add(1)
			defer inside.Add(-1)
			defer time.Sleep(time.Second)
			if n == 2 {
				return 0, io.EOF
			}
			return untilCancelled(ctx)
		})
		wantErr(t, err, io.EOF)
		if stats := p.Stats(); inside.Load() != 0 || stats.Failed != 1 || stats.Cancelled != stats.Submitted-1 {
			t.Errorf("%d still running; %+v", inside.Load(), stats)
		}
	})
}

func TestALeaseComesBackAfterAPanicOrACancelledWait(t *testing.T) {
	bubble(t, func(t *testing.T, ctx context.Context) {
		p, connection := New(Config{Workers: 1}), NewResources("only")
		wantErr(t, p.Go(ctx, func(ctx context.Context) error {
			return connection.With(ctx, func(string) error { time.Sleep(time.Minute); panic(io.EOF) })
		}), nil)
		synctest.Wait()
		brief, stop := context.WithTimeout(ctx, time.Second)
		defer stop()
		wantErr(t, connection.With(brief, func(string) error { return nil }), context.DeadlineExceeded)
		wantErr(t, p.Close(), io.EOF)
		wantErr(t, connection.With(ctx, func(string) error { return io.ErrClosedPipe }), io.ErrClosedPipe)
	})
}

func BenchmarkGo(b *testing.B) {
	p := New(Config{Workers: 8, Queue: 10_000})
	b.ReportAllocs()
	for b.Loop() {
		_ = p.Go(context.Background(), nothing)
	}
	_ = p.Close()
}
