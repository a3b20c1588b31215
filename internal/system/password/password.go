// Package password hashes and checks passwords with argon2id, in the PHC string format that other
// libraries read and write. It also checks the bcrypt hashes that an older site has stored.
package password

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/sync/semaphore"
)

const (
	saltSize, keySize = 16, 32
	costFormat        = "m=%d,t=%d,p=%d"
	// A stored hash names its own cost. These bound it, in KiB and in KiB times passes.
	maxMemory, maxWork = 256 << 10, 4 << 20
	// maxBcryptCost is some seconds of work.
	maxBcryptCost = 16
	// bcrypt ignores what follows so many bytes.
	bcryptLength = 72
)

type cost struct {
	memory, passes uint32
	lanes          uint8
}

// usual is 19 MiB and two passes.
var usual = cost{memory: 19 << 10, passes: 2, lanes: 1}

// cores lets no more hashes run than can make progress, so that a flood of logins takes time and not memory.
var cores = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))

var errMalformed = errors.New("the hash is not a whole one of argon2id ($argon2id$v=19$…) or of bcrypt ($2a$…, $2b$… or $2y$…)")

var bcryptHash = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`)

// Argon2id is safe for concurrent use. A context ends only the wait for a core.
type Argon2id struct{}

// Hash gives a string with the cost, a random salt and the key.
func (Argon2id) Hash(ctx context.Context, password string) (string, error) {
	salt := make([]byte, saltSize)
	rand.Read(salt)
	key, err := usual.derive(ctx, password, salt, keySize)
	if err != nil {
		return "", err
	}
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+costFormat+"$%s$%s", usual.memory, usual.passes, usual.lanes, encode(salt), encode(key)), nil
}

// Verify reports whether hash was made from password.
func (Argon2id) Verify(ctx context.Context, password, hash string) (bool, error) {
	if bcryptHash.MatchString(hash) {
		return verifyBcrypt(ctx, password, hash)
	}
	rest, known := strings.CutPrefix(hash, "$argon2id$v=19$")
	parts := strings.Split(rest, "$")
	if !known || len(parts) != 3 {
		return false, errMalformed
	}
	var c cost
	fields := map[string]any{"m": &c.memory, "t": &c.passes, "p": &c.lanes} // libraries differ in their order
	for field := range strings.SplitSeq(parts[0], ",") {
		name, value, _ := strings.Cut(field, "=")
		if fields[name] == nil {
			return false, errMalformed
		} else if _, err := fmt.Sscan(value, fields[name]); err != nil {
			return false, errMalformed
		}
	}
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[1])
	want, keyErr := base64.RawStdEncoding.DecodeString(parts[2])
	switch {
	case saltErr != nil || keyErr != nil || len(want) < 12 || c.memory == 0 || c.passes == 0 || c.lanes == 0:
		return false, errMalformed
	case c.memory > maxMemory || uint64(c.memory)*uint64(c.passes) > maxWork:
		return false, errors.New("the hash asks for over 256 MiB, or for over 4 GiB in all its passes")
	}
	got, err := c.derive(ctx, password, salt, len(want))
	return err == nil && subtle.ConstantTimeCompare(got, want) == 1, err
}

func verifyBcrypt(ctx context.Context, password, hash string) (bool, error) {
	if cost, err := bcrypt.Cost([]byte(hash)); err != nil || cost > maxBcryptCost {
		return false, fmt.Errorf("the cost of a bcrypt hash must be from %d to %d", bcrypt.MinCost, maxBcryptCost)
	}
	if err := cores.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer cores.Release(1)
	err := bcrypt.CompareHashAndPassword([]byte(hash), []byte(password[:min(len(password), bcryptLength)]))
	if errors.Is(err, bcrypt.ErrMismatchedHashAndPassword) {
		return false, nil
	}
	return err == nil, err
}

func (c cost) derive(ctx context.Context, password string, salt []byte, size int) ([]byte, error) {
	if err := cores.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer cores.Release(1)
	return argon2.IDKey([]byte(password), salt, c.passes, c.memory, c.lanes, uint32(size)), nil
}
