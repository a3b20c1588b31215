package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/system/database"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

const (
	emptyJobs  = 4000
	emptySlots = 20
)

// emptyJobsOnEachBroker starts no process on either side. Each inserts the jobs and works them off.
// Hocket also stores every result, and reads it back. All sides take part in each round.
func emptyJobsOnEachBroker(r *report, brokers []benchBroker) error {
	ctx := context.Background()
	var sides []func() error
	onHocket, onRiver := map[string]int{}, map[string]int{}
	for _, b := range brokers {
		url, err := broker.ParseURL(b.url)
		if err != nil {
			return err
		}
		say := func(line string) { fmt.Fprintln(os.Stderr, line) }
		opened, err := broker.Open(ctx, url, say)
		if err != nil {
			return err
		}
		defer opened.Close()
		client := cluster.Client{Broker: opened, Slots: emptySlots, Say: say, Local: doingNothing}
		onHocket[b.name] = len(sides)
		sides = append(sides, func() error { return emptyJobsOnHocket(ctx, client) })
		if url.Kind != database.MySQL {
			// Each side should find River's table empty. That time counts for neither.
			empty := func() error { return clearRiver(ctx, url) }
			onRiver[b.name] = len(sides) + 1
			sides = append(sides, empty, func() error { return onBareRiver(ctx, url) }, empty)
		}
	}
	seconds, err := medians(5, sides...)
	if err != nil {
		return err
	}
	for _, b := range brokers {
		took := seconds[onHocket[b.name]]
		r.note(b.name+": empty jobs on Hocket", emptyJobs/took, "jobs/s")
		if side, hasRiver := onRiver[b.name]; hasRiver {
			r.note(b.name+": empty jobs on bare River", emptyJobs/seconds[side], "jobs/s")
			r.atLeast(b.name+": throughput against bare River", seconds[side]/took, 0.7, "×")
		} else {
			r.atLeast(b.name+": throughput against Hocket on PostgreSQL", seconds[onHocket["PostgreSQL"]]/took, 0.7, "×")
		}
	}
	return nil
}

func doingNothing(string, proc.TermSeq, ...string) parallel.Executor {
	return func(context.Context, parallel.Job, int, io.Writer, io.Writer) (parallel.Outcome, error) {
		return parallel.Outcome{}, nil
	}
}

func emptyJobsOnHocket(ctx context.Context, client cluster.Client) error {
	work := parallel.Work{Jobs: func(yield func(parallel.Job, error) bool) {
		for seq := 1; seq <= emptyJobs && yield(parallel.Job{Seq: seq, Command: "true"}, nil); seq++ {
		}
	}}
	_, status, err := client.Run(ctx, work, parallel.Options{Stdout: io.Discard, Stderr: io.Discard})
	if status != 0 && err == nil {
		return errors.New("empty jobs failed")
	}
	return err
}

func clearRiver(ctx context.Context, url database.URL) error {
	db, err := database.Open(ctx, url, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Query(ctx, "DELETE FROM river_job", nil)
	return err
}

// onBareRiver gives River all of Hocket's settings: for SQLite its very connections, which keep their
// statements. For PostgreSQL, River gets its fastest driver.
func onBareRiver(ctx context.Context, url database.URL) error {
	if url.Kind == database.SQLite {
		db, err := dialect.Open(url)
		if err != nil {
			return err
		}
		defer db.Close()
		return workOffEmptyJobs(ctx, db.River(db.Writer))
	}
	config, err := pgxpool.ParseConfig(url.WithPassword())
	if err != nil {
		return err
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, dialect.PostgresPlanner)
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	defer pool.Close()
	return workOffEmptyJobs(ctx, riverpgxv5.New(pool))
}

type emptyJob struct{}

func (emptyJob) Kind() string { return "empty" }

func workOffEmptyJobs[Tx any](ctx context.Context, driver riverdriver.Driver[Tx]) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[emptyJob]) error { return nil }))
	client, err := river.NewClient(driver, &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: emptySlots}},
		FetchCooldown: time.Millisecond, FetchPollInterval: 10 * time.Millisecond,
		LeaderElectionDisabled: true, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	completed, unsubscribe := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: emptyJobs, Kinds: []river.EventKind{river.EventKindJobCompleted}})
	defer unsubscribe()
	if _, err := client.InsertManyFast(ctx, slices.Repeat([]river.InsertManyParams{{Args: emptyJob{}}}, emptyJobs)); err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	for range emptyJobs {
		<-completed
	}
	return client.Stop(ctx)
}
