package api

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/decode"
	"github.com/hocket-dev/hocket/internal/engine/logfile"
	"github.com/hocket-dev/hocket/internal/engine/sizing"
	"github.com/hocket-dev/hocket/internal/engine/traffic"
	"github.com/hocket-dev/hocket/internal/engine/units"
)

const maxLogs = 256 << 20

// SizeRequest is the first line of the body of POST /api/size, which the bytes of the files follow.
// The answer is one of {"preview": traffic.Preview}, {"report": sizing.Report} and {"error": text}.
type SizeRequest struct {
	// Files is empty for the sample log.
	Files []LogFile `json:"files"`
	// Preview asks for the start of the first file, and no replay.
	Preview bool            `json:"preview"`
	Reading traffic.Options `json:"reading"`
	// The rest are the flags of `hocket size`.
	Targets []string `json:"targets"`
	Scales  string   `json:"scales"`
	Queue   *int     `json:"queue"`
	Timeout string   `json:"timeout"`
}

// LogFile is one of the files of a [SizeRequest].
type LogFile struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

func size(w http.ResponseWriter, r *http.Request) {
	// Signs of life go out while the request is still being read.
	_ = http.NewResponseController(w).EnableFullDuplex()
	body := bufio.NewReaderSize(http.MaxBytesReader(w, r.Body, maxLogs+1<<20), 1<<20)
	var request SizeRequest
	line, err := body.ReadSlice('\n')
	if err := cmp.Or(err, json.Unmarshal(line, &request)); err != nil {
		http.Error(w, fmt.Sprintf("the body does not begin with a line of a size request: %v", err), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	s := &stream{response: w, request: r, flushed: time.Now()}
	var files io.Reader = body
	if len(request.Files) == 0 {
		sample := traffic.Sample()
		files, request.Files = strings.NewReader(sample), []LogFile{{"sample.csv", int64(len(sample))}}
	}
	var answer any
	key := "report"
	if request.Preview {
		key = "preview"
		answer, err = request.preview(files, s)
	} else {
		answer, err = request.answer(files, s)
	}
	if err != nil {
		key, answer = "error", err.Error()
	}
	_, _ = io.Copy(io.Discard, body) // a client that is still sending would not hear the answer
	s.send(key, answer)
}

func (request SizeRequest) preview(files io.Reader, s *stream) (traffic.Preview, error) {
	first := request.Files[0]
	head, err := io.ReadAll(io.LimitReader(decode.Reader(partOf(files, first, s), nil), logfile.HeadSize))
	if err != nil {
		return traffic.Preview{}, err
	}
	return traffic.Look(first.Name, string(head))
}

func (request SizeRequest) answer(files io.Reader, s *stream) (*sizing.Report, error) {
	timeout, err := units.ParseDuration(cmp.Or(request.Timeout, "0"))
	if err != nil {
		return nil, fmt.Errorf("--timeout: %w", err)
	}
	question, mistake := sizing.Ask(sizing.Plan{Targets: request.Targets, Scales: request.Scales, Queue: request.Queue, Timeout: timeout})
	reader, err := traffic.NewReader(request.Reading)
	if err := cmp.Or(mistake, err); err != nil {
		return nil, err
	}
	for _, file := range request.Files {
		if err := reader.Read(file.Name, partOf(files, file, s)); err != nil {
			return nil, err
		}
	}
	log, err := reader.Log()
	if err != nil {
		return nil, err
	}
	var streaming sync.Mutex // replays go side by side
	return question.Answer(log, func() error {
		streaming.Lock()
		defer streaming.Unlock()
		return s.pulse()
	})
}

// partOf gives the next file of a body.
func partOf(body io.Reader, file LogFile, s *stream) io.Reader {
	return &logPart{io.LimitedReader{R: body, N: file.Size}, s}
}

// logPart keeps the client informed while a file is read, and fails if that is shorter than it was said to be.
type logPart struct {
	io.LimitedReader
	stream *stream
}

func (p *logPart) Read(data []byte) (int, error) {
	n, err := p.LimitedReader.Read(data)
	if errors.Is(err, io.EOF) && p.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, cmp.Or(p.stream.pulse(), err)
}
