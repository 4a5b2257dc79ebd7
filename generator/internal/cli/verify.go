package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/tools/proof"
)

func (a *app) verifyCommand() *cobra.Command {
	options := proof.Defaults
	command := &cobra.Command{
		Use:   "verify [CONTRACT...]",
		Short: "Run the generated files, run after run, against the reference evaluator",
		Long: "verify runs the generated files as they are on disk, on an embedded DuckDB, through the project's\n" +
			"scenarios and through others derived from each contract. After each run it compares every\n" +
			"relation and test with the reference evaluator.",
		ValidArgsFunction: a.completeContracts,
		RunE: a.run(func(ctx context.Context, args []string) (outcome, error) {
			p, selected, err := a.load(args)
			if err != nil {
				return outcome{}, err
			}
			progress := a.newProgress()
			defer progress.clear()
			found, err := options.Verify(ctx, p, selected, progress.show)
			return outcome(found), err
		}),
	}
	command.Flags().Uint64Var(&options.Seed, "seed", options.Seed, "the seed of the derived and random scenarios")
	command.Flags().Uint16Var(&options.Random, "random", 0, "also run this many random scenarios for each contract")
	command.Flags().StringVar(&options.Only, "scenario", "", "run only the scenarios whose names contain this text")
	return command
}
