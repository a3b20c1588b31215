package sched_test

import (
	"fmt"
	"time"

	"github.com/hocket-dev/hocket/core/sched"
)

func Example() {
	err := sched.Run(func(p *sched.Program) {
		pipe := sched.NewChannel[int](p, 1, "pipe")
		p.Go("writer", func(t *sched.Task) error {
			defer pipe.Close(t)
			for i := range 3 {
				if err := pipe.Send(t, i); err != nil {
					return err
				}
			}
			return nil
		})
		p.Go("reader", func(t *sched.Task) error {
			for item, ok := pipe.Recv(t); ok; item, ok = pipe.Recv(t) {
				t.Sleep(time.Hour)
				fmt.Println("handled", item, "at", t.Now())
			}
			return nil
		})
	}, sched.Options{})
	fmt.Println(err)
	// Output:
	// handled 0 at 1h0m0s
	// handled 1 at 2h0m0s
	// handled 2 at 3h0m0s
	// <nil>
}
