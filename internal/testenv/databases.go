//go:build unix

package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// DatabasePassword is in the URL of every [Database].
const DatabasePassword = "s3cret-pass"

// Database is a real server on loopback, with its data in a temporary folder. Under root it runs
// as nobody, since PostgreSQL refuses root.
type Database struct {
	// URL leads to an empty database, as a user who may do anything.
	URL string

	t          testing.TB
	folder     string
	port       int
	owner      *syscall.Credential
	command    []string
	readyLine  string
	stopSignal syscall.Signal
	server     *exec.Cmd
	exited     chan struct{}
}

// PostgreSQL starts a server that lasts until the test ends.
func PostgreSQL(t testing.TB) *Database {
	t.Helper()
	initdb, postgres := Need(t, "initdb"), Need(t, "postgres")
	d := newDatabase(t)
	d.setUp(initdb, "-D", "data", "-U", "hocket", "--pwfile", d.write("password", DatabasePassword),
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--no-locale", "--no-sync")
	d.command = []string{postgres, "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(d.port), "-k", d.folder, "-c", "fsync=off"}
	d.readyLine, d.stopSignal = "ready to accept connections", syscall.SIGINT
	d.URL = fmt.Sprintf("postgres://hocket:%s@127.0.0.1:%d/postgres?sslmode=disable", DatabasePassword, d.port)
	d.Start()
	return d
}

// PgBouncer starts a pooler in transaction mode, in front of one database of a PostgreSQL server.
func PgBouncer(t testing.TB, server *Database, name string) *Database {
	t.Helper()
	pgbouncer := Need(t, "pgbouncer")
	d := newDatabase(t)
	settings := fmt.Sprintf(`[databases]
%s = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
server_round_robin = 1
`, name, server.port, d.port, d.write("users", `"hocket" "`+DatabasePassword+`"`+"\n"))
	d.command = []string{pgbouncer, d.write("pgbouncer.ini", settings)}
	d.readyLine, d.stopSignal = "process up", syscall.SIGQUIT
	d.URL = fmt.Sprintf("postgres://hocket:%s@127.0.0.1:%d/%s?sslmode=disable", DatabasePassword, d.port, name)
	d.Start()
	return d
}

// Folder holds the server's files and its socket.
func (d *Database) Folder() string { return d.folder }

// MariaDB starts a server that lasts until the test ends.
func MariaDB(t testing.TB) *Database {
	t.Helper()
	install, mariadbd := Need(t, "mariadb-install-db"), Need(t, "mariadbd")
	d := newDatabase(t)
	settings := []string{
		"--no-defaults", "--datadir=" + filepath.Join(d.folder, "data"), "--tmpdir=" + d.folder, "--skip-name-resolve",
		"--innodb-log-file-size=8M", "--innodb-flush-method=nosync", "--character-set-server=utf8mb4",
	}
	d.setUp(install, append(settings, "--skip-test-db")...)
	grants := d.write("init.sql", "CREATE DATABASE IF NOT EXISTS hocket;\nGRANT ALL ON *.* TO hocket@'127.0.0.1' IDENTIFIED BY '"+DatabasePassword+"' WITH GRANT OPTION;\n")
	d.command = append(append([]string{mariadbd}, settings...),
		"--bind-address=127.0.0.1", "--port="+strconv.Itoa(d.port), "--socket=socket", "--init-file="+grants)
	d.readyLine, d.stopSignal = "ready for connections", syscall.SIGTERM
	d.URL = fmt.Sprintf("mysql://hocket:%s@127.0.0.1:%d/hocket", DatabasePassword, d.port)
	d.Start()
	return d
}

// MySQL starts Oracle's server, which lasts until the test ends.
func MySQL(t testing.TB) *Database {
	t.Helper()
	mysqld, err := FindMySQL()
	if err != nil {
		skip(t, err.Error())
	}
	d := newDatabase(t)
	d.owner = nil // the program may be in root's home, which is closed to others
	me, err := user.Current()
	d.must(err)
	settings := []string{
		"--no-defaults", "--user=" + me.Username, "--datadir=" + filepath.Join(d.folder, "data"), "--tmpdir=" + d.folder,
		"--skip-name-resolve", "--skip-log-bin", "--innodb-redo-log-capacity=16M",
		"--innodb-flush-method=nosync", "--innodb-doublewrite=off",
	}
	d.setUp(mysqld, append(settings, "--initialize-insecure")...)
	grants := d.write("init.sql", "CREATE DATABASE IF NOT EXISTS hocket;\n"+
		"CREATE USER IF NOT EXISTS hocket@'127.0.0.1' IDENTIFIED BY '"+DatabasePassword+"';\n"+
		"GRANT ALL ON *.* TO hocket@'127.0.0.1' WITH GRANT OPTION;\n")
	d.command = append(append([]string{mysqld}, settings...), "--mysqlx=off",
		"--bind-address=127.0.0.1", "--port="+strconv.Itoa(d.port), "--socket="+filepath.Join(d.folder, "socket"), "--init-file="+grants)
	d.readyLine, d.stopSignal = "ready for connections", syscall.SIGTERM
	d.URL = fmt.Sprintf("mysql://hocket:%s@127.0.0.1:%d/hocket", DatabasePassword, d.port)
	d.Start()
	return d
}

// FindMySQL returns the path of Oracle's server: the one that .ci/run installs, or else one on the
// PATH. MariaDB answers to the same name, and does not count.
func FindMySQL() (string, error) {
	cache, _ := os.UserCacheDir() // without one, the first path leads nowhere
	for _, name := range []string{filepath.Join(cache, "hocket-ci/mysql/bin/mysqld"), "mysqld", "/usr/sbin/mysqld"} {
		version, err := exec.Command(name, "--version").Output()
		if err == nil && !bytes.Contains(version, []byte("MariaDB")) {
			return exec.LookPath(name)
		}
	}
	return "", errors.New("MySQL's mysqld is not installed")
}

func newDatabase(t testing.TB) *Database {
	d := &Database{t: t}
	var err error
	d.folder, err = os.MkdirTemp("", "hocket-db") // t.TempDir is closed to other users
	d.must(err)
	t.Cleanup(func() {
		d.Stop()
		os.RemoveAll(d.folder)
	})
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		d.must(err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		d.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		d.must(os.Chown(d.folder, uid, gid))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.must(err)
	d.port = listener.Addr().(*net.TCPAddr).Port
	d.must(listener.Close())
	return d
}

// Start starts a stopped server on its old port and data, and waits until it answers.
func (d *Database) Start() {
	d.t.Helper()
	log, err := os.Create(filepath.Join(d.folder, "log"))
	d.must(err)
	defer log.Close()
	server, exited := d.prepare(d.command[0], d.command[1:]...), make(chan struct{})
	server.Stdout, server.Stderr = log, log
	d.must(server.Start())
	d.server, d.exited = server, exited
	go func() {
		_ = server.Wait() // the log tells more
		close(exited)
	}()
	for giveUp := time.After(2 * time.Minute); ; {
		text, _ := os.ReadFile(log.Name())
		if bytes.Contains(text, []byte(d.readyLine)) {
			return
		}
		select {
		case <-exited:
			text, _ = os.ReadFile(log.Name())
			d.t.Fatalf("%s exited:\n%s", d.command[0], text)
		case <-giveUp:
			d.t.Fatalf("%s is not ready:\n%s", d.command[0], text)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Stop disconnects every client, and waits until the server has shut down.
func (d *Database) Stop() {
	if d.server != nil {
		_ = d.server.Process.Signal(d.stopSignal) // it may have exited
		<-d.exited
		d.server = nil
	}
}

func (d *Database) prepare(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.SysProcAttr = d.folder, &syscall.SysProcAttr{Credential: d.owner}
	return command
}

func (d *Database) setUp(program string, args ...string) {
	if output, err := d.prepare(program, args...).CombinedOutput(); err != nil {
		d.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func (d *Database) write(name, content string) string {
	path := filepath.Join(d.folder, name)
	d.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (d *Database) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}
