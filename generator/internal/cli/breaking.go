package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/breaking"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/summary"
)

// reviewFlags are shared by breaking and check.
type reviewFlags struct {
	against, announced, summary string
	// tried says, by contract, how check's trial of the deployment went.
	tried map[string]string
}

func (f *reviewFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.against, "against", "", "the git ref or folder that holds the contracts as they were")
	command.Flags().StringVar(&f.announced, "announced", "", "the date from which notice counts, as YYYY-MM-DD (default: today)")
	command.Flags().StringVar(&f.summary, "summary", "", "write a Markdown summary for a pull request to this file")
}

func (a *app) breakingCommand() *cobra.Command {
	var flags reviewFlags
	command := &cobra.Command{
		Use:   "breaking --against REF [CONTRACT...]",
		Short: "Grade the changes to the contracts since a git ref or a folder",
		Long: "Grade each change to the contracts, say who it hurts and what deploying it will do.\n" +
			"A change that hurts is a finding unless the version rises and change.effective and\n" +
			"change.migration respect the agreed notice and migration periods.",
		Example:           "  tidemark breaking --against origin/main",
		ValidArgsFunction: a.completeContracts,
		RunE: a.run(func(ctx context.Context, names []string) (outcome, error) {
			p, selected, err := a.load(names)
			if err != nil {
				return outcome{}, err
			}
			if len(names) == 0 {
				selected = nil
			}
			return flags.review(ctx, p, selected)
		}),
	}
	flags.addTo(command)
	cobra.CheckErr(command.MarkFlagRequired("against"))
	return command
}

// review compares the named contracts with the base and writes any summary. With
// none named it compares all of them, and so also finds those that are deleted.
func (f *reviewFlags) review(ctx context.Context, p *project.Project, named []*contract.Contract) (outcome, error) {
	options := breaking.Options{Against: f.against}
	for _, c := range named {
		options.Only = append(options.Only, c.Name)
	}
	if f.announced != "" {
		day, err := contract.ParseDay(f.announced)
		if err != nil {
			return outcome{}, diag.List{diag.Errorf(diag.Pos{}, "usage", "--announced takes a date as YYYY-MM-DD, not %s", diag.Quote(f.announced))}
		}
		options.Announced = &day
	}
	report, err := breaking.Against(ctx, p, options)
	if err != nil {
		return outcome{}, err
	}
	found := outcome{Diagnostics: report.Diagnostics(), Text: verdict(report), Data: report}
	if f.summary == "" {
		return found, nil
	}
	for _, c := range report.Contracts {
		c.Tried = f.tried[c.Name]
	}
	markdown, err := summary.Markdown(report)
	if err != nil {
		return found, err
	}
	return found, writeDocument(f.summary, markdown)
}

func verdict(report *breaking.Report) string {
	changes, hurting, refused := 0, 0, 0
	for _, c := range report.Contracts {
		changes += len(c.Changes)
		for _, change := range c.Changes {
			if change.Rule.Effect != 0 {
				hurting++
			}
		}
		if len(c.Unmet) > 0 {
			refused++
		}
	}
	text := fmt.Sprintf("%s against %s", diag.Count(changes, "contract change"), report.Against)
	switch {
	case refused > 0:
		return fmt.Sprintf("%s, %d breaking: the terms of %s are not met.", text, hurting, diag.Count(refused, "contract"))
	case hurting > 0:
		return fmt.Sprintf("%s, %d breaking and announced as agreed.", text, hurting)
	}
	return text + ", none breaking."
}
