package main

import (
	"bytes"
	"encoding/binary"
	"errors"
)

const (
	headerSize  = 8
	dataSection = 11
	// An active segment begins with its memory, and with an offset between these two instructions.
	i32Const, end = 0x41, 0x0b
)

var errLayout = errors.New("the WebAssembly is not laid out as Go's linker used to do it")

// compact rewrites the data of a WebAssembly module as a few large segments, without line numbers.
// Go's linker cuts it into 100,000 at short runs of zeros, whose headers compress far worse than the zeros
// would, and then writes megabytes of zeros into the last.
func compact(module []byte) ([]byte, error) {
	result := bytes.Clone(module[:headerSize])
	for rest := module[headerSize:]; len(rest) > 0; {
		id := rest[0]
		var content []byte
		content, rest = sized(rest[1:])
		if id == dataSection {
			memory, err := memoryOf(content)
			if err != nil {
				return nil, err
			}
			dropLineNumbers(memory)
			content = segmentsOf(memory)
		}
		result = binary.AppendUvarint(append(result, id), uint64(len(content)))
		result = append(result, content...)
	}
	return result, nil
}

// sized splits off bytes that follow their count.
func sized(data []byte) (content, rest []byte) {
	size, n := binary.Uvarint(data)
	return data[n:][:size], data[n:][size:]
}

func memoryOf(section []byte) (memory []byte, _ error) {
	count, n := binary.Uvarint(section)
	section = section[n:]
	for range count {
		// The offset is signed, but never negative.
		offset, n := binary.Uvarint(section[2:])
		if section[0] != 0 || section[1] != i32Const || section[2+n] != end {
			return nil, errLayout
		}
		var content []byte
		content, section = sized(section[3+n:])
		memory = append(memory, make([]byte, max(0, int(offset)+len(content)-len(memory)))...)
		copy(memory[offset:], content)
	}
	return memory, nil
}

func segmentsOf(memory []byte) []byte {
	gap := make([]byte, 4096)
	var segments []byte
	count := 0
	for rest := bytes.TrimLeft(memory, "\x00"); len(rest) > 0; count++ {
		offset := len(memory) - len(rest)
		content, after, _ := bytes.Cut(rest, gap)
		rest = bytes.TrimLeft(after, "\x00")
		// Five bytes, so that the sign is in the last, which is clear.
		segments = append(segments, 0, i32Const)
		for shift := 0; shift < 28; shift += 7 {
			segments = append(segments, byte(offset>>shift)|0x80)
		}
		segments = binary.AppendUvarint(append(segments, byte(offset>>28), end), uint64(len(content)))
		segments = append(segments, content...)
	}
	return append(binary.AppendUvarint(nil, uint64(count)), segments...)
}
