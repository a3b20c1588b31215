package broker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/hocket-dev/hocket/internal/cluster/broker/dialect"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const (
	// ChunkSize is how much of a blob a row holds.
	ChunkSize = 256 << 10
	// MostStored is the most bytes of blobs that one run keeps in the database at a time.
	MostStored = 2_000_000_000
)

// ErrFull is the error of a run that needs more than [MostStored].
var ErrFull = errors.New("a run may keep " + units.FormatSize(MostStored) +
	" in the broker; for more, name a folder that all workers share with --store DIR")

// Blobs is where a run keeps what is too big for a row: input, output and shuffled data.
type Blobs interface {
	shuffle.Store
	// Keep removes all blobs but those named.
	Keep(ctx context.Context, names []string) error
}

// Blobs returns the store of a run.
func (b *Broker) Blobs(run Run) Blobs {
	if run.Folder != "" {
		return folder(run.Folder)
	}
	return chunks{b, run.ID}
}

// chunks keeps blobs in the database. All chunks of a blob but its last are full.
type chunks struct {
	broker *Broker
	run    int64
}

func (c chunks) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	return &chunkWriter{chunks: c, ctx: ctx, name: name}, nil
}

func (c chunks) Open(ctx context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	return io.NopCloser(&chunkReader{chunks: c, ctx: ctx, name: name, offset: offset, left: size}), nil
}

func (c chunks) Remove(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, Lease)
	defer cancel()
	_ = c.remove(ctx, name) // Keep disposes of what is left
}

// remove takes a few chunks a transaction, so that it holds up no renewal.
func (c chunks) remove(ctx context.Context, name string) (err error) {
	const step = 64
	for left := true; left && err == nil; {
		err = c.broker.writeBulk(ctx, func(s session) error {
			places, err := collect(s, itself[int64],
				"SELECT place FROM hocket_chunk WHERE run = $1 AND name = $2 LIMIT $3", c.run, name, step)
			if err != nil {
				return err
			}
			sizes, err := deleteReturning(s, itself[int64], "length(data)",
				"hocket_chunk WHERE place {inList} AND run = $2 AND name = $3", dialect.List(places), c.run, name)
			if err != nil {
				return err
			}
			var freed int64
			for _, size := range sizes {
				freed += size
			}
			left = len(places) == step
			_, err = s.exec(`UPDATE hocket_run SET "stored" = "stored" - $2 WHERE id = $1`, c.run, freed)
			return err
		})
	}
	return err
}

func (c chunks) Keep(ctx context.Context, names []string) error {
	all, err := query(ctx, c.broker, itself[string], "SELECT DISTINCT name FROM hocket_chunk WHERE run = $1", c.run)
	for _, name := range all {
		if err == nil && !slices.Contains(names, name) {
			err = c.remove(ctx, name)
		}
	}
	return err
}

type chunkWriter struct {
	chunks
	ctx     context.Context
	name    string
	place   int
	pending bytes.Buffer
}

func (w *chunkWriter) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		part := data[written:min(len(data), written+ChunkSize-w.pending.Len())]
		w.pending.Write(part)
		written += len(part)
		if w.pending.Len() == ChunkSize {
			err = w.flush()
		}
	}
	return written, err
}

func (w *chunkWriter) Close() error { return w.flush() }

func (w *chunkWriter) flush() error {
	if w.pending.Len() == 0 {
		return nil
	}
	err := w.broker.writeBulk(w.ctx, w.store)
	if err == nil {
		w.place++
		w.pending.Reset()
	}
	return err
}

func (w *chunkWriter) store(s session) error {
	var repeated bool
	err := s.row("SELECT count(*) > 0 FROM hocket_chunk WHERE run = $1 AND name = $2 AND place = $3",
		w.run, w.name, w.place).Scan(&repeated)
	if err != nil || repeated {
		return err
	}
	row := []any{w.run, w.name, w.place, w.pending.Bytes()}
	if err := s.insert("hocket_chunk", []string{"run", "name", "place", "data"}, [][]any{row}); err != nil {
		return err
	}
	// A command that was cancelled with its run still hands in what it had printed.
	const takesData = "id = $1 AND (verdict = '' OR attempts > 0)"
	counted, err := s.exec(`UPDATE hocket_run SET "stored" = "stored" + $2 WHERE "stored" <= $3 AND `+takesData,
		w.run, w.pending.Len(), MostStored-w.pending.Len())
	if err != nil || counted > 0 {
		return err
	}
	var open bool
	if err := s.row("SELECT count(*) > 0 FROM hocket_run WHERE "+takesData, w.run).Scan(&open); err != nil {
		return err
	}
	if open {
		return ErrFull
	}
	return ErrClosed
}

type chunkReader struct {
	chunks
	ctx  context.Context
	name string
	// offset and left are of what has not been fetched.
	offset, left int64
	fetched      []byte
}

func (r *chunkReader) Read(buffer []byte) (int, error) {
	if len(r.fetched) == 0 {
		if err := r.fetch(); err != nil {
			return 0, err
		}
	}
	n := copy(buffer, r.fetched)
	r.fetched = r.fetched[n:]
	return n, nil
}

func (r *chunkReader) fetch() error {
	if r.left == 0 {
		return io.EOF
	}
	within := r.offset % ChunkSize
	size := min(r.left, ChunkSize-within)
	parts, err := query(r.ctx, r.broker, itself[[]byte], "SELECT substr(data, $4, $5) FROM hocket_chunk WHERE run = $1 AND name = $2 AND place = $3",
		r.run, r.name, r.offset/ChunkSize, within+1, size)
	if err != nil {
		return err
	}
	if len(parts) == 0 || int64(len(parts[0])) < size {
		return fmt.Errorf("the data %s of run %d: %w", r.name, r.run, fs.ErrNotExist)
	}
	r.fetched, r.offset, r.left = parts[0], r.offset+size, r.left-size
	return nil
}
