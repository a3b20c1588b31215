package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/serve/folder"
	"github.com/hocket-dev/hocket/internal/serve/httpd"
	"github.com/hocket-dev/hocket/internal/system/signals"
)

const maxServeWorkers = 10_000

type serveOptions struct {
	httpd.Config
	serveFileOptions
	listen, accessLog, metrics, trace string
	// source is the task file's text, for the trace.
	source string
	// closers run, last first, once the server has stopped.
	closers []func() error
}

func serveCommand() *cobra.Command {
	options := serveOptions{Config: httpd.Defaults()}
	command := &cobra.Command{
		Use:     "serve DIR|FILE",
		GroupID: groupReal,
		Short:   "Serve a folder, or a task file's handle function, over HTTP",
		Long: `Serve the files of a folder, or answer requests with the handle function that a task file exports.
Requests wait in a bounded queue for a fixed pool of workers; when it is full, the answer is 503.

Ctrl+C or SIGTERM finishes the requests in flight. A second one disconnects them.
The server speaks HTTP/1.1; leave TLS and HTTP/2 to a proxy in front.`,
		Example: `  hocket serve dist
  hocket serve app.ts --workers 32 --timeout 2s
  hocket serve shortener.ts --db sqlite:links.db
  hocket serve site --listen 0.0.0.0:8080 --access-log - --metrics 9090`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("serve takes one folder or task file, as in `hocket serve .`")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			err := options.serve(command, args[0])
			for i := len(options.closers) - 1; i >= 0; i-- {
				err = errors.Join(err, failed(options.closers[i]()))
			}
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.listen, "listen", "127.0.0.1:8080", "`address` to listen on; a port alone is on loopback, and port 0 is any free one")
	flags.Var(&options.Model, "model", "who reads and writes: reactor, proactor or leader-follower")
	flags.IntVar(&options.Workers, "workers", options.Workers, "requests handled at once")
	flags.IntVar(&options.Queue, "queue", options.Queue, "requests that may wait for a worker")
	flags.Var((*units.Duration)(&options.HandlerTimeout), "timeout", "time for a handler; 0 is no limit, for every time-out")
	options.addFlags(command)
	flags.Var((*units.Duration)(&options.Grace), "grace", "time for an overdue handler to stop, before its client is disconnected")
	flags.Var((*units.Duration)(&options.HeaderTimeout), "header-timeout", "time for a request's headers to arrive")
	flags.Var((*units.Duration)(&options.BodyTimeout), "body-timeout", "time for each 16 KiB of a request's body")
	flags.Var((*units.Duration)(&options.SendTimeout), "send-timeout", "time that a client may go without reading")
	flags.Var((*units.Duration)(&options.IdleTimeout), "idle-timeout", "time that a connection may stay idle")
	flags.Var((*units.Size)(&options.MaxBody), "max-body", "largest request body")
	flags.StringVar(&options.accessLog, "access-log", "", "append a line for each request to a `file`; - is standard output")
	flags.StringVar(&options.metrics, "metrics", "", "serve Prometheus metrics at /metrics on another `address`")
	flags.StringVar(&options.trace, "trace", "", "write a trace for the playground's timeline to a `file`")
	return command
}

func (o *serveOptions) serve(command *cobra.Command, target string) error {
	switch {
	case o.Workers < 1 || o.Workers > maxServeWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", maxServeWorkers)
	case o.Queue < 0:
		return errors.New("--queue must be 0 or more")
	}
	o.Warn = serveWarning
	o.MaxBuffered = max(o.MaxBuffered, 4*min(o.MaxBody, 1<<60))
	if err := o.chooseHandler(command, target); err != nil {
		return err
	}
	server, err := listenFor("--listen", o.listen, o.Config)
	if err != nil {
		return err
	}
	// Only now, so that a second server on the same port does not empty the first one's trace.
	if err := o.openRecords(server, target); err != nil {
		return err
	}
	if o.metrics != "" {
		if err := o.serveMetrics(server); err != nil {
			return err
		}
	}
	incoming := make(chan os.Signal, 2)
	signal.Notify(incoming, os.Interrupt, syscall.SIGTERM)
	signals.NotifyHangup(incoming)
	defer signal.Stop(incoming)
	// A closed pipe for the log or for warnings is a failed write, not the end of the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	fmt.Fprintf(os.Stderr, "Serving %s at http://%s (%s, %s). Ctrl+C stops.\n",
		console.Safe(target), server.Addr(), o.Model, units.Plural(o.Workers, "worker"))
	return failed(o.serveUntilSignal(server, incoming))
}

func (o *serveOptions) chooseHandler(command *cobra.Command, target string) error {
	info, err := os.Stat(target)
	if err != nil {
		return fmt.Errorf("cannot serve %s: %w", target, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return o.serveFile(command, target)
	}
	for _, flag := range serveFileFlags {
		if command.Flags().Changed(flag) {
			return fmt.Errorf("--%s is for a task file, and %s is a folder", flag, target)
		}
	}
	if _, err := os.Stat(filepath.Join(target, "index.html")); err != nil {
		fmt.Fprintf(os.Stderr, "%s has no index.html, and folders are not listed: ask for a file by its name.\n", console.Safe(target))
	}
	files, err := folder.New(target)
	o.NewHandler = httpd.Shared(files)
	return err
}

func listenFor(flag, address string, config httpd.Config) (*httpd.Server, error) {
	address, err := listenAddress(flag, address)
	if err != nil {
		return nil, err
	}
	server, err := httpd.Listen(address, config)
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("%s is in use; choose another address with %s", address, flag)
	}
	return server, failed(err)
}

func (o *serveOptions) serveUntilSignal(server *httpd.Server, incoming <-chan os.Signal) error {
	done := make(chan error, 1)
	go func() { done <- server.Serve() }()
	select {
	case err := <-done:
		return err
	case <-incoming:
	}
	server.Shutdown()
	fmt.Fprintln(os.Stderr, "Finishing the requests in flight. Ctrl+C again disconnects them.")
	select {
	case err := <-done:
		return err
	case <-incoming:
	}
	server.Abort()
	err := errors.New("stopped with requests in flight")
	select {
	case failure := <-done:
		return errors.Join(err, failure)
	case <-time.After(o.Grace):
		return err
	}
}

func serveWarning(err error) { fmt.Fprintln(os.Stderr, "hocket:", safeLines(err.Error())) }
