package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// launcher gives the command line of a server for an address.
type launcher struct {
	name    string
	command func(address string) ([]string, error)
}

// server runs on loopback and on the first core. Its clients get the second.
type server struct {
	address string
	process *exec.Cmd
}

func (l launcher) start() (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{address: listener.Addr().String()}
	listener.Close()
	command, err := l.command(s.address)
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	s.process = exec.Command("taskset", append([]string{"-c", "0"}, command...)...)
	s.process.Stderr = &output
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	for range 1000 {
		if conn, err := net.Dial("tcp", s.address); err == nil {
			return s, conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.stop()
	return nil, fmt.Errorf("%s did not start: %s", l.name, &output)
}

func (s *server) stop() {
	_ = s.process.Process.Kill() // it may have exited
	_ = s.process.Wait()
}

// megabytes reads a figure of memory, for the server and its children: VmHWM is the peak of all that is
// resident. RssAnon is today's, without the program's own file, whose pages the kernel may drop at any time.
func (s *server) megabytes(figure string) (float64, error) {
	parent, total := strconv.Itoa(s.process.Process.Pid), 0.0
	children, _ := exec.Command("pgrep", "-P", parent).Output() // it fails if there is none
	for _, pid := range append(strings.Fields(string(children)), parent) {
		status, err := os.ReadFile("/proc/" + pid + "/status")
		if err != nil {
			return 0, err
		}
		_, rest, _ := strings.Cut(string(status), figure+":")
		var kilobytes float64
		if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
			return 0, err
		}
		total += kilobytes * 1024 / 1e6
	}
	return total, nil
}

// load is what wrk saw. Refused counts statuses from 400 up, and Errors failures of sockets.
type load struct{ Rate, P99, Refused, Errors float64 }

const wrkReport = `function done(summary, latency)
  local e = summary.errors
  print(string.format('{"Rate":%f,"P99":%f,"Refused":%d,"Errors":%d}', summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1e3, e.status, e.connect + e.read + e.write + e.timeout))
end`

func (s *server) wrk(path string, connections, seconds int, headers ...string) (result load, err error) {
	err = inFolder(map[string]string{"report.lua": wrkReport}, func(folder string) error {
		args := []string{
			"-c", "1", "wrk", "-t1", "-c", strconv.Itoa(connections), "-d", strconv.Itoa(seconds),
			"--timeout", "30", "-s", filepath.Join(folder, "report.lua"),
		}
		for _, header := range headers {
			args = append(args, "-H", header)
		}
		output, err := exec.Command("taskset", append(args, "http://"+s.address+path)...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("wrk: %w: %s", err, output)
		}
		return json.Unmarshal(output[max(bytes.IndexByte(output, '{'), 0):], &result)
	})
	return result, err
}

// inFolder calls use with a temporary folder of files.
func inFolder(files map[string]string, use func(folder string) error) error {
	folder, err := os.MkdirTemp("", "hocket-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return use(folder)
}
