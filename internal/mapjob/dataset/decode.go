package dataset

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hocket-dev/hocket/internal/engine/mr"
)

// Archives would otherwise be mapped as if they were text.
var unreadable = map[string]string{"\xfd7zXZ\x00": "xz", "PK\x03\x04": "zip or Excel", "PAR1\x15": "Parquet", "BZh91AY&": "bzip2"}

// text is the decoded content of an input.
type text struct {
	io.Reader
	// verbatim says that its offsets are those of the file.
	verbatim bool
	release  func()
}

// decode undoes gzip or zstd, which it knows by content, and converts from charset, if there is one.
func decode(name string, raw io.Reader, charset encoding.Encoding) (text, error) {
	buffered := bufio.NewReaderSize(raw, 32<<10)
	head, err := buffered.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return text{}, fmt.Errorf("reading %s: %w", name, err)
	}
	starts := func(magic string) bool { return strings.HasPrefix(string(head), magic) }
	for magic, kind := range unreadable {
		if starts(magic) {
			return text{}, mr.Permanent(fmt.Errorf("%s is a %s file; unpack it to text first (gzip and zstd are read as they are)", name, kind))
		}
	}
	decoded := text{Reader: buffered, release: func() {}}
	switch {
	case starts("\x1f\x8b"):
		decoder, err := gzip.NewReader(buffered)
		if err != nil {
			return text{}, fmt.Errorf("reading %s: %w", name, damaged(err))
		}
		decoded.Reader = unpacker{decoder}
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return text{}, err
		}
		decoded.Reader, decoded.release = unpacker{decoder}, decoder.Close
	case charset == nil && !starts("\xff\xfe") && !starts("\xfe\xff"):
		decoded.verbatim = true
		return decoded, nil
	}
	if charset == nil {
		charset = encoding.Nop
	}
	decoded.Reader = transform.NewReader(decoded.Reader, unicode.BOMOverride(charset.NewDecoder()))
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
