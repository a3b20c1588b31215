package traffic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func read(options Options, files ...string) (*Log, error) {
	reader, err := NewReader(options)
	for i := 0; i < len(files) && err == nil; i++ {
		err = reader.Read(fmt.Sprint("log", i+1), strings.NewReader(files[i]))
	}
	if err != nil {
		return nil, err
	}
	return reader.Log()
}

// outline gives each request as its arrival and its duration, or else the error.
func outline(log *Log, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, request := range log.Requests {
		parts = append(parts, fmt.Sprint(request.At, "+", request.Took))
	}
	return strings.Join(parts, " ")
}

var inMillis = Options{At: "time", Took: "ms", Unit: "ms"}

func with(change func(*Options)) Options {
	options := inMillis
	change(&options)
	return options
}

const (
	first, second, third = "2026-03-14T09:00:00.000Z", "2026-03-14T09:00:00.500Z", "2026-03-14T09:00:02.000Z"
	clean                = "time,ms\n" + first + ",1250\n" + second + ",0.5\n" + third + ",30\n"
	cleanOutline         = "0s+1.25s 500ms+500µs 2s+30ms"
)

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	fill := strings.NewReplacer("$1", first, "$2", second, "$3", third).Replace
	for name, text := range map[string]string{
		"clean":             clean,
		"Windows":           "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(clean), "\n", "\r\n"),
		"tabs":              strings.ReplaceAll(clean, ",", "\t"),
		"decimal comma":     "time;ms\n$1;1.250\n$2;0,5\n$3;30\n",
		"thousands":         "time,ms\n$1,\"1,250\"\n$2,0.5\n$3,30\n",
		"spaced thousands":  "time;ms\n$1;1\u00a0250,0\n$2;5E-1\n$3;30\n",
		"title":             "Jobs, by the hour\nExported,2026-03-15\n\n" + clean,
		"padded title":      "sep=;\nJobs;\n;\n Time ; MS \n$1;1250\n$2;0.5\n$3;30\n;\n",
		"newest first":      "ms,time\n30,$3\n0.5,$2\n1250,$1\n",
		"joined":            "time,ms\n$3,30\ntime,ms\n$1,1250\n$2,0.5\n",
		"own units":         "time,ms\n$1,1.25s\n$2,500 µs\n$3,0:00:00.030\n",
		"ISO durations":     "time,ms\n$1,PT1.25S\n$2,PT0.0005S\n$3,30ms\n",
		"zones":             "time,ms\n$1,1250\n2026-03-14 11:00:00.5+02:00,0.5\n\"Sat, 14 Mar 2026 04:00:02 EST\",30\n",
		"American":          "time,ms\n3/14/26 9:00:00 PM,1250\n3/14/26 9:00:00.5 PM,0.5\n\"March 14th, 2026 21:00:02\",30\n",
		"Unix seconds":      "time,ms\n1773478800,1250\n1773478800.5,0.5\n1773478802,30\n",
		"Unix nanoseconds":  "time,ms\n1773478800000000000,1250\n1773478800500000000,0.5\n1773478802000000000,30\n",
		"offsets":           "time,ms\n7000,1250\n7500,0.5\n9000,30\n",
		"times of day":      "time,ms\n9:00:00.0,1250\n9:00:00.5,0.5\n9:00:02.0,30\n",
		"a line end within": "note,time,ms\n\"a\nb\",$1,1250\n,$2,0.5\n\"c,\"\"d\",$3,30\n",
		"CR alone":          strings.ReplaceAll(clean, "\n", "\r"),
		"spaces":            "time   path  ms\n----\n$1  \"/a b\" 1250\n$2 / 0.5\n$3 / 30\n",
		"spaces in a time":  "time ms\n2026-03-14 09:00:00.0 1250\n2026-03-14 09:00:00.5 0.5\n2026-03-14 09:00:02.0 30\n",
		"logfmt":            "time=$1 msg=\"a \\\" ms=7\" ms=1250\nms=500µs time=\"$2\"\nINFO time=$3 ms=30\n",
		"JSON":              `{"time":"$1","ms":1250}` + "\n\n" + `{"ms":"0.5","time":"$2"}` + "\n" + `{"time":1773478802000,"ms":3e1}`,
	} {
		log, err := read(inMillis, fill(text))
		if got := outline(log, err); got != cleanOutline || log.Skipped > 0 {
			t.Errorf("%s: got %s\n%+v", name, got, log)
		}
	}
}

func TestWhatCanBeReadTwoWaysIsRefusedWithItsFlag(t *testing.T) {
	for _, c := range []struct {
		text, flag string
		settle     func(*Options)
		want       string
	}{
		{"time,ms\n1/2/26 0:00:00.0,1\n2/2/26 0:00:00.0,1\n", "--dates", func(o *Options) { o.Dates = "mdy" }, "0s+1ms 744h0m0s+1ms"},
		{"time;ms\n0;1,250\n5;7\n", "--decimal", func(o *Options) { o.Decimal = "comma" }, "0s+1.25ms 5ms+7ms"},
		{"time;ms\n0;1.250\n5;7\n", "--decimal", func(o *Options) { o.Decimal = "comma" }, "0s+1.25s 5ms+7ms"},
		{"time\tms\n0\t1.250\n5\t7\n", "--decimal", func(o *Options) { o.Decimal = "comma" }, "0s+1.25s 5ms+7ms"},
		{"time\tms\n0\t1.250\n5\t0,5\n", "--decimal", func(o *Options) { o.Decimal = "comma" }, "0s+1.25s 5ms+500µs"},
		{"time;ms\n0;0,5\n1;1.250\n2;0.5\n", "--decimal", func(o *Options) { o.Decimal = "point" }, "0s+1.25ms 1ms+500µs"},
		{"time,ms\n" + first + ",1\n2026-03-14 10:00:01.0,1\n", "--zone", func(o *Options) { o.Zone = "+01:00" }, "0s+1ms 1s+1ms"},
		{"time,ms\n46095.25,1\n46095.5,1\n", "--at-unit d", func(o *Options) { o.AtUnit = "d" }, "0s+1ms 6h0m0s+1ms"},
		{"time,ms\n5,1\n6,1\n1000000005,1\n1000000006,1\n", "--at-unit", func(o *Options) { o.AtUnit = "ns" }, "0s+1ms 1ns+1ms 1s+1ms 1.000000001s+1ms"},
	} {
		if got := outline(read(inMillis, c.text)); !strings.Contains(got, c.flag) {
			t.Errorf("%q gave %s", c.text, got)
		}
		if got := outline(read(with(c.settle), c.text)); got != c.want {
			t.Errorf("%q with %s gave %s", c.text, c.flag, got)
		}
	}
}

func TestALaterRowSettlesTheOrderOfDates(t *testing.T) {
	got := outline(read(inMillis, "time,ms\n11/3/26 0:00:00.0,1\n12/3/26 0:00:00.0,2\n", "time,ms\n13/3/26 0:00:00.0,3\n"))
	if got != "0s+1ms 24h0m0s+2ms 48h0m0s+3ms" {
		t.Error(got)
	}
}

func TestMistakesAreRefused(t *testing.T) {
	const combined = `::1 - - [14/Mar/2026:09:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "curl"`
	for _, c := range []struct {
		options Options
		want    string
		files   []string
	}{
		{Options{}, "--at time --took ms", []string{clean}},
		{with(func(o *Options) { o.Unit = "" }), `log1:2: "1250" has no unit; if the column's name is right, add --unit ms`, []string{clean}},
		{with(func(o *Options) { o.At = "when" }), `no column "when"; its columns are time, ms`, []string{clean}},
		{with(func(o *Options) { o.At = "when" }), `no column "when"; its columns are time, ms`, []string{`{"time":1,"ms":2}`}},
		{with(func(o *Options) { o.At = "t_s" }), "--at-unit s", []string{"t_s,ms\n1,2\n"}},
		{inMillis, "two columns", []string{"time,ms,ms\n1,2,3\n"}},
		{inMillis, "no rows", []string{"", "time,ms\n"}},
		{inMillis, "no time of day", []string{"time,ms\n2026-03-14,1\n"}},
		{inMillis, "lost its last digits", []string{"time,ms\n1.77348E+12,1\n"}},
		{inMillis, "pass midnight", []string{"time,ms\n23:59:59,1\n00:00:01,1\n"}},
		{inMillis, "2 of the 3 rows", []string{"time,ms\n1,1,5\n2,2\n3,3,5\n"}},
		{inMillis, "jq -c", []string{"[\n {\n  \"time\": 1\n }\n]"}},
		{Options{}, "$request_time", []string{combined}},
		{Options{}, "--unit", []string{combined + " 5321"}},
		{Options{Pool: "a"}, "--pool does not apply", []string{combined + " 0.1"}},
		{Options{Stamp: "middle"}, "start, end", nil},
	} {
		if got := outline(read(c.options, c.files...)); !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s; want %s", c.files, got, c.want)
		}
	}
}

func TestARowThatCannotBeReadIsCountedAndNamed(t *testing.T) {
	good := strings.Repeat(third+",1\n", 5)
	log, err := read(inMillis, "Title\n"+clean+first+",-\n"+first+",-5\nTotal,99\n"+first+"\n0,1\n"+good)
	if err != nil {
		t.Fatal(err)
	}
	var places []string
	for _, problem := range log.Problems {
		places = append(places, strings.Fields(problem)[0])
	}
	if got := fmt.Sprint(len(log.Requests), log.Skipped, places, log.Span()); got != "8 5 [log1:6: log1:7: log1:8: log1:9: log1:10:] 2s" {
		t.Errorf("got %s\n%q", got, log.Problems)
	}
}

func TestColumnsGiveArrivalsAndWork(t *testing.T) {
	const text = "start,end,ms,wait\n100,400,300,50\n200,250,50,0\n"
	for options, want := range map[*Options]string{
		{At: "START", End: "end", Unit: "ms"}:                              "0s+300ms 100ms+50ms",
		{At: "2", Took: "3", Unit: "ms", Stamp: "end"}:                     "0s+300ms 100ms+50ms",
		{At: "end", Took: "ms", Waited: "wait", Unit: "ms", Stamp: "end"}:  "0s+250ms 100ms+50ms",
		{At: "start", Took: "2s", Unit: "ms"}:                              "0s+2s 100ms+2s",
		{Took: "ms", Unit: "ms", Batch: true}:                              "0s+300ms 0s+50ms",
		{At: "start", AtUnit: "s", Took: "ms", Unit: "ms", Spread: "none"}: "0s+300ms 1m40s+50ms",
	} {
		if got := outline(read(*options, text)); got != want {
			t.Errorf("%+v gave %s", options, got)
		}
	}
	if got := outline(read(Options{At: "t", Took: "http.ms", Unit: "ms"}, `{"t":1,"http":{"ms":2}}`+"\n"+`{"t":2,"http.ms":3}`)); got != "0s+2ms 1ms+3ms" {
		t.Errorf("nested keys gave %s", got)
	}
}

func TestAccessLogs(t *testing.T) {
	lines := func(endings ...string) (text string) {
		for i, ending := range endings {
			text += fmt.Sprintf(`::1 - bo [14/Mar/2026:09:00:0%d +0100] "GET /a\" 500 [b] HTTP/1.1" %s`+"\n", 5+i, ending)
		}
		return text
	}
	const ok = `200 5 "-" "Mozilla/5.0 (X11) 1.5" `
	for _, c := range []struct {
		options    Options
		text, want string
	}{
		{Options{Spread: "none"}, lines(ok+"0.250", ok+"3.000", ok+"-"), "0s+3s 1.75s+250ms"},
		{Options{Spread: "none"}, lines(`200 5 0.250`, ok+`"1.2.3.4" 0.500 urt=0.100`), "0s+250ms 750ms+500ms"},
		{Options{Spread: "none", Took: "urt"}, lines(ok + `rt=0.250 urt="0.125"`), "0s+125ms"},
		{Options{Spread: "none", Unit: "us"}, lines(ok+"0", ok+"3000000"), "0s+0s 1s+3s"},
		{Options{Spread: "none", Took: "2"}, lines(ok+"0.001 0.250", ok+"-, 0.001 : 0.002 0.500"), "0s+250ms 750ms+500ms"},
		{Options{Spread: "none", Took: "2"}, lines(ok+"0.001, 0.250", ok+"0.001, 0.500"), "0s+250ms 750ms+500ms"},
		{Options{Spread: "none", Unit: "us"}, lines(ok+"250000", ok+"3000000"), "0s+250ms 1s+3s"},
		{Options{}, lines(ok+"1773475205.100 0.100", ok+"0.050 msec=1773475205.300"), "0s+100ms 250ms+50ms"},
		{Options{Spread: "none"}, lines(ok+"0.250", `503 0 "-" "-" 0.000`), "0s+250ms 1.25s+250ms"},
		{Options{Spread: "even", Took: "10ms"}, strings.Repeat(lines(ok), 4), "0s+10ms 250ms+10ms 500ms+10ms 750ms+10ms"},
	} {
		if got := outline(read(c.options, c.text)); got != c.want {
			t.Errorf("%s gave %s, want %s", c.text, got, c.want)
		}
	}
}

func TestWholeSecondsAreSpreadAlikeInEitherOrder(t *testing.T) {
	var rows []string
	for i := range 300 {
		rows = append(rows, fmt.Sprintf("2026-03-14 09:00:0%d,%d\n", i/100, i+1))
	}
	log, err := read(inMillis, "time,ms\n"+strings.Join(rows, ""))
	slices.Reverse(rows)
	if outline(log, err) != outline(read(inMillis, "time,ms\n"+strings.Join(rows, ""))) || log.Tick != time.Second {
		t.Fatal("the order of the rows matters")
	}
	for i, request := range log.Requests[1:] {
		if gap := request.At - log.Requests[i].At; gap <= 0 || gap > 150*time.Millisecond {
			t.Fatalf("request %d comes at %v", i+1, request.At)
		}
	}
	if b := log.Bunches(); len(b) != 3 || b[1].From != log.Requests[100].At || b[2].From != log.Requests[200].At {
		t.Errorf("the bunches are not the seconds: %v", b)
	}
}

func TestTheQueueIsNoticedAndTakenOutOfTheDurations(t *testing.T) {
	random, free := rand.New(rand.NewPCG(1, 1)), make([]int, 4)
	logged, truth, at := "time,ms\n", "time,ms\n", 0
	for i := range 1000 {
		at += 1 + random.IntN([]int{5, 200}[i/100%2])
		took := 1 + random.IntN(80)
		end := max(at, free[0]) + took
		free[0] = end
		slices.Sort(free)
		logged, truth = logged+fmt.Sprintf("%d,%d\n", at, end-at), truth+fmt.Sprintf("%d,%d\n", at, took)
	}
	if outline(read(with(func(o *Options) { o.HadWorkers = 4 }), logged)) != outline(read(inMillis, truth)) {
		t.Error("the durations are not those of the work")
	}
	if got := outline(read(with(func(o *Options) { o.HadWorkers = 2 }), logged)); !strings.Contains(got, "does not fit") {
		t.Errorf("too few workers gave %.99s", got)
	}
	for text, want := range map[string]bool{logged: true, truth: false} {
		if log, _ := read(inMillis, text); strings.Contains(fmt.Sprint(log.Notes), "include a queue") != want {
			t.Errorf("notes: %q", log.Notes)
		}
	}
}

func TestAJobLogIsABatchInTheOrderOfItsInput(t *testing.T) {
	const text = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n" +
		"2\t:\t1773478800.100\t     1.250\t0\t0\t0\t0\t\"a\tb\n" +
		"1\t:\t1773478800.100\t     3.000\t0\t0\t1\t0\techo {\n"
	log, err := read(Options{ForProgram: true}, text)
	if got := outline(log, err); got != "0s+3s 0s+1.25s" || !log.Batch || !strings.Contains(log.Columns(1), `"Command":"\"a\tb"`) {
		t.Errorf("got %s", got)
	}
}

func TestLookSuggestsColumns(t *testing.T) {
	p, _ := Look("log", "Report\nid;created;duration_ms\n1;"+first+";1,5\n2;"+second+";2,5\n")
	if got := fmt.Sprintln(p.Columns, len(p.Rows), p.At, p.Took, p.Unit); got != "[id created duration_ms] 2 created duration_ms ms\n" {
		t.Error(got)
	}
}

func TestADateAndATimeInTwoColumnsAreOneInstant(t *testing.T) {
	const want = "0s+1ms 24h0m0.5s+2ms"
	for _, c := range []struct{ at, text, want string }{
		{"time", "date,time,ms\n2026-03-14,09:00:00.0,1\n2026-03-15,09:00:00.5,2\n", want},
		{"date", "date,time,ms\n14.03.2026,09:00:00.0,1\n15.03.2026,09:00:00.5,2\n", want},
		{"time", "time;v;Tag;ms\n9:00:00.0 AM;1.2.3;3/14/26;1\n9:00:00.5 AM;1.2.3;3/15/26;2\n", want},
		{"time", "day,time,ms\n2026-03-14 00:00:00,09:00:00.0,1\n2026-03-15 00:00:00,09:00:00.5,2\n", want},
		{"time", "date time ms\n20260314 09:00:00.0 1\n20260315 09:00:00.5 2\n", want},
		{"time", `{"d":"2026-03-14","time":"09:00:00.0","ms":1}` + "\n" + `{"d":"2026-03-15","time":"09:00:00.5","ms":2}`, want},
		{"1", "2026-03-14 09:00:00,000 ms=1\n2026-03-15 09:00:00,500 ms=2\n", want},
		{"a_time", "b_date,a_date,a_time,ms\n2020-01-01,2026-03-14,09:00:00.0,1\n2020-01-01,2026-03-15,09:00:00.5,2\n", want},
		{"t", "b,a,t,ms\n2020-01-01,2026-03-14,09:00:00.0,1\n", "either b or a could be the other; name both, as in --at b,t"},
		{"t,a", "b,a,t,ms\n2020-01-01,2026-03-14,09:00:00.0,1\n2020-01-01,2026-03-15,09:00:00.5,2\n", want},
		{"time", "day,time,ms\nMon,09:00:00.0,1\nTue,09:00:00.5,2\n", `day changes from "Mon" to "Tue"`},
	} {
		if got := outline(read(Options{At: c.at, Took: "ms", Unit: "ms"}, c.text)); !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s", c.text, got)
		}
	}
	const overnight = "date,from,to\n2026-03-14,23:59:59.5,00:00:01.0\n2026-03-15,00:00:00.0,00:00:00.5\n"
	if got := outline(read(Options{At: "from", End: "to"}, overnight)); got != "0s+1.5s 500ms+500ms" {
		t.Errorf("past midnight: %s", got)
	}
}

func TestRowsInAnyOrderAreSorted(t *testing.T) {
	text := "time,ms\n"
	for _, at := range rand.New(rand.NewPCG(3, 3)).Perm(500) {
		text += fmt.Sprintf("%d,%d\n", at, at+1)
	}
	log, err := read(inMillis, text)
	if err != nil {
		t.Fatal(err)
	}
	for i, request := range log.Requests {
		if request.At != time.Duration(i)*time.Millisecond || request.Took != request.At+time.Millisecond {
			t.Fatalf("request %d is %+v", i, request)
		}
	}
}
