package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	fmt.Fprint(writer, text)
	writer.Close()
	return packed.String()
}

// rows runs a job that only lists its records.
func rows(ctx context.Context, t *testing.T, in *Input, path string) (found []string, err error) {
	in.Files, err = Find([]string{path})
	if err != nil {
		return nil, err
	}
	store, err := NewScratch(t.TempDir())
	if err != nil {
		return nil, err
	}
	defer store.Close()
	worker := mr.Worker{Store: store, OpenFile: in.OpenPiece, Job: mr.Job{Map: func(task *mr.MapTask) error {
		return task.Records(func(r *record.Reader) error {
			return task.Emit(fmt.Sprintf("%d %q %q", r.Line(), r.Format().Header, r.Fields()), nil)
		})
	}}}
	output, err := mr.Run(ctx, mr.Plan{Workers: 2, Store: store, Do: worker.Do,
		Split: func(ctx context.Context, add func(mr.Split) error) error { return in.Split(ctx, store, 2, add) },
	})
	if err != nil {
		return nil, err
	}
	err = output.Each(ctx, store, 0, func(key, _ []byte) error {
		found = append(found, string(key))
		return nil
	})
	return found, err
}

func TestAFileGivesTheSameRecordsHoweverItIsSavedAndSplit(t *testing.T) {
	const clean = "name,note\nÉmile,\"two\nlines\"\nZoë,plain\n"
	want := []string{`2 ["name" "note"] ["Émile" "two\nlines"]`, `4 ["name" "note"] ["Zoë" "plain"]`}
	windows := "\uFEFF" + strings.TrimSpace(strings.ReplaceAll(clean, "\n", "\r\n"))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(windows)
	western, _ := charmap.Windows1252.NewEncoder().String(clean)
	packer, _ := zstd.NewWriter(nil)
	for name, content := range map[string]string{
		"clean.csv": clean, "windows.CSV": windows, "wide.csv": wide, "western.csv": western,
		"tabs.tsv":       strings.ReplaceAll(clean, ",", "\t"),
		"members.csv.gz": gzipped(windows[:20]) + gzipped(windows[20:]),
		"packed.csv.zst": string(packer.EncodeAll([]byte(clean), nil)),
	} {
		path := write(t, filepath.Join(t.TempDir(), name), content)
		for _, in := range []*Input{{}, {CopyAll: true}, {SplitSize: 1}, {SplitSize: 12, CopyAll: true}} {
			in.Format.Kind = record.Auto
			if name == "western.csv" {
				in.Charset = charmap.Windows1252
			}
			got, err := rows(t.Context(), t, in, path)
			if diff := cmp.Diff(want, got); err != nil || diff != "" || in.Consumed() != in.Size() {
				t.Error(name, in.SplitSize, in.CopyAll, in.Consumed(), err, diff)
			}
		}
	}
}

func TestABrokenFileIsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	whole := gzipped(strings.Repeat("a,b\n", 100))
	for content, want := range map[string]string{
		whole[:len(whole)-10]:                     "reading in: the compressed data is cut short",
		"\x28\xb5\x2f\xfd\x24\x08\x41\x00\x00a,b": "reading in: the compressed data is cut short",
		"PK\x03\x04rest":                          "in is a zip or Excel file",
		"a,b\n1,2\n\n3\n":                         "in:4: the number of fields is 1 here, and 2 in",
	} {
		for _, size := range []int64{0, 1} {
			_, err := rows(t.Context(), t, &Input{Format: record.Format{Kind: record.CSV}, SplitSize: size}, write(t, "in", content))
			if !mr.IsPermanent(err) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestAJobCanEndWhileItsPipeIsSilent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o666); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	opened := make(chan *os.File, 1)
	go func() {
		writer, _ := os.OpenFile(path, os.O_WRONLY, 0)
		opened <- writer
		cancel()
	}()
	if _, err := rows(ctx, t, new(Input), path); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	(<-opened).Close()
}

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"b.log", "a.log", ".hidden.log", "odd[1].txt", "sub/c.log", "sub/_SUCCESS", "sub/deep/d.txt", "sub/.git/e.log"} {
		write(t, name, "")
	}
	for argument, want := range map[string]string{
		"sub":             "sub/c.log sub/deep/d.txt",
		"*.log":           "a.log b.log",
		"**/*.log":        "a.log b.log sub/c.log",
		"s*/**/deep/*":    "sub/deep/d.txt",
		"odd[1].txt":      "odd[1].txt",
		"sub/_SUCCESS":    "sub/_SUCCESS",
		".h*":             ".hidden.log",
		"sub/deep/../c.*": "sub/c.log",
	} {
		files, err := Find([]string{argument})
		if !slices.EqualFunc(files, strings.Fields(want), func(file File, name string) bool { return file.Name == name }) {
			t.Errorf("%s gave %v, %v; want %s", argument, files, err, want)
		}
	}
}
