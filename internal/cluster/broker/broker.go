// Package broker keeps runs, their jobs and their results in a database. It knows nothing of what a
// job does.
//
// Each attempt has a ticket, which is a row. A worker claims the ticket, and renews it while it
// works: the ticket is the lease. Whoever deletes the ticket ends the attempt, and records how in the
// same transaction: the worker with a result, or anyone else once the lease has run out. So each
// attempt ends once, and a late result finds no ticket.
//
// Two things differ between databases: how a ticket reaches a worker, which is a [delivery], and
// some SQL, which is in package dialect.
//
// Calls outlast a restart of the database: they try again until their context ends. Every write is
// safe to repeat, since a broken connection leaves it unknown whether the commit happened.
package broker

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
	"github.com/hocket-dev/hocket/internal/system/database"
)

const (
	// Lease is how long a worker or a run's driver may go without a renewal, and by default an attempt.
	Lease = 5 * time.Second
	// Beat is the time between renewals.
	Beat = time.Second

	connectWithin = 30 * time.Second
	// A try that takes this long is on a dead connection, or on a slow one: the next gets twice as long.
	tryWithin  = time.Minute
	retryAfter = 200 * time.Millisecond
)

// Broker is an open database. It is safe for concurrent use.
type Broker struct {
	url      database.URL
	db       *dialect.DB
	delivery delivery
	say      func(line string)

	unreachable atomic.Bool
	// lastTrouble is when the database last failed to answer.
	lastTrouble atomic.Pointer[time.Time]
}

// ParseURL reads the URL of a broker.
func ParseURL(text string) (database.URL, error) {
	url, err := database.ParseURL(text)
	switch {
	case url.Options != nil:
		return url, errors.New("a broker takes no options for SQLite; name its file alone, as in sqlite:jobs.db")
	case url.InMemory():
		return url, errors.New("other processes must be able to open the broker; name a file, as in sqlite:jobs.db")
	}
	return url, err
}

// Open connects, and creates or migrates the tables. say gets a line when the connection is lost,
// and when it is back.
func Open(ctx context.Context, url database.URL, say func(line string)) (*Broker, error) {
	b := &Broker{url: url, say: say}
	b.lastTrouble.Store(new(time.Time))
	if err := b.open(ctx); err != nil {
		b.Close()
		return nil, fmt.Errorf("cannot use the broker %s: %w", url, url.Redact(err))
	}
	return b, nil
}

func (b *Broker) open(ctx context.Context) (err error) {
	b.db, err = dialect.Open(b.url)
	if err != nil {
		return err
	}
	b.delivery = skipLocked{}
	if b.db.River != nil {
		b.delivery, err = newRiver(b)
		if err != nil {
			return err
		}
	}
	// Processes that make the tables at once may meet. Those of SQLite then fail without waiting.
	for giveUp := time.Now().Add(connectWithin); ; time.Sleep(retryAfter / 10) {
		err = b.migrate(ctx)
		failure := b.db.Classify(err)
		met := failure == dialect.Conflict || failure == dialect.Unavailable && b.db.OneWriter
		if !met || time.Now().After(giveUp) {
			return err
		}
	}
}

// Close disconnects.
func (b *Broker) Close() {
	if b.db != nil {
		b.db.Close()
	}
}

// String gives the URL without its password.
func (b *Broker) String() string { return b.url.String() }

// Flag gives --broker as it goes in a command for the user to type. It has a placeholder for a URL
// that would not be the same without its password and options, such as those for TLS.
func (b *Broker) Flag() string {
	plain := b.url.Kind == database.SQLite || b.url.WithPassword() == b.String()
	if word, err := syntax.Quote(b.String(), syntax.LangPOSIX); plain && err == nil {
		return "--broker " + word
	}
	return "--broker URL"
}

// persist calls try until it has reached the database, or ctx ends.
func (b *Broker) persist(ctx context.Context, try func(context.Context) error) error {
	for within := tryWithin; ; {
		bounded, cancel := context.WithTimeout(ctx, within)
		err := try(bounded)
		if bounded.Err() != nil {
			within *= 2
		}
		cancel()
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !b.noteTrouble(err) {
			return b.url.Redact(err)
		}
		if err := Pause(ctx, retryAfter); err != nil {
			return err
		}
	}
}

// noteTrouble reports whether err is one that may pass.
func (b *Broker) noteTrouble(err error) bool {
	switch b.db.Classify(err) {
	case dialect.Permanent:
		// A busy SQLite still answers readers, so one success does not mean that all is well.
		if b.unreachable.Load() && b.calmFor(Beat) && b.unreachable.Swap(false) {
			b.say("the broker answers again")
		}
		return false
	case dialect.Conflict:
		return true
	case dialect.ReadOnly:
		b.db.Reconnect()
	case dialect.Unavailable:
	}
	b.lastTrouble.Store(new(time.Now()))
	if !b.unreachable.Swap(true) {
		b.say(fmt.Sprintf("the broker does not answer (%v); trying again", b.url.Redact(err)))
	}
	return true
}

// recovering tells whether others may still be on their way back from an outage. Their leases say
// nothing about them until then.
func (b *Broker) recovering() bool { return !b.calmFor(2 * Beat) }

func (b *Broker) calmFor(span time.Duration) bool { return time.Since(*b.lastTrouble.Load()) >= span }
