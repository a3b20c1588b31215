package password

import (
	"strings"
	"testing"
)

// reference is what the command of the reference implementation gives for "password" and the salt "somesalt".
const reference = "$argon2id$v=19$m=256,t=2,p=1$c29tZXNhbHQ$nf65EOgLrQMR/uIPnA4rEsF5h7TKyQwu9U1bMCHGi/4"

func TestOnlyTheRightPasswordFitsAHash(t *testing.T) {
	own, err := Argon2id{}.Hash(t.Context(), "password")
	again, _ := Argon2id{}.Hash(t.Context(), "password")
	if err != nil || own == again || !strings.HasPrefix(own, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Fatalf("got %s and %s, %v", own, again, err)
	}
	for _, hash := range []string{own, reference, strings.Replace(reference, "t=2,p=1", "p=1,t=2", 1)} {
		for password, want := range map[string]bool{"password": true, "Password": false} {
			if got, err := (Argon2id{}).Verify(t.Context(), password, hash); got != want || err != nil {
				t.Errorf("%s with %s: got %v, %v", hash, password, got, err)
			}
		}
	}
}

func TestAMalformedOrCostlyHashIsAnError(t *testing.T) {
	for old, changed := range map[string]string{
		reference: "", "argon2id": "argon2i", "m=256": "m=4000000000", "t=2": "t=4000000000", "p=1": "p=0", ",t=2": ",x=2",
		"nf65EOgLrQMR/uIPnA4rEsF5h7TKyQwu9U1bMCHGi/4": "",
	} {
		if fits, err := (Argon2id{}).Verify(t.Context(), "password", strings.Replace(reference, old, changed, 1)); fits || err == nil {
			t.Errorf("%q for %q: got %v, %v", changed, old, fits, err)
		}
	}
}

// The hashes are from the C library's crypt.
func TestBcryptHashesAreChecked(t *testing.T) {
	const short, long = "$2b$04$abcdefghijklmnopqrstuughE8Ev8uGFaUgY2cNEySvxngrb/Jzdm", "$2y$04$abcdefghijklmnopqrstuuKiIlCeXB6chNXkLyAo8C7XcLPzh6zUe"
	for _, c := range []struct {
		password, hash string
		fits, fails    bool
	}{
		{"password", short, true, false}, {"Password", short, false, false}, {strings.Repeat("é", 50), long, true, false},
		{"password", short[:59], false, true}, {"password", strings.Replace(short, "$04$", "$31$", 1), false, true},
	} {
		if fits, err := (Argon2id{}).Verify(t.Context(), c.password, c.hash); fits != c.fits || (err != nil) != c.fails {
			t.Errorf("%s with %s: got %v, %v", c.hash, c.password, fits, err)
		}
	}
}
