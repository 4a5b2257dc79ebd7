package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/golden"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// compilation is what compile is asked for, and with the SQL its JSON result.
type compilation struct {
	Model       string `json:"model"`
	Warehouse   string `json:"warehouse"`
	Incremental bool   `json:"incremental"`
	SQL         string `json:"sql"`
}

func (a *app) compileCommand() *cobra.Command {
	var asked compilation
	command := &cobra.Command{
		Use:   "compile MODEL",
		Short: "Print the plain SQL that a model or test becomes on a warehouse",
		Long: "Print the plain SQL that a model or test becomes on any supported warehouse, from the contracts as\n" +
			"they are now. No warehouse is asked anything, so the dates in it are examples.",
		Example:           "  tidemark compile mart_campaign_daily --warehouse bigquery --incremental",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeModels,
		RunE: a.run(func(_ context.Context, args []string) (outcome, error) {
			p, err := project.Load(a.dir())
			if err != nil {
				return outcome{}, err
			}
			asked.Model = args[0]
			return asked.compile(p)
		}),
	}
	command.Flags().StringVar(&asked.Warehouse, "warehouse", "", "the `name` of the warehouse (default: the project's first)")
	command.Flags().BoolVar(&asked.Incremental, "incremental", false, "print an incremental run, not the first build")
	completeFlag(command, "warehouse", project.Warehouses)
	return command
}

func (c compilation) compile(p *project.Project) (_ outcome, err error) {
	if c.Warehouse == "" {
		c.Warehouse = p.Settings.Warehouses[0]
	}
	if err = oneOf("--warehouse", c.Warehouse, project.Warehouses); err != nil {
		return outcome{}, err
	}
	if c.SQL, err = golden.Compile(p, c.Model, c.Warehouse, c.Incremental); err != nil {
		return outcome{}, err
	}
	return outcome{Text: c.SQL, Data: c}, nil
}

func (a *app) completeModels(_ *cobra.Command, given []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if p, err := project.Load(a.dir()); err == nil && len(given) == 0 {
		for _, c := range p.Contracts {
			for _, model := range c.Models {
				names = append(names, model.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
