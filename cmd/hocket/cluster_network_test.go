package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/testenv"
)

func TestClusterAcrossNetworkNamespaces(t *testing.T) {
	t.Parallel()
	network := testenv.NewNetwork(t)
	r := &rig{T: t, dir: t.TempDir(), url: network.URL}
	on := func(machine testenv.Machine, args ...string) *rigProcess {
		p := r.prepare(append([]string{args[0], "--broker", r.url}, args[1:]...)...)
		machine.Enter(p.Cmd)
		return p.start()
	}
	desk, unlucky := network.AddMachine(), network.AddMachine()
	cut := on(unlucky, "worker", "-j2").awaitSaying("is ready")
	r.write("input", numberLines(30))
	submitter := on(desk, "parallel", "--remote-only", "-k", "-a", "input",
		fmt.Sprintf("[ $PARALLEL_PID != %d ] || { %s}; echo {}", cut.Process.Pid, heldJob))
	_, first := r.awaitStarts(1)
	_, second := r.awaitStarts(2)
	others := []*rigProcess{on(network.AddMachine(), "worker", "-j1"), on(network.AddMachine(), "worker", "-j1")}

	unlucky.CutOff()
	submitter.expect(0, numberLines(30))

	unlucky.Reconnect()
	r.awaitExit(first) // it learns that others have taken its jobs
	r.awaitExit(second)
	cut.awaitSaying("job 1: dropped").awaitSaying("job 2: dropped")
	on(desk, "jobs", "results", "1").expect(0, numberLines(30))
	trace := on(desk, "jobs", "trace", "1").wait().stdout
	if done, lost := strings.Count(trace, `"op":"done"`), strings.Count(trace, `"op":"lost"`); done != 30 || lost != 2 {
		t.Errorf("%d attempts are done and %d lost:\n%s", done, lost, trace)
	}
	for _, other := range others {
		r.must(other.Process.Kill())
		other.wait()
	}
	on(desk, "parallel", "--remote-only", "echo $PARALLEL_PID", ":::", "back").
		expect(0, fmt.Sprintln(cut.Process.Pid, "back"))
}
