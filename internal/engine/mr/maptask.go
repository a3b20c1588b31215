package mr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// MapTask is a map attempt in progress. The job reads its records, and emits pairs.
type MapTask struct {
	*Task
	// OnEmit, if set before the job starts to emit, sees each pair.
	OnEmit func(key string, value []byte)

	// Mapped, if set, sees each record after [MapTask.Records] has used it.
	Mapped func(*record.Reader)

	// direct takes the pairs of a job with no reducers. Otherwise they gather in buffers.
	direct  shuffle.Sink
	buffer  *shuffle.Buffer
	flushes []func() error
	spills  [][]shuffle.Run
	// outputErr is no fault of the record in hand, whatever the job makes of it.
	outputErr error
}

func (t *Task) mapSplit() ([][]shuffle.Run, error) {
	m := &MapTask{Task: t}
	if t.Reducers == 0 {
		return t.writeResults(m.runDirect)
	}
	m.buffer = shuffle.NewBuffer(t.worker.Memory/2, t.Reducers, m.spillThrough(t.worker.Job.Combine))
	m.flushes = append(m.flushes, m.buffer.Flush)
	err := t.worker.Job.Map(m)
	if err == nil {
		err = m.Flush()
	}
	return m.spills, cmp.Or(m.outputErr, err)
}

// Flush spills what has been emitted. It happens by itself when the job's Map returns.
func (m *MapTask) Flush() error {
	for _, flush := range m.flushes {
		if err := flush(); err != nil {
			return err
		}
	}
	return nil
}

func (m *MapTask) runDirect(out shuffle.Sink) error {
	m.direct = out
	err := m.worker.Job.Map(m)
	return cmp.Or(m.outputErr, err)
}

// Filter maps one piece straight to out, with no store.
func (w *Worker) Filter(ctx context.Context, piece Piece, skipBad bool, out shuffle.Sink) (Counters, error) {
	order := Order{Settings: Settings{SkipBad: skipBad}, Split: Split{Pieces: []Piece{piece}}}
	m := &MapTask{Task: &Task{Order: order, Ctx: ctx, worker: w, progress: func(float64) {}}}
	err := m.runDirect(out)
	return m.Counters, err
}

// Emit copies out a pair. After an error, the job should stop and return it.
func (m *MapTask) Emit(key string, value []byte) error {
	m.Counters.Emitted++
	if m.OnEmit != nil {
		m.OnEmit(key, value)
	}
	if m.direct == nil {
		return m.buffer.Add(key, value)
	}
	if m.outputErr == nil {
		m.outputErr = m.direct([]byte(key), value)
	}
	return m.outputErr
}

// Fold returns a faster Emit, for values of a fixed size. It folds each into the last value of its
// key, in place of the job's Combine.
func Fold[V any](m *MapTask, fold func(a, b V) V, encode func([]byte, V) []byte) func(key string, value V) error {
	return foldThrough(m, fold, encode, nil)
}

// foldThrough is Fold with a stage that checks the folded values as they are spilled.
func foldThrough[V any](m *MapTask, fold func(a, b V) V, encode func([]byte, V) []byte, check Stage) func(string, V) error {
	var encoded []byte
	if m.direct != nil {
		return func(key string, value V) error {
			encoded = encode(encoded[:0], value)
			return m.Emit(key, encoded)
		}
	}
	folder := shuffle.NewFolder(m.worker.Memory/2, m.Reducers, m.spillThrough(check), fold, encode)
	m.flushes = append(m.flushes, folder.Flush)
	return func(key string, value V) error {
		m.Counters.Emitted++
		if m.OnEmit != nil {
			encoded = encode(encoded[:0], value)
			m.OnEmit(key, encoded)
		}
		return folder.Add(key, value)
	}
}

func (m *MapTask) spillThrough(combine Stage) shuffle.Spill {
	return func(partitions []shuffle.Groups) error {
		name := m.blobName(strconv.Itoa(len(m.spills)))
		runs, err := shuffle.WriteRuns(m.Ctx, m.worker.Store, name, len(partitions), func(partition int, sink shuffle.Sink) error {
			return combine.apply(m.Task, partitions[partition], func(key, value []byte) error {
				if combine != nil && m.Reducers > 1 && shuffle.Partition(key, m.Reducers) != partition {
					return Permanent(fmt.Errorf("the combiner made up the key %q; it must keep the keys that it is given", Excerpt(key)))
				}
				m.Counters.Shuffled++
				return sink(key, value)
			})
		})
		if err != nil {
			m.outputErr = err
			return err
		}
		m.spills = append(m.spills, runs)
		m.Counters.Spills++
		for _, run := range runs {
			m.Counters.ShuffledBytes += run.Size
		}
		return nil
	}
}

// Records calls use at each record of the split. An error from use makes that a bad record.
func (m *MapTask) Records(use func(*record.Reader) error) error {
	return m.Pieces(func(_ Piece, reader *record.Reader) error {
		for {
			if ok, err := m.Next(reader); !ok {
				return err
			}
			err := use(reader)
			if m.outputErr != nil {
				return m.outputErr
			}
			if m.Mapped != nil {
				m.Mapped(reader)
			}
			if err != nil {
				err = m.reject(reader, err)
				if err != nil {
					return err
				}
			}
		}
	})
}

// Next moves to the next record of a piece that fits its format.
func (m *MapTask) Next(reader *record.Reader) (bool, error) {
	for reader.Next() {
		m.Counters.Records++
		err := reader.Parse()
		if err == nil {
			return true, nil
		}
		err = m.reject(reader, err)
		if err != nil {
			return false, err
		}
	}
	if errors.As(reader.Err(), new(*record.Error)) {
		return false, Permanent(reader.Err())
	}
	return false, reader.Err()
}

// reject returns the error that ends the job at a bad record, or nil if it is to be skipped. A
// cause that is already permanent is the job's own fault, and is never skipped.
func (m *MapTask) reject(reader *record.Reader, cause error) error {
	if err := m.Ctx.Err(); err != nil {
		return err
	}
	if !m.SkipBad || IsPermanent(cause) {
		return Permanent(reader.Blame(cause))
	}
	m.Counters.Skipped++
	if m.Counters.Skipped == 1 {
		m.Counters.FirstSkipped = reader.Blame(cause).Error()
	}
	return nil
}

// Pieces calls use for each piece of the split, to be read with [MapTask.Next].
func (m *MapTask) Pieces(use func(Piece, *record.Reader) error) error {
	for _, piece := range m.Split.Pieces {
		if err := m.readPiece(piece, use); err != nil {
			return err
		}
	}
	return nil
}

func (m *MapTask) readPiece(piece Piece, use func(Piece, *record.Reader) error) (err error) {
	var source io.ReadCloser
	if piece.Stored {
		source, err = m.worker.Store.Open(m.Ctx, m.Split.Blob, piece.Offset, piece.Size)
	} else {
		source, err = m.worker.OpenFile(piece)
	}
	if err != nil {
		return err
	}
	defer source.Close()
	text := shuffle.Watch(m.Ctx, source, func(size int) {
		m.Counters.Bytes += int64(size)
		m.progress(min(1, float64(m.Counters.Bytes)/float64(max(1, m.Split.Size))))
	})
	if piece.Line == 0 {
		return use(piece, record.NewReader(text, piece.File, piece.Format))
	}
	return use(piece, record.Resume(text, piece.File, piece.Format, piece.Line))
}
