package cli

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/odcs"
)

func (a *app) importCommand() *cobra.Command {
	var choices draft.Choices
	var only string
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Draft contracts from an Open Data Contract Standard file",
		Long: "Drafts a contract for each object in an ODCS 3.0 to 3.2 file, and lists what was not carried over.\n" +
			"It never replaces a file.",
		Example: "  tidemark import orders.odcs.yaml --zone Asia/Tokyo",
		Args:    cobra.ExactArgs(1),
		RunE: a.run(func(_ context.Context, args []string) (outcome, error) {
			destination, err := draft.OpenDestination(a.dir())
			if err != nil {
				return outcome{}, err
			}
			data, err := yamldoc.ReadFile(args[0])
			if err != nil {
				return outcome{}, err
			}
			imported, err := odcs.Import(filepath.ToSlash(args[0]), data, destination.Project, only, choices)
			if err != nil {
				return outcome{}, err
			}
			return addDrafts(destination, slices.Concat(imported.LeftOver, imported.Missing), imported.Drafts...)
		}),
	}
	command.Flags().StringVar(&only, "object", "", "import only the schema's object of this `name`")
	command.Flags().StringVar(&choices.Name, "name", "", "the contract's `name` (default: the object's)")
	roleFlags(command.Flags(), &choices)
	return command
}

func (a *app) exportCommand() *cobra.Command {
	var version string
	command := &cobra.Command{
		Use:               "export CONTRACT",
		Short:             "Print a contract in the Open Data Contract Standard",
		Example:           "  tidemark export purchase_events > purchase_events.odcs.yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeContracts,
		RunE: a.run(func(_ context.Context, args []string) (outcome, error) {
			if err := oneOf("--odcs-version", version, odcs.Versions); err != nil {
				return outcome{}, err
			}
			c, written, err := a.oneContract(args[0])
			if err != nil {
				return outcome{}, err
			}
			text := odcs.Export(c, written, version)
			return outcome{Text: text, Data: map[string]string{"contract": c.Name, "odcs": text}}, nil
		}),
	}
	command.Flags().StringVar(&version, "odcs-version", "3.1", "the `version` of the standard: 3.0, 3.1 or 3.2")
	completeFlag(command, "odcs-version", odcs.Versions)
	return command
}
