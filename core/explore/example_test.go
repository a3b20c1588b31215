package explore_test

import (
	"context"
	"fmt"

	"github.com/hocket-dev/hocket/core/explore"
	"github.com/hocket-dev/hocket/core/sched"
)

// bank has two tasks that each check the balance and then withdraw.
func bank(locked bool) func(*sched.Program) {
	return func(p *sched.Program) {
		balance, lock := 100, sched.NewMutex(p, "account")
		withdraw := func(t *sched.Task) error {
			if locked {
				lock.Lock(t)
				defer lock.Unlock(t)
			}
			if balance >= 100 {
				t.Yield()
				balance -= 100
			}
			return nil
		}
		p.Go("shop", withdraw)
		p.Go("cash machine", withdraw)
		p.Invariant(func() bool { return balance >= 0 }, "overdrawn")
	}
}

// In a test, write: if report.Verdict != explore.Pass { t.Fatal(report) }
func Example() {
	report := explore.Search(context.Background(), bank(false), explore.Options{})
	fmt.Println(report.Verdict, "-", report.Err)
	fmt.Println("replayed:", explore.Replay(bank(false), report.Token))

	fmt.Println(explore.Search(context.Background(), bank(true), explore.Options{}))
	// Output:
	// failure - example_test.go:28: invariant broken by shop: overdrawn
	// replayed: example_test.go:28: invariant broken by shop: overdrawn
	// no schedule fails: covered all 20 schedules
}
