package pool_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hocket-dev/hocket/core/pool"
)

func Example() {
	p := pool.New(pool.Config{Workers: 4, Queue: 100, Timeout: time.Minute})
	defer p.Stop()

	words := []string{"several", "voices", "one", "melody"}
	loud, err := pool.Map(context.Background(), p, words, func(_ context.Context, word string) (string, error) {
		return strings.ToUpper(word), nil
	})
	fmt.Println(loud, err)
	// Output: [SEVERAL VOICES ONE MELODY] <nil>
}

func ExamplePool_Go() {
	p := pool.New(pool.Config{Workers: 4, Queue: 100})
	var sum atomic.Int64
	for n := range int64(1000) {
		if err := p.Go(context.Background(), func(context.Context) error { sum.Add(n); return nil }); err != nil {
			fmt.Println(err)
		}
	}
	err := p.Close()
	fmt.Println(sum.Load(), err)
	// Output: 499500 <nil>
}

func ExampleSubmit() {
	ctx := context.Background()
	p := pool.New(pool.Config{Workers: 2, Attempts: 3, Backoff: time.Millisecond})
	defer p.Stop()

	tries := 0
	future, err := pool.Submit(ctx, p, func(context.Context) (string, error) {
		tries++
		if tries < 3 {
			return "", errors.New("not yet")
		}
		return "third time lucky", nil
	})
	if err != nil {
		fmt.Println("not admitted:", err)
		return
	}
	fmt.Println(future.Wait(ctx))
	// Output: third time lucky <nil>
}

func ExampleResources() {
	connections := pool.NewResources("primary", "replica")
	err := connections.With(context.Background(), func(name string) error {
		fmt.Println("querying", name)
		return nil
	})
	fmt.Println(err)
	// Output:
	// querying primary
	// <nil>
}

// Three jobs of 10 ms on two workers, on a clock that is only a variable.
func ExampleRules() {
	rules := pool.NewRules[string](pool.Config{Workers: 2, Queue: 1})
	var running []pool.Decision[string]
	for _, name := range []string{"a", "b", "c"} {
		if d := rules.Offer(name, 0); d.Action == pool.Start {
			running = append(running, d)
		}
	}
	for now := 10 * time.Millisecond; !rules.Drained(); now += 10 * time.Millisecond {
		for _, d := range running {
			rules.Finish(d.Ticket, true, now)
			fmt.Printf("%s ended at %v on worker %d\n", d.Job, now, d.Worker)
		}
		running = nil
		for d := rules.Next(now); d.Action != pool.None; d = rules.Next(now) {
			running = append(running, d)
		}
	}
	// Output:
	// a ended at 10ms on worker 1
	// b ended at 10ms on worker 2
	// c ended at 20ms on worker 1
}
