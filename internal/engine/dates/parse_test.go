package dates

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/testenv"
)

var (
	usualDates = []string{
		"2024-07-01 10:00:00 CEST", "2024-07-01T10:00:00.123456+02:00", "2024-07-01T24:00Z", "2024-02-30", "2024-07", "+275760-09-13T00:00:00.000Z",
		"-000001-01-01T00:00", "Mon, 01 Jul 2024 10:00:00 GMT", "Mon Jul 01 2024 10:00:00 GMT+0200 (Central European Summer Time)",
		"7/1/24 10:00 PM", "1 July 2024", "July 1, 2024 12:30:05.5 am EDT", "01-Jul-2024 10:00 +05:30", "2024/07/01 10:00:00 -7", "1.7.2024",
		"Monday, 01-Jul-24 10:00:00 UTC", "2024-07-01 10:00:00.5+02", "order 12", "1719828000", "",
	}
	pieces = strings.Split("0|1|00|07|12|13|24|31|32|49|50|59|60|99|100|999|0530|2024|000000|012345|1234567890|0000000001|"+
		"-|+|:|::|.|,|/|(|)|(a(b))| | | |\t|\n|\u00a0|\u2028|\ufeff|\x00|T|t|Z|am|PM|GMT|UT|est|CEST|Jan|march|Dec.|Mo|x|_|é|İ", "|")
)

func TestParseGivesWhatNodeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := usualDates
	for range 200_000 {
		text := []rune(usualDates[random.IntN(len(usualDates))])
		for range 1 + random.IntN(4) {
			from := random.IntN(len(text) + 1)
			to := min(from+random.IntN(4), len(text))
			text = []rune(string(text[:from]) + pieces[random.IntN(len(pieces))] + string(text[to:]))
		}
		texts = append(texts, string(text))
	}
	input, _ := json.Marshal(texts)
	node := exec.Command(testenv.Need(t, "node"), "-p", `JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(Date.parse))`)
	node.Env, node.Stdin = []string{"TZ=UTC"}, bytes.NewReader(input)
	output, err := node.Output()
	var want []*int64
	if err != nil || json.Unmarshal(output, &want) != nil {
		t.Fatal(err)
	}
	valid, wrong := 0, 0
	for i, text := range texts {
		got, ok := Parse(text)
		if ok {
			valid++
		}
		if ok != (want[i] != nil) || ok && got != *want[i] {
			wanted, _ := json.Marshal(want[i])
			t.Errorf("%q: got %d, %v; Node gives %s", text, got, ok, wanted)
			wrong++
		}
		if wrong == 20 {
			t.FailNow()
		}
	}
	if valid < len(texts)/10 {
		t.Errorf("only %d texts were dates", valid)
	}
}
