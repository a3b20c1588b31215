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
	// consume claims tickets for c until taking ends. ctx bounds only the start. wait returns once
	// no more attempts will begin.
	consume(ctx, taking context.Context, c *consumer) (wait func(), err error)
	// maintain is called every beat. With now set, it puts off nothing.
	maintain(ctx context.Context, now bool) error
	// migrate takes one step with tables of its own, if they need one before the schema leaves version.
	migrate(s session, version int) (stepped bool, err error)
}
