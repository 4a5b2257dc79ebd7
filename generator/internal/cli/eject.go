package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/eject"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

func (a *app) ejectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "eject CONTRACT...",
		Short: "Make a contract's files your own, with a copy of the macros that they call",
		Long: "Make a contract's files your own, with a copy of the macros that they call, and set the contract aside.\n" +
			"It takes the files as they are on disk, also those of a contract that was ejected by hand, and writes everything or nothing.",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeContracts,
		RunE: a.run(func(_ context.Context, names []string) (outcome, error) {
			p, err := project.Load(a.dir())
			if err != nil {
				return outcome{}, err
			}
			e, err := eject.Prepare(p, names)
			if err != nil {
				return outcome{}, err
			}
			if err := e.Plan.Write(false); err != nil {
				return outcome{}, err
			}
			var text strings.Builder
			for _, file := range e.HandWritten {
				fmt.Fprintf(&text, "changed %s to call the copy\n", file)
			}
			fmt.Fprintf(&text, "Ejected %s. The macros are in %s, and their names start with %s.\nRun `tidemark generate` for any other contracts.",
				strings.Join(e.Names, " and "), e.Folder, e.Prefix)
			return outcome{Text: text.String(), Data: filesResultOf(e.Plan)}, nil
		}),
	}
}
