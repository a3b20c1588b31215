package broker

import "context"

// delivery is how tickets reach workers: through River where it has a driver for the database, and
// otherwise by SKIP LOCKED.
type delivery interface {
	// push stores one or more tickets, and returns the ID of the first.
	push(s session, tickets []Ticket) (first int64, err error)
	// release is told of tickets that are no longer held, and remove of waiting ones that are deleted.
	release(s session, ids []int64) error
	remove(s session, ids []int64) error
	// listen is for a worker. ctx bounds only the start.
	listen(ctx context.Context, c *consumer) (listener, error)
	// maintain is called every beat. With now set, it puts off nothing.
	maintain(ctx context.Context, now bool) error
	// migrate takes one step with tables of its own, if they need one before the schema leaves version.
	migrate(s session, version int) (stepped bool, err error)
}

// listener fetches tickets for a worker, from one queue at a time, and gives each to [consumer.serve].
type listener interface {
	// subscribe starts to fetch, with at most the slots and the prefetch of sub in calls of serve.
	subscribe(sub *subscription) error
	// unsubscribe stops fetching, calls sub.end, and waits for the calls of serve. After an error it
	// is called again.
	unsubscribe(ctx context.Context, sub *subscription) error
	close(ctx context.Context)
}
