//go:build !js

package realm

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"sync"

	"github.com/dop251/goja"
)

// maxInflated bounds what a DecompressionStream gives, which a few kilobytes could make enormous.
const maxInflated = 64 << 20

// The page's engine goes without these, for their size.
func init() {
	nativeFunctions["compressor"] = (*Runtime).compressor
	nativeFunctions["decompress"] = (*Runtime).decompress
}

type deflater interface {
	io.WriteCloser
	Reset(io.Writer)
}

// compressionFormat keeps its writers, since each takes about a megabyte.
type compressionFormat struct {
	writers   sync.Pool
	newReader func(io.Reader) (io.Reader, error)
}

var compressionFormats = map[string]*compressionFormat{
	"gzip": {
		writers:   sync.Pool{New: func() any { return gzip.NewWriter(nil) }},
		newReader: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	},
	"deflate": {
		writers:   sync.Pool{New: func() any { return zlib.NewWriter(nil) }},
		newReader: func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
	},
	"deflate-raw": {
		writers: sync.Pool{New: func() any {
			writer, _ := flate.NewWriter(nil, flate.DefaultCompression) // only a level can be wrong
			return writer
		}},
		newReader: func(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil },
	},
}

// compressor gives a function from a chunk to the output that is ready. Called with none, it gives the rest.
func (r *Runtime) compressor(c Call) goja.Value {
	format := compressionFormats[c.arguments[0].String()]
	var output bytes.Buffer
	writer := format.writers.Get().(deflater)
	writer.Reset(&output)
	return r.Function("compress", func(c Call) goja.Value {
		if len(c.arguments) > 0 {
			_, _ = writer.Write(bodyOf(c.arguments[0])) // a buffer takes everything
		} else {
			_ = writer.Close()
			format.writers.Put(writer)
			writer = nil
		}
		defer output.Reset()
		return r.bufferOf(bytes.Clone(output.Bytes()), nil)
	})
}

func (r *Runtime) decompress(c Call) goja.Value {
	reader, err := compressionFormats[c.arguments[0].String()].newReader(bytes.NewReader(bodyOf(c.arguments[1])))
	if err != nil {
		r.Throw(err)
	}
	data, err := io.ReadAll(io.LimitReader(reader, maxInflated+1))
	if len(data) > maxInflated {
		err = errors.New("it is over 64 MiB")
	}
	return r.bufferOf(data, err)
}
