package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/output"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

func (a *app) diffCommand() *cobra.Command {
	var brief bool
	command := &cobra.Command{
		Use:               "diff [CONTRACT...]",
		Short:             "Show changed, missing and leftover files and golden SQL; write nothing",
		ValidArgsFunction: a.completeContracts,
		RunE: a.run(func(_ context.Context, names []string) (outcome, error) {
			p, selected, err := a.load(names)
			if err != nil {
				return outcome{}, err
			}
			plan, err := compareWithDisk(p, selected)
			if err != nil {
				return outcome{}, err
			}
			return differences(p, plan, brief), nil
		}),
	}
	briefFlag(command, &brief)
	return command
}

func briefFlag(command *cobra.Command, brief *bool) {
	command.Flags().BoolVar(brief, "brief", false, "name the files that differ, without their diffs")
}

func differences(p *project.Project, plan *output.Plan, brief bool) outcome {
	text := diag.Count(plan.Unchanged, "generated file") + " up to date"
	if len(plan.Changes) > 0 {
		text += fmt.Sprintf(", %d not", len(plan.Changes))
	}
	return outcome{Diagnostics: append(noContracts(p), plan.Diagnostics(brief)...), Text: text + ".", Data: filesResultOf(plan)}
}
