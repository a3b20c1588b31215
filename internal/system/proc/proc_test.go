package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

func TestStreamsAndStatus(t *testing.T) {
	var stdout, stderr strings.Builder
	input := strings.Repeat("line\n", 200_000)
	result, err := Run(t.Context(), Command{
		Line: `cat; echo "$WHO $PWD" >&2; exit 3`, Dir: "/", Env: []string{"WHO=me"},
		Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil || result.Code != 3 || stdout.String() != input || stderr.String() != "me /\n" {
		t.Errorf("%v, %v, %d bytes, %q", result, err, stdout.Len(), stderr.String())
	}
}

func TestHowCommandsEnd(t *testing.T) {
	script := filepath.Join(t.TempDir(), "no-first-line")
	if err := os.WriteFile(script, []byte("exit 7\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]int{"true": 0, "": 0, "kill -9 $$": 137, "no-such-program": 127, "-x": 127, "/": 126, script: 7} {
		if result, err := Run(t.Context(), Command{Line: line, Stdin: strings.NewReader(strings.Repeat("unread", 1e5))}); err != nil || result.Code != want {
			t.Errorf("%q: %v, %v", line, result, err)
		}
	}
	if _, err := Run(t.Context(), Command{Args: []string{"no-such-program"}}); err == nil || !strings.Contains(err.Error(), "cannot start no-such-program") {
		t.Errorf("got %v", err)
	}
}

func TestProgramsAreFoundOnTheCommandsOwnPath(t *testing.T) {
	for code := 3; code <= 4; code++ {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "ls"), []byte("#!/bin/sh\nexit "+strconv.Itoa(code)), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, command := range []Command{
			{Line: "ls", Env: []string{"PATH=" + folder}},
			{Args: []string{"ls"}, Dir: folder, Env: []string{"PATH=.:/bin"}},
		} {
			if result, err := Run(t.Context(), command); err != nil || result.Code != code {
				t.Errorf("%+v: %v, %v", command, result, err)
			}
		}
	}
}

func TestTimeOutEndsGrandchildrenThatIgnoreTerm(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	reader, writer := io.Pipe()
	grandchild := make(chan int, 1)
	go func() {
		line, _ := bufio.NewReader(reader).ReadString('\n')
		pid, _ := strconv.Atoi(strings.TrimSpace(line))
		grandchild <- pid
		cancel(context.DeadlineExceeded)
	}()
	result, err := Run(ctx, Command{Line: `sh -c 'trap "" TERM; echo $$; exec sleep 600' & wait`, Stdout: writer})
	if err != nil || !result.TimedOut || result.Signal != syscall.SIGTERM || result.Leftovers {
		t.Errorf("%+v, %v", result, err)
	}
	if syscall.Kill(<-grandchild, 0) == nil {
		t.Error("the grandchild lives")
	}
}

func TestBackgroundProcessesMayFinishButNotStay(t *testing.T) {
	t.Parallel()
	var stdout strings.Builder
	result, err := Run(t.Context(), Command{Line: `sleep 600 & echo $!; echo late &`, Stdout: &stdout})
	words := strings.Fields(stdout.String())
	if err != nil || !result.OK() || !result.Leftovers || len(words) != 2 {
		t.Fatalf("%+v, %v, %q", result, err, words)
	}
	if pid, _ := strconv.Atoi(words[0]); syscall.Kill(pid, 0) == nil {
		t.Error("the background process lives")
	}
}

func TestFailingStreamsStopTheCommand(t *testing.T) {
	broken := errors.New("broken")
	reader, writer := io.Pipe()
	reader.CloseWithError(broken)
	for _, command := range []Command{{Line: "yes", Stdout: writer}, {Line: "sleep 600", Stdin: iotest.ErrReader(broken)}} {
		if result, err := Run(t.Context(), command); !errors.Is(err, broken) || result.OK() {
			t.Errorf("%s: %v, %v", command.Line, result, err)
		}
	}
}

func TestOnlyPlainCommandsSkipTheShell(t *testing.T) {
	if got := plainWords(`gzip -9 'it'"'"'s a' "b c" '' k=v # note`, nil); !slices.Equal(got, []string{"gzip", "-9", "it's a", "b c", "", "k=v"}) {
		t.Errorf("got %q", got)
	}
	for _, line := range []string{
		"a | b", "a; b", "a > b", "a &", "! a", "A=1 a", "a $b", `a "$b"`, "a *", "a ~", "a {b,c}", `a \b`, "a $'b'", "a `b`",
		"cd /", "echo -e a", `echo '\n'`, "exported 1", "time a", "a 'b\r\n'", "a '",
	} {
		if got := plainWords(line, []string{"BASH_FUNC_exported%%=() { :; }"}); got != nil {
			t.Errorf("%q was taken as %q", line, got)
		}
	}
}
