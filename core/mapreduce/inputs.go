package mapreduce

import (
	"io"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// texts are the inputs of a run.
type texts struct {
	inputs []Input
	// sections has, by name, those that workers can read in place.
	sections map[string]*io.SectionReader
	// size is -1 if it is not known.
	size int64
}

func newTexts(inputs []Input) texts {
	t := texts{sections: map[string]*io.SectionReader{}}
	for _, input := range inputs {
		var section *io.SectionReader
		if t.sections[input.Name] == nil {
			section = sectionOf(input.Text)
		}
		if section == nil {
			t.size = -1
		} else {
			input.Text = section
			t.sections[input.Name] = section
			if t.size >= 0 {
				t.size += section.Size()
			}
		}
		t.inputs = append(t.inputs, input)
	}
	return t
}

// sectionOf gives the rest of a text, or nil if that can only be read in order. A size of 0 proves
// nothing: files under /proc claim it.
func sectionOf(text io.Reader) *io.SectionReader {
	file, ok := text.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil || end <= start {
		_, _ = file.Seek(start, io.SeekStart) // it was there a moment ago
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

func (t texts) split(splitter *mr.Splitter) error {
	for _, input := range t.inputs {
		cut := splitter.Copy
		if section, ok := input.Text.(*io.SectionReader); ok && section == t.sections[input.Name] {
			cut = splitter.Scan
		}
		if err := cut(input.Name, input.Text, record.Format{}); err != nil {
			return splitter.Flush(err)
		}
	}
	return splitter.Flush(nil)
}

func (t texts) open(piece mr.Piece) (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(t.sections[piece.File], piece.Offset, piece.Size)), nil
}
