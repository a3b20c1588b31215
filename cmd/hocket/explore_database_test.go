package main

import (
	"context"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/system/database"
	"github.com/hocket-dev/hocket/internal/testenv"
)

func TestASearchOnAServerFindsWhatSQLiteHides(t *testing.T) {
	const file = "testdata/databases/transfer.js"
	for name, start := range map[string]func(testing.TB) *testenv.Database{
		"PostgreSQL": testenv.PostgreSQL, "MariaDB": testenv.MariaDB, "MySQL": testenv.MySQL,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := start(t).URL
			shows := func(status int, pattern string, args ...string) []string {
				t.Helper()
				command := exec.Command("hocket", append(args, "--db", url)...)
				output, _ := command.CombinedOutput()
				found := regexp.MustCompile(pattern).FindStringSubmatch(string(output))
				if command.ProcessState.ExitCode() != status || found == nil || strings.Contains(string(output), testenv.DatabasePassword) {
					t.Fatalf("%v: want status %d and %s, and no password; got %v and\n%s", args, status, pattern, command.ProcessState, output)
				}
				return found
			}
			token := shows(1, `(?s)the second transaction runs .select coins.*a coin was lost.*--replay (\S+)`, "explore", file)[1]
			shows(1, "a coin was lost", "run", file, "--replay", token)
			shows(0, "bounded: none of", "explore", file, "--param", "lock=true", "--preemptions", "2")
			shows(1, `(?s)waits for a lock.*[Dd]eadlock`, "explore", file, "--param", "lock=true", "--param", "crossing=true")

			parsed, _ := database.ParseURL(url)
			pool, err := database.Open(context.Background(), parsed, 1)
			if err != nil {
				t.Fatal(err)
			}
			defer pool.Close()
			left, err := pool.Query(context.Background(), "select table_name from information_schema.tables where table_name = 'purses'", nil)
			if err != nil || len(left.Values) > 0 {
				t.Errorf("the scratch tables are left: %v, %v", left.Values, err)
			}
		})
	}
}
