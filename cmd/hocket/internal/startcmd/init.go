// Package startcmd is `hocket init` and `hocket examples`.
package startcmd

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/internal/cli/console"
	"github.com/hocket-dev/hocket/internal/cli/starter"
)

// keptAdvice says what to do about a file that differs from the one that init would write.
var keptAdvice = map[string]string{
	starter.Types: ", which differs from this release's; to renew it, delete it and run this again",
	starter.Config: `; it should include hocket.d.ts, and have a "target" of ES2023 or later` +
		`, and "WebWorker" or "DOM" in its "lib" unless it has Node's types`,
}

func Init() *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		GroupID: base.GroupStart,
		Short:   "Write a starter file, and the types for your editor",
		Long: `Write tasks.ts, a task file to start from, and hocket.d.ts and tsconfig.json, with which an
editor completes and checks task files. They go into DIR, or the current folder. A file that is
already there is never overwritten.`,
		Example: `  hocket init
  hocket init kitchen && hocket run kitchen/tasks.ts`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(_ *cobra.Command, args []string) error {
			return base.Failed(initFolder(filepath.Clean(filepath.Join(args...))))
		},
	}
}

func initFolder(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fmt.Errorf("cannot make the folder %s: %w", folder, err)
	}
	for _, file := range starter.Files() {
		outcome, err := file.Create(folder)
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", file.Name, err)
		}
		path := console.Safe(filepath.Join(folder, file.Name))
		switch outcome {
		case starter.Written:
			fmt.Fprintln(os.Stderr, "wrote", path)
		case starter.Same:
			fmt.Fprintln(os.Stderr, "kept", path)
		case starter.Different:
			fmt.Fprintln(os.Stderr, "kept your", path+keptAdvice[file.Name])
		}
	}
	if word, err := syntax.Quote(filepath.Join(folder, starter.TaskFile), syntax.LangBash); err == nil {
		fmt.Fprintf(os.Stderr, "next: hocket run %s, or hocket play %s\n", word, word)
	}
	return nil
}
