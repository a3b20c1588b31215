package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"github.com/hocket-dev/hocket/internal/cluster"
	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/parallel"
	"github.com/hocket-dev/hocket/internal/system/database"
)

const (
	emptyJobs  = 4000
	emptySlots = 20
)

// emptyJobsAgainstRiver starts no process on either side. Each inserts the jobs and works them off.
// Hocket also stores every result, and reads it back.
func emptyJobsAgainstRiver(r *report, b benchBroker) error {
	ctx := context.Background()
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
	client := cluster.Client{Broker: opened, Slots: emptySlots, Say: say, Local: func(string, ...string) parallel.Executor {
		return func(context.Context, parallel.Job, int, io.Writer, io.Writer) (parallel.Outcome, error) {
			return parallel.Outcome{}, nil
		}
	}}
	seconds, err := medians(5,
		func() error { return emptyJobsOnHocket(ctx, client) },
		// Each side should find River's table empty. That time counts for neither.
		func() error { return clearRiver(ctx, url) },
		func() error { return onBareRiver(ctx, b.url) },
		func() error { return clearRiver(ctx, url) },
	)
	if err != nil {
		return err
	}
	r.note(b.name+": empty jobs on Hocket", emptyJobs/seconds[0], "jobs/s")
	r.note(b.name+": empty jobs on bare River", emptyJobs/seconds[2], "jobs/s")
	r.atLeast(b.name+": throughput against bare River", seconds[2]/seconds[0], 0.7, "×")
	return nil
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

// onBareRiver gives River its fastest driver for PostgreSQL, and Hocket's settings for SQLite.
func onBareRiver(ctx context.Context, url string) error {
	if path, isFile := strings.CutPrefix(url, "sqlite:"); isFile {
		db, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(3000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)")
		if err != nil {
			return err
		}
		defer db.Close()
		db.SetMaxOpenConns(1)
		return workOffEmptyJobs(ctx, riversqlite.New(db))
	}
	pool, err := pgxpool.New(ctx, url)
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
