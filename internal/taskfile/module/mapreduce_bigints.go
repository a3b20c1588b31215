package module

import (
	"crypto/rand"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/mr"
)

// JSON.parse would round a long whole number, so that two ids become one, and JSON.stringify refuses a
// BigInt. Such a number passes through both as a string that begins with this mark. No program sees it.
var bigMark = sync.OnceValue(rand.Text)

var markedBigInt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"` + bigMark() + `(-?\d+)"`) })

// parseJSON is JSON.parse, but gives a BigInt for each long whole number that asBig accepts. It may throw.
func (c valueCodec) parseJSON(json string, asBig func(digits string) bool) (goja.Value, error) {
	var marked strings.Builder
	copied := 0
	for start, end := range mr.LongIntegers(json) {
		if asBig(json[start:end]) {
			marked.WriteString(json[copied:start] + `"` + bigMark() + json[start:end] + `"`)
			copied = end
		}
	}
	if copied == 0 {
		return c.Call(c.parse, c.VM.ToValue(json))
	}
	return c.Call(c.parse, c.VM.ToValue(marked.String()+json[copied:]), c.VM.ToValue(c.reviveBigInt))
}

func (c valueCodec) reviveBigInt(call goja.FunctionCall) goja.Value {
	part := call.Argument(1)
	if goja.IsString(part) {
		if digits, marked := strings.CutPrefix(part.String(), bigMark()); marked {
			number, _ := new(big.Int).SetString(digits, 10)
			return c.VM.ToValue(number)
		}
	}
	return part
}
