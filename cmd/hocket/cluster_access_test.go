package main

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hocket-dev/hocket/internal/testenv"
)

func TestClusterChecksTheServersCertificate(t *testing.T) {
	t.Parallel()
	server := testenv.PostgreSQL(t)
	r := newRig(t, server)
	plain, trust := r.url, "&sslrootcert="+url.QueryEscape(server.RequireTLS())
	verified := strings.Replace(plain, "sslmode=disable", "sslmode=verify-full", 1)
	for refused, cause := range map[string]string{
		plain:    "no encryption",
		verified: "unknown authority",
		strings.Replace(verified, "127.0.0.1", "localhost", 1) + trust: "not localhost",
	} {
		r.url = refused
		r.hocket("worker").expect(1, "", cause)
	}
	r.url = verified + trust
	r.worker(1)
	r.hocket("parallel", "--remote-only", "echo", ":::", "private").expect(0, "private\n")
}

func manualsRoles(r *rig) {
	blocks := readPage(r.T, "docs/cluster.md").blocks
	script := blocks[slices.IndexFunc(blocks, func(block codeBlock) bool { return block.language == "sql" })].code
	script = strings.NewReplacer("ROLE hocket ", "ROLE runner ", "OWNER hocket", "OWNER runner").Replace(script) // hocket is the superuser here
	as := func(user string) string {
		_, address, _ := strings.Cut(r.server.URL, "@")
		return "postgres://" + user + "@" + strings.Replace(address, "/postgres?", "/jobs?", 1)
	}
	for statement := range strings.Lines(script) {
		if statement == "\\connect jobs\n" {
			r.url = as("hocket:" + testenv.DatabasePassword)
		} else {
			r.sql(statement)
		}
	}
	r.url = as("runner:change%20me")
	r.hocket("parallel", "echo", ":::", "seen").expect(0, "seen\n")
	r.url = as("hocket_reader:change%20me%20too")
	r.hocket("jobs", "results", "1").expect(0, "seen\n")
	r.hocket("parallel", "echo", ":::", "unseen").expect(255, "", "permission denied")
	if listed := r.hocket("jobs").wait().stdout; !strings.Contains(listed, "hocket worker --broker URL") {
		r.Errorf("the hint should need the whole URL:\n%s", listed)
	}
}

func manualsUsers(r *rig) {
	blocks := readPage(r.T, "docs/cluster.md").blocks
	script := blocks[slices.IndexFunc(blocks, func(block codeBlock) bool { return strings.Contains(block.code, "CREATE USER") })].code
	r.sql(strings.NewReplacer("hocket@", "runner@", "10.0.0.%", "127.0.0.1", " REQUIRE SSL", "").Replace(script))
	_, address, _ := strings.Cut(strings.TrimSuffix(r.server.URL, "hocket"), "@")
	r.url = "mysql://runner:change%20me@" + address + "jobs"
	r.hocket("parallel", "echo", ":::", "seen").expect(0, "seen\n")
	r.url = "mysql://hocket_reader:change%20me%20too@" + address + "jobs"
	r.hocket("jobs", "results", "1").expect(0, "seen\n")
	r.hocket("parallel", "echo", ":::", "unseen").expect(255, "", "command denied")
}

func privateFiles(r *rig) {
	path := strings.TrimPrefix(r.url, "sqlite:")
	expectModes := func(want fs.FileMode, patterns ...string) {
		r.Helper()
		for _, pattern := range patterns {
			paths, _ := filepath.Glob(pattern)
			info, err := os.Stat(append(paths, pattern)[0])
			r.must(err)
			if info.Mode().Perm() != want {
				r.Errorf("%s has the mode %o, want %o", pattern, info.Mode().Perm(), want)
			}
		}
	}
	whileOpen := func(want fs.FileMode) {
		r.Helper()
		worker := r.worker(1)
		expectModes(want, path, path+"-wal", path+"-shm")
		worker.signal(syscall.SIGTERM)
		worker.wait()
	}
	r.unused()
	whileOpen(0o600)
	for before, after := range map[fs.FileMode]fs.FileMode{0o644: 0o600, 0o664: 0o660} {
		r.restore("schema2")
		r.must(os.Chmod(path, before))
		whileOpen(after)
	}

	shared := filepath.Join(r.dir, "shared")
	r.must(cmp.Or(os.Mkdir(shared, 0o700), os.Chmod(shared, 0o770|fs.ModeSetgid)))
	for store, mode := range map[string]fs.FileMode{shared: 0o770, filepath.Join(r.dir, "own"): 0o700} {
		r.hocket("parallel", "--store", store, "seq", ":::", "5000").expect(0, numberLines(5000))
		expectModes(mode, store+"/*")
		expectModes(mode&0o666, store+"/*/*")
	}
}

func pooledSchema(r *rig) {
	r.sql("CREATE SCHEMA queue")
	direct := r.url
	r.url = r.server.SessionPooler(r.T, r.url) + "&search_path=queue"
	r.hocket("parallel", "echo", ":::", "pooled").expect(0, "pooled\n")
	r.url = direct
	if r.number("SELECT count(*) FROM queue.hocket_run") != 1 {
		r.Error("the run is not in the schema")
	}
}
