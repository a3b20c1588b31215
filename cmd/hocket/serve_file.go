package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/serve/scripted"
	"github.com/hocket-dev/hocket/internal/system/database"
	"github.com/hocket-dev/hocket/internal/taskfile/compile"
)

const (
	maxConnections = 1000
	connectTime    = 10 * time.Second
)

// serveFileOptions are the flags of serve that only a task file takes.
type serveFileOptions struct {
	params      paramFlag
	seed        uint64
	db          string
	connections int
}

var serveFileFlags = []string{"param", "seed", "db", "connections"}

func (o *serveFileOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.db, "db", "", "`URL` of the database behind query: sqlite:PATH, postgres://… or mysql://…")
	flags.IntVar(&o.connections, "connections", 8, "connections to the database")
	o.params = addParamFlag(command)
	flags.Uint64Var(&o.seed, "seed", 0, "seed of random() in the first worker; the others count on from it")
}

func (o *serveOptions) serveFile(command *cobra.Command, path string) error {
	switch filepath.Ext(path) {
	case ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs":
	default:
		return fmt.Errorf("%s is not a task file (.ts or .js); to serve it as it is, name its folder", path)
	}
	program, err := loadTaskFile(path, compile.Options{Unguarded: true})
	if err != nil {
		return err
	}
	o.source = program.Source()
	app := &scripted.App{Program: program, Params: o.params, Grace: o.Grace, Stdout: os.Stdout, Stderr: os.Stderr, Warn: serveWarning}
	if command.Flags().Changed("seed") {
		app.Seed = &o.seed
	}
	if command.Flags().Changed("db") {
		if app.Database, err = o.openDatabase(); err != nil {
			return err
		}
		o.closers = append(o.closers, app.Database.Close)
	} else if command.Flags().Changed("connections") {
		return errors.New("--connections needs --db")
	}
	err = app.Start()
	if failure, ok := errors.AsType[*kernel.Failure](err); ok {
		return reportFailure(program, failure)
	}
	o.NewHandler, o.closers = app.NewHandler, append(o.closers, app.Close)
	return failed(err)
}

func (o *serveFileOptions) openDatabase() (*database.Pool, error) {
	if o.connections < 1 || o.connections > maxConnections {
		return nil, fmt.Errorf("--connections must be from 1 to %d", maxConnections)
	}
	url, err := database.ParseURL(o.db)
	if err != nil {
		return nil, fmt.Errorf("--db: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTime)
	defer cancel()
	pool, err := database.Open(ctx, url, o.connections)
	return pool, failed(err)
}
