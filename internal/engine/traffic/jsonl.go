package traffic

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hocket-dev/hocket/internal/engine/record"
)

// jsonColumns lists the plain values of the first objects, nested ones as a.b.
func jsonColumns(head string) (columns []string, rows [][]string) {
	columns, rows = []string{}, [][]string{}
	var walk func(prefix string, object gjson.Result)
	walk = func(prefix string, object gjson.Result) {
		object.ForEach(func(key, value gjson.Result) bool {
			if name := prefix + key.String(); value.IsObject() && strings.Count(prefix, ".") < 4 {
				walk(name+".", value)
			} else if value.Type != gjson.JSON && len(columns) < 200 && !slices.Contains(columns, name) {
				columns = append(columns, name)
			}
			return true
		})
	}
	lines := slices.DeleteFunc(headLines(head), func(line string) bool { return !isObject(line) })
	for _, line := range lines {
		walk("", gjson.Parse(line))
	}
	for _, line := range lines[:min(len(lines), previewRows)] {
		var cells []string
		for _, name := range columns {
			cells = append(cells, pathsOf(name).in(line).String())
		}
		rows = append(rows, cells)
	}
	return columns, rows
}

func isObject(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "{") && json.Valid([]byte(line))
}

// paths is a name as one key, and as keys with dots between.
type paths [2]string

func pathsOf(name string) paths {
	whole := gjson.Escape(name)
	return paths{whole, strings.ReplaceAll(whole, `\.`, ".")}
}

func (p paths) in(line string) gjson.Result {
	value := gjson.Get(line, p[0])
	if !value.Exists() && p[1] != p[0] {
		return gjson.Get(line, p[1])
	}
	return value
}

func (r *Reader) readJSON(f *file, head string, text io.Reader) error {
	columns, _ := jsonColumns(head)
	if len(columns) == 0 {
		return fmt.Errorf("%s does not have one whole JSON object on each line; `jq -c '.[]'` makes that of an array", f.name)
	}
	w := row{file: f}
	bindings, err := r.bind(&w, head)
	if err != nil {
		return err
	}
	places, seen := make([]paths, len(bindings)), make([]bool, len(bindings))
	for i, b := range bindings {
		places[i] = pathsOf(b.name)
	}
	reader := record.NewReader(text, f.name, record.Format{Kind: record.JSON})
	for reader.Next() {
		line := reader.Text()
		w.line = reader.Line()
		if !gjson.Valid(line) {
			r.skip(&w, reader.Parse())
			continue
		}
		for i, b := range bindings {
			value := places[i].in(line)
			*b.cell, seen[i] = value.Raw, seen[i] || value.Exists()
			if value.Type == gjson.String {
				*b.cell = strings.TrimSpace(value.Str)
			}
		}
		if r.options.ForProgram {
			w.columns = line
		}
		if err := r.add(&w); err != nil {
			return err
		}
	}
	if i := slices.Index(seen, false); i >= 0 && reader.Err() == nil {
		return bindings[i].missing(f, columns)
	}
	return reader.Err()
}
