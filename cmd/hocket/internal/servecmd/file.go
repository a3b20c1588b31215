package servecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/serve/folder"
	"github.com/hocket-dev/hocket/internal/serve/scripted"
	"github.com/hocket-dev/hocket/internal/serve/supervisor"
	"github.com/hocket-dev/hocket/internal/session"
	"github.com/hocket-dev/hocket/internal/system/database"
)

const (
	maxConnections = 1000
	connectTime    = 10 * time.Second
	maxRuntimes    = 256
	// applicationWorkers is the default for a file with fetch, whose author expects requests to overlap as under Node.
	applicationWorkers = 1000
	defaultServeMemory = 2 << 30
	leastServeMemory   = 64 << 20
)

// serveFileOptions are the flags of serve that only a task file takes, and what serves it.
type serveFileOptions struct {
	params      base.ParamFlag
	env         base.EnvFlag
	seed        uint64
	db, static  string
	connections int
	runtimes    int
	maxMemory   int64
	watch       bool

	app     *scripted.App
	program *session.Program // the first
	reloads chan struct{}
}

var serveFileFlags = []string{"param", "env", "seed", "db", "connections", "static", "watch", "max-memory", "runtimes"}

func (o *serveFileOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVar(&o.runtimes, "runtimes", 1, "copies of the program, for more cores; each has its own module variables")
	flags.StringVar(&o.db, "db", "", "`URL` of the database behind query: sqlite:PATH, postgres://… or mysql://…")
	flags.IntVar(&o.connections, "connections", 8, "connections to the database")
	flags.StringVar(&o.static, "static", "", "serve the files of a `folder`, and leave other requests to the handler")
	flags.BoolVar(&o.watch, "watch", false, "load the task file again when it or one of its imports changes")
	o.params, o.env = base.AddParamFlag(command), base.AddEnvFlag(command)
	flags.Uint64Var(&o.seed, "seed", 0, "seed of random() in the first runtime; the others count on from it")
	o.maxMemory = defaultServeMemory
	flags.Var((*units.Size)(&o.maxMemory), "max-memory", "memory that the handlers may hold, before a new process takes over")
}

// serveFile sets up the handler, in a supervised process.
func (o *serveOptions) serveFile(command *cobra.Command, path string) (err error) {
	o.child, err = supervisor.Attach()
	if err != nil {
		return err
	}
	if err := o.checkFileFlags(command, path); err != nil {
		return err
	}
	o.program, err = o.firstProgram(path)
	if err != nil {
		fmt.Fprintln(os.Stderr, base.SafeLines(err.Error()))
		return base.Exit(base.ExitUsage, nil)
	}
	o.source, o.reloads = o.program.Source(), make(chan struct{}, 1)
	o.app = &scripted.App{
		Params: o.params, Env: o.env, Runtimes: o.runtimes, Timeout: o.HandlerTimeout, Grace: o.Grace,
		Stdout: os.Stdout, Stderr: os.Stderr, Warn: serveWarning,
	}
	if command.Flags().Changed("seed") {
		o.app.Seed = &o.seed
	}
	if o.static != "" {
		o.app.Static, err = o.openStatic(path)
		if err != nil {
			return fmt.Errorf("--static: %w", err)
		}
	}
	if command.Flags().Changed("db") {
		pool, err := o.openDatabase()
		if err != nil {
			return err
		}
		o.app.Database, o.closers = pool, append(o.closers, pool.Close)
	}
	o.OnStuck = func() { o.renew(errors.New("a handler that cannot be stopped keeps a core busy")) }
	o.app.OnStuck, o.closers = o.OnStuck, append(o.closers, o.app.Close)
	err = o.app.Load(o.program)
	if failure, ok := errors.AsType[*kernel.Failure](err); ok {
		return base.ReportFailure(o.program, failure)
	}
	if err != nil {
		return base.Failed(err)
	}
	if o.app.IsApplication() && !command.Flags().Changed("workers") {
		o.Workers = applicationWorkers
	}
	o.NewHandler = o.app.NewHandler
	o.app.Board, err = o.child.Board(o.Workers)
	return base.Failed(cmp.Or(err, o.keepSources(o.program)))
}

func (o *serveOptions) checkFileFlags(command *cobra.Command, path string) error {
	given := command.Flags().Changed
	switch {
	case !slices.Contains([]string{".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"}, filepath.Ext(path)):
		return fmt.Errorf("%s is not a task file (.ts or .js); to serve it as it is, name its folder", path)
	case given("connections") && !given("db"):
		return errors.New("--connections needs --db")
	case o.runtimes < 1 || o.runtimes > maxRuntimes:
		return fmt.Errorf("--runtimes must be from 1 to %d", maxRuntimes)
	case o.maxMemory < leastServeMemory:
		return errors.New("--max-memory must be 64MiB or more")
	case !given("max-memory"):
		o.maxMemory = max(o.maxMemory, 4*min(o.MaxBuffered, 1<<58))
	}
	return nil
}

// startSupervised begins what goes on beside the server, once that has its sockets.
func (o *serveOptions) startSupervised(path string) {
	o.child.Ready()
	base.CollectRarely()
	go o.child.WatchMemory(o.maxMemory, o.renew)
	go o.reloadForever(path, o.program)
}

// renew leaves new clients to another process. This one ends when it has answered its own.
func (o *serveOptions) renew(cause error) {
	if o.child.Replace() {
		serveWarning(fmt.Errorf("%w; a new process takes over", cause))
		for _, server := range o.servers {
			server.Retire()
		}
	}
}

// openStatic refuses a folder from which anyone could fetch the source, the database or a record.
func (o *serveOptions) openStatic(path string) (*folder.Handler, error) {
	if info, err := os.Stat(o.static); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", o.static)
	}
	files, err := folder.New(o.static)
	url, _ := database.ParseURL(o.db) // openDatabase reports the error
	for _, private := range []string{path, url.Path, o.accessLog, o.trace} {
		if err == nil && !slices.Contains([]string{"", "-", ":memory:"}, private) && files.Exposes(private) {
			err = fmt.Errorf("anyone could download %s from %s; move the public files to a folder of their own", private, o.static)
		}
	}
	return files, err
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
	return pool, base.Failed(err)
}
