package startcmd

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hocket-dev/hocket/cmd/hocket/internal/base"
	"github.com/hocket-dev/hocket/examples"
	"github.com/hocket-dev/hocket/internal/cli/console"
)

func Examples() *cobra.Command {
	return &cobra.Command{
		Use:     "examples [NAME]",
		GroupID: base.GroupStart,
		Short:   "List the gallery, or print one example",
		Example: `  hocket examples
  hocket examples philosophers > dinner.ts`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			for _, example := range examples.All() {
				names = append(names, cobra.CompletionWithDesc(example.Name, example.Title))
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				listExamples()
				return nil
			}
			for _, example := range examples.All() {
				if example.Name == strings.TrimSuffix(args[0], ".ts") {
					_, err := fmt.Print(example.Source)
					return base.Failed(err)
				}
			}
			return fmt.Errorf("there is no example %q; `hocket examples` lists them", args[0])
		},
	}
}

func listExamples() {
	group, gap := "", ""
	for _, example := range examples.All() {
		if example.Group != group {
			fmt.Println(gap + console.Colours(os.Stdout).Bold(example.Group))
			group, gap = example.Group, "\n"
		}
		fmt.Printf("  %-26s %s\n", example.Name, example.Title)
	}
}
