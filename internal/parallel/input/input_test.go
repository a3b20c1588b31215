package input

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/hocket-dev/hocket/internal/testenv/property"
)

func read(sources []Source, format Format) string {
	table, err := Open(sources, format)
	if err != nil {
		return err.Error()
	}
	defer table.Close()
	rows := []string{strings.Join(table.Names, ",")}
	for record, err := range table.Records() {
		if err != nil {
			return err.Error()
		}
		rows = append(rows, strings.Join(record, ","))
	}
	return strings.Join(rows, "|")
}

func file(t *testing.T, text string) []Source {
	path := filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return []Source{{File: path}}
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"k;v\né;1\n", "k;v\r\né;1\r\n", "k;v\ré;1\r", "\ufeffk;v\r\né;1", "\xff\xfek\x00;\x00v\x00\n\x00\xe9\x00;\x001\x00", "k ; v\n é;1 \n",
	} {
		if got := read(file(t, text), Format{Header: true, Columns: regexp.MustCompile(";"), Trim: "lr"}); got != "k,v|é,1" {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if got := read(file(t, "\ufeffk,v\r\n\"a,\"\"\nb\",1\r\n,\r\n \r\n"), Format{Header: true, CSV: ','}); got != "k,v|a,\"\nb,1" {
		t.Errorf("CSV gives %q", got)
	}
	if got := read(file(t, "\xff\r\x00b\x00"), Format{Delimiter: "\x00"}); got != "|\xff\r|b" {
		t.Errorf("-0 gives %q", got)
	}
}

func TestBadListsNameThePlace(t *testing.T) {
	for text, want := range map[string]string{"a\nb\x00c": "list:2: a command cannot take a NUL", strings.Repeat("x", maxValue+1): "list:1: the value is longer"} {
		if got := read(file(t, text), Format{}); !strings.Contains(got, want) {
			t.Errorf("got %.100q, want %q", got, want)
		}
	}
	for text, want := range map[string]string{"a\nb\"c\n": "line 2", "a,b\rc,d\r": "lone CR"} {
		if got := read(file(t, text), Format{CSV: ','}); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCombinations(t *testing.T) {
	abc, digits, none := Source{Values: []string{"a", "b", "c"}}, Source{Values: []string{"1", "2"}}, Source{}
	linked := Source{Values: digits.Values, Linked: true}
	for want, got := range map[string]string{
		"|1,1,1|1,1,2|1,2,1|1,2,2|2,1,1|2,1,2|2,2,1|2,2,2": read([]Source{digits, digits, digits}, Format{}),
		"|1,a,1|1,b,2|2,a,1|2,b,2":                         read([]Source{digits, abc, linked}, Format{}),
		"|1,a|2,b|1,c":                                     read([]Source{digits, abc}, Format{Link: true}),
		"":                                                 read([]Source{abc, none}, Format{}) + read([]Source{none, abc}, Format{Link: true}),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBlocksAreWholeRecordsAndLoseNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[ab\r\n]{0,60}`).Draw(t, "text")
		blocks := Blocks{Marks: Marks{end: "\n"}, LineEnd: "\n", Size: rapid.Int64Range(1, 20).Draw(t, "size"), Records: rapid.IntRange(0, 2).Draw(t, "records"), HeaderLines: 1}
		var joined []byte
		for block, err := range blocks.Cut(strings.NewReader("head\n" + text)) {
			body, hasHeader := bytes.CutPrefix(block.Text, []byte("head\n"))
			joined = append(joined, body...)
			lines := bytes.Count(bytes.TrimSuffix(body, []byte("\n")), []byte("\n")) + 1
			tooBig := blocks.Records == 0 && int64(len(body)) > blocks.Size && lines > 1 || blocks.Records > 0 && lines > blocks.Records
			if err != nil || !hasHeader || tooBig || len(joined) < len(text) && !bytes.HasSuffix(body, []byte("\n")) {
				t.Fatalf("block %q, %v", block.Text, err)
			}
		}
		if string(joined) != text {
			t.Fatalf("%q", joined)
		}
	})
}

func TestBlocksAndPartsBeginAtRecords(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	property.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(>[ab\n]{0,9};;){0,9}`).Draw(t, "text")
		texts := rapid.SampledFrom([][2]string{{";;", ""}, {"", ">"}, {";", ">"}, {";+", ""}, {";+", ">"}}).Draw(t, "marks")
		marks, _ := NewMarks(texts[0], texts[1], strings.HasSuffix(texts[0], "+"))
		blocks := Blocks{Marks: marks, Size: rapid.Int64Range(1, 30).Draw(t, "size")}
		var parts, cuts []string
		_ = os.WriteFile(path, []byte(text), 0o600)
		file, _ := os.Open(path)
		defer file.Close()
		whole, _ := Whole(file)
		for part := range blocks.Parts(whole) {
			read, _ := io.ReadAll(part.Open())
			parts = append(parts, string(read))
		}
		blocks.Records = rapid.IntRange(0, 2).Draw(t, "records")
		for block := range blocks.Cut(iotest.OneByteReader(strings.NewReader(text))) {
			cuts = append(cuts, string(block.Text))
			if count := bytes.Count(block.Text, []byte(">")); blocks.Records > 0 && count > blocks.Records {
				t.Fatalf("%d records in %q", count, block.Text)
			}
		}
		for _, pieces := range [][]string{parts, cuts} {
			if strings.Join(pieces, "") != text || slices.ContainsFunc(pieces, func(piece string) bool { return !strings.HasPrefix(piece, ">") }) {
				t.Fatalf("%q", pieces)
			}
		}
	})
}

func TestAPartOfAFileThatShrankIsAnError(t *testing.T) {
	file, _ := os.Open(file(t, "one\ntwo\n")[0].File)
	defer file.Close()
	whole, _ := Whole(file)
	_ = os.Truncate(file.Name(), 4)
	if _, err := io.ReadAll(whole.Open()); err == nil || !strings.Contains(err.Error(), "got shorter") {
		t.Error(err)
	}
}
