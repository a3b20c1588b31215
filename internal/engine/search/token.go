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
	"strconv"
	"strings"
	"time"
)

// The version covers the bytes of a token and the rules of turns: a change in how many turns an
// operation takes needs a new one, and the old rules kept for old tokens. A token has the lowest
// version that can hold it. Version 2 adds the flag of early timers, and version 3 the clock that
// [kernel.Options.OldClock] turns off.
const latestVersion = 3

const maxTokenBytes = 64 << 20 // once inflated

// The flags in a token's first byte.
const (
	deflated = 1 << iota
	hasSeed
	hasMaxTurns
	hasParams
	earlyTimers
	hasEpoch
)

// Inputs are what a run depends on besides its source and its choices.
type Inputs struct {
	Seed   uint64
	Params map[string]any
	// MaxTurns is 0 for the default.
	MaxTurns int
	// These are as in [kernel.Options]. A run that is the same under either clock takes the old one, and has no epoch.
	EarlyTimers, OldClock bool
	Epoch                 time.Time
}

func (i Inputs) version() int {
	switch {
	case !i.OldClock:
		return 3
	case i.EarlyTimers:
		return 2
	}
	return 1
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
	t := Token{Inputs: inputs, choices: uint64(len(r.points)), shape: r.shape}
	for _, p := range r.points {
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
	if t.EarlyTimers {
		flags = earlyTimers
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
	if !t.OldClock && !t.Epoch.IsZero() {
		flags, body = flags|hasEpoch, binary.AppendUvarint(body, uint64(t.Epoch.UnixMilli()))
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
	data = binary.BigEndian.AppendUint16(data, checksum(t.version(), data))
	return "v" + strconv.Itoa(t.version()) + "." + base64.RawURLEncoding.EncodeToString(data)
}

// checksum covers the version from 3 on. Before that, the flags tell it.
func checksum(version int, data []byte) uint16 {
	if version >= 3 {
		data = append([]byte{byte(version)}, data...)
	}
	return uint16(crc32.ChecksumIEEE(data))
}

var (
	errDamaged  = errors.New("the replay token is damaged or cut short; copy it again, whole")
	errNotToken = errors.New(`that is not a replay token; one begins with "v1.", "v2." or "v3.", and a search prints it`)
)

// ParseToken reads a token of this or any earlier version.
func ParseToken(text string) (Token, error) {
	prefix, encoded, hasDot := strings.Cut(strings.TrimSpace(text), ".")
	digits, hasV := strings.CutPrefix(prefix, "v")
	version, err := strconv.Atoi(digits)
	if !hasDot || !hasV || err != nil || version < 1 {
		return Token{}, errNotToken
	} else if version > latestVersion {
		return Token{}, fmt.Errorf("the replay token is of version %d; upgrade Hocket to replay it", version)
	}
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	end := len(data) - 2
	if err != nil || end < 1 || binary.BigEndian.Uint16(data[end:]) != checksum(version, data[:end]) {
		return Token{}, errDamaged
	}
	flags, body := data[0], data[1:end]
	if version < 3 && (flags&earlyTimers != 0) != (version == 2) {
		return Token{}, errDamaged
	} else if flags&deflated != 0 {
		body, err = io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(body)), maxTokenBytes))
		if err != nil {
			return Token{}, errDamaged
		}
	}
	return (&tokenReader{data: body}).read(version, flags)
}

type tokenReader struct {
	data   []byte
	broken bool
}

func (r *tokenReader) read(version int, flags byte) (Token, error) {
	t := Token{Inputs: Inputs{Seed: 1, EarlyTimers: flags&earlyTimers != 0, OldClock: version < 3}}
	if flags&hasSeed != 0 {
		t.Seed = r.number()
	}
	if flags&hasMaxTurns != 0 {
		t.MaxTurns = int(min(r.number(), math.MaxInt32))
	}
	if flags&hasParams != 0 && json.Unmarshal(r.take(r.number()), &t.Params) != nil {
		return Token{}, errDamaged
	}
	if flags&hasEpoch != 0 {
		t.Epoch = time.UnixMilli(int64(r.number())).UTC()
	}
	t.choices = r.number()
	hash := r.take(4)
	if !r.broken {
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
