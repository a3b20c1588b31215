// Package message has the JSON that submitters and workers leave each other in a broker: what a run
// and its jobs are, and how an attempt went. It is stored, so a field never changes its meaning.
package message

import (
	"encoding/json"
	"fmt"
	"os"
)

// The kinds of run. They are stored, so their text never changes.
const (
	Parallel  = "parallel"
	MapReduce = "mapreduce"
)

// Encode gives the JSON of a stored form. Those are plain structs, which always encode.
func Encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Decode reads a stored form. No data gives the zero value.
func Decode[T any](data []byte) (value T, err error) {
	if len(data) > 0 {
		err = json.Unmarshal(data, &value)
		if err != nil {
			err = fmt.Errorf("the broker holds damaged data: %w", err)
		}
	}
	return value, err
}

// What a worker does about a run for which its machine lacks something.

// WorkingDir returns this process's folder, as bytes, since a path need not be UTF-8.
func WorkingDir() []byte {
	dir, _ := os.Getwd() // without one, workers use their own
	return []byte(dir)
}
