package results

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/hocket-dev/hocket/internal/cli/sheet"
	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/mapjob/dataset"
)

// maxColumns is as many as Excel opens.
const maxColumns = 16_384

// CSV reads the output once to learn its columns, and returns how to write it, and how many cells
// will be guarded. The key comes first, and then each field in the order in which it first occurs.
func CSV(ctx context.Context, store shuffle.Store, output mr.Output, memory int) (_ dataset.Layout, guarded int, err error) {
	names, columns := []string{"key"}, map[string]int{}
	err = output.Each(ctx, store, memory, func(key, value []byte) error {
		guarded += sheet.CountGuarded(string(key))
		for name, text := range fields(value) {
			guarded += sheet.CountGuarded(text)
			if columns[name] == 0 {
				columns[name], names = len(names), append(names, name)
			}
		}
		if len(names) > maxColumns {
			return fmt.Errorf("--csv: the values have over %d different fields; make those names keys, or use --json", maxColumns)
		}
		return nil
	})
	for columns[names[0]] != 0 { // a field is called key too
		names[0] = "_" + names[0]
	}
	row := func(line, key, value []byte) []byte {
		cells := make([]string, len(names))
		cells[0] = string(key)
		for name, text := range fields(value) {
			cells[columns[name]] = text
		}
		return sheet.AppendRow(line, ',', cells...)
	}
	return dataset.Layout{Header: sheet.AppendRow(nil, ',', names...), Line: row}, guarded + sheet.CountGuarded(names...), err
}

// fields gives the text of each field of an object, in order. Any other value is the one field "value".
func fields(value []byte) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		if !bytes.HasPrefix(value, []byte("{")) {
			if len(value) > 0 {
				yield("value", cellText(value))
			}
			return
		}
		decoder := json.NewDecoder(bytes.NewReader(value))
		_, _ = decoder.Token() // the job wrote this JSON, so it is valid
		for decoder.More() {
			name, _ := decoder.Token()
			var field json.RawMessage
			_ = decoder.Decode(&field)
			var text string
			if json.Unmarshal(field, &text) != nil {
				text = string(field)
			}
			if !yield(name.(string), text) {
				return
			}
		}
	}
}

func cellText(value []byte) string {
	if slices.Equal(value, []byte("null")) {
		return ""
	}
	text, _ := mr.Text(value)
	return string(text)
}
