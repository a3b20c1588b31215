package main

import (
	"net/url"
	"slices"
	"strings"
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
