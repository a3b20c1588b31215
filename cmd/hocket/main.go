// Command hocket runs task files: on a virtual clock to watch, search and size them, and for real.
//
// Each command has a folder in internal, with only its flags, wiring and printing. The tests here run
// the whole program.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/explorecmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/jobscmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/mapreducecmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/parallelcmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/playcmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/runcmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/servecmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/sizecmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/startcmd"
	"github.com/hocket-dev/hocket/cmd/hocket/internal/workercmd"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "hocket",
		Short: "See, test and run concurrent work",
		Long: `Hocket runs concurrent JavaScript and TypeScript: async code as it is, or generators that stand
for threads. Watch it run, search its schedules for races, size its pools, then run it for real.
To search an application on its own database from its tests, use Hocket's npm package.`,
		Example: `  hocket examples lost-update > race.ts
  hocket run race.ts --lanes
  hocket explore race.ts
  hocket play race.ts`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddGroup(
		&cobra.Group{ID: base.GroupSimulate, Title: "Watch, search and size:"},
		&cobra.Group{ID: base.GroupReal, Title: "Run for real:"},
		&cobra.Group{ID: base.GroupStart, Title: "Get started:"},
	)
	root.SetHelpCommandGroupID(base.GroupStart)
	root.SetCompletionCommandGroupID(base.GroupStart)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", base.FlagError(err), command.CommandPath())
	})
	root.AddCommand(
		runcmd.Command(), explorecmd.Command(), sizecmd.Sweep(), sizecmd.Size(), playcmd.Command(),
		parallelcmd.Command(version()), servecmd.Command(), mapreducecmd.Command(), workercmd.Command(), jobscmd.Command(),
		startcmd.Init(), startcmd.Examples(), versionCommand(),
	)
	return root
}

func main() {
	err := newRoot().Execute()
	if err == nil {
		return
	}
	exit := base.ExitError{Status: base.ExitUsage, Err: err}
	errors.As(err, &exit)
	if exit.Err != nil {
		fmt.Fprintln(os.Stderr, "hocket:", exit.Err)
	}
	os.Exit(exit.Status)
}

// release is set by build.sh, with -ldflags -X.
var release string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		GroupID: base.GroupStart,
		Short:   "Print the version",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { fmt.Println("hocket version", version()) },
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
