package main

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

// envFlag is --env: the variables that a task file may read.
type envFlag map[string]string

func addEnvFlag(command *cobra.Command) envFlag {
	env := envFlag{}
	command.Flags().Var(env, "env", "put a variable of the environment, or NAME=VALUE, in process.env; may be repeated")
	return env
}

func (e envFlag) Set(text string) error {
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

func (envFlag) String() string { return "" }
func (envFlag) Type() string   { return "NAME" }

// worldFlags give run and explore what a served file expects to find.
type worldFlags struct {
	env envFlag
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

func addWorldFlags(command *cobra.Command) *worldFlags {
	f := &worldFlags{env: addEnvFlag(command)}
	command.Flags().Var(&f.db, "db", "answer queries from a fresh, real database in each run: "+scratchURL)
	return f
}

func (f *worldFlags) apply(options taskfile.Options) taskfile.Options {
	options.Env = f.env
	if f.db {
		options.Scratch = database.NewScratch
	}
	return options
}

// words gives the flags again, for a command that repeats a run. It shows no value from the environment.
func (f *worldFlags) words() (text string) {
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
