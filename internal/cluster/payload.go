package cluster

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// mostInline is the size up to which a payload stays in its row.
const mostInline = 8 << 10

// payload is a job's input or output: either Data, or Size bytes in Blob.
type payload struct {
	Data []byte `json:"data,omitempty"`
	Blob string `json:"blob,omitempty"`
	Size int64  `json:"size,omitempty"`
}

func (p payload) size() int64 { return p.Size + int64(len(p.Data)) }

func (p payload) copyTo(ctx context.Context, store shuffle.Store, to io.Writer) error {
	if p.Blob == "" {
		_, err := bytes.NewReader(p.Data).WriteTo(to)
		return err
	}
	blob, err := store.Open(ctx, p.Blob, 0, p.Size)
	if err != nil {
		return err
	}
	defer blob.Close()
	_, err = io.Copy(to, blob)
	return err
}

// tail returns the end of the payload, or says why it cannot be read.
func (p payload) tail(ctx context.Context, store shuffle.Store) string {
	if p.Blob == "" {
		return string(p.Data[max(len(p.Data)-tailSize, 0):])
	}
	var text []byte
	blob, err := store.Open(ctx, p.Blob, max(p.Size-tailSize, 0), min(p.Size, tailSize))
	if err == nil {
		defer blob.Close()
		text, err = io.ReadAll(blob)
	}
	if err != nil {
		return fmt.Sprintln("hocket:", err)
	}
	return string(text)
}

// payloadWriter makes a payload. Once that is too big for a row, it goes to the store as it comes.
type payloadWriter struct {
	ctx   context.Context
	store shuffle.Store
	name  string

	payload payload
	blob    io.WriteCloser
	err     error
}

func (w *payloadWriter) Write(data []byte) (int, error) {
	if w.blob == nil && w.err == nil {
		if len(w.payload.Data)+len(data) <= mostInline {
			w.payload.Data = append(w.payload.Data, data...)
			return len(data), nil
		}
		head := w.payload.Data
		w.payload = payload{Blob: w.name}
		w.blob, w.err = w.store.Create(w.ctx, w.name)
		w.append(head)
	}
	w.append(data)
	if w.err != nil {
		return 0, w.err
	}
	return len(data), nil
}

func (w *payloadWriter) append(data []byte) {
	if w.err == nil {
		_, w.err = w.blob.Write(data)
		w.payload.Size += int64(len(data))
	}
}

// finish returns the payload or, if any of it could not be stored, frees what was.
func (w *payloadWriter) finish() (payload, error) {
	if w.blob != nil {
		if err := w.blob.Close(); w.err == nil {
			w.err = err
		}
	}
	if w.err != nil {
		w.store.Remove(context.WithoutCancel(w.ctx), w.name)
		return payload{}, w.err
	}
	return w.payload, nil
}
