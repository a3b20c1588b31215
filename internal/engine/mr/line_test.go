package mr

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/testenv/property"
)

func TestStageLinesOfVersion1(t *testing.T) {
	for line, want := range map[string][2]string{
		"word\t1":                    {"word", "1"},
		"alone\t":                    {"alone", ""},
		`\Ba\tb\\n\r\n` + "\t[1,{}]": {"\uFEFFa\tb\\n\r\n", "[1,{}]"},
		"\t" + `"two\nlines <é>"`:    {"", "\"two\nlines <é>"},
	} {
		key, value, err := ParseStageLine(line, nil)
		if key != want[0] || string(value) != want[1] || err != nil {
			t.Errorf("%q gave %q, %q, %v", line, key, value, err)
		}
		if written := string(AppendStageLine(nil, []byte(key), value)); written != line+"\n" {
			t.Errorf("%q was written as %q", line, written)
		}
	}
}

func TestAnyPairSurvivesAStageLine(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("\\tnB\t\n\r\"\uFEFF\x00é")))
	property.Check(t, func(t *rapid.T) {
		key, value := text.Draw(t, "key"), AppendString(nil, text.Draw(t, "value"))
		line := strings.TrimSuffix(string(AppendStageLine(nil, []byte(key), value)), "\n")
		gotKey, gotValue, err := ParseStageLine(line, nil)
		if gotKey != key || string(gotValue) != string(value) || err != nil || strings.ContainsAny(line, "\r\n") || strings.Count(line, "\t") != 1 {
			t.Fatalf("%q gave %q, %q, %v", line, gotKey, gotValue, err)
		}
	})
}

func TestAnyNumberSurvivesItsEncoding(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		whole := rapid.Map(rapid.Int64(), func(n int64) float64 { return float64(n) })
		number := rapid.OneOf(rapid.Float64(), whole).Draw(t, "number")
		if got, ok := Number(AppendNumber(nil, number)); !ok || got != number {
			t.Fatalf("%s gave %v", AppendNumber(nil, number), got)
		}
	})
}
