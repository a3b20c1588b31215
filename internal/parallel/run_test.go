package parallel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/hocket-dev/hocket/internal/parallel/input"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// actor runs no process: the job "3 1" takes three seconds, prints its command and exits with 1.
type actor struct {
	mutex         sync.Mutex
	started       []string
	running, most int
}

func (a *actor) execute(ctx context.Context, job Job, _ int, stdout, _ io.Writer) (Outcome, error) {
	var seconds, code int
	if _, err := fmt.Sscan(job.Command, &seconds, &code); err != nil {
		return Outcome{}, err
	}
	a.mutex.Lock()
	a.started, a.running = append(a.started, job.Command), a.running+1
	a.most = max(a.most, a.running)
	a.mutex.Unlock()
	result := proc.Result{Started: time.Now(), Code: code}
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-ctx.Done():
		result.Stopped, result.Code = true, -1
		result.TimedOut = errors.Is(context.Cause(ctx), context.DeadlineExceeded)
	}
	a.mutex.Lock()
	a.running--
	a.mutex.Unlock()
	_, err := fmt.Fprintln(stdout, job.Command)
	return Outcome{Result: result}, err
}

type played struct {
	*actor
	status         int
	stdout, stderr string
	took           time.Duration
}

// play runs an actor's jobs on a virtual clock.
func play(t *testing.T, options Options, jobs ...string) (p played) {
	synctest.Test(t, func(t *testing.T) {
		work, err := Plan{Sources: []input.Source{{Values: jobs}}}.Open()
		if err != nil {
			t.Fatal(err)
		}
		var stdout, stderr bytes.Buffer
		p.actor = &actor{}
		options.Execute, options.Stdout, options.Stderr = p.execute, &stdout, &stderr
		began := time.Now()
		p.status, err = Run(t.Context(), work, options)
		if err != nil {
			t.Fatal(err)
		}
		p.stdout, p.stderr, p.took = strings.ReplaceAll(stdout.String(), "\n", ","), stderr.String(), time.Since(began)
		time.Sleep(time.Minute) // the watch on a stuck reader ends
	})
	return p
}

func TestOutputComesAsJobsEndOrInOrder(t *testing.T) {
	for keep, want := range map[bool]string{false: "1 0,2 1,5 0,", true: "5 0,1 0,2 1,"} {
		got := play(t, Options{Workers: 2, KeepOrder: keep}, "5 0", "1 0", "2 1")
		if got.stdout != want || got.status != 1 || got.most != 2 || got.took != 5*time.Second {
			t.Errorf("keeping order %v: %+v, %d at once", keep, got, got.most)
		}
	}
}

func TestAFailingJobIsRetriedAndPrintedOnce(t *testing.T) {
	got := play(t, Options{Workers: 1, Attempts: 3}, "1 1", "1 0")
	if len(got.started) != 4 || got.stdout != "1 1,1 0," || got.status != 1 {
		t.Errorf("%+v after %q", got, got.started)
	}
}

func TestATimeOutFailsOnlyTheSlowJob(t *testing.T) {
	got := play(t, Options{Workers: 2, Timeout: 2 * time.Second}, "9 0", "1 0")
	if got.status != 1 || got.took != 2*time.Second || !strings.Contains(got.stderr, "job 1 timed out") {
		t.Errorf("%+v", got)
	}
}

func TestHaltingNowStopsRunningJobsAndSoonWaitsForThem(t *testing.T) {
	for rule, want := range map[string]string{"now,fail=1": "1 7,", "soon,fail=1": "1 7,5 0,"} {
		options := Options{Workers: 2}
		if err := options.Halt.Set(rule); err != nil {
			t.Fatal(err)
		}
		if got := play(t, options, "5 0", "1 7", "1 0"); got.stdout != want || got.status != 7 {
			t.Errorf("%s: %+v", rule, got)
		}
	}
}

func TestResumingRunsWhatTheLogLacks(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	play(t, Options{Workers: 1, JobLog: log}, "1 0", "1 1")
	if got := play(t, Options{Workers: 1, JobLog: log, Resume: true}, "2 0", "1 0", "1 1"); !slices.Equal(got.started, []string{"2 0"}) {
		t.Errorf("--resume ran %q", got.started)
	}
	if got := play(t, Options{Workers: 1, JobLog: log, ResumeFailed: true}, "2 0", "1 0", "1 1"); !slices.Equal(got.started, []string{"1 1"}) {
		t.Errorf("--resume-failed ran %q", got.started)
	}
}

func TestResumingSaysWhatItPassesOver(t *testing.T) {
	resume := Options{Workers: 1, JobLog: filepath.Join(t.TempDir(), "log"), Resume: true}
	if got := play(t, resume, "1 0", "1 1", "2 1"); got.stderr != "" {
		t.Errorf("a new log: %s", got.stderr)
	}
	if got := play(t, resume, "1 0", "1 1", "2 1"); !strings.Contains(got.stderr, "skips 2 logged jobs that failed; to try again, use --resume-failed") {
		t.Errorf("after failures: %s", got.stderr)
	}
	if got := play(t, resume, "1  0"); len(got.started) != 1 || !strings.Contains(got.stderr, "no entry of the job log matches") {
		t.Errorf("after a change: %s", got.stderr)
	}
}

func TestATimeOutCanFollowTheMedian(t *testing.T) {
	got := play(t, Options{Workers: 5, TimeoutFactor: 2, KeepOrder: true}, "1 1", "4 0", "5 0", "7 0", "99 0")
	if got.status != 2 || got.took != 10*time.Second || strings.Count(got.stderr, "timed out") != 1 {
		t.Errorf("%+v", got)
	}
}

// machine is a /proc whose figures follow a script: one for each second.
type machine struct {
	began   time.Time
	figures []int
}

func (m *machine) Open(name string) (fs.File, error) {
	if m.began.IsZero() {
		m.began = time.Now()
	}
	figure := m.figures[min(int(time.Since(m.began).Seconds()), len(m.figures)-1)]
	text := fmt.Sprintf("MemTotal: 100 kB\nMemAvailable: %d kB\nprocs_running %[1]d\nprocs_blocked 1\n", figure)
	return fstest.MapFS{name: {Data: []byte(text)}}.Open(name)
}

func TestJobsWaitForTheLoadToFall(t *testing.T) {
	got := play(t, Options{Workers: 2, Limits: Limits{Load: 4, System: &machine{figures: []int{9, 4, 4, 3}}}}, "1 0", "1 0")
	if got.took != 4*time.Second || got.status != 0 || strings.Count(got.stderr, "waiting to start a job: the load is 4") != 1 {
		t.Errorf("%+v", got)
	}
}

func TestTheYoungestJobsMakeWayWhenMemoryIsShortAndRunAgain(t *testing.T) {
	limits := Limits{Memory: 10 << 10, System: &machine{figures: []int{50, 4, 9, 10}}}
	got := play(t, Options{Workers: 3, KeepOrder: true, Limits: limits}, "5 0", "6 0", "7 0", "1 0")
	if got.stdout != "5 0,6 0,7 0,1 0," || got.status != 0 || len(got.started) != 6 || got.took != 10*time.Second {
		t.Errorf("%+v after %q", got, got.started)
	}
}

func TestHaltingDropsAJobThatMadeWay(t *testing.T) {
	options := Options{Workers: 2, KeepOrder: true, Limits: Limits{Memory: 10 << 10, System: &machine{figures: []int{50, 4}}}}
	_ = options.Halt.Set("soon,fail=1")
	if got := play(t, options, "5 3", "6 0"); got.stdout != "5 3," || got.status != 3 || got.took != 5*time.Second {
		t.Errorf("%+v", got)
	}
}
