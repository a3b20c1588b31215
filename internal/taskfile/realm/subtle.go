package realm

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"

	"github.com/dop251/goja"
)

// hashes are those of lib/subtle.ts, which has checked the arguments of the functions below.
var hashes = map[string]func() hash.Hash{
	"SHA-1": sha1.New, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New,
}

func (r *Runtime) digest(c Call) goja.Value {
	return r.sum(hashes[c.arguments[0].String()](), c.arguments[1])
}

func (r *Runtime) hmac(c Call) goja.Value {
	return r.sum(hmac.New(hashes[c.arguments[0].String()], bodyOf(c.arguments[1])), c.arguments[2])
}

func (r *Runtime) sum(h hash.Hash, data goja.Value) goja.Value {
	h.Write(bodyOf(data))
	return r.Value(r.VM.NewArrayBuffer(h.Sum(nil)))
}

// sameBytes takes a time that does not tell where they differ.
func (r *Runtime) sameBytes(c Call) goja.Value {
	return r.Value(hmac.Equal(bodyOf(c.arguments[0]), bodyOf(c.arguments[1])))
}
