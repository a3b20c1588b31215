package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hocket-dev/hocket/internal/mr"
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
		if decoded.Reader, err = gzip.NewReader(buffered); err != nil {
			return text{}, mr.Permanent(fmt.Errorf("reading %s: %w", name, err))
		}
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return text{}, err
		}
		decoded.Reader, decoded.release = decoder, decoder.Close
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

func (t text) Close() error {
	t.release()
	return nil
}
