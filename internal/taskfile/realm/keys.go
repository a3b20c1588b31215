//go:build !js

package realm

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"math/big"

	"github.com/dop251/goja"
)

// maxModulusBits bounds the time of one operation, which nothing can interrupt.
const maxModulusBits = 8192

var (
	curves  = map[string]elliptic.Curve{"P-256": elliptic.P256(), "P-384": elliptic.P384(), "P-521": elliptic.P521()}
	hashIDs = map[string]crypto.Hash{"SHA-1": crypto.SHA1, "SHA-256": crypto.SHA256, "SHA-384": crypto.SHA384, "SHA-512": crypto.SHA512}
)

// The page's engine goes without these, for their size.
func init() {
	nativeFunctions["importKey"] = (*Runtime).importKey
	nativeFunctions["generateKey"] = (*Runtime).generateKey
}

// key is an RSA or an ECDSA key. Exactly one of the public ones is set.
type key struct {
	rsa     *rsa.PublicKey
	ecdsa   *ecdsa.PublicKey
	private crypto.Signer // nil for a public key
}

// keyClass is the Key of lib/host.d.ts. lib/subtle.ts has checked the arguments, and what the key may be used for.
var keyClass = &Class[*key]{Name: "Key", Methods: map[string]func(*key, Call) goja.Value{
	"sign": func(k *key, c Call) goja.Value {
		return c.Runtime.bufferOf(k.sign(hashIDs[c.arguments[0].String()], bodyOf(c.arguments[1])))
	},
	"verify": func(k *key, c Call) goja.Value {
		return c.Runtime.Value(k.verify(hashIDs[c.arguments[0].String()], bodyOf(c.arguments[1]), bodyOf(c.arguments[2])))
	},
	"export": func(k *key, c Call) goja.Value { return c.Runtime.bufferOf(k.export(c.arguments[0].String())) },
	"jwk":    func(k *key, c Call) goja.Value { return c.Runtime.Value(k.toJWK()) },
}}

func (r *Runtime) bufferOf(data []byte, err error) goja.Value {
	if err != nil {
		r.Throw(err)
	}
	return r.Value(r.VM.NewArrayBuffer(data))
}

func (r *Runtime) importKey(c Call) goja.Value {
	var parsed any
	var err error
	switch data := bodyOf(c.arguments[1]); c.arguments[0].String() {
	case "spki":
		parsed, err = x509.ParsePKIXPublicKey(data)
	case "pkcs8":
		parsed, err = x509.ParsePKCS8PrivateKey(data)
	case "jwk":
		parsed, err = fromJWK(data)
	default:
		parsed, err = ecdsa.ParseUncompressedPublicKey(curves[c.arguments[2].String()], data)
	}
	return r.keyValue(parsed, err)
}

// generateKey takes a curve's name or a number of bits. Go lets only the first follow a simulated run's seed.
func (r *Runtime) generateKey(c Call) goja.Value {
	curve := curves[c.arguments[0].String()]
	if curve == nil {
		return r.keyValue(rsa.GenerateKey(cryptorand.Reader, int(min(c.arguments[0].ToInteger(), maxModulusBits))))
	}
	for scalar := make([]byte, byteLength(curve)); ; {
		r.randomBytes(scalar)
		scalar[0] >>= 8*len(scalar) - curve.Params().BitSize
		if private, err := ecdsa.ParseRawPrivateKey(curve, scalar); err == nil { // a few are out of range
			return r.keyValue(private, nil)
		}
	}
}

func (r *Runtime) keyValue(parsed any, err error) goja.Value {
	if err != nil {
		r.Throw(err)
	}
	k := &key{}
	if private, ok := parsed.(crypto.Signer); ok {
		k.private, parsed = private, private.Public()
	}
	k.rsa, _ = parsed.(*rsa.PublicKey)
	k.ecdsa, _ = parsed.(*ecdsa.PublicKey)
	switch {
	case k.rsa == nil && k.ecdsa == nil:
		r.Throw(errors.New("it is a key neither of RSA nor of ECDSA"))
	case k.rsa != nil && (k.rsa.N.BitLen() < 1024 || k.rsa.N.BitLen() > maxModulusBits):
		r.Throw(errors.New("an RSA key has from 1,024 to 8,192 bits"))
	}
	return keyClass.Wrap(r, k)
}

func byteLength(curve elliptic.Curve) int { return (curve.Params().BitSize + 7) / 8 }

func digestOf(hash crypto.Hash, data []byte) []byte {
	h := hash.New()
	h.Write(data)
	return h.Sum(nil)
}

// sign draws no random number, so a run repeats. ECDSA's is derived as in RFC 6979.
func (k *key) sign(hash crypto.Hash, data []byte) ([]byte, error) {
	signature, err := k.private.Sign(nil, digestOf(hash, data), hash)
	if err != nil || k.rsa != nil {
		return signature, err
	}
	// Web Crypto writes the two numbers side by side.
	var pair struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(signature, &pair); err != nil {
		return nil, err
	}
	size := byteLength(k.ecdsa.Curve)
	return append(pair.R.FillBytes(make([]byte, size)), pair.S.FillBytes(make([]byte, size))...), nil
}

func (k *key) verify(hash crypto.Hash, signature, data []byte) bool {
	if k.rsa != nil {
		return rsa.VerifyPKCS1v15(k.rsa, hash, digestOf(hash, data), signature) == nil
	}
	size := byteLength(k.ecdsa.Curve)
	return len(signature) == 2*size &&
		ecdsa.Verify(k.ecdsa, digestOf(hash, data), new(big.Int).SetBytes(signature[:size]), new(big.Int).SetBytes(signature[size:]))
}

func (k *key) export(format string) ([]byte, error) {
	switch {
	case format == "pkcs8":
		return x509.MarshalPKCS8PrivateKey(k.private)
	case format == "raw":
		return k.ecdsa.Bytes()
	case k.rsa != nil:
		return x509.MarshalPKIXPublicKey(k.rsa)
	}
	return x509.MarshalPKIXPublicKey(k.ecdsa)
}
