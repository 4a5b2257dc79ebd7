package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of a contract, for editors",
		Long:    "Print the JSON Schema of a contract, for editors. Keys that have a default in the\nproject's tidemark.yml are optional in it.",
		Example: "  tidemark schema > contracts/schema.json",
		Args:    cobra.NoArgs,
		RunE: a.run(func(context.Context, []string) (outcome, error) {
			p := &project.Project{}
			if _, err := os.Stat(filepath.Join(a.dir(), project.SettingsFile)); err == nil {
				if p, err = project.LoadSettings(os.DirFS(a.dir())); err != nil {
					return outcome{}, err
				}
			}
			schema, err := contract.Schema(p.Defaults)
			return outcome{Text: string(schema), Data: json.RawMessage(schema)}, err
		}),
	}
}
