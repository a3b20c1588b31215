package team

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Pack appends what each of pointers points to. Unlike JSON or gob it takes unexported fields too, and
// keeps nil apart from empty and from zero, so that a copy stays exact as its type gains fields. It is
// for instances of one build alone. It panics on a function, channel or interface that is not nil.
func Pack(data []byte, pointers ...any) []byte {
	for _, pointer := range pointers {
		data = pack(data, reflect.ValueOf(pointer).Elem())
	}
	return data
}

// Unpack is the reverse of [Pack], into zero values. It gives what follows them in data.
func Unpack(data []byte, pointers ...any) []byte {
	for _, pointer := range pointers {
		data = unpack(data, reflect.ValueOf(pointer).Elem())
	}
	return data
}

func pack(data []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case isFlat(v.Type()):
		return append(data, memory(v.Addr().UnsafePointer(), v.Type(), 1)...)
	case kind == reflect.String:
		return append(binary.AppendUvarint(data, uint64(v.Len())), v.String()...)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			data = pack(data, field(v, i))
		}
		return data
	case v.IsNil():
		return append(data, 0)
	case kind == reflect.Pointer:
		return pack(append(data, 1), v.Elem())
	}
	data = binary.AppendUvarint(data, uint64(v.Len())+1)
	switch {
	case v.Kind() == reflect.Map:
		for key, value := range v.Seq2() {
			data = pack(pack(data, addressable(key)), addressable(value))
		}
	case isFlat(v.Type().Elem()):
		data = append(data, memory(v.UnsafePointer(), v.Type().Elem(), v.Len())...)
	default:
		for i := range v.Len() {
			data = pack(data, v.Index(i))
		}
	}
	return data
}

func unpack(data []byte, v reflect.Value) []byte {
	if isFlat(v.Type()) {
		return data[copy(memory(v.Addr().UnsafePointer(), v.Type(), 1), data):]
	} else if v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			data = unpack(data, field(v, i))
		}
		return data
	}
	n, size := binary.Uvarint(data)
	data = data[size:]
	switch {
	case v.Kind() == reflect.String:
		v.SetString(string(data[:n]))
		return data[n:]
	case n == 0:
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return unpack(data, v.Elem())
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range n - 1 {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			data = unpack(unpack(data, key), value)
			v.SetMapIndex(key, value)
		}
	default:
		v.Set(reflect.MakeSlice(v.Type(), int(n-1), int(n-1)))
		if isFlat(v.Type().Elem()) {
			return data[copy(memory(v.UnsafePointer(), v.Type().Elem(), v.Len()), data):]
		}
		for i := range v.Len() {
			data = unpack(data, v.Index(i))
		}
	}
	return data
}

// isFlat says whether a type holds only numbers and booleans, so that its bytes are all there is to it.
func isFlat(t reflect.Type) bool {
	if t.Kind() == reflect.Array {
		return isFlat(t.Elem())
	} else if t.Kind() != reflect.Struct {
		return t.Kind() <= reflect.Complex128
	}
	known, ok := flatStructs.Load(t)
	if !ok {
		known = !slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return !isFlat(f.Type) })
		flatStructs.Store(t, known)
	}
	return known.(bool)
}

var flatStructs sync.Map

func memory(start unsafe.Pointer, t reflect.Type, count int) []byte {
	return unsafe.Slice((*byte)(start), int(t.Size())*count)
}

// field gives a field that can be read and set, also an unexported one.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
