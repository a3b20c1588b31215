package mapreduce_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"strings"

	"github.com/hocket-dev/hocket/core/mapreduce"
)

func Example() {
	wordCount := mapreduce.Job[int, int]{
		Map: func(_, line string, emit func(string, int)) error {
			for word := range strings.FieldsSeq(line) {
				emit(word, 1)
			}
			return nil
		},
		Combine: func(a, b int) int { return a + b },
		Reduce: func(_ string, counts iter.Seq[int]) (total int, _ error) {
			for count := range counts {
				total += count
			}
			return total, nil
		},
	}

	scratch, err := os.CreateTemp("", "words")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(scratch.Name())
	defer scratch.Close()

	options := mapreduce.Options{Memory: 64 << 20, Scratch: scratch}
	inputs := []mapreduce.Input{{Name: "hamlet", Text: strings.NewReader("to be or\nnot to be\n")}}
	err = wordCount.Run(context.Background(), options, inputs, func(word string, count int) error {
		fmt.Println(word, count)
		return nil
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// be 2
	// not 1
	// or 1
	// to 2
}
