package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const orphanCheck = time.Second

// adoptOrphans matters in containers, whose first process often reaps nobody: a group with a dead
// member would never be empty. This program then inherits daemons too, and must reap them.
func (g *guard) adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the first process adopts them
	time.AfterFunc(orphanCheck, func() { g.reapOrphans(nil) })
}

// reapOrphans reaps the dead children that nobody waits for, and comes back for more. To leave alone
// those of other code, it takes only such as were already dead at its previous call.
func (g *guard) reapOrphans(earlier []int) {
	dead := slices.DeleteFunc(deadChildren(), g.leads)
	for _, pid := range dead {
		if slices.Contains(earlier, pid) {
			_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil) // its group's Run may have been first
		}
	}
	time.AfterFunc(orphanCheck, func() { g.reapOrphans(dead) })
}

// leads tells whether a process is that of a running command.
func (g *guard) leads(pid int) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return slices.ContainsFunc(g.rows, func(member *group) bool { return member != nil && member.id == pid })
}

// deadChildren leaves out those in this program's own group, which no command can have started.
func deadChildren() (pids []int) {
	var some unix.Siginfo
	if unix.Waitid(unix.P_ALL, 0, &some, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) != nil || some.Signo == 0 {
		return nil
	}
	entries, _ := os.ReadDir("/proc") // without it, none can be told from another
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // it may have just gone
		var parent, group int
		_, err = fmt.Sscanf(string(stat[bytes.LastIndexByte(stat, ')')+1:]), " Z %d %d", &parent, &group)
		if err == nil && parent == os.Getpid() && group != syscall.Getpgrp() {
			pids = append(pids, pid)
		}
	}
	return pids
}
