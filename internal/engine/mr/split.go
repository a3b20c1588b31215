package mr

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// maxPieces keeps an order small, and spreads a folder of tiny files over the workers.
const maxPieces = 256

// Split is the input of one map task: a part of a big input, or several small ones.
type Split struct {
	// Blob has the bytes of the pieces that are Stored.
	Blob   string  `json:"blob,omitempty"`
	Pieces []Piece `json:"pieces"`
	Size   int64   `json:"size"`
}

// Piece is a stretch of one input, from one record boundary to another.
type Piece struct {
	File   string        `json:"file"`
	Format record.Format `json:"format,omitzero"`
	// Line is the number of the first line. It is 0 for a whole file that nobody has looked into,
	// and which may have a header or be compressed.
	Line int `json:"line,omitempty"`
	// Stored says that Offset is within the split's blob, rather than within File.
	Stored bool  `json:"stored,omitempty"`
	Offset int64 `json:"offset,omitempty"`
	Size   int64 `json:"size"`
}

// Sizer gives the size of each split, by its index. A split ends at the first record boundary from
// that many bytes on.
type Sizer func(index int) int64

// Smaller splits share out work more evenly; bigger ones give combine more to do, and reduce less.
const (
	smallestSplit = 256 << 10
	biggestSplit  = 64 << 20
)

// Fixed makes all splits one size.
func Fixed(size int64) Sizer { return func(int) int64 { return size } }

// SizeFor gives each worker the same number of splits of the input, at least two. If its total size
// is unknown, and so negative, splits start small, and double after each round of the workers.
func SizeFor(total int64, workers int) Sizer {
	if total < 0 {
		return func(index int) int64 { return min(int64(smallestSplit)<<min(index/workers, 16), biggestSplit) }
	}
	rounds := max(2, total/int64(workers)/biggestSplit+1)
	return Fixed(max(smallestSplit, total/(rounds*int64(workers))+1))
}

// Splitter cuts inputs into splits, in order. Call Flush after the last.
type Splitter struct {
	ctx    context.Context
	size   Sizer
	store  shuffle.Store
	add    func(Split) error
	count  int
	split  Split
	blob   io.WriteCloser
	stored int64
}

// NewSplitter returns a splitter that gives each split to add.
func NewSplitter(ctx context.Context, store shuffle.Store, size Sizer, add func(Split) error) *Splitter {
	return &Splitter{size: size, ctx: ctx, store: store, add: add}
}

// Copy reads text to its end, and copies it to the store.
func (s *Splitter) Copy(name string, text io.Reader, format record.Format) error {
	return s.cut(name, text, format, true)
}

// Scan reads text to find boundaries and line numbers. Workers will read the file again.
func (s *Splitter) Scan(name string, text io.Reader, format record.Format) error {
	return s.cut(name, text, format, false)
}

// Whole adds a small file unread.
func (s *Splitter) Whole(name string, size int64, format record.Format) error {
	return s.addPiece(Piece{File: name, Format: format, Size: size})
}

func (s *Splitter) cut(name string, text io.Reader, format record.Format, stored bool) error {
	reader := record.NewReader(shuffle.Watch(s.ctx, text, func(int) {}), name, format)
	for reader.More() {
		start, line := reader.Position()
		piece := Piece{File: name, Format: reader.Format(), Line: line, Offset: start, Stored: stored}
		to := io.Discard
		if stored {
			if err := s.createBlob(); err != nil {
				return err
			}
			to, piece.Offset = s.blob, s.stored
		}
		if err := reader.Copy(to, s.size(s.count)-s.split.Size); err != nil {
			return err
		}
		end, _ := reader.Position()
		piece.Size = end - start
		if stored {
			s.stored += piece.Size
		}
		if err := s.addPiece(piece); err != nil {
			return err
		}
	}
	return reader.Err()
}

func (s *Splitter) createBlob() (err error) {
	if s.blob == nil {
		s.split.Blob = fmt.Sprint("input-", s.count)
		s.blob, err = s.store.Create(s.ctx, s.split.Blob)
	}
	return err
}

func (s *Splitter) addPiece(piece Piece) error {
	s.split.Pieces = append(s.split.Pieces, piece)
	s.split.Size += piece.Size
	if s.split.Size < s.size(s.count) && len(s.split.Pieces) < maxPieces {
		return nil
	}
	return s.Flush(nil)
}

// Flush ends the split in hand. Given the error of an earlier call, it only tidies up, and returns that.
func (s *Splitter) Flush(err error) error {
	if s.blob != nil {
		err = cmp.Or(err, s.blob.Close())
	}
	split := s.split
	s.split, s.blob, s.stored = Split{}, nil, 0
	s.count++
	if err != nil || len(split.Pieces) == 0 {
		return err
	}
	return s.add(split)
}
