package proc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// A process in the background that reads its terminal is suspended, and would hang the run. In a
// session of its own it has no terminal, so it fails at once and says why.
var hasTerminal = sync.OnceValue(func() bool {
	fd, err := syscall.Open("/dev/tty", syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err == nil {
		closeAll(fd)
	}
	return err == nil
})

func start(command Command) (*child, error) {
	shell := cmp.Or(command.Shell, "/bin/sh")
	c := &child{exitFD: -1}
	if err := c.launch(command, shell); err != nil {
		c.release()
		texts := slices.Concat(command.Args, command.Env, []string{command.Line, command.Dir})
		if strings.Contains(strings.Join(texts, ""), "\x00") {
			err = fmt.Errorf("%w; a command cannot contain a NUL byte", err)
		}
		if len(command.Args) > 0 {
			return nil, &StartError{command.Args[0], err}
		}
		return nil, &StartError{"the command", err}
	}
	return c, nil
}

func (c *child) launch(command Command, shell string) error {
	guard, err := theGuard()
	if err != nil {
		return err
	}
	c.watcher, err = takeWatcher()
	if err != nil {
		return err
	}
	attributes := syscall.ProcAttr{
		Dir:   command.Dir,
		Files: []uintptr{guard.null, guard.null, guard.null},
		Sys:   &syscall.SysProcAttr{Setsid: hasTerminal(), Setpgid: !hasTerminal()},
	}
	tieToParent(attributes.Sys)
	for i, to := range []io.Writer{command.Stdout, command.Stderr} {
		if to == nil {
			continue
		}
		attributes.Files[i+1], err = c.capture(to)
		if err != nil {
			return err
		}
	}
	if command.Stdin != nil {
		var stdin *os.File
		stdin, c.stdin, err = os.Pipe()
		if err != nil {
			return err
		}
		defer stdin.Close()
		attributes.Files[0] = stdin.Fd()
	}
	var pid int
	row, mark, err := guard.reserve()
	if err == nil {
		command.Env = append(slices.Clip(command.Env), mark)
		attributes.Env = environment(command)
		pid, err = forkExec(command, shell, &attributes)
	}
	if err != nil {
		guard.release(row)
		return err
	}
	c.group, c.exitFD = &group{id: pid, termSeq: command.TermSeq}, exitDescriptor(pid)
	c.fail(guard.add(row, c.group))
	if command.Stdin != nil {
		go c.feed(command.Stdin)
	}
	return nil
}

func forkExec(command Command, shell string, attributes *syscall.ProcAttr) (int, error) {
	args := command.Args
	if command.Path != "" {
		return syscall.ForkExec(command.Path, args, attributes)
	}
	if len(args) == 0 {
		if words := plainWords(command.Line, attributes.Env); words != nil {
			// After any failure the shell tries too: it runs scripts that lack a #! line, and has
			// the messages and exit statuses that users know.
			if pid, err := forkProgram(words, attributes); err == nil {
				return pid, nil
			}
		}
		args = []string{shell, "-c", command.Line}
		if strings.HasPrefix(command.Line, "-") || strings.HasPrefix(command.Line, "+") {
			args[2] = " " + command.Line // not an option of the shell
		}
	}
	return forkProgram(args, attributes)
}

// programs remembers where on a PATH each program is, as a shell does.
var programs sync.Map

// forkProgram looks for a bare name on the command's own PATH.
func forkProgram(args []string, attributes *syscall.ProcAttr) (int, error) {
	if strings.Contains(args[0], "/") {
		return syscall.ForkExec(args[0], args, attributes)
	}
	folders := searchPath(attributes.Env)
	key := [2]string{folders, args[0]}
	if path, known := programs.Load(key); known {
		if pid, err := syscall.ForkExec(path.(string), args, attributes); !errors.Is(err, syscall.ENOENT) {
			return pid, err
		}
	}
	lasting := true
	for _, folder := range filepath.SplitList(folders) {
		if !filepath.IsAbs(folder) { // what is found from here on depends on where the command runs
			folder, _ = filepath.Abs(filepath.Join(attributes.Dir, folder)) // a failure finds nothing
			lasting = false
		}
		if path, err := exec.LookPath(folder + "/" + args[0]); err == nil {
			if lasting {
				programs.Store(key, path)
			}
			return syscall.ForkExec(path, args, attributes)
		}
	}
	return 0, exec.ErrNotFound
}

func searchPath(env []string) string {
	for _, entry := range env {
		if folders, found := strings.CutPrefix(entry, "PATH="); found {
			return folders
		}
	}
	return ""
}

func environment(command Command) []string {
	extra := command.Env
	if command.Dir != "" {
		if dir, err := filepath.Abs(command.Dir); err == nil {
			extra = append(slices.Clip(extra), "PWD="+dir)
		}
	}
	env := os.Environ()
	for _, entry := range extra {
		name := entry[:strings.IndexByte(entry, '=')+1]
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name) })
	}
	return append(env, extra...)
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = syscall.Close(fd) // nothing was written through them that could be lost
	}
}
