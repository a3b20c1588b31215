//go:build unix

package testenv

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// SessionPooler starts PgBouncer in front of a PostgreSQL server, until the test ends. It returns a
// URL of that server with the pooler's address.
func (d *Database) SessionPooler(t testing.TB, direct string) string {
	t.Helper()
	program := Need(t, "pgbouncer")
	pooler := newDatabase(t)
	users := pooler.write("users", fmt.Sprintf("%q %q\n", "hocket", DatabasePassword))
	pooler.command = []string{program, pooler.write("pgbouncer.ini", fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
pool_mode = session
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
`, d.port, pooler.port, users))}
	pooler.readyLine, pooler.stopSignal = "process up", syscall.SIGKILL
	pooler.Start()
	link, err := url.Parse(direct)
	pooler.must(err)
	link.Host = net.JoinHostPort("127.0.0.1", strconv.Itoa(pooler.port))
	return link.String()
}

// Network is a set of new network namespaces: one for a database, and one for each machine, with a
// cable of its own to the first. None has a way out.
type Network struct {
	t        testing.TB
	ip, name string
	machines int
	// URL is the database's, from every machine.
	URL string
}

// Machine is a namespace of a [Network].
type Machine struct {
	network          *Network
	namespace, cable string
}

const databaseAddress = "192.0.2.1"

// NewNetwork starts PostgreSQL in a network that lasts until the test ends. Without root, it skips
// the test.
func NewNetwork(t testing.TB) *Network {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("network namespaces need root")
	}
	n := &Network{t: t, ip: Need(t, "ip"), name: fmt.Sprint("hocket-test-", os.Getpid())}
	n.addNamespace(n.name)
	n.run("-n %s address add %s/32 dev lo", n.name, databaseAddress)

	d := PostgreSQL(t)
	d.Stop()
	d.write("data/pg_hba.conf", "host all all 192.0.2.0/24 scram-sha-256\n")
	d.command = slices.Concat([]string{n.ip, "netns", "exec", n.name, Need(t, "setpriv"), "--clear-groups",
		fmt.Sprint("--reuid=", d.owner.Uid), fmt.Sprint("--regid=", d.owner.Gid)},
		d.command, []string{"-h", databaseAddress})
	d.owner = nil
	d.Start()
	n.URL = strings.Replace(d.URL, "127.0.0.1", databaseAddress, 1)
	return n
}

func (n *Network) run(format string, args ...any) {
	n.t.Helper()
	line := fmt.Sprintf(format, args...)
	if output, err := exec.Command(n.ip, strings.Fields(line)...).CombinedOutput(); err != nil {
		n.t.Fatalf("ip %s: %v: %s", line, err, output)
	}
}

func (n *Network) addNamespace(name string) {
	n.run("netns add %s", name)
	n.t.Cleanup(func() { n.run("netns delete %s", name) })
	n.run("-n %s link set lo up", name)
}

// AddMachine plugs in another.
func (n *Network) AddMachine() Machine {
	n.machines++
	m := Machine{n, fmt.Sprintf("%s-%d", n.name, n.machines), fmt.Sprint("cable", n.machines)}
	address := fmt.Sprint("192.0.2.", n.machines+1)
	n.addNamespace(m.namespace)
	n.run("-n %s link add %s type veth peer name eth0 netns %s", n.name, m.cable, m.namespace)
	n.run("-n %s address add %s peer %s dev %s", n.name, databaseAddress, address, m.cable)
	n.run("-n %s address add %s peer %s dev eth0", m.namespace, address, databaseAddress)
	n.run("-n %s link set eth0 up", m.namespace)
	m.Reconnect()
	return m
}

// Enter makes a command that has not started run on the machine.
func (m Machine) Enter(command *exec.Cmd) {
	command.Args = slices.Concat([]string{m.network.ip, "netns", "exec", m.namespace, command.Path}, command.Args[1:])
	command.Path = m.network.ip
}

// CutOff pulls the machine's cable at the far end, so that neither side is told.
func (m Machine) CutOff() { m.network.run("-n %s link set %s down", m.network.name, m.cable) }

// Reconnect puts it back.
func (m Machine) Reconnect() { m.network.run("-n %s link set %s up", m.network.name, m.cable) }
