package cli

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/eject"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/output"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/golden"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// mostFilesListed is how many written files generate names; it names every removed one.
const mostFilesListed = 20

func (a *app) generateCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:   "generate [CONTRACT...]",
		Short: "Write the dbt files and their golden SQL, and remove leftovers",
		Long: "Write the dbt files and their golden SQL, and remove those that no contract generates any more.\n" +
			"It writes everything or nothing, and refuses to touch a file that was edited by hand or is not its own.",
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
			if err := plan.Write(force); err != nil {
				return outcome{}, err
			}
			found := append(noContracts(p), p.Findings(selected)...)
			for _, c := range selected {
				found = append(found, c.HistoryScans()...)
			}
			return outcome{Diagnostics: found, Text: describeWrites(plan), Data: filesResultOf(plan)}, nil
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "replace or remove files that were edited by hand, or that stand in a generated file's place")
	return command
}

// compareWithDisk generates the selected contracts' files in memory, and holds them against the disk.
func compareWithDisk(p *project.Project, selected []*contract.Contract) (*output.Plan, error) {
	request := output.Request{Dir: p.Dir, Files: map[string]output.File{}, Generated: p.Generated}
	all := len(p.Contracts)
	if p = project.NarrowedTo(p, selected); len(selected) < all {
		// Shared files have no origin. Their leftovers could define a macro twice.
		request.Only = []string{""}
		for _, c := range p.Contracts {
			request.Only = append(request.Only, c.File)
		}
	}
	kept, err := output.KeepCalledMacros(request, p)
	if err != nil {
		return nil, err
	}
	files, err := generate.Files(p)
	if err != nil {
		return nil, err
	}
	if err := eject.Check(p, files, kept); err != nil {
		return nil, err
	}
	for file, content := range files {
		origin := ""
		if owner := generate.Owner(p, file); owner != nil {
			origin = owner.File
		}
		request.Files[file] = output.File{Content: content, Origin: origin}
	}
	delete(request.Files, p.EjectedOverride.File)
	goldens, err := golden.Files(p, files)
	if err != nil {
		return nil, err
	}
	origins := map[string]string{}
	for _, c := range p.Contracts {
		origins[c.Name] = c.File
	}
	for file, content := range goldens {
		request.Files[file] = output.File{Content: content, Origin: origins[path.Base(path.Dir(file))]}
	}
	return output.Compare(request)
}

func noContracts(p *project.Project) diag.List {
	if len(p.Contracts) > 0 {
		return nil
	}
	return diag.List{{
		Severity: diag.Warning, Rule: "no-contracts", Message: "there is no contract in " + p.Settings.ContractsDir,
		Hint: "start one with `tidemark init`",
	}}
}

func describeWrites(plan *output.Plan) string {
	var text strings.Builder
	written := slices.DeleteFunc(slices.Clone(plan.Changes), output.Change.Removes)
	for _, change := range plan.Changes {
		if change.Removes() {
			fmt.Fprintf(&text, "removed %s\n", change.Path)
		} else if len(written) <= mostFilesListed {
			fmt.Fprintf(&text, "wrote %s\n", change.Path)
		}
	}
	fmt.Fprintf(&text, "%s written, %d removed, %d unchanged.", diag.Count(len(written), "file"), len(plan.Changes)-len(written), plan.Unchanged)
	return text.String()
}

// filesResult is the JSON result of generate and diff.
type filesResult struct {
	Write     []string `json:"write"`
	Remove    []string `json:"remove"`
	Unchanged int      `json:"unchanged"`
}

func filesResultOf(plan *output.Plan) filesResult {
	result := filesResult{Write: []string{}, Remove: []string{}, Unchanged: plan.Unchanged}
	for _, change := range plan.Changes {
		if change.Removes() {
			result.Remove = append(result.Remove, change.Path)
		} else {
			result.Write = append(result.Write, change.Path)
		}
	}
	return result
}
