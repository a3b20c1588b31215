package traffic

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// visit is a made-up request.
type visit struct {
	number int
	start  time.Time
	took   time.Duration
}

// traffic gives visits in the order in which they end, as a server logs them. Every third is for /api.
func traffic(count int) (visits []visit) {
	random, at := rand.New(rand.NewPCG(1, 1)), time.Date(2026, time.March, 14, 9, 0, 0, 0, time.UTC)
	for i := range count {
		at = at.Add(time.Duration(1+random.IntN(200)) * time.Millisecond)
		visits = append(visits, visit{i, at, time.Duration(5+random.IntN(2500)) * time.Millisecond})
	}
	slices.SortStableFunc(visits, func(a, b visit) int { return a.start.Add(a.took).Compare(b.start.Add(b.took)) })
	return visits
}

// layout writes visits as some server does. In line, <start …> and <end …> are times.
type layout struct {
	format, header, line string
	options              Options
}

var (
	placeholder = regexp.MustCompile(`<(\w+) ?([^<>]*)>`)
	timeForms   = map[string]string{
		"clf": "02/Jan/2006:15:04:05 -0700", "iso": "2006-01-02T15:04:05.000Z", "sql": "2006-01-02 15:04:05.000 MST",
	}
)

func (l layout) log(visits []visit) string {
	var text strings.Builder
	text.WriteString(l.header)
	for _, v := range visits {
		text.WriteString(placeholder.ReplaceAllStringFunc(l.line, v.fill) + "\n")
	}
	return text.String()
}

func (v visit) fill(text string) string {
	match, ms := placeholder.FindStringSubmatch(text), v.took.Milliseconds()
	if at, isTime := map[string]time.Time{"start": v.start, "end": v.start.Add(v.took)}[match[1]]; isTime {
		if match[2] == "unix" {
			return fmt.Sprintf("%.3f", float64(at.UnixMilli())/1000)
		}
		if form, named := timeForms[match[2]]; named {
			return at.Format(form)
		}
		return at.Format(match[2])
	}
	return fmt.Sprint(map[string]any{
		"n": v.number, "ms": ms, "us": 1000 * ms, "ns": 1_000_000 * ms, "s": fmt.Sprintf("%.3f", v.took.Seconds()),
		"whole": ms / 1000, "queued": ms + 42, "path": fmt.Sprintf("/%s/%d", []string{"api", "img", "css"}[v.number%3], v.number),
	}[match[1]])
}

const (
	request       = `"GET <path>?q=1 HTTP/1.1"`
	afterTime     = `] ` + request + ` 200 4344 "-" "shopbot/2.4 (1.5)"`
	startCombined = `192.0.2.1 - - [<start clf>` + afterTime
	endCombined   = `192.0.2.1 - - [<end clf>` + afterTime
	apacheFormat  = `%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-Agent}i\"`
	nginxFormat   = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`
	envoyEnd      = `0 4344 <ms> 2 "-" "shopbot/2.4" "id" "shop.example.org" "192.0.2.5:80"`
	albStart      = `https <end iso> app/shop/50dc 192.0.2.1:2817 192.0.2.5:80 0.000 <s> 0.000 200 200 0 57 ` +
		`"GET https://example.org:443<path> HTTP/1.1" "shopbot/2.4" ECDHE TLSv1.2 arn:aws:shop "Root=1-58"`
	w3cFields = "#Fields: date time s-ip cs-method cs-uri-stem sc-status time-taken\n"
)

var layouts = map[string]layout{
	"nginx":         {"access log", "", endCombined + " <s>", Options{}},
	"nginx, named":  {"access log", "", endCombined + ` 412 rt=<s> uct="0.001" urt="0.002"`, Options{}},
	"nginx, format": {"nginx", "", endCombined + " 0.001 <s>", Options{LogFormat: nginxFormat + " $upstream_connect_time $request_time"}},
	"nginx, no brackets": {
		"nginx", "", "<s> <end clf> <path>?q=1 200", Options{LogFormat: `'${request_time} $time_local $uri$is_args$args ' '$status'`},
	},
	"nginx, JSON":    {"nginx", "", `{"time":"<end iso>","remote_addr":"::1","uri":"<path>","request_time":<s>}`, Options{}},
	"ingress":        {"ingress-nginx", "", endCombined + " 412 <s> [shop-80] [] 192.0.2.5:80, 192.0.2.6:80 0, 19 0.001, 0.002 502, 200 c3f5", Options{}},
	"older ingress":  {"ingress-nginx", "", "::1 - [::1] - - [<end clf>" + afterTime + " 412 <s> [shop-80] 192.0.2.5:80 19 0.002 200", Options{}},
	"Apache":         {"access log", "", startCombined + " <us>", Options{Unit: "us"}},
	"Apache, bytes":  {"Apache", "", startCombined + " <us> 412 4654", Options{LogFormat: apacheFormat + " %D %I %O"}},
	"Apache, quoted": {"Apache", "", startCombined + " <whole> <us>", Options{LogFormat: `"` + apacheFormat + ` %T %D"`}},
	"HAProxy": {"HAProxy", "", `192.0.2.1:4001 [<start 02/Jan/2006:15:04:05.000>] web~ shop/s1 2/40/1/3/<queued> 200 4344 - - ---- ` +
		`3/2/0/0/0 0/0 {a b|c} ` + request, Options{}},
	"Envoy":         {"Envoy", "", `[<start iso>] ` + request + ` 200 - ` + envoyEnd, Options{}},
	"Istio":         {"Istio", "", `[<start iso>] ` + request + ` 200 - via_upstream - "-" ` + envoyEnd + ` inbound|80|| a b c - default`, Options{}},
	"older Istio":   {"Istio", "", `[<start iso>] ` + request + ` 200 - "-" ` + envoyEnd + ` inbound|80|| a b c - default`, Options{}},
	"Istio, JSON":   {"Envoy", "", `{"duration":<ms>,"path":"<path>","response_flags":"-","start_time":"<start iso>","upstream_service_time":"2"}`, Options{}},
	"Traefik":       {"Traefik", "", startCombined + ` <n> "shop@docker" "http://192.0.2.5:80" <ms>ms`, Options{}},
	"Traefik, JSON": {"Traefik", "", `{"Duration":<ns>,"OriginDuration":5,"RequestPath":"<path>","StartUTC":"<start iso>","time":"<end iso>"}`, Options{}},
	"Caddy": {"Caddy", "", `{"ts":<end unix>,"logger":"http.log.error","duration":1}` + "\n" +
		`{"ts":<end unix>,"logger":"http.log.access","request":{"uri":"<path>"},"duration":<s>,"status":200}`, Options{}},
	"ALB":        {"ALB", "", albStart + ` "example.org" "-" 1 <start iso> "forward" "-" "-"`, Options{}},
	"older ALB":  {"ALB", "", albStart, Options{}},
	"ELB":        {"ELB", "", `<start iso> shop 192.0.2.1:2817 192.0.2.5:80 0.00003 <s> 0.00002 200 200 0 29 ` + request + ` "shopbot" - -`, Options{}},
	"IIS":        {"IIS", "#Software: Microsoft Internet Information Services 10.0\n" + w3cFields, "<end 2006-01-02 15:04:05> ::1 GET <path> 200 <ms>", Options{}},
	"CloudFront": {"W3C", "#Version: 1.0\n" + w3cFields, "<end 2006-01-02\t15:04:05>\t::1\tGET\t<path>\t200\t<s>", Options{}},
	"PostgreSQL": {"PostgreSQL", "", "<end sql> [71] LOG:  duration: <ms>.000 ms  statement: select\n\t'LOG:  duration: 9.0 ms'", Options{}},
	"PostgreSQL, RDS": {
		"PostgreSQL", "", "<end 2006-01-02 15:04:05.000> IST:192.0.2.1(5):app@shop:[71]:LOG:  duration: <ms>.000 ms  execute S_1: select 1", Options{},
	},
	"PostgreSQL, csvlog": {
		"PostgreSQL", "", `<end sql>,"app","shop",71,"",6b.7b,1,"SELECT",,3/0,0,LOG,00000,"duration: <ms>.000 ms  statement: select` + "\n" + `1",,,,,,,,,"psql"`, Options{},
	},
	"logfmt":  {"logfmt", "", "time=<start iso> level=INFO path=<path> duration=<ms>ms", Options{At: "time", Took: "duration"}},
	"columns": {"columns", "", "<start 2006-01-02 15:04:05.000> GET <path> <ms>", Options{At: "1", Took: "5", Unit: "ms"}},
	"CSV":     {"CSV", "date,time,path,ms\n", "<start 2006-01-02,15:04:05.000>,<path>,<ms>", inMillis},
	"bars":    {"CSV", "kind | time | path | ms\n", "web | <start iso> | <path> | <ms>", inMillis},
	"JSON":    {"JSON Lines", "", `{"time":"<start iso>","path":"<path>","ms":<ms>}`, inMillis},
}

func prefixed(prefix string) func(string) string {
	return func(line string) string { return prefix + line }
}

func inDocker(line string) string {
	object, _ := json.Marshal(map[string]string{"log": line + "\n", "stream": "stdout", "time": "2026-03-14T11:11:11.123456789Z"})
	return string(object)
}

func wrap(text string, wrapping func(string) string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i := range lines {
		lines[i] = wrapping(lines[i])
	}
	return strings.Join(lines, "\n") + "\n"
}

// mismatch compares a log with the visits that it was written from. Whole seconds leave an arrival open by one.
func mismatch(log *Log, visits []visit) string {
	if len(log.Requests) != len(visits) || log.Skipped > 0 {
		return fmt.Sprintf("%d requests of %d: %+v", len(log.Requests), len(visits), log.Problems)
	}
	left := slices.Clone(log.Requests)
	for _, v := range visits {
		i := slices.IndexFunc(left, func(r Request) bool {
			return r.Took == v.took && (log.origin+r.At-time.Duration(v.start.UnixNano())).Abs() <= log.Tick
		})
		if i < 0 {
			return fmt.Sprintf("%+v is missing; %+v", v, log.Example)
		}
		left = slices.Delete(left, i, i+1)
	}
	return ""
}

func TestEveryLayoutGivesTheRequestsInEveryWrapping(t *testing.T) {
	visits := traffic(30)
	for name, l := range layouts {
		for kind, wrapping := range map[string]func(string) string{
			"none": prefixed(""), "Docker": inDocker, "Compose": prefixed("web-1  | "),
			"Compose, in colour and with times": prefixed("\x1b[36mweb_1  |\x1b[0m 2026-03-14T11:11:11.123456789Z "),
			"Kubernetes":                        prefixed("2026-03-14T11:11:11.123456789+01:00 stdout F "),
			"syslog":                            prefixed("Mar  4 11:11:11 lb app[9]: "),
			"rsyslog":                           prefixed("2026-03-14T11:11:11.123456+01:00 lb app: "),
			"RFC 5424":                          prefixed("<134>1 2026-03-14T11:11:11Z lb app 9 - - "),
			"syslog in Docker":                  func(line string) string { return inDocker("<134>Mar 14 11:11:11 app[9]: " + line) },
		} {
			if name == "columns" && kind != "none" && kind != "Docker" {
				continue // numbers count from the very start of a line
			}
			log, err := read(l.options, wrap(l.log(visits), wrapping))
			if err != nil {
				t.Errorf("%s in %s: %v", name, kind, err)
			} else if fault := mismatch(log, visits); fault != "" || log.Format != l.format {
				t.Errorf("%s in %s, read as %s: %s", name, kind, log.Format, fault)
			}
		}
	}
}

func TestALogIsReadBeyondItsHead(t *testing.T) {
	visits, l := traffic(3000), layouts["HAProxy"]
	chatter := strings.Repeat("db-1   | 2026-03-14 09:00:00.000 UTC [1] LOG:  checkpoint starting\n", 5000)
	text := chatter + wrap(l.log(visits), prefixed("lb-1   | "))
	log, err := read(Options{Where: []string{"source=lb*"}}, strings.ReplaceAll(text, "\n", "\r"))
	if err != nil {
		t.Fatal(err)
	}
	if fault := mismatch(log, visits); fault != "" {
		t.Error(fault)
	}
}

func TestRowsAreKeptByPathInEveryLayout(t *testing.T) {
	visits := traffic(30)
	forAPI := slices.DeleteFunc(slices.Clone(visits), func(v visit) bool { return v.number%3 != 0 })
	for name, l := range layouts {
		if l.format == "PostgreSQL" || name == "columns" {
			continue
		}
		for _, where := range [][]string{{"path=/api/*"}, {"path!=/img/*", "path != /css/*"}, {"path=/api/*", "path=/css/*", "path!=/c*"}} {
			l.options.Where = where
			log, err := read(l.options, l.log(visits))
			if err != nil {
				t.Errorf("%s with %s: %v", name, where, err)
			} else if fault := mismatch(log, forAPI); fault != "" {
				t.Errorf("%s with %s: %s", name, where, fault)
			}
		}
	}
}

func TestFieldsBesideDockersCanBeNamed(t *testing.T) {
	if got := outline(read(inMillis, `{"log":"done\n","stream":"stdout","time":"`+first+`","ms":7}`)); got != "0s+7ms" {
		t.Error(got)
	}
}

func TestADamagedLogIsRefusedOrHasItsOtherRows(t *testing.T) {
	const marks = "\"\\ \t\n,[]{}=:/-%$#0"
	random, visits := rand.New(rand.NewPCG(2, 2)), traffic(6)
	for _, name := range slices.Sorted(maps.Keys(layouts)) {
		l := layouts[name]
		whole := l.log(visits)
		for i := range 12 {
			at := random.IntN(len(whole))
			text := whole[:at] + string(marks[random.IntN(len(marks))]) + whole[min(len(whole), at+random.IntN(20)):]
			l.options.ForProgram = i%2 == 0
			log, err := read(l.options, text)
			if err != nil {
				continue
			}
			// The damage may join two rows, or cut one in two.
			if count := len(log.Requests) + log.Skipped; count < len(visits)-2 || len(log.Requests) > len(visits) {
				t.Errorf("%s has %d rows:\n%s", name, count, text)
			}
			if l.options.ForProgram && !json.Valid([]byte(log.Columns(0))) {
				t.Errorf("%s gives a program %s", name, log.Columns(0))
			}
		}
	}
}

func TestAColumnMayLookLikeAPrefix(t *testing.T) {
	text := "kind | time | ms\nweb | " + first + " | 1\njob | " + second + " | 2\n"
	if got := outline(read(with(func(o *Options) { o.Where = []string{"kind=job"} }), text)); got != "0s+2ms" {
		t.Error(got)
	}
}

func TestAnUpstreamGoesByItsNameOrItsAddress(t *testing.T) {
	for name, upstreams := range map[string]string{
		"HAProxy": "shop s1", "ingress": "shop-80 *.6:80", "Istio": "inbound* 192.0.2.5:80", "Traefik": "shop@docker http://192.0.2.5:80", "ALB": "*shop",
	} {
		for upstream := range strings.FieldsSeq(upstreams) {
			if _, err := read(Options{Where: []string{"upstream=" + upstream}}, layouts[name].log(traffic(3))); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestWhatALogDoesNotSayIsNotGuessed(t *testing.T) {
	log := func(line string) string { return layout{line: line}.log(traffic(3)) }
	haproxy := layouts["HAProxy"].log(traffic(3))
	for _, c := range []struct {
		options    Options
		text, want string
	}{
		{Options{Unit: "us"}, log(startCombined + ` 250000 "x" 412 4654`), "412 4654\n    1: 250000\n    3: 412\n    4: 4654\n"},
		{Options{Unit: "us"}, log(startCombined + " <whole>/<us>"), "does not say which"},
		{Options{}, log(endCombined + " 0.001 <s>"), "1: 0.001\n    2: "},
		{Options{}, log(endCombined+" - <s>") + log(endCombined+" 0.001 <s>"), "log1:4: the line does not say which"},
		{Options{Took: "3"}, log(endCombined + " 0.001 <s>"), `has no column "3"; its columns are client, `},
		{Options{}, log(endCombined + " 2.75 duration=<ms>ms"), "does not say which"},
		{Options{}, log(`{"time":"<end iso>","remote_addr":"::1","request_time":<ms>}`), "--at time --took request_time"},
		{Options{}, log("<start iso> GET <ms>"), "\n    2: GET\n    3: "},
		{Options{}, log("<end sql> [71] LOG:  connection received"), "set log_min_duration_statement = 0"},
		{Options{}, "#Fields: date time cs-uri\n2026-03-14 09:00:00 /\n", "add time-taken"},
		{Options{}, wrap(haproxy, prefixed("lb-1 | ")) + wrap(log(endCombined+" <s>"), prefixed("web-1 | ")), "--where source=lb-1"},
		{Options{LogFormat: nginxFormat}, log(endCombined), "--log-format has no duration"},
		{Options{LogFormat: nginxFormat + " $request_time"}, log(endCombined + " 0.001 <s>"), "the line does not end with request_time"},
		{Options{LogFormat: ` -  [] ""`}, log(endCombined), "within single quotes"},
		{Options{Where: []string{"path=/api"}}, haproxy, `keeps none of the 3 rows; path has values such as ["/`},
		{Options{Where: []string{"pth!=/api"}}, haproxy, `no row has the field "pth" that --where names; its columns are client,`},
		{Options{Where: []string{"/api"}}, haproxy, "--where needs a field"},
		{Options{At: "time", Took: "durée"}, "time,dur\xe9e\n1,2\n", "--encoding windows-1252"},
		{inMillis, "time,ms\n2026-03-14 09:00:00 IST,1\n2026-03-14 09:00:00 CST,1\n", "add --zone"},
	} {
		if got := outline(read(c.options, c.text)); !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestAnAnswerShowsALineAsItWasRead(t *testing.T) {
	visits := []visit{{0, time.Date(2026, time.March, 14, 9, 0, 0, 750e6, time.UTC), 1250 * time.Millisecond}}
	for name, want := range map[string]string{
		"HAProxy": "arrived at 2026-03-14 09:00:00.750 (accept_date), waited 42ms (TR + Tw), took 1.25s (Ta, less the wait)",
		"ingress": "arrived at 2026-03-14 09:00:00.750 UTC (time_local, less the duration), took 1.25s (request_time)",
		"CSV":     "arrived at 2026-03-14 09:00:00.750 (date and time), took 1.25s (ms)",
	} {
		l := layouts[name]
		log, err := read(l.options, l.log(visits))
		if err != nil || log.Example.Reading != want || !strings.HasSuffix(l.log(visits), log.Example.Line+"\n") {
			t.Errorf("%s: %+v, %v", name, log, err)
		}
	}
}

func TestIISMayChangeItsFields(t *testing.T) {
	const text = "#Fields: date time sc-bytes time-taken\n2026-03-14 09:00:01 7 1000\n#Fields: time-taken date time sc-bytes\n2000 2026-03-14 09:00:05 7\n"
	if got := outline(read(Options{}, w3cFields, text)); got != "0s+1s 3s+2s" {
		t.Error(got)
	}
}

func TestFilesThatOverlapCountEachRequestOnce(t *testing.T) {
	visits := traffic(300)
	startedIn := func(from, to int) []visit {
		return slices.DeleteFunc(slices.Clone(visits), func(v visit) bool { return v.number < from || v.number >= to })
	}
	for _, name := range []string{"Apache", "nginx", "CSV", "IIS"} {
		l := layouts[name]
		for kind, parts := range map[string][][]visit{
			"apart": {visits[:100], visits[100:]}, "by one row": {visits[:101], visits[100:]}, "a copy": {visits, visits},
			"newest first": {visits[180:], visits[90:200], visits[:100]}, "one within": {visits[100:103], visits},
			"exported by time": {startedIn(0, 220), startedIn(80, 300)},
		} {
			var files []string
			for _, part := range parts {
				files = append(files, l.log(part))
			}
			log, err := read(l.options, files...)
			if err != nil {
				t.Fatal(err)
			}
			if fault := mismatch(log, visits); fault != "" {
				t.Errorf("%s, %s: %s", name, kind, fault)
			}
		}
	}
}

func TestEqualRowsOfTwoServersAreNoOverlap(t *testing.T) {
	visits, l := traffic(300), layouts["nginx"]
	var one, other []visit
	for i, v := range visits {
		// Both get each health check, and one of them gets any other request.
		if i%10 == 5 || i%2 == 0 {
			one = append(one, v)
		}
		if i%10 == 5 || i%2 == 1 {
			other = append(other, v)
		}
	}
	twin := strings.ReplaceAll(l.log(visits), "192.0.2.1", "192.0.2.2")
	for want, files := range map[int][]string{len(one) + len(other): {l.log(one), l.log(other)}, 600: {l.log(visits), twin}} {
		if log, err := read(Options{}, files...); err != nil || len(log.Requests) != want {
			t.Errorf("want %d requests: %+v, %v", want, log.Notes, err)
		}
	}
}
