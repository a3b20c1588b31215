package dataset

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"

	"github.com/hocket-dev/hocket/internal/engine/decode"
	"github.com/hocket-dev/hocket/internal/engine/mr"
)

// Archives would otherwise be mapped as if they were text.
var unreadable = map[string]*regexp.Regexp{
	"xz": regexp.MustCompile(`^.7zXZ\x00`), "zip or Excel": regexp.MustCompile(`^PK\x03\x04`),
	"Parquet": regexp.MustCompile(`^PAR1\x15`), "bzip2": regexp.MustCompile(`^BZh[1-9](1AY&|\x17rE8)`),
}

// magics has how a packed file begins, by the ending of its name.
var magics = map[string]string{
	".gz": "\x1f\x8b", ".zst": "\x28\xb5\x2f\xfd", ".xz": "\xfd7zXZ\x00", ".zip": "PK\x03\x04",
	".bz2": "BZh91AY&",
}

var tarEndings = []string{".tar", ".tar.gz", ".tgz", ".tar.zst"}

// text is the decoded content of an input.
type text struct {
	io.Reader
	// verbatim says that its offsets are those of the file.
	verbatim bool
	release  func()
}

// unpack undoes gzip or zstd, which it knows by content, and converts from charset, if there is one.
func unpack(name string, raw io.Reader, charset encoding.Encoding) (text, error) {
	buffered := bufio.NewReaderSize(raw, 32<<10)
	head, err := buffered.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return text{}, fmt.Errorf("reading %s: %w", name, err)
	}
	if lower := strings.ToLower(name); slices.ContainsFunc(tarEndings, func(end string) bool { return strings.HasSuffix(lower, end) }) {
		return text{}, mr.Permanent(fmt.Errorf("%s is an archive of files; unpack it, or pipe in `tar -xOf` of it", name))
	}
	starts := func(magic string) bool { return strings.HasPrefix(string(head), magic) }
	for kind, magic := range unreadable {
		if magic.Match(head) {
			return text{}, mr.Permanent(fmt.Errorf("%s is a %s file; unpack it to text first (gzip and zstd are read as they are)", name, kind))
		}
	}
	if magic := magics[strings.ToLower(filepath.Ext(name))]; len(head) < len(magic) && strings.HasPrefix(magic, string(head)) {
		return text{}, fmt.Errorf("reading %s: %w", name, damaged(io.ErrUnexpectedEOF))
	}
	decoded := text{Reader: buffered, release: func() {}}
	switch {
	case starts(magics[".gz"]):
		decoder, err := gzip.NewReader(buffered)
		if err != nil {
			return text{}, fmt.Errorf("reading %s: %w", name, damaged(err))
		}
		decoded.Reader = unpacker{decoder}
	case starts(magics[".zst"]), starts("\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return text{}, err
		}
		decoded.Reader, decoded.release = unpacker{decoder}, decoder.Close
	case charset == nil && !decode.IsUTF16(string(head)):
		decoded.verbatim = true
		return decoded, nil
	}
	decoded.Reader = decode.Reader(decoded.Reader, charset)
	return decoded, nil
}

// unpacker explains the errors of a decompressor.
type unpacker struct{ io.Reader }

func (u unpacker) Read(data []byte) (int, error) {
	n, err := u.Reader.Read(data)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

// damaged blames the data, unless the error came from reading the file.
func damaged(err error) error {
	if errors.Is(err, context.Canceled) || errors.As(err, new(*fs.PathError)) {
		return err
	}
	return mr.Permanent(fmt.Errorf("the compressed data is cut short or damaged (%w); copy the file again", err))
}

func (t text) Close() error {
	t.release()
	return nil
}
