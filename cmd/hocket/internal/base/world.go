package base

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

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

// scratchFlag is --db where every run needs a fresh database.
type scratchFlag bool

const scratchURL = "sqlite::memory:"

func (s *scratchFlag) Set(text string) error {
	*s = text == scratchURL
	if !*s {
		return errors.New("each run needs a fresh database, so write --db " + scratchURL + ", and let the file make its tables")
	}
	return nil
}

func (scratchFlag) String() string { return "" }
func (scratchFlag) Type() string   { return "URL" }

func AddWorldFlags(command *cobra.Command) *WorldFlags {
	f := &WorldFlags{env: AddEnvFlag(command)}
	command.Flags().Var(&f.db, "db", "answer queries from a fresh, real database in each run: "+scratchURL)
	return f
}

func (f *WorldFlags) Apply(options taskfile.Options) taskfile.Options {
	options.Env = f.env
	if f.db {
		options.Scratch = database.NewScratch
	}
	return options
}

// Words gives the flags again, for a command that repeats a run. It shows no value from the environment.
func (f *WorldFlags) Words() (text string) {
	if f.db {
		text = " --db " + scratchURL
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
