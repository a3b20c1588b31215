package base

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hocket-dev/hocket/internal/system/database"
	"github.com/hocket-dev/hocket/internal/taskfile"
)

// EnvFlag is --env: the variables that a task file may read.
type EnvFlag map[string]string

func AddEnvFlag(command *cobra.Command) EnvFlag {
	env := EnvFlag{}
	command.Flags().Var(env, "env", "put a variable of the environment, or NAME=VALUE, in process.env; may be repeated")
	return env
}

func (e EnvFlag) Set(text string) error {
	name, value, known := strings.Cut(text, "=")
	if name == "" {
		return errors.New("write it as NAME or NAME=VALUE")
	}
	if !known {
		value, known = os.LookupEnv(name)
		if !known {
			return fmt.Errorf("%s is not in the environment; export it, or write --env %[1]s=VALUE", name)
		}
	}
	e[name] = value
	return nil
}

func (EnvFlag) String() string { return "" }
func (EnvFlag) Type() string   { return "NAME" }

// WorldFlags give run and explore what a served file expects to find.
type WorldFlags struct {
	env EnvFlag
	db  scratchFlag
}

// scratchFlag is --db where every run needs a fresh database. Its zero value is none.
type scratchFlag struct {
	url database.URL
	// text is read in Apply, since cobra's errors would quote a password.
	text string
}

const scratchURL = "sqlite::memory:"

func AddWorldFlags(command *cobra.Command) *WorldFlags {
	f := &WorldFlags{env: AddEnvFlag(command)}
	command.Flags().StringVar(&f.db.text, "db", "", "answer queries from a fresh, real database in each run: "+scratchURL+", or a scratch schema at the `URL` of PostgreSQL or MySQL")
	return f
}

// Apply gives options the environment and the database. Call done afterwards, which drops a scratch schema.
func (f *WorldFlags) Apply(options *taskfile.Options) (done func(), err error) {
	options.Env = f.env
	if f.db.text == "" {
		return func() {}, nil
	}
	f.db.url, err = database.ParseURL(f.db.text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--db: %w", err)
	case f.db.url.InMemory():
		options.Scratch = database.NewScratch
		return func() {}, nil
	case f.db.url.Kind == database.SQLite:
		return nil, errors.New("each run needs a fresh database, so write --db " + scratchURL + ", and let the file make its tables")
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTime)
	defer cancel()
	server, err := database.OpenScratchServer(ctx, f.db.url)
	if err != nil {
		return nil, err
	}
	options.ScratchServer = server
	return func() {
		if err := server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "hocket:", err)
		}
	}, nil
}

const connectTime = 10 * time.Second

// Words gives the flags again, for a command that repeats a run. It shows no password, and no value from the environment.
func (f *WorldFlags) Words() (text string) {
	if f.db.text != "" {
		word, _ := syntax.Quote(f.db.url.String(), syntax.LangBash)
		text = " --db " + word
	}
	for _, name := range slices.Sorted(maps.Keys(f.env)) {
		if value, set := os.LookupEnv(name); !set || value != f.env[name] {
			name += "=" + f.env[name]
		}
		word, _ := syntax.Quote(name, syntax.LangBash) // an argument has no NUL
		text += " --env " + word
	}
	return text
}
