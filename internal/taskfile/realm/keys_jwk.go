//go:build !js

package realm

import (
	"crypto/ecdsa"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strings"
)

// jwk is the numbers of a JSON Web Key. lib/subtle.ts sees to its other members.
type jwk struct {
	Type  string    `json:"kty"`
	N     base64URL `json:"n,omitempty"`
	E     base64URL `json:"e,omitempty"`
	X     base64URL `json:"x,omitempty"`
	Y     base64URL `json:"y,omitempty"`
	Curve string    `json:"crv,omitempty"`
	D     base64URL `json:"d,omitempty"`
	P     base64URL `json:"p,omitempty"`
	Q     base64URL `json:"q,omitempty"`
	DP    base64URL `json:"dp,omitempty"`
	DQ    base64URL `json:"dq,omitempty"`
	QI    base64URL `json:"qi,omitempty"`
}

type base64URL []byte

func (b base64URL) MarshalText() ([]byte, error) {
	return base64.RawURLEncoding.AppendEncode(nil, b), nil
}

func (b *base64URL) UnmarshalText(text []byte) (err error) {
	*b, err = base64.RawURLEncoding.DecodeString(strings.TrimRight(string(text), "="))
	return err
}

func (b base64URL) number() *big.Int { return new(big.Int).SetBytes(b) }

func fromJWK(text []byte) (any, error) {
	var j jwk
	if err := json.Unmarshal(text, &j); err != nil {
		return nil, err
	}
	if j.Type == "RSA" {
		return j.rsaKey()
	}
	curve := curves[j.Curve]
	if j.Type != "EC" || curve == nil {
		return nil, errors.New(`its "kty" or its "crv" is unknown`)
	}
	public, err := ecdsa.ParseUncompressedPublicKey(curve, slices.Concat([]byte{4}, j.X, j.Y))
	if err != nil || j.D == nil {
		return public, err
	}
	private, err := ecdsa.ParseRawPrivateKey(curve, j.D)
	if err == nil && !public.Equal(private.Public()) {
		err = errors.New(`its "d" does not belong to its "x" and "y"`)
	}
	return private, err
}

func (j *jwk) rsaKey() (any, error) {
	if len(j.E) == 0 || j.E.number().BitLen() > 31 || len(j.N) > maxModulusBits/8+1 || len(j.P)+len(j.Q)+len(j.D) > 3*len(j.N) {
		return nil, errors.New("one of its numbers is missing or too big")
	}
	public := rsa.PublicKey{N: j.N.number(), E: int(j.E.number().Int64())}
	if j.D == nil {
		return &public, nil
	}
	private := &rsa.PrivateKey{PublicKey: public, D: j.D.number(), Primes: []*big.Int{j.P.number(), j.Q.number()}}
	private.Precompute()
	return private, private.Validate()
}

func (k *key) toJWK() string {
	var j jwk
	if k.rsa != nil {
		j = jwk{Type: "RSA", N: k.rsa.N.Bytes(), E: big.NewInt(int64(k.rsa.E)).Bytes()}
	} else {
		point, _ := k.ecdsa.Bytes() // it was checked when it was made
		size := len(point) / 2
		j = jwk{Type: "EC", Curve: k.ecdsa.Params().Name, X: point[1 : 1+size], Y: point[1+size:]}
	}
	switch private := k.private.(type) {
	case *rsa.PrivateKey:
		j.D, j.P, j.Q = private.D.Bytes(), private.Primes[0].Bytes(), private.Primes[1].Bytes()
		j.DP, j.DQ, j.QI = private.Precomputed.Dp.Bytes(), private.Precomputed.Dq.Bytes(), private.Precomputed.Qinv.Bytes()
	case *ecdsa.PrivateKey:
		j.D, _ = private.Bytes()
	}
	text, _ := json.Marshal(j)
	return string(text)
}
