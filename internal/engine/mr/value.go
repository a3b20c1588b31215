package mr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/hocket-dev/hocket/internal/engine/mr/shuffle"
)

// Between stages a value is bytes. A string is a quote and then its raw text, with no escapes and
// no closing quote. Any other value is its JSON. No bytes at all mean that there is only a key.

// AppendString appends the encoding of a string value.
func AppendString[Text string | []byte](value []byte, text Text) []byte {
	return append(append(value, '"'), text...)
}

// AppendNumber appends a number as JSON.stringify writes it.
func AppendNumber(value []byte, number float64) []byte {
	if number == math.Trunc(number) && math.Abs(number) <= 1<<53 {
		return strconv.AppendInt(value, int64(number), 10)
	}
	text, err := json.Marshal(number)
	if err != nil {
		return append(value, "null"...)
	}
	return append(value, text...)
}

// Text returns a value as it prints, and whether it is a string.
func Text(value []byte) (text []byte, isString bool) {
	if len(value) > 0 && value[0] == '"' {
		return value[1:], true
	}
	return value, false
}

// Number decodes a value, if it is a number.
func Number(value []byte) (float64, bool) {
	if len(value) == 0 || value[0] != '-' && value[0]-'0' > 9 {
		return 0, false
	}
	whole := 0
	for i, digit := range value {
		if digit-'0' > 9 || i == 9 {
			number, err := strconv.ParseFloat(string(value), 64)
			return number, err == nil
		}
		whole = 10*whole + int(digit-'0')
	}
	return float64(whole), true
}

// AppendJSON appends a value as JSON.
func AppendJSON(out, value []byte) []byte {
	text, isString := Text(value)
	if len(value) == 0 {
		return append(out, "null"...)
	} else if !isString {
		return append(out, text...)
	}
	return appendQuoted(out, text)
}

func appendQuoted(out, text []byte) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(string(text)) // a string always encodes
	return buffer.Bytes()[:buffer.Len()-1]
}

// Excerpt shortens users' data for a message or a picture.
func Excerpt(text []byte) string {
	end := 80
	if len(text) <= end {
		return string(text)
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return string(text[:end]) + "…"
}

// PerKey makes a stage of a function that appends one value for a key to result. If it returns
// nil, the key is left out.
func PerKey(name string, fn func(key []byte, values shuffle.Groups, result []byte) ([]byte, error)) Stage {
	return func(_ *Task, in shuffle.Groups, out shuffle.Sink) error {
		buffer := make([]byte, 0, 64)
		for key, ok := in.NextKey(); ok; key, ok = in.NextKey() {
			result, err := fn(key, in, buffer[:0])
			if err != nil {
				return Permanent(fmt.Errorf("%s of the key %q: %w", name, Excerpt(key), err))
			}
			if result == nil {
				continue
			}
			if err := out(key, result); err != nil {
				return err
			}
			buffer = result
		}
		return in.Err()
	}
}
