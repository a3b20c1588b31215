package logfile

import (
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

var errNoObject = errors.New("the line is no whole JSON object")

// jsonSyntax is that of JSON Lines whose objects pass a test, or with nil, of any.
func jsonSyntax(accepts func(*Row) bool) func() splitter {
	split := func(row *Row) error {
		whole := row.addJSON(row.Text)
		switch {
		case !whole && strings.HasPrefix(row.Text, "{"):
			return errNoObject
		case !whole || accepts != nil && !accepts(row):
			return errForeign
		}
		return nil
	}
	return func() splitter { return split }
}

// addJSON adds the members of an object, and reports whether text is one.
func (r *Row) addJSON(text string) bool {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || !gjson.Valid(text) {
		return false
	}
	r.nested = true
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		r.add(key.Str, jsonText(value))
		return true
	})
	return true
}

// jsonText gives a number as it is written, since a float cannot hold nanoseconds since 1970.
func jsonText(value gjson.Result) string {
	if value.Type == gjson.String {
		return strings.TrimSpace(value.Str)
	}
	return value.Raw
}

// appendKeys lists the plain values within an object, as a.b.
func appendKeys(names []string, prefix string, object gjson.Result) []string {
	const deepest = 4
	object.ForEach(func(key, value gjson.Result) bool {
		if value.IsObject() && strings.Count(prefix, ".") < deepest {
			names = appendKeys(names, prefix+key.Str+".", value)
		} else if value.Type != gjson.JSON {
			names = append(names, prefix+key.Str)
		}
		return len(names) < maxFields
	})
	return names
}

// startsJSON reports whether the lines begin an object, or an array of objects, that spans several.
func startsJSON(head []line) bool {
	for _, l := range head {
		if rest := strings.TrimLeft(l.text, "[ \t"); rest != "" {
			return rest[0] == '{'
		}
	}
	return false
}
