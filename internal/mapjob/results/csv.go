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
)

// maxColumns is as many as Excel opens.
const maxColumns = 16_384

// CSV reads the output once to learn its columns, and returns its header and the format of its rows.
// The key comes first, and then each field in the order in which it first occurs.
func CSV(ctx context.Context, store shuffle.Store, output mr.Output, memory int) (header []byte, row mr.LineFormat, err error) {
	names, columns := []string{"key"}, map[string]int{}
	err = output.Each(ctx, store, memory, func(_, value []byte) error {
		for name := range fields(value) {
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
	return sheet.AppendRow(nil, ',', names...), func(line, key, value []byte) []byte {
		cells := make([]string, len(names))
		cells[0] = string(key)
		for name, text := range fields(value) {
			cells[columns[name]] = text
		}
		return sheet.AppendRow(line, ',', cells...)
	}, err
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
