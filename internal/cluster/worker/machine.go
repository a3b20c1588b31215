package worker

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/hocket-dev/hocket/internal/cluster/message"
)

// dirHere returns the submitter's folder if this machine has it. Otherwise it returns "", and warns.
func (w *Worker) dirHere(ctx context.Context, run int64, dir []byte) string {
	if info, err := os.Stat(string(dir)); err == nil && info.IsDir() {
		return string(dir)
	}
	w.warn(ctx, run, fmt.Sprintf("has no folder %s, so it runs the commands of run %d in %s", dir, run, message.WorkingDir()))
	return ""
}

// Accepts implements [broker.Handler]. A worker leaves a run to others for as long as it cannot use
// the run's --store.
func (w *Worker) Accepts(ctx context.Context, run int64, folder string) bool {
	if folder == "" {
		return true
	}
	err := unix.Access(folder, unix.R_OK|unix.W_OK|unix.X_OK)
	if err != nil {
		w.warn(ctx, run, fmt.Sprintf("leaves run %d to other workers, since it cannot use %s: %v; "+
			"the folder of --store must be at the same path on every machine", run, folder, err))
	}
	return err == nil
}

// warn says something about this worker once, in its log and to those who follow the run.
func (w *Worker) warn(ctx context.Context, run int64, predicate string) {
	line := fmt.Sprintf("warning: worker %s %s", w.Name(), predicate)
	if _, already := w.warned.LoadOrStore(line, true); already {
		return
	}
	// A run that has just closed may have taken its folder along. A submitter reads its own notes.
	if open, err := w.broker.Note(ctx, run, line); err != nil || open && w.Run == 0 {
		w.Say(line)
	}
}
