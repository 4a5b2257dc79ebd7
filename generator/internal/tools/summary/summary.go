// Package summary writes what a pull request does to the contracts, to the
// numbers on their fixtures and to the generated SQL, as Markdown.
package summary

import (
	"fmt"
	"html"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/breaking"
)

// mostBytes keeps the summary within GitHub's limit for a comment.
const mostBytes = 60_000

// page takes whole blocks for as long as they fit, so that none is cut open.
type page struct {
	strings.Builder
	leftOut int
}

func (p *page) add(format string, args ...any) {
	if block := fmt.Sprintf(format, args...); p.Len()+len(block) <= mostBytes {
		p.WriteString(block)
	} else {
		p.leftOut++
	}
}

// Markdown returns the summary, with what matters most first.
func Markdown(report *breaking.Report) (string, error) {
	p := &page{}
	p.add("## tidemark: changes against %s\n\n%s\n", code(report.Against), verdict(report))
	for _, c := range report.Contracts {
		p.contract(c)
	}
	for _, c := range report.Contracts {
		if c.Old != nil && c.New != nil {
			p.numbers(c)
		}
	}
	if err := p.sql(report); err != nil {
		return "", err
	}
	if p.leftOut > 0 {
		fmt.Fprintf(p, "\nLeft out for length: %d more items. `tidemark breaking` lists every change.\n", p.leftOut)
	}
	return p.String(), nil
}

func verdict(report *breaking.Report) string {
	hurts := func(c *breaking.ContractReport) bool { return c.Effect() != 0 }
	switch {
	case len(report.Contracts) == 0:
		return "No contract changes."
	case report.Diagnostics().HasErrors():
		return "**Some changes do not meet their contract's terms.**"
	case slices.ContainsFunc(report.Contracts, hurts):
		return "**Some changes are breaking**, and are announced as their contracts require."
	}
	return "Every change is compatible."
}

func (p *page) contract(c *breaking.ContractReport) {
	p.add("\n### %s\n\n", code(c.Name))
	hurtingFirst := slices.Clone(c.Changes)
	slices.SortStableFunc(hurtingFirst, func(a, b contract.Edit) int { return int(b.Rule.Effect) - int(a.Rule.Effect) })
	for _, d := range c.Unmet {
		p.finding("Not met", d)
	}
	for _, change := range hurtingFirst {
		grade := prose(c.Hurts(change.Rule.Effect))
		if change.Rule.Effect != 0 {
			grade = "**" + grade + "**"
		}
		if change.Rule.Caution != "" {
			grade += ", but " + prose(change.Rule.Caution)
		}
		p.add("- %s: %s (%s, %s)\n", prose(change.Message), grade, code(change.Rule.ID), code(change.Pos.String()))
	}
	for _, d := range c.Warnings {
		p.finding("Warning", d)
	}
	p.deployment(c)
}

// deployment says what happens once the change is deployed, and whether that was tried.
func (p *page) deployment(c *breaking.ContractReport) {
	for _, part := range c.Deployment.Parts() {
		p.add("\n**%s:**\n\n", part[0])
		for _, item := range part[1:] {
			p.add("- %s\n", prose(item))
		}
	}
	if command := c.RebuildCommand(); command != "" {
		p.add("\n%s", codeBlock("sh", command))
	} else if len(c.Deployment.Automatic) > 0 && len(c.Deployment.Steps) == 0 {
		p.add("\n**Left to you:** nothing. The next plain run does all this.\n")
	}
	if c.Tried != "" {
		p.add("\n**Tried on DuckDB:** %s.\n", prose(c.Tried))
	}
}

func (p *page) finding(label string, d diag.Diagnostic) {
	_, message, _ := strings.Cut(d.Message, ": ") // the heading names the contract
	p.add("- **%s:** %s. To fix: %s (%s)\n", label, prose(message), prose(d.Hint), code(d.Rule))
}

// sql generates both sides with this tidemark, so that the diff shows what the
// contracts change, whatever is on disk.
func (p *page) sql(report *breaking.Report) error {
	before, err := generate.Files(report.Base)
	if err != nil {
		return fmt.Errorf("generating the files of %s: %w", report.Against, err)
	}
	after, err := generate.Files(report.Current)
	if err != nil {
		return err
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(file string) bool { return path.Ext(file) != ".sql" || before[file] == after[file] })
	p.add("\n### Generated SQL\n\n")
	if len(paths) == 0 {
		p.add("No generated SQL changes.\n")
	}
	var diffs []string
	for _, file := range paths {
		switch {
		case before[file] == "":
			p.add("- %s is new\n", code(file))
		case after[file] == "":
			p.add("- %s is deleted\n", code(file))
		default:
			p.add("- %s changes\n", code(file))
			diffs = append(diffs, file)
		}
	}
	for _, file := range diffs {
		p.add("\n<details><summary>%s</summary>\n\n%s\n</details>\n", html.EscapeString(path.Base(file)),
			codeBlock("diff", udiff.Unified("a/"+file, "b/"+file, before[file], after[file])))
	}
	return nil
}
