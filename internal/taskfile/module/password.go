package module

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/engine/simpool"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

const (
	// hashTime is what a load test takes argon2id to cost.
	hashTime        = 40 * time.Millisecond
	simulatedPrefix = "$simulated$"
)

var passwordFunctions = functions{
	"hashPassword": func(r *Run, c realm.Call) goja.Value {
		password := c.Argument(0, "password").Text()
		return c.Operation(r.withPasswords("hashPassword", func(ctx context.Context, p taskfile.Passwords) (any, error) {
			return p.Hash(ctx, password)
		}))
	},
	"verifyPassword": func(r *Run, c realm.Call) goja.Value {
		password, hash := c.Argument(0, "password").Text(), c.Argument(1, "hash").Text()
		return c.Operation(r.withPasswords("verifyPassword", func(ctx context.Context, p taskfile.Passwords) (any, error) {
			return p.Verify(ctx, password, hash)
		}))
	},
}

func (r *Run) withPasswords(name string, use func(context.Context, taskfile.Passwords) (any, error)) *kernel.Op {
	call := func(ctx context.Context, passwords taskfile.Passwords) (any, error) {
		value, err := use(ctx, passwords)
		if err != nil {
			return nil, kernel.NewError("Error", "%s: %v", name, err)
		}
		return value, nil
	}
	if real := r.Options.Real; real != nil {
		passwords := offered(r, real.Passwords, "hashing of passwords")
		return real.Background(name, "argon2id", func(ctx context.Context) (any, error) { return call(ctx, passwords) })
	}
	return kernel.Lazy(func(t *kernel.Task) *kernel.Op {
		wait := &kernel.Op{Name: name}
		if simpool.Serving(t) {
			wait = kernel.Sleep(hashTime)
		}
		return kernel.AndThen(wait, func(*kernel.Task, any) *kernel.Op {
			return kernel.Done(call(context.Background(), simulatedPasswords{r}))
		})
	})
}

// simulatedPasswords is a cheap stand-in, whose hashes a real run refuses. They are salted too, so
// that a program which compares two hashes fails here as it would for real.
type simulatedPasswords struct{ run *Run }

func (p simulatedPasswords) Hash(_ context.Context, password string) (string, error) {
	return simulatedHash(fmt.Sprintf("%08x", uint32(p.run.Uniform()*(1<<32))), password), nil
}

func (simulatedPasswords) Verify(_ context.Context, password, hash string) (bool, error) {
	rest, ok := strings.CutPrefix(hash, simulatedPrefix)
	if !ok {
		return false, fmt.Errorf("a simulated run can check only a hash that its own hashPassword gave, which starts with %s", simulatedPrefix)
	}
	salt, _, _ := strings.Cut(rest, "$")
	return hash == simulatedHash(salt, password), nil
}

func simulatedHash(salt, password string) string {
	return fmt.Sprintf("%s%s$%x", simulatedPrefix, salt, sha256.Sum256([]byte(salt+password)))
}
