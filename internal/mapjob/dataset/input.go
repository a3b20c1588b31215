package dataset

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// Input is the files of a job, and how to read them.
type Input struct {
	Files  []File
	Format record.Format
	// Charset is nil for UTF-8.
	Charset encoding.Encoding
	// SplitSize is in bytes. With 0 it follows from the size of the input.
	SplitSize int64
	// CopyAll puts every split in the store, for workers that cannot open the files. Otherwise only
	// streams and big compressed files go there.
	CopyAll bool

	consumed atomic.Int64
}

// Size returns the bytes in all files, or -1 if one is a stream.
func (in *Input) Size() (total int64) {
	for _, file := range in.Files {
		if file.Size < 0 {
			return -1
		}
		total += file.Size
	}
	return total
}

// Consumed returns how much of [Input.Size] has been split. It may be called at any time.
func (in *Input) Consumed() int64 { return in.consumed.Load() }

// Split is the Split of an [mr.Plan] with that store and that many workers.
func (in *Input) Split(ctx context.Context, store shuffle.Store, workers int, add func(mr.Split) error) (err error) {
	size := mr.SizeFor(in.Size(), workers)
	if in.SplitSize > 0 {
		size = mr.Fixed(in.SplitSize)
	}
	splitter := mr.NewSplitter(ctx, store, size, add)
	for i := 0; i < len(in.Files) && err == nil; i++ {
		if file := in.Files[i]; file.Size >= 0 && file.Size <= size(0) && !in.CopyAll {
			in.consumed.Add(file.Size)
			err = splitter.Whole(file.Name, file.Size, in.Format.For(file.Name))
		} else {
			err = in.splitFile(ctx, splitter, file)
		}
	}
	return splitter.Flush(err)
}

func (in *Input) splitFile(ctx context.Context, splitter *mr.Splitter, file File) error {
	content, err := in.read(ctx, file)
	if err != nil {
		return err
	}
	defer content.Close()
	if content.verbatim && file.Size >= 0 && !in.CopyAll {
		return splitter.Scan(file.Name, content, in.Format.For(file.Name))
	}
	return splitter.Copy(file.Name, content, in.Format.For(file.Name))
}

// Open gives the whole text of one file.
func (in *Input) Open(ctx context.Context, file File) (io.ReadCloser, error) {
	return in.read(ctx, file)
}

func (in *Input) read(ctx context.Context, file File) (text, error) {
	raw, err := openRaw(ctx, file)
	if err != nil {
		return text{}, err
	}
	return in.decodeAndOwn(file.Name, shuffle.Watch(ctx, raw, func(size int) { in.consumed.Add(int64(size)) }), raw)
}

func (in *Input) decodeAndOwn(name string, raw io.Reader, file io.Closer) (text, error) {
	content, err := unpack(name, raw, in.Charset)
	if err != nil {
		file.Close()
		return text{}, err
	}
	release := content.release
	content.release = func() { release(); file.Close() }
	return content, nil
}

// OpenPiece is the OpenFile of an [mr.Worker].
func (in *Input) OpenPiece(piece mr.Piece) (io.ReadCloser, error) {
	file, err := os.Open(piece.File)
	if err != nil {
		return nil, mr.Permanent(err)
	}
	if piece.Line == 0 {
		return in.decodeAndOwn(piece.File, file, file)
	}
	if info, err := file.Stat(); err != nil || info.Size() < piece.Offset+piece.Size {
		file.Close()
		return nil, mr.Permanent(fmt.Errorf("%s got shorter while the job ran; run it on a copy", piece.File))
	}
	return text{Reader: io.NewSectionReader(file, piece.Offset, piece.Size), release: func() { file.Close() }}, nil
}

// openRaw opens a file. Opening or reading a stream can block for ever, so that is left to a
// goroutine, which nobody waits for once ctx is done.
func openRaw(ctx context.Context, file File) (io.ReadCloser, error) {
	if file.Size >= 0 {
		return os.Open(file.Name)
	}
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		writer.CloseWithError(copyStream(writer, file))
	}()
	return reader, nil
}

func copyStream(to io.Writer, file File) (err error) {
	stream := os.Stdin
	if !file.IsStdin {
		stream, err = os.Open(file.Name)
		if err != nil {
			return err
		}
		defer stream.Close()
	}
	_, err = io.Copy(to, stream)
	return err
}
