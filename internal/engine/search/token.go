package search

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// The version covers the bytes of a token and the rules of turns: a change in how many turns an
// operation takes needs a new one, and the old rules kept for old tokens. A token has the lowest
// version that can hold it. Version 2 adds the flag of early timers.
const (
	version1 = "v1."
	version2 = "v2."
)

const maxTokenBytes = 64 << 20 // once inflated

// The flags in a token's first byte.
const (
	deflated = 1 << iota
	hasSeed
	hasMaxTurns
	hasParams
	earlyTimers
)

// Inputs are what a run depends on besides its source and its choices.
type Inputs struct {
	Seed   uint64
	Params map[string]any
	// MaxTurns is 0 for the default.
	MaxTurns int
	// EarlyTimers is as in [kernel.Options].
	EarlyTimers bool
}

// Token is all that is needed to repeat a run.
type Token struct {
	Inputs
	choices uint64 // how many the shape covers
	shape   shape
	// stretches code the choices with more than one option. After the last, all are 0.
	stretches []stretch
}

// stretch is a repeated symbol: 0 is the first option, 1 the task that was running, and n+1 the
// option n. So both round-robin and letting a task run on take a few bytes, however long.
type stretch struct{ symbol, count uint64 }

// Token returns the token of what was recorded.
func (r *Recorder) Token(inputs Inputs) Token {
	points := r.points
	if len(points) > 0 && points[0].kind == kernel.SeedChoice {
		inputs.Seed, points = inputs.Seed+uint64(points[0].pick), points[1:]
	}
	t := Token{Inputs: inputs, choices: uint64(len(points)), shape: r.shape}
	for _, p := range points {
		symbol := uint64(p.pick) + 1
		switch {
		case p.options == 1:
			continue
		case p.pick == 0:
			symbol = 0
		case p.pick == p.running:
			symbol = 1
		}
		if last := len(t.stretches) - 1; last >= 0 && t.stretches[last].symbol == symbol {
			t.stretches[last].count++
		} else {
			t.stretches = append(t.stretches, stretch{symbol, 1})
		}
	}
	if last := len(t.stretches) - 1; last >= 0 && t.stretches[last].symbol == 0 {
		t.stretches = t.stretches[:last]
	}
	return t
}

func (t Token) String() string {
	var flags byte
	var body []byte
	version := version1
	if t.EarlyTimers {
		flags, version = earlyTimers, version2
	}
	if t.Seed != 1 {
		flags, body = flags|hasSeed, binary.AppendUvarint(body, t.Seed)
	}
	if t.MaxTurns > 0 {
		flags, body = flags|hasMaxTurns, binary.AppendUvarint(body, uint64(t.MaxTurns))
	}
	if len(t.Params) > 0 {
		params, _ := json.Marshal(t.Params)
		flags, body = flags|hasParams, append(binary.AppendUvarint(body, uint64(len(params))), params...)
	}
	body = binary.BigEndian.AppendUint32(binary.AppendUvarint(body, t.choices), uint32(t.shape))
	for _, s := range t.stretches {
		if s.count == 1 {
			body = binary.AppendUvarint(body, s.symbol<<1)
		} else {
			body = binary.AppendUvarint(binary.AppendUvarint(body, s.symbol<<1|1), s.count)
		}
	}
	if len(body) > 100 {
		var packed bytes.Buffer
		writer, _ := flate.NewWriter(&packed, flate.DefaultCompression)
		_, _ = writer.Write(body)
		_ = writer.Close()
		flags, body = flags|deflated, packed.Bytes()
	}
	data := append([]byte{flags}, body...)
	return version + base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint16(data, uint16(crc32.ChecksumIEEE(data))))
}

var (
	errDamaged  = errors.New("the replay token is damaged or cut short; copy it again, whole")
	errNotToken = errors.New(`that is not a replay token; one begins with "v1." or "v2.", and a search prints it`)
)

// ParseToken reads a token of this or any earlier version.
func ParseToken(text string) (Token, error) {
	text = strings.TrimSpace(text)
	version := text[:strings.Index(text, ".")+1]
	if len(version) < 3 || version[0] != 'v' || strings.TrimLeft(version[1:], "0123456789") != "." {
		return Token{}, errNotToken
	} else if version != version1 && version != version2 {
		return Token{}, fmt.Errorf("the replay token is of version %s; upgrade Hocket to replay it", version[1:len(version)-1])
	}
	data, err := base64.RawURLEncoding.DecodeString(text[len(version):])
	end := len(data) - 2
	if err != nil || end < 1 || binary.BigEndian.Uint16(data[end:]) != uint16(crc32.ChecksumIEEE(data[:end])) {
		return Token{}, errDamaged
	}
	flags, body := data[0], data[1:end]
	if (flags&earlyTimers != 0) != (version == version2) {
		return Token{}, errDamaged
	} else if flags&deflated != 0 {
		body, err = io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(body)), maxTokenBytes))
		if err != nil {
			return Token{}, errDamaged
		}
	}
	return (&tokenReader{data: body}).read(flags)
}

type tokenReader struct {
	data   []byte
	broken bool
}

func (r *tokenReader) read(flags byte) (Token, error) {
	t := Token{Inputs: Inputs{Seed: 1, EarlyTimers: flags&earlyTimers != 0}}
	if flags&hasSeed != 0 {
		t.Seed = r.number()
	}
	if flags&hasMaxTurns != 0 {
		t.MaxTurns = int(min(r.number(), math.MaxInt32))
	}
	if flags&hasParams != 0 && json.Unmarshal(r.take(r.number()), &t.Params) != nil {
		return Token{}, errDamaged
	}
	t.choices = r.number()
	if hash := r.take(4); !r.broken {
		t.shape = shape(binary.BigEndian.Uint32(hash))
	}
	for len(r.data) > 0 && !r.broken {
		code := r.number()
		s := stretch{code >> 1, 1}
		if code&1 != 0 {
			s.count = r.number()
		}
		t.stretches = append(t.stretches, s)
	}
	if r.broken {
		return Token{}, errDamaged
	}
	return t, nil
}

func (r *tokenReader) number() uint64 {
	n, size := binary.Uvarint(r.data)
	r.broken = r.broken || size <= 0
	r.data = r.data[max(size, 0):]
	return n
}

func (r *tokenReader) take(size uint64) []byte {
	if size > uint64(len(r.data)) {
		r.broken = true
		return nil
	}
	taken := r.data[:size]
	r.data = r.data[size:]
	return taken
}
