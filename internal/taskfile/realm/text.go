package realm

import (
	"bytes"

	"github.com/dop251/goja"
	"golang.org/x/text/collate"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// encodings are those of TextDecoder, and the one of atob.
var encodings = map[string]encoding.Encoding{
	"utf-8":        unicode.UTF8,
	"utf-16le":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf-16be":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"windows-1252": charmap.Windows1252,
	"bytes":        charmap.ISO8859_1,
}

func (r *Runtime) encodeText(c Call) goja.Value {
	return r.Value(r.VM.NewArrayBuffer([]byte(c.Argument(0, "text").Text())))
}

func (r *Runtime) decodeText(c Call) goja.Value {
	source, code := c.arguments[0].Export().([]byte), encodings[c.arguments[1].String()]
	text := make([]byte, 3*len(source)+4) // a byte gives at most U+FFFD, and the decoder wants room for one more
	written, used, _ := code.NewDecoder().Transform(text, source, c.arguments[2].ToBoolean())
	valid := !bytes.ContainsRune(text[:written], '\ufffd')
	if !valid { // the bytes may spell that very character
		again, _ := code.NewEncoder().Bytes(text[:written])
		valid = bytes.Equal(again, source[:used])
	}
	return r.VM.NewArray(string(text[:written]), used, valid)
}

// widthOf counts the columns that text takes on a terminal.
func widthOf(text string) (columns int) {
	for _, c := range text {
		switch {
		case c >= 0x300 && c <= 0x36f || c >= 0x200b && c <= 0x200f || c >= 0xfe00 && c <= 0xfe0f: // accents and joiners
		case c >= 0x2e80 && c <= 0xd7a3 || c >= 0xff01 && c <= 0xff60 || c >= 0x1f300: // East Asian scripts and emoji
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

// collator gives a function that compares two texts by the settings in a language tag.
func (r *Runtime) collator(c Call) goja.Value {
	order := collate.New(language.Make(c.arguments[0].String()))
	return r.Function("compare", func(c Call) goja.Value {
		return r.Value(order.CompareString(norm.NFD.String(c.arguments[0].String()), norm.NFD.String(c.arguments[1].String())))
	})
}
