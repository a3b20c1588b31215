// Package servecmd is `hocket serve`.
package servecmd

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/engine/units"
	"github.com/hocket-dev/hocket/internal/serve/folder"
	"github.com/hocket-dev/hocket/internal/serve/httpd"
	"github.com/hocket-dev/hocket/internal/serve/supervisor"
)

const maxServeWorkers = 10_000

// What one process of a served task file leaves to the next.
const (
	keptListener supervisor.KeptName = 'L'
	keptMetrics  supervisor.KeptName = 'M'
	keptSources  supervisor.KeptName = 'S'
)

type serveOptions struct {
	httpd.Config
	serveFileOptions
	listen, accessLog, metrics, trace string
	logMsec                           bool
	// child is nil for a folder, which runs no code of the user's and needs no supervisor.
	child *supervisor.Child
	// servers are the one for requests and, if there is one, that for metrics.
	servers []*httpd.Server
	// reopenLog is for SIGUSR1, and may be nil.
	reopenLog func()
	// source is the task file's text, for the trace.
	source string
	// closers run, last first, once the server has stopped.
	closers []func() error
}

func Command() *cobra.Command {
	options := serveOptions{Config: httpd.Defaults()}
	command := &cobra.Command{
		Use:     "serve DIR|FILE",
		GroupID: base.GroupReal,
		Short:   "Serve a folder, or a task file's handler, over HTTP",
		Long: `Serve the files of a folder, or answer requests with what a task file exports: a handle function,
or a default export with fetch, such as a Hono application.
Requests wait in a bounded queue for a fixed pool of workers; when it is full, the answer is 503.

Ctrl+C or SIGTERM finishes the requests in flight. A second one disconnects them.
SIGUSR2 loads the task file again.
The server speaks HTTP/1.1; leave TLS and HTTP/2 to a proxy in front.`,
		Example: `  hocket serve dist
  hocket serve app.ts --workers 32 --timeout 2s
  hocket serve shortener.ts --db sqlite:links.db
  hocket serve app.ts --static public --env SECRET --watch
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
				err = errors.Join(err, base.Failed(options.closers[i]()))
			}
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.listen, "listen", "127.0.0.1:8080", "`address` to listen on; a port alone is on loopback, and port 0 is any free one")
	flags.Var(&options.Model, "model", "who reads and writes: reactor, proactor or leader-follower")
	flags.IntVar(&options.Workers, "workers", options.Workers, "requests handled at once; for an application with fetch, 1000 unless given")
	flags.IntVar(&options.Queue, "queue", options.Queue, "requests that may wait for a worker")
	flags.Var((*units.Duration)(&options.HandlerTimeout), "timeout", "time for a handler; 0 is no limit, for every time-out")
	options.addFlags(command)
	flags.Var((*units.Duration)(&options.Grace), "grace", "time for an overdue handler to stop, before its client is disconnected")
	flags.Var((*units.Duration)(&options.HeaderTimeout), "header-timeout", "time for a request's headers to arrive")
	flags.Var((*units.Duration)(&options.BodyTimeout), "body-timeout", "time for each 16 KiB of a request's body")
	flags.Var((*units.Duration)(&options.SendTimeout), "send-timeout", "time that a client may go without reading")
	flags.Var((*units.Duration)(&options.IdleTimeout), "idle-timeout", "time that a connection may stay idle")
	flags.Var((*units.Size)(&options.MaxBody), "max-body", "largest request body")
	flags.Var(&options.Proxies, "trust-proxy", "believe Forwarded and X-Forwarded-* from these addresses or networks, as in 127.0.0.1,10.0.0.0/8")
	flags.StringVar(&options.accessLog, "access-log", "", "append a line for each request to a `file`; - is standard output")
	flags.BoolVar(&options.logMsec, "log-msec", false, "end each line of the access log with the exact time, for hocket size")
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
	info, err := os.Stat(target)
	switch {
	case err == nil && info.IsDir():
		err = o.serveFolder(command, target)
	case err != nil && !supervisor.IsChild(): // a later child has the sources from the first
		return fmt.Errorf("cannot serve %s: %w", target, errors.Unwrap(err))
	case !supervisor.IsChild():
		if status := supervisor.Run(serveWarning); status != 0 {
			return base.Exit(status, nil)
		}
		return nil
	default:
		err = o.serveFile(command, target)
	}
	if err != nil {
		return err
	}
	return o.listenAndServe(target)
}

func (o *serveOptions) serveFolder(command *cobra.Command, target string) error {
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

func (o *serveOptions) listenAndServe(target string) error {
	successor := o.child != nil && o.child.Inherited(keptListener) != nil
	if successor {
		o.trace = "" // it would overwrite that of the first process
	}
	server, err := o.newServer("--listen", o.listen, keptListener, o.Config)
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
	var incoming <-chan os.Signal
	if o.child != nil {
		incoming = o.child.Signals
		o.startSupervised(target)
	} else {
		own := make(chan os.Signal, 8)
		supervisor.Notify(own)
		defer signal.Stop(own)
		incoming = own
	}
	fmt.Fprintf(os.Stderr, "Serving %s at http://%s (%s, %s). Ctrl+C stops.\n",
		console.Safe(target), server.Addr(), o.Model, units.Plural(o.Workers, "worker"))
	return base.Failed(o.serveUntilSignal(server, incoming))
}

func (o *serveOptions) newServer(flag, address string, name supervisor.KeptName, config httpd.Config) (*httpd.Server, error) {
	address, err := base.ListenAddress(flag, address)
	if err != nil {
		return nil, err
	}
	socket, err := o.openSocket(address, name)
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("%s is in use; choose another address with %s", address, flag)
	}
	if err != nil {
		return nil, base.Failed(err)
	}
	defer socket.Close()
	server, err := httpd.New(socket, config)
	o.servers = append(o.servers, server)
	return server, base.Failed(err)
}

func (o *serveOptions) openSocket(address string, name supervisor.KeptName) (*net.TCPListener, error) {
	if o.child != nil {
		return o.child.Listener(name, func() (*net.TCPListener, error) { return httpd.ListenTCP(address) })
	}
	return httpd.ListenTCP(address)
}

func (o *serveOptions) serveUntilSignal(server *httpd.Server, incoming <-chan os.Signal) error {
	done := make(chan error, 1)
	go func() {
		err := server.Serve()
		if o.app != nil {
			o.app.Drain()
		}
		done <- err
	}()
	if stopped, err := o.awaitStop(done, incoming); !stopped {
		return err
	}
	server.Shutdown()
	fmt.Fprintln(os.Stderr, "Finishing the requests in flight. Ctrl+C again disconnects them.")
	if stopped, err := o.awaitStop(done, incoming); !stopped {
		return err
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

// awaitStop acts on signals, until one says to stop or the server is done.
func (o *serveOptions) awaitStop(done <-chan error, incoming <-chan os.Signal) (stopped bool, err error) {
	for {
		select {
		case err := <-done:
			return false, err
		case received := <-incoming:
			switch received {
			case syscall.SIGUSR1:
				if o.reopenLog != nil {
					o.reopenLog()
				}
			case syscall.SIGUSR2:
				select {
				case o.reloads <- struct{}{}:
				default: // one is due already, or this is a folder
				}
			default:
				return true, nil
			}
		}
	}
}

func serveWarning(err error) { fmt.Fprintln(os.Stderr, "hocket:", base.SafeLines(err.Error())) }
