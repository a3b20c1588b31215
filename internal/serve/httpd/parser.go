package httpd

import (
	"bytes"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Limits of a request, line ends included. Trailers are limited like headers.
const (
	maxRequestLine = 8 << 10
	maxHeaderBytes = 32 << 10
	maxFields      = 100
	maxChunkLine   = 4 << 10
)

// refusal is an answer that the server gives in place of a handler.
type refusal struct {
	status int
	reason string
}

func malformed(reason string) *refusal { return &refusal{http.StatusBadRequest, reason} }

// field is a header or a trailer, with its name in canonical form.
type field struct{ name, value string }

// message is a request as far as it has been parsed.
type message struct {
	method, target, proto string
	url                   url.URL
	host                  string
	headers, trailers     []field
	body                  body
	http10, chunked       bool
	keepAlive             bool
	wantsContinue         bool
	// client and secure are a trusted proxy's word.
	client string
	secure bool
}

type stage uint8

const (
	inRequestLine stage = iota
	inHeaders
	inData // of a chunk, or of a body of known length
	inChunkEnd
	inChunkLine
	inTrailers
	complete
)

// parser frames one request from input that may be cut anywhere. The result does not depend on
// where the cuts fall.
type parser struct {
	message
	maxBody   int64
	stage     stage
	scanned   int   // bytes of whole lines seen in an unfinished block of fields
	remaining int64 // bytes still to come in stage inData
}

// reset prepares for the next request. The body is never reused: an overdue handler may hold it.
func (p *parser) reset() {
	clear(p.headers)
	*p = parser{maxBody: p.maxBody, message: message{headers: p.headers[:0]}}
}

// feed takes what it can from the front of data, up to the end of the request. The caller passes
// the rest again, with whatever has arrived since.
func (p *parser) feed(data []byte) (used int, problem *refusal) {
	for p.stage != complete && used < len(data) {
		n, problem := p.step(data[used:])
		if n == 0 || problem != nil {
			return used, problem
		}
		used += n
	}
	return used, nil
}

func (p *parser) step(data []byte) (int, *refusal) {
	switch p.stage {
	case inRequestLine:
		return p.readRequestLine(data)
	case inHeaders:
		n, problem := p.readFields(data, &p.headers)
		if n > 0 && problem == nil {
			problem = p.interpretHeaders()
		}
		return n, problem
	case inData:
		return p.readData(data), nil
	case inChunkEnd:
		return p.readChunkEnd(data)
	case inChunkLine:
		return p.readChunkLine(data)
	}
	n, problem := p.readFields(data, &p.trailers)
	if n > 0 && problem == nil {
		p.stage = complete
	}
	return n, problem
}

// nextLine returns the length of the first line, or 0 while it is unfinished.
func nextLine(data []byte, limit int) (length int, tooLong bool) {
	length = bytes.IndexByte(data[:min(len(data), limit)], '\n') + 1
	return length, length == 0 && len(data) >= limit
}

func (p *parser) readRequestLine(data []byte) (int, *refusal) {
	if first := data[0]; !tokenBytes[first] && first != '\r' && first != '\n' {
		return 0, malformed("this is not plain HTTP")
	}
	n, tooLong := nextLine(data, maxRequestLine)
	if tooLong {
		return 0, &refusal{http.StatusRequestURITooLong, "the request line is over 8 KiB"}
	}
	line := withoutLineEnd(string(data[:n]))
	if line == "" { // unfinished, or a blank line before the request
		return n, nil
	}
	p.stage = inHeaders
	return n, p.interpretRequestLine(line)
}

// readFields takes a block of fields once the blank line after it has come.
func (p *parser) readFields(data []byte, fields *[]field) (int, *refusal) {
	for {
		n, tooLong := nextLine(data[p.scanned:], maxHeaderBytes-p.scanned)
		switch {
		case tooLong:
			return 0, &refusal{http.StatusRequestHeaderFieldsTooLarge, "the headers are over 32 KiB"}
		case n == 0:
			return 0, nil
		case n == 1 || n == 2 && data[p.scanned] == '\r':
			block, used := string(data[:p.scanned]), p.scanned+n
			p.scanned = 0
			// Peers that disagree about the end of a body can be made to see different requests.
			if p.stage == inTrailers && (n == 1 || strings.Count(block, "\n") != strings.Count(block, "\r\n")) {
				return 0, malformed("the lines of a chunked body must end in CRLF")
			}
			return used, splitFields(block, fields)
		}
		p.scanned += n
	}
}

func splitFields(block string, fields *[]field) *refusal {
	for line := range strings.Lines(block) {
		name, value, found := strings.Cut(withoutLineEnd(line), ":")
		if !found || !tokenBytes.spells(name) || !valueBytes.holds(value) {
			return malformed("a header is malformed")
		}
		if len(*fields) == maxFields {
			return &refusal{http.StatusRequestHeaderFieldsTooLarge, "there are over 100 headers"}
		}
		*fields = append(*fields, field{http.CanonicalHeaderKey(name), trimBlanks(value)})
	}
	return nil
}

// expectData announces a chunk, or the whole body, given as digits in a base.
func (p *parser) expectData(digits string, base int) *refusal {
	size, err := strconv.ParseInt(digits, base, 64)
	if err != nil || size > p.maxBody-p.body.size {
		return &refusal{http.StatusRequestEntityTooLarge, "the body is over " + strconv.FormatInt(p.maxBody, 10) + " bytes"}
	}
	p.remaining = size
	switch {
	case size > 0:
		p.stage = inData
	case p.chunked:
		p.stage = inTrailers
	default:
		p.stage = complete
	}
	return nil
}

func (p *parser) readData(data []byte) int {
	n := int(min(int64(len(data)), p.remaining))
	most := p.remaining
	if p.chunked {
		most = p.maxBody - p.body.size
	}
	p.body.add(data[:n], most)
	p.remaining -= int64(n)
	switch {
	case p.remaining > 0:
	case p.chunked:
		p.stage = inChunkEnd
	default:
		p.stage = complete
	}
	return n
}

func (p *parser) readChunkEnd(data []byte) (int, *refusal) {
	switch {
	case data[0] != '\r' || len(data) > 1 && data[1] != '\n':
		return 0, malformed("a chunk does not end in CRLF where its size says")
	case len(data) == 1:
		return 0, nil
	}
	p.stage = inChunkLine
	return 2, nil
}

func (p *parser) readChunkLine(data []byte) (int, *refusal) {
	n, tooLong := nextLine(data, maxChunkLine)
	if n == 0 && !tooLong {
		return 0, nil
	}
	line, crlf := strings.CutSuffix(string(data[:n]), "\r\n")
	size, _, extended := strings.Cut(line, ";")
	if extended {
		size = strings.TrimRight(size, " \t")
	}
	if !crlf || !hexBytes.spells(size) || !valueBytes.holds(line) {
		return 0, malformed("a chunk's size line is malformed")
	}
	return n, p.expectData(size, 16)
}
