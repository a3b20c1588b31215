package proc

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestADaemonLeavesNoZombie(t *testing.T) {
	t.Parallel()
	stranger := exec.Command("true") // a child of other code, which waits for it late
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	var pid strings.Builder
	// The daemon tells its number once it has left the group, and outlives the command.
	line := `echo $(setsid sh -c 'echo $$; exec >&- 2>&-; sleep 0.2' &)`
	if _, err := Run(t.Context(), Command{Line: line, Stdout: &pid}); err != nil || len(pid.String()) < 2 {
		t.Fatalf("the daemon is %q: %v", pid.String(), err)
	}
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, err := os.Stat("/proc/" + strings.TrimSpace(pid.String())); err != nil {
			break
		} else if time.Now().After(giveUp) {
			t.Fatal("the daemon was never reaped")
		}
	}
	if err := stranger.Wait(); err != nil {
		t.Errorf("another's child was reaped: %v", err)
	}
}

func TestOnlyANULByteIsBlamedOnOne(t *testing.T) {
	_, err := Run(t.Context(), Command{Line: "echo a\x00b"})
	other := &StartError{"true", syscall.EINVAL}
	if err == nil || !strings.Contains(err.Error(), "NUL") || strings.Contains(other.Error(), "NUL") {
		t.Errorf("the errors are %q and %q", err, other)
	}
}
