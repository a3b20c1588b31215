package parallel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"sync"

	"github.com/hocket-dev/hocket/internal/parallel/input"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// Pipe says how data reaches the standard inputs of jobs.
type Pipe struct {
	input.Blocks
	// Files are the data, one after another. Each is cut on its own.
	Files []string
	// InPlace lets jobs read their parts of the files directly. Shares, if not 0, then replaces
	// Size: it is about how many parts there are.
	InPlace bool
	Shares  int
	// Tee gives all the data to each job. The plan's lists make the jobs.
	Tee bool
	// RoundRobin, if not 0, is how many jobs start. Each takes another block whenever it has room.
	RoundRobin int
	// Name, if set, gives each job a name for its block as its value, in place of standard input.
	Name BlockName
	// TempDir is where Tee keeps a stream.
	TempDir string
}

// stdin is the standard input of a job: its text, or else a way to read it and any known size.
type stdin struct {
	text []byte
	open func() io.Reader
	size int64
}

// open opens the files. They stay open for as long as any job refers to them.
func (p *Pipe) open() (iter.Seq2[stdin, error], error) {
	var files []*os.File
	for _, name := range p.Files {
		file, err := input.OpenFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	switch {
	case p.InPlace:
		return p.parts(files)
	case p.Tee:
		return func(yield func(stdin, error) bool) { yield(p.keep(files[0])) }, nil
	case p.RoundRobin > 0:
		return p.deal(p.Cut(files[0])), nil
	}
	return func(yield func(stdin, error) bool) {
		for block, err := range p.Cut(files[0]) {
			if !yield(stdin{text: block.Text}, err) {
				return
			}
		}
	}, nil
}

func (p *Pipe) parts(files []*os.File) (iter.Seq2[stdin, error], error) {
	var wholes []input.Part
	var total int64
	for _, file := range files {
		whole, err := input.Whole(file)
		if err != nil {
			return nil, err
		}
		wholes, total = append(wholes, whole), total+whole.Size()
	}
	blocks := p.Blocks
	if p.Shares > 0 {
		blocks.Size = 1 + total/int64(p.Shares)
	}
	return func(yield func(stdin, error) bool) {
		if p.Tee {
			yield(stdin{open: wholes[0].Open, size: total}, nil)
			return
		}
		for _, whole := range wholes {
			for part, err := range blocks.Parts(whole) {
				if !yield(stdin{open: part.Open, size: part.Size()}, err) || err != nil {
					return
				}
			}
		}
	}, nil
}

// keep copies a stream to a file that has no name.
func (p *Pipe) keep(stream io.Reader) (stdin, error) {
	file, err := os.CreateTemp(p.TempDir, "hocket-input-")
	if err == nil {
		err = os.Remove(file.Name())
	}
	if err == nil {
		_, err = io.Copy(file, stream)
	}
	if err != nil {
		return stdin{}, fmt.Errorf("cannot keep the input for --tee: %w", err)
	}
	whole, err := input.Whole(file)
	return stdin{open: whole.Open, size: whole.Size()}, err
}

// deal starts a job for each of the first blocks, and lets those jobs take the rest.
func (p *Pipe) deal(blocks iter.Seq2[input.Block, error]) iter.Seq2[stdin, error] {
	return func(yield func(stdin, error) bool) {
		d := &dealer{}
		d.next, _ = iter.Pull2(blocks) // it ends by itself, unless the run is cut short
		var firsts []input.Block
		for len(firsts) < p.RoundRobin {
			block, err := d.take()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				yield(stdin{}, err)
				return
			}
			firsts = append(firsts, block)
		}
		for _, first := range firsts {
			if !yield(stdin{open: func() io.Reader { return &hand{d, bytes.NewReader(first.Text)} }}, nil) {
				return
			}
		}
	}
}

type dealer struct {
	mutex sync.Mutex
	next  func() (input.Block, error, bool)
}

func (d *dealer) take() (input.Block, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	block, err, more := d.next()
	if !more {
		err = io.EOF
	}
	return block, err
}

// hand is the input of one job under RoundRobin. Only its first block has the header.
type hand struct {
	dealer *dealer
	block  *bytes.Reader
}

func (h *hand) Read(data []byte) (int, error) {
	for h.block.Len() == 0 {
		block, err := h.dealer.take()
		if err != nil {
			return 0, err
		}
		h.block.Reset(block.Text[block.Header:])
	}
	return h.block.Read(data)
}

// BlockName is how a job finds its block by name. The name is never that of standard input, which
// is something else further along a pipeline.
type BlockName struct {
	value string
	// setUp is the shell code that puts standard input there.
	setUp string
}

// The names of --cat and of --fifo.
var (
	AsFile   = BlockName{template.TempFile, `cat >"` + template.TempFile + `" || exit; `}
	AsStream = BlockName{"/dev/fd/9", "exec 9<&0 </dev/null; "}
)
