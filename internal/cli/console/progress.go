package console

import (
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/hocket-dev/hocket/internal/engine/units"
)

const (
	refreshEvery = 200 * time.Millisecond
	barColumns   = 24
	eraseLine    = "\r\x1b[K"
)

// Status is what a progress line shows. With a Total it has a bar and the time left; with none,
// only Text.
type Status struct {
	Done, Total int64
	Text        string
}

// Progress keeps one line of standard error up to date. A nil Progress is silent, and its methods
// work.
type Progress struct {
	out     io.Writer
	started time.Time
	stop    func()

	mutex   sync.Mutex
	line    string
	drawn   bool
	midLine bool // other output has left the cursor inside a line, which a redraw would erase
}

// StartProgress shows status, which another goroutine calls five times a second, until Stop. Work
// that ends sooner shows nothing. If standard error is no terminal, the result is nil.
func StartProgress(status func() Status) *Progress {
	if !capable(os.Stderr) {
		return nil
	}
	return startProgress(os.Stderr, status)
}

func startProgress(out io.Writer, status func() Status) *Progress {
	p := &Progress{out: out, started: time.Now()}
	quit := make(chan struct{})
	var refresher sync.WaitGroup
	refresher.Go(func() {
		for tick := time.Tick(refreshEvery); ; {
			select {
			case <-tick:
				p.draw(status())
			case <-quit:
				return
			}
		}
	})
	p.stop = sync.OnceFunc(func() {
		close(quit)
		refresher.Wait()
	})
	return p
}

// Stop removes the line. It may be called again.
func (p *Progress) Stop() {
	if p == nil {
		return
	}
	p.stop()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.line = ""
	p.erase()
}

// Pass returns a writer to w, such as standard output, whose text does not collide with the line.
func (p *Progress) Pass(w io.Writer) io.Writer {
	if p == nil || w != p.out && !IsTerminal(w) {
		return w
	}
	return passer{p, w}
}

type passer struct {
	progress *Progress
	out      io.Writer
}

func (w passer) Write(text []byte) (int, error) {
	if len(text) == 0 {
		return 0, nil
	}
	w.progress.mutex.Lock()
	defer w.progress.mutex.Unlock()
	w.progress.erase()
	w.progress.midLine = text[len(text)-1] != '\n'
	defer w.progress.paint()
	return w.out.Write(text)
}

func (p *Progress) erase() {
	if p.drawn {
		_, _ = io.WriteString(p.out, eraseLine) // progress is not worth failing for
		p.drawn = false
	}
}

func (p *Progress) draw(status Status) {
	line := status.Line(time.Since(p.started), Width(p.out)-1)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.line = line
	p.paint()
}

func (p *Progress) paint() {
	if p.line != "" && !p.midLine {
		_, _ = io.WriteString(p.out, eraseLine+p.line)
		p.drawn = true
	}
}

// Line writes the status of work that has run for elapsed, in at most that many columns.
func (s Status) Line(elapsed time.Duration, columns int) string {
	if s.Total <= 0 {
		return Fit(s.Text, columns)
	}
	done := min(s.Done, s.Total)
	var line strings.Builder
	width := min(barColumns, columns/4)
	// A strings.Builder takes every write.
	_ = mpb.BarStyle().Padding(" ").Build().Fill(&line, decor.Statistics{AvailableWidth: width, Total: s.Total, Current: done})
	line.WriteString(" " + units.Count(done*100/s.Total) + "%  " + s.Text)
	if done > 0 && done < s.Total {
		left := time.Duration(float64(elapsed) * float64(s.Total-done) / float64(done))
		line.WriteString(", " + units.FormatDuration(max(left.Round(time.Second), time.Second)) + " left")
	}
	return Fit(line.String(), columns)
}
