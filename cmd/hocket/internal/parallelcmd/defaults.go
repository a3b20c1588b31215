package parallelcmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/shell"

	"github.com/hocket-dev/hocket/internal/engine/decode"
)

// withDefaults reads the flags as GNU parallel does: first those of its config file or of the profiles,
// then $PARALLEL, then args, of which given is made. It returns them with the words of the command.
func withDefaults(given *parallelFlags, args []string) (*parallelFlags, []string, error) {
	if given.plain {
		return given, given.set.Args(), nil
	}
	defaults, err := readProfiles(given.profiles)
	if err != nil {
		return nil, nil, err
	}
	set := pflag.NewFlagSet("parallel", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags := addParallelFlags(set)
	var command []string
	for _, d := range append(defaults, defaultFlags{"$PARALLEL", os.Getenv("PARALLEL")}) {
		words, err := shell.Fields(d.text, nil)
		if err == nil {
			err = set.Parse(words)
		}
		if err == nil && len(flags.profiles) > 0 {
			err = errors.New("--profile works only on the command line")
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w; --plain leaves that unread", d.place, explainParallelFlag(err))
		}
		if len(words) > 0 {
			command = append(command, set.Args()...)
		}
	}
	err = set.Parse(args)
	return flags, slices.Concat(command, set.Args()), err
}

type defaultFlags struct{ place, text string }

func readProfiles(names []string) (defaults []defaultFlags, _ error) {
	home, _ := os.UserHomeDir() // without one there are no profiles
	folder := cmp.Or(os.Getenv("PARALLEL_HOME"), filepath.Join(home, ".parallel"))
	optional := len(names) == 0
	if optional && filepath.IsAbs(folder) {
		names = []string{"config"}
	}
	for _, path := range names {
		if !strings.Contains(path, "/") {
			path = filepath.Join(folder, path)
		}
		text, err := os.ReadFile(path)
		if err != nil && (!optional || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("cannot read the profile: %w", err)
		}
		defaults = append(defaults, defaultFlags{path, decode.TrimMark(string(text))})
	}
	return defaults, nil
}
