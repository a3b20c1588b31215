package parallel

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/cli/console"
)

func (l *loop) summarise() {
	if console.IsTerminal(l.options.Stderr) && !l.options.Quiet {
		l.report.summarise(l.options.Stderr)
	}
}

// showProgress draws a bar on a terminal. Elsewhere it writes a line now and then, if asked to.
func (l *loop) showProgress(work Work) (stop func()) {
	const plainEvery, plainWidth = 2 * time.Second, 100
	var bar *console.Progress
	if !l.options.Quiet && l.options.Stderr == os.Stderr {
		bar = console.StartProgress(l.report.progress)
	}
	l.printer.stdout, l.printer.stderr = bar.Pass(l.options.Stdout), bar.Pass(l.options.Stderr)
	if (bar != nil || l.options.Progress) && l.feed.total.Load() == 0 && work.Count != nil {
		go func() {
			if total, err := work.Count(); err == nil { // the feed will meet the same error
				l.feed.total.Store(int64(total))
			}
		}()
	}
	if bar != nil || !l.options.Progress {
		return bar.Stop
	}
	quit := make(chan struct{})
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for tick, last := time.Tick(plainEvery), false; !last; {
			select {
			case <-tick:
			case <-quit:
				last = true
			}
			l.printer.mutex.Lock()
			_, _ = io.WriteString(l.options.Stderr, l.report.progress().Line(l.report.now(), plainWidth)+"\n") // not worth failing for
			l.printer.mutex.Unlock()
		}
	})
	return func() {
		close(quit)
		reporter.Wait()
	}
}
