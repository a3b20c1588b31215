package servecmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/core/trace"
	"github.com/hocket-dev/hocket/internal/serve/httpd"
)

func (o *serveOptions) openRecords(server *httpd.Server, target string) error {
	if base.SameFile(o.accessLog, target) || base.SameFile(o.trace, target) {
		return fmt.Errorf("the log or the trace would be written to %s itself; name another file", target)
	}
	if o.logMsec && o.accessLog == "" {
		return errors.New("--log-msec adds to the access log; name that with --access-log FILE")
	}
	if o.accessLog != "" {
		out, err := o.openAccessLog()
		if err != nil {
			return fmt.Errorf("--access-log: %w", err)
		}
		log := httpd.NewAccessLog(out, serveWarning)
		log.Msec = o.logMsec
		server.Observe(log)
		o.closers = append(o.closers, func() error { log.Close(); return nil })
	}
	if o.trace != "" {
		file, err := os.Create(o.trace)
		if err != nil {
			return fmt.Errorf("--trace: %w", err)
		}
		tracer := httpd.NewTracer(file, trace.Header{File: filepath.Base(target), Source: o.source}, o.Workers)
		server.Observe(tracer)
		o.closers = append(o.closers, file.Close, tracer.Close)
	}
	return nil
}

// openAccessLog opens a file again at each SIGUSR1, which is how logrotate tells nginx.
func (o *serveOptions) openAccessLog() (io.Writer, error) {
	if o.accessLog == "-" {
		return os.Stdout, nil
	}
	file, err := httpd.OpenLogFile(o.accessLog)
	if err != nil {
		return nil, err
	}
	o.reopenLog = func() {
		if err := file.Reopen(); err != nil {
			serveWarning(fmt.Errorf("reopening the access log: %w", err))
		} else {
			fmt.Fprintln(os.Stderr, "Reopened the access log.")
		}
	}
	o.closers = append(o.closers, file.Close)
	return file, nil
}

// serveMetrics gives the metrics a server of their own, which answers while the other is overloaded.
func (o *serveOptions) serveMetrics(watched *httpd.Server) error {
	metrics, config := new(httpd.Metrics), httpd.Defaults()
	watched.Observe(metrics)
	config.Workers, config.NewHandler = 1, httpd.Shared(metrics.Handler(watched))
	server, err := o.newServer("--metrics", o.metrics, keptMetrics, config)
	if err != nil {
		return err
	}
	done := make(chan error)
	go func() { done <- server.Serve() }()
	o.closers = append(o.closers, func() error { server.Abort(); return <-done })
	fmt.Fprintf(os.Stderr, "Metrics at http://%s/metrics\n", server.Addr())
	return nil
}
