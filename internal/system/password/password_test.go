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
