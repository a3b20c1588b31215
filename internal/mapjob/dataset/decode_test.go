package dataset

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func readAll(name string, content []byte) (string, error) {
	decoded, err := unpack(name, bytes.NewReader(content), nil)
	if err != nil {
		return "", err
	}
	defer decoded.Close()
	text, err := io.ReadAll(decoded)
	return string(text), err
}

func TestAPackedFileCutAnywhereIsAnError(t *testing.T) {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte("one\ntwo\n"))
	writer.Close()
	encoder, _ := zstd.NewWriter(nil)
	for name, whole := range map[string][]byte{"a.GZ": zipped.Bytes(), "a.zst": encoder.EncodeAll([]byte("one\ntwo\n"), nil)} {
		for size := range len(whole) + 1 {
			if text, err := readAll(name, whole[:size]); (err == nil) != (size == len(whole)) {
				t.Errorf("%d bytes of the %d of %s gave %q, %v", size, len(whole), name, text, err)
			}
		}
	}
	if text, err := readAll("unpacked-by-a-browser.gz", []byte("a")); text != "a" || err != nil {
		t.Errorf("plain text gave %q, %v", text, err)
	}
}

func TestOtherArchivesAreRefused(t *testing.T) {
	for name, start := range map[string]string{"bzip2": "BZh11AY&SY", "xz": "\xfd7zXZ\x00\x00", "a.tar.gz": "\x1f\x8b"} {
		if _, err := readAll(name, []byte(start)); err == nil || !strings.Contains(err.Error(), "unpack it") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
