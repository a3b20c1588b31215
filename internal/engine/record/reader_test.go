package record

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/testenv/property"
)

func describe(r *Reader) (records []string) {
	for r.Next() {
		switch err := r.Parse(); {
		case err != nil:
			records = append(records, r.Blame(err).Error())
		case r.Format().Kind == CSV:
			records = append(records, fmt.Sprintf("%d %q", r.Line(), r.Fields()))
		default:
			records = append(records, fmt.Sprintf("%d %s", r.Line(), r.Text()))
		}
	}
	if r.Err() != nil {
		records = append(records, r.Err().Error())
	}
	return records
}

func TestRecords(t *testing.T) {
	table := Format{Kind: CSV}
	for _, test := range []struct {
		format Format
		text   string
		want   []string
	}{
		{Format{}, "", nil},
		{Format{}, "\uFEFF", nil},
		{Format{}, "\uFEFFa\r\n\r\nb", []string{"1 a", "2 ", "3 b"}},
		{Format{Kind: JSON}, "1\n \n{\n", []string{"1 1", "f:3: not JSON"}},
		{table, "\uFEFFa,b\r\n\"x\r\ny\",5\" disk\r\n,\r\n\"\"\"\",", []string{`2 ["x\ny" "5\" disk"]`, `5 ["\"" ""]`}},
		{table, "sep=;\na;b\n1,5;2", []string{`3 ["1,5" "2"]`}},
		{Format{Kind: CSV, Separator: "\t", NoHeader: true}, "a\tb\nc", []string{`1 ["a" "b"]`, `2 ["c"]`}},
		{table, "a,b\n1\n\"1\"2,3\n", []string{"f:2: the number of fields is 1 here, and 2 in", "f:3: field 1 goes on after its closing quote"}},
		{table, "a,b\n1,2\n\"3,4\n5,6\n", []string{`2 ["1" "2"]`, "f:3: a quoted field never ends"}},
		{table, "a;b\n1;2\n", []string{`f:1: the header has ";" and no comma`}},
		{table, "a,a\n1,2\n", []string{`f:1: the header names the column "a" twice`}},
		{table, "Sales,,\na,b,c\n", []string{"f:1: the first row names only one of its columns"}},
		{table, "a,b\r1,2\r", []string{"f:1: the lines end in CR alone"}},
		{Format{}, "a\rb\r", []string{"f:1: the lines end in CR alone"}},
		{Format{Kind: JSON}, "1\r2", []string{"f:1: the lines end in CR alone"}},
		{Format{}, "50%\r100%\nb\r", []string{"1 50%\r100%", "2 b"}},
	} {
		got := describe(NewReader(iotest.OneByteReader(strings.NewReader(test.text)), "f", test.format))
		if !slices.EqualFunc(got, test.want, strings.HasPrefix) {
			t.Errorf("%q gave %q, want %q", test.text, got, test.want)
		}
	}
}

func TestSplittingAnywhereGivesTheSameRecords(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("a1,,\"\"\r\n\n")), 0, 80, -1).Draw(t, "text")
		format := Format{Kind: rapid.SampledFrom([]Kind{Lines, CSV, JSON}).Draw(t, "kind"), NoHeader: rapid.Bool().Draw(t, "no header")}
		whole := NewReader(strings.NewReader(text), "f", format)
		want := describe(whole)
		var got []string
		cutter := NewReader(strings.NewReader(text), "f", format)
		for cutter.More() {
			var piece bytes.Buffer
			offset, line := cutter.Position()
			if cutter.Copy(&piece, rapid.Int64Range(1, 20).Draw(t, "size")) == nil && !strings.HasPrefix(text[offset:], piece.String()) {
				t.Fatalf("%q is not at offset %d", piece.String(), offset)
			}
			got = append(got, describe(Resume(&piece, "f", cutter.Format(), line))...)
		}
		if fmt.Sprint(cutter.Err()) != fmt.Sprint(whole.Err()) {
			t.Fatalf("cutting gave %v, reading %v", cutter.Err(), whole.Err())
		}
		if diff := cmp.Diff(want, got); whole.Err() == nil && diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestCSVReadsWhatTheStandardLibraryWrites(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		field := rapid.StringOf(rapid.RuneFrom([]rune("aé ;\"\n")))
		row := append(rapid.SliceOf(field).Draw(t, "row"), "last")
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		writer.Comma, writer.UseCRLF = ';', rapid.Bool().Draw(t, "CRLF")
		_ = writer.WriteAll([][]string{row})
		got := describe(NewReader(&text, "f", Format{Kind: CSV, Separator: ";", NoHeader: true}))
		if want := fmt.Sprintf("1 %q", row); len(got) != 1 || got[0] != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

type endless struct{}

func (endless) Read(data []byte) (int, error) { return len(data), nil }

func TestAnEndlessRecordIsRefused(t *testing.T) {
	got := describe(NewReader(io.MultiReader(strings.NewReader("a\n"), endless{}), "f", Format{}))
	if len(got) != 2 || !strings.HasPrefix(got[1], "f:2: the record is longer than 64 MB") {
		t.Errorf("got %.80q", got)
	}
}

func TestAnEndlessFirstRecordIsOnLineOne(t *testing.T) {
	if got := describe(NewReader(endless{}, "f", Format{})); len(got) != 1 || !strings.HasPrefix(got[0], "f:1: the record is longer") {
		t.Errorf("got %.80q", got)
	}
}
