package main

import (
	"bytes"
	"encoding/binary"
)

// The layout of Go's table of functions, as in runtime.pcHeader and runtime._func since Go 1.20.
const (
	tableHeader                             = "\xf1\xff\xff\xff\x00\x00\x01\x08"
	functionCount, pcTablesAt, functionsAt  = 8, 56, 64
	stackTable, fileTable, lineTable        = 16, 20, 24
	otherTableCount, startLine, otherTables = 28, 36, 44
)

// dropLineNumbers clears the tables that give a file and a line for each place in Go's code. They are a
// twentieth of the download, and serve only Go's stack traces, which still name their functions. It leaves
// the memory of a Go with another layout as it is.
func dropLineNumbers(memory []byte) {
	start := bytes.Index(memory, []byte(tableHeader))
	if start < 0 {
		return
	}
	table := memory[start:]
	number := func(data []byte, at int) int { return int(binary.LittleEndian.Uint32(data[at:])) }
	functions := table[number(table, functionsAt):]
	pcTables := table[number(table, pcTablesAt):number(table, functionsAt)]
	// Equal tables are shared, so those that stay are copied back.
	original := bytes.Clone(pcTables)
	clear(pcTables)
	keep := func(offset int) {
		if offset > 0 {
			copy(pcTables[offset:], original[offset:][:pcTableSize(original[offset:])])
		}
	}
	for i := range number(table, functionCount) {
		function := functions[number(functions, 8*i+4):]
		keep(number(function, stackTable))
		for other := range number(function, otherTableCount) {
			keep(number(function, otherTables+4*other))
		}
		for _, field := range []int{fileTable, lineTable, startLine} {
			clear(function[field : field+4]) // the offset 0 means no table
		}
	}
}

// pcTableSize measures pairs of varints. A later pair that begins with 0 is the end.
func pcTableSize(data []byte) (size int) {
	for size == 0 || data[size] != 0 {
		for range 2 {
			_, n := binary.Uvarint(data[size:])
			size += n
		}
	}
	return size
}
