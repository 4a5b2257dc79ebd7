package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/output"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/proof"
)

// check is one run of the check command. A step that fails does not stop the
// next, so that one CI run shows everything.
type check struct {
	reviewFlags
	junit string
	brief bool

	progress *progress

	found    outcome
	results  map[string]any // by step
	failures diag.List
	cases    []diag.Case
}

func (a *app) checkCommand() *cobra.Command {
	c := &check{results: map[string]any{"diff": nil, "verify": nil, "deployment": nil, "breaking": nil}}
	command := &cobra.Command{
		Use:               "check [CONTRACT...]",
		Short:             "Run diff and verify, and breaking when given --against: the one line for CI",
		Example:           "  tidemark check\n  tidemark check --against origin/main --format github --junit report.xml",
		ValidArgsFunction: a.completeContracts,
	}
	command.RunE = a.run(func(ctx context.Context, names []string) (outcome, error) {
		if err := c.checkFlags(command); err != nil {
			return outcome{}, err
		}
		c.progress = a.newProgress()
		if p, selected, err := a.load(names); err != nil {
			c.record("load", outcome{}, err)
		} else {
			c.run(ctx, p, selected, len(names) > 0)
		}
		c.found.Data = c.results
		return c.found, append(c.failures, diag.From(c.writeJUnit())...).Err()
	})
	c.addTo(command)
	briefFlag(command, &c.brief)
	command.Flags().StringVar(&c.junit, "junit", "", "write a JUnit XML report to this `file`")
	return command
}

func (c *check) checkFlags(command *cobra.Command) error {
	// An unset variable in a CI script must not pass for a review with no findings.
	if given := command.Flags().Changed; c.against == "" && (given("against") || given("summary") || given("announced")) {
		return diag.List{diag.Errorf(diag.Pos{}, "usage", "there is no base to compare with").
			WithHint("give --against a git ref or a folder; --summary and --announced need it")}
	}
	return nil
}

func (c *check) run(ctx context.Context, p *project.Project, selected []*contract.Contract, named bool) {
	if found := p.Findings(selected); len(found) > 0 {
		c.record("load", outcome{Diagnostics: found}, nil)
	}
	if plan, err := compareWithDisk(p, selected); err != nil {
		c.record("diff", outcome{}, err)
	} else {
		c.record("diff", differences(p, plan, c.brief), nil)
		options := proof.Defaults
		if !named {
			options.Against = c.against
		}
		c.verify(ctx, p, selected, plan, options)
	}
	if c.against != "" {
		if !named {
			selected = nil
		}
		found, err := c.review(ctx, p, selected)
		c.record("breaking", found, err)
	}
}

// verify leaves out the contracts whose dbt files differ: that has failed the
// check already, and old files would only disagree with the new contract.
func (c *check) verify(ctx context.Context, p *project.Project, selected []*contract.Contract, plan *output.Plan, options proof.Options) {
	differs := map[string]bool{}
	for _, change := range plan.Changes {
		if !change.Removes() && !strings.HasPrefix(change.Path, p.Settings.GoldenDir+"/") {
			differs[change.Origin] = true
		}
	}
	isOutdated := func(c *contract.Contract) bool { return differs[""] || differs[c.File] }
	current := slices.DeleteFunc(slices.Clone(selected), func(c *contract.Contract) bool {
		return isOutdated(c) || slices.ContainsFunc(c.Partners(), isOutdated)
	})
	if len(current) > 0 {
		found, err := options.Verify(ctx, p, current, c.progress.show)
		c.record("verify", outcome(found), err)
		if err == nil && c.against != "" {
			found, c.tried, err = proof.TryDeployments(ctx, p, current, c.against, c.progress.show)
			c.record("deployment", outcome(found), err)
		}
		c.progress.clear()
	}
	if skipped := len(selected) - len(current); skipped > 0 {
		c.found.Text += "Not verified until the files are up to date: " + diag.Count(skipped, "contract") + ".\n"
	}
}

func (c *check) record(step string, found outcome, err error) {
	c.found.Diagnostics = append(c.found.Diagnostics, found.Diagnostics...)
	if found.Text != "" {
		c.found.Text += strings.TrimSuffix(found.Text, "\n") + "\n"
	}
	if found.Data != nil {
		c.results[step] = found.Data
	}
	c.cases = append(c.cases, casesOf(step, found.Diagnostics)...)
	if err != nil {
		c.failures = append(c.failures, diag.From(err)...)
		c.cases = append(c.cases, diag.Case{Suite: step, Name: step, Found: diag.From(err), CouldNotRun: true})
	} else if len(found.Diagnostics) == 0 {
		c.cases = append(c.cases, diag.Case{Suite: step, Name: step})
	}
}

// casesOf makes a JUnit case of each file that has findings.
func casesOf(step string, found diag.List) []diag.Case {
	var cases []diag.Case
	for _, d := range found.Sorted() {
		name := d.Pos.File
		if name == "" {
			name = step
		}
		if len(cases) == 0 || cases[len(cases)-1].Name != name {
			cases = append(cases, diag.Case{Suite: step, Name: name})
		}
		last := &cases[len(cases)-1]
		last.Found = append(last.Found, d)
	}
	return cases
}

func (c *check) writeJUnit() error {
	if c.junit == "" {
		return nil
	}
	report, err := diag.JUnit(c.cases)
	if err != nil {
		return err
	}
	return writeDocument(c.junit, string(report))
}
