package mapreduce

import (
	"cmp"
	"encoding"
	"encoding/json"
	"iter"
	"reflect"
	"strconv"

	"github.com/hocket-dev/hocket/internal/engine/mr"
	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
	"github.com/hocket-dev/hocket/internal/engine/record"
)

// compile turns the typed job into one on bytes.
func (j Job[V, R]) compile() mr.Job {
	job := mr.Job{Map: j.mapSplit, Reduce: stage("reduce", j.Reduce)}
	if j.Combine != nil {
		job.Combine = stage("combine", j.foldAll)
	}
	return job
}

func (j Job[V, R]) mapSplit(task *mr.MapTask) error {
	// An error in writing pairs out is the task's to report. encodeErr is about the values.
	var encodeErr error
	appendValue := func(out []byte, value V) []byte {
		out, err := encode(out, value)
		encodeErr = cmp.Or(encodeErr, err)
		return out
	}
	var encoded []byte
	emit := func(key string, value V) {
		encoded = appendValue(encoded[:0], value)
		_ = task.Emit(key, encoded)
	}
	if j.Combine != nil && foldsInPlace(reflect.TypeFor[V]()) {
		fold := mr.Fold(task, j.Combine, appendValue)
		emit = func(key string, value V) { _ = fold(key, value) }
	}
	err := task.Records(func(line *record.Reader) (err error) {
		defer recoverInto(&err)
		err = j.Map(line.File(), line.Text(), emit)
		return cmp.Or(err, encodeErr)
	})
	if err == nil {
		err = task.Flush()
	}
	return cmp.Or(err, mr.Permanent(encodeErr))
}

func (j Job[V, R]) foldAll(_ string, values iter.Seq[V]) (folded V, _ error) {
	first := true
	for value := range values {
		if !first {
			value = j.Combine(folded, value)
		}
		folded, first = value, false
	}
	return folded, nil
}

// foldsInPlace reports whether values of a type have a fixed size and no hidden fields, so that
// keeping one is the same as keeping its JSON.
func foldsInPlace(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return foldsInPlace(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if !t.Field(i).IsExported() || !foldsInPlace(t.Field(i).Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() <= reflect.Float64
	}
}

// opaqueStruct finds, within a type, a struct of which JSON would keep nothing, or returns nil.
func opaqueStruct(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	pointer := reflect.PointerTo(t)
	if seen[t] || pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Array, reflect.Slice, reflect.Map, reflect.Pointer:
		return opaqueStruct(t.Elem(), seen)
	case reflect.Struct:
		opaque := t.NumField() > 0
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				if inner := opaqueStruct(field.Type, seen); inner != nil {
					return inner
				}
				opaque = false
			}
		}
		if opaque {
			return t
		}
	}
	return nil
}

func stage[V, R any](name string, fn func(string, iter.Seq[V]) (R, error)) mr.Stage {
	var groups shuffle.Groups
	var decodeErr error
	values := func(yield func(V) bool) {
		for encoded, ok := groups.NextValue(); ok; encoded, ok = groups.NextValue() {
			var value V
			value, decodeErr = decode[V](encoded)
			if decodeErr != nil || !yield(value) {
				return
			}
		}
	}
	return mr.PerKey(name, func(key []byte, in shuffle.Groups, out []byte) (_ []byte, err error) {
		defer recoverInto(&err)
		groups = in
		result, err := fn(string(key), values)
		err = cmp.Or(decodeErr, err)
		if err != nil {
			return nil, err
		}
		return encode(out, result)
	})
}

func encode[V any](out []byte, value V) ([]byte, error) {
	switch source := any(&value).(type) {
	case *int:
		return strconv.AppendInt(out, int64(*source), 10), nil
	case *int64:
		return strconv.AppendInt(out, *source, 10), nil
	case *string:
		return mr.AppendString(out, *source), nil
	}
	return encodeJSON(out, value)
}

// encodeJSON and decodeJSON stand apart so that only their values move to the heap.
func encodeJSON[V any](out []byte, value V) ([]byte, error) {
	text, err := json.Marshal(&value)
	return append(out, text...), err
}

func decode[V any](encoded []byte) (value V, err error) {
	switch target := any(&value).(type) {
	case *int:
		*target, err = strconv.Atoi(string(encoded))
	case *int64:
		*target, err = strconv.ParseInt(string(encoded), 10, 64)
	case *string:
		text, _ := mr.Text(encoded)
		*target = string(text)
	default:
		return decodeJSON[V](encoded)
	}
	return value, err
}

func decodeJSON[V any](encoded []byte) (value V, err error) {
	err = json.Unmarshal(encoded, &value)
	return value, err
}
