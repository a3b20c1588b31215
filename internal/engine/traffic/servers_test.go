package traffic

import (
	"os"
	"testing"
	"time"
)

// The files of testdata are from nginx 1.22, Apache 2.4, HAProxy 2.6, Caddy 2.6 and PostgreSQL 15. A client
// sent each web server three requests, 300 ms apart, to a backend that slept for 1500, 200 and 400 ms.
// HAProxy let one through at a time, and nginx tried a dead upstream first.
func TestTheLogsOfRealServersShowWhatTheirClientDid(t *testing.T) {
	const apache = `LogFormat "%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\" %D %I %O" timed`
	const nginx = `log_format timed '$remote_addr - $remote_user [$time_local] "$request" '
		'$status $body_bytes_sent "$http_referer" "$http_user_agent" $upstream_connect_time $request_time $msec $upstream_addr';`
	for _, c := range []struct {
		file    string
		options Options
		coarse  bool
	}{
		{"nginx.log", Options{LogFormat: nginx}, false},
		{"nginx.log", Options{Took: "2"}, false},
		{"nginx-named.log", Options{}, true},
		{"nginx-named.log", Options{Took: "urt"}, true},
		{"nginx-json.log", Options{}, false},
		{"nginx-json.log", Options{LogFormat: `log_format js escape=json '{"time":"$time_iso8601","msec":$msec,` +
			`"request":"$request","status":$status,"request_time":$request_time}';`}, false},
		{"apache.log", Options{LogFormat: apache}, true},
		{"apache.log", Options{Took: "1", Unit: "us"}, true},
		{"apache-ms.log", Options{LogFormat: `%v:%p %h [%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t] %m %U%q %>s %T/%{ms}T`}, false},
		{"apache-end.log", Options{LogFormat: `%{end:usec}t\t%{us}T\t%r`}, false},
		{"haproxy.log", Options{}, false},
		{"haproxy-tcp.log", Options{}, false},
		{"caddy.log", Options{}, false},
		{"caddy-console.log", Options{}, false},
	} {
		log := readFixture(t, c.options, c.file)
		slept := []time.Duration{1500 * time.Millisecond, 200 * time.Millisecond, 400 * time.Millisecond}
		if len(log.Requests) != len(slept) || log.Skipped > 0 {
			t.Fatalf("%s: %+v", c.file, log)
		}
		for i, sleep := range slept {
			found := false
			for _, request := range log.Requests {
				onTime := c.coarse || (request.At-time.Duration(i)*300*time.Millisecond).Abs() < 30*time.Millisecond
				found = found || onTime && request.Took >= sleep && request.Took < sleep+50*time.Millisecond
			}
			if !found {
				t.Errorf("%s with %+v: request %d is not among %s", c.file, c.options, i+1, outline(log, nil))
			}
		}
	}
}

// The clients slept for 1.5 s; twice for 0.2 s, by the extended protocol; for 0.4 s, with log_duration and
// verbose messages; and for 0.1 s, under auto_explain.
func TestPostgreSQLsThreeLogsHaveOneRequestForEachStatement(t *testing.T) {
	const want = "0s+1.505549s 1.576639s+201.91ms 1.779113s+201.436ms 2.015849s+404.7ms 2.483534s+103.015ms"
	files := []string{"postgresql.log", "postgresql.csv", "postgresql.jsonl"}
	for _, file := range files {
		if log := readFixture(t, Options{}, file); outline(log, nil) != want || log.Skipped > 0 {
			t.Errorf("%s gave %s\n%+v", file, outline(log, nil), log)
		}
		if log := readFixture(t, Options{Where: []string{"user=postgres", "statement=*0.2*"}}, file); len(log.Requests) != 2 {
			t.Errorf("%s keeps %s", file, outline(log, nil))
		}
	}
	if got := outline(readFixture(t, Options{}, files...), nil); got != want {
		t.Errorf("all three together gave %s", got)
	}
}

func readFixture(t *testing.T, options Options, names ...string) *Log {
	t.Helper()
	var texts []string
	for _, name := range names {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	log, err := read(options, texts...)
	if err != nil {
		t.Fatalf("%s: %v", names, err)
	}
	return log
}
