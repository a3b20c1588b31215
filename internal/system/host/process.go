package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/system/proc"
)

// maxOutput bounds each of a program's two outputs, which become strings in memory.
const maxOutput = 64 << 20

var errTooMuch = errors.New("it wrote more than 64 MiB; send its output to a file")

type processes struct{ host *Host }

func (p processes) Exec(command kernel.Command) *kernel.Op {
	return p.host.Go("exec", command.Label, func(ctx context.Context) (any, error) {
		exit, err := run(ctx, command)
		if err != nil {
			return nil, kernel.NewError("Error", "exec of %s: %v", command.Label, err)
		}
		return exit, nil
	})
}

func run(ctx context.Context, command kernel.Command) (kernel.Exit, error) {
	if command.Dir != "" {
		if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
			return kernel.Exit{}, errors.New("there is no folder " + command.Dir + " to run it in")
		}
	}
	var stdout, stderr capture
	process := proc.Command{Args: command.Args, Line: command.Line, Dir: command.Dir, Env: command.Env, Stdout: &stdout, Stderr: &stderr}
	if command.Stdin != "" {
		process.Stdin = strings.NewReader(command.Stdin)
	}
	result, err := proc.Run(ctx, process)
	// A program that cannot be run gets the status that a shell would give it.
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return kernel.Exit{Code: 127, Stderr: err.Error() + "\n"}, nil
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC):
		return kernel.Exit{Code: 126, Stderr: err.Error() + "\n"}, nil
	case result.Leftovers:
		stderr.text.WriteString("hocket: processes left in the background were stopped\n")
	}
	return kernel.Exit{Code: result.Code, Stdout: stdout.text.String(), Stderr: stderr.text.String()}, err
}

type capture struct{ text strings.Builder }

func (c *capture) Write(data []byte) (int, error) {
	if c.text.Len()+len(data) > maxOutput {
		return 0, errTooMuch
	}
	return c.text.Write(data)
}
