package message

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// MostInline is the size up to which a payload stays in its row.
const MostInline = 8 << 10

// Payload is a job's input or output: either Data, or Size bytes in Blob.
type Payload struct {
	Data []byte `json:"data,omitempty"`
	Blob string `json:"blob,omitempty"`
	Size int64  `json:"size,omitempty"`
}

func (p Payload) Len() int64 { return p.Size + int64(len(p.Data)) }

func (p Payload) CopyTo(ctx context.Context, store shuffle.Store, to io.Writer) error {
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

// Tail returns the end of the payload, or says why it cannot be read.
func (p Payload) Tail(ctx context.Context, store shuffle.Store) string {
	if p.Blob == "" {
		return string(p.Data[max(len(p.Data)-TailSize, 0):])
	}
	var text []byte
	blob, err := store.Open(ctx, p.Blob, max(p.Size-TailSize, 0), min(p.Size, TailSize))
	if err == nil {
		defer blob.Close()
		text, err = io.ReadAll(blob)
	}
	if err != nil {
		return fmt.Sprintln("hocket:", err)
	}
	return string(text)
}

// PayloadWriter makes a payload. Once that is too big for a row, it goes to the store as it comes.
type PayloadWriter struct {
	ctx   context.Context
	store shuffle.Store
	name  string

	result Payload
	blob   io.WriteCloser
	err    error
}

// NewPayloadWriter returns one that uses the blob of that name, if it needs one.
func NewPayloadWriter(ctx context.Context, store shuffle.Store, name string) *PayloadWriter {
	return &PayloadWriter{ctx: ctx, store: store, name: name}
}

func (w *PayloadWriter) Write(data []byte) (int, error) {
	if w.blob == nil && w.err == nil {
		if len(w.result.Data)+len(data) <= MostInline {
			w.result.Data = append(w.result.Data, data...)
			return len(data), nil
		}
		head := w.result.Data
		w.result = Payload{Blob: w.name}
		w.blob, w.err = w.store.Create(w.ctx, w.name)
		w.append(head)
	}
	w.append(data)
	if w.err != nil {
		return 0, w.err
	}
	return len(data), nil
}

func (w *PayloadWriter) append(data []byte) {
	if w.err == nil {
		_, w.err = w.blob.Write(data)
		w.result.Size += int64(len(data))
	}
}

// Finish returns the payload or, if any of it could not be stored, frees what was.
func (w *PayloadWriter) Finish() (Payload, error) {
	if w.blob != nil {
		if err := w.blob.Close(); w.err == nil {
			w.err = err
		}
	}
	if w.err != nil {
		w.store.Remove(context.WithoutCancel(w.ctx), w.name)
		return Payload{}, w.err
	}
	return w.result, nil
}

// TailSize is how much of the end of a job's output [Payload.Tail] gives.
const TailSize = 2000
