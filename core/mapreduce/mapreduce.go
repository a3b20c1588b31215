// Package mapreduce runs a map and a reduce over lines of text, on all cores and in bounded memory.
//
// The input is cut into splits at line ends. Workers map the splits, and gather the pairs that come
// out by key. Whenever a worker's memory is full it combines, partitions and sorts them, and spills
// them as a run. When every map is done, each reducer merges its runs.
//
// The result does not depend on the number of workers or on the memory: keys come in byte order,
// and Reduce gets the values of a key in input order, one at a time, however many there are.
//
// This is the engine of `hocket mapreduce` and of the playground's simulation.
package mapreduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"runtime"
	"runtime/debug"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// Job maps lines to values of type V, and reduces those of each key to an R. Both types travel as
// JSON, so only what encoding/json keeps of them arrives, and a struct without an exported field
// is refused. The functions are called concurrently.
type Job[V, R any] struct {
	// Map is called for each line, without its LF or CRLF; file is the name of its [Input].
	Map func(file, line string, emit func(key string, value V)) error
	// Combine, if set, folds consecutive values of a key before the shuffle. It runs any number of
	// times, also on its own results, so it must be associative.
	Combine func(a, b V) V
	// Reduce is called once for each key. It can range over values once, before it returns.
	Reduce func(key string, values iter.Seq[V]) (R, error)
}

// Input is a text, with the name that Map and errors give it. A line may be up to 64 MiB long.
type Input struct {
	Name string
	// Text is read from its present offset. If it has ReadAt and Seek, as a file does, workers read
	// their splits from it directly; otherwise it is copied to the scratch space as they need it.
	Text io.Reader
}

// Options are the settings of a run. The zero value works.
type Options struct {
	// Workers is the number of goroutines. It defaults to GOMAXPROCS.
	Workers int
	// Memory is what the workers' buffers may take together, in bytes: 256 MB each by default.
	Memory int
	// Scratch takes the splits, runs and results: give it a file from os.CreateTemp, which no other
	// run is using. Without it they stay in memory, beyond the limit of Memory.
	Scratch interface {
		io.ReaderAt
		io.WriterAt
	}
}

// Run runs the job, then calls result for each key, in byte order. It returns the first error from
// an input, from one of the functions or from ctx. An error of Map names the input and the line,
// and one of Reduce the key. A panic in the job's functions is returned as an error.
//
// Run leaves no goroutine behind, so it also waits for a Read of an input that blocks.
func (j Job[V, R]) Run(ctx context.Context, options Options, inputs []Input, result func(key string, value R) error) error {
	if j.Map == nil || j.Reduce == nil {
		return errors.New("mapreduce: a Job needs both Map and Reduce")
	}
	if options.Workers < 0 || options.Memory < 0 {
		return errors.New("mapreduce: Workers and Memory cannot be negative")
	}
	seen := map[reflect.Type]bool{}
	if t := cmp.Or(opaqueStruct(reflect.TypeFor[V](), seen), opaqueStruct(reflect.TypeFor[R](), seen)); t != nil {
		return fmt.Errorf("mapreduce: values travel as JSON, which keeps nothing of %v; export its fields", t)
	}
	workers := cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	memory := cmp.Or(options.Memory/workers, mr.DefaultMemory)
	var store shuffle.Store = new(shuffle.MemoryStore)
	if options.Scratch != nil {
		store = shuffle.NewFileStore(options.Scratch)
	}
	texts := newTexts(inputs)
	output, err := mr.Run(ctx, mr.Plan{
		Settings: mr.Settings{Reducers: workers}, Workers: workers, Store: store,
		Split: func(ctx context.Context, add func(mr.Split) error) error {
			return texts.split(mr.NewSplitter(ctx, store, mr.SizeFor(texts.size, workers), add))
		},
		Do: func(ctx context.Context, order mr.Order, _ func(float64)) (_ mr.Result, err error) {
			defer recoverInto(&err)
			worker := mr.Worker{Job: j.compile(), Store: store, Memory: memory, OpenFile: texts.open}
			return worker.Do(ctx, order, nil)
		},
	})
	if err != nil {
		return err
	}
	return output.Each(ctx, store, memory, func(key, encoded []byte) error {
		value, err := decode[R](encoded)
		if err != nil {
			return err
		}
		return result(string(key), value)
	})
}

func recoverInto(err *error) {
	if value := recover(); value != nil {
		*err = mr.Permanent(fmt.Errorf("panic: %v\n\n%s", value, debug.Stack()))
	}
}
