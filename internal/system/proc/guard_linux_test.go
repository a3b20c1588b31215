package proc

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestTheGuardEndsACommandThatIsNotYetListed(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	g, err := startGuard()
	check(err)
	defer closeAll(int(g.null))
	defer g.table.Close()
	_, mark, err := g.reserve()
	check(err)

	// The pipe ends when the shell and its child both have.
	read, write, err := os.Pipe()
	check(err)
	defer read.Close()
	check(read.SetReadDeadline(time.Now().Add(time.Minute)))
	command := exec.CommandContext(t.Context(), "sh", "-c", "sleep 100 & echo; wait")
	command.Env, command.Stdout = append(os.Environ(), mark), write
	check(command.Start())
	write.Close()
	_, err = read.Read(make([]byte, 1))
	check(err)

	closeAll(g.lifeline) // as the death of this program would
	_, err = io.ReadAll(read)
	check(err)
	_ = command.Wait() // it was killed
}
