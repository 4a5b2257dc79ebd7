package generate

import (
	"fmt"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// stepNames finds the names of the CTEs in the contract's SQL.
func (w *writer) stepNames() map[string]bool {
	steps := wordSet("stored offered intake")
	for _, text := range w.files {
		for line := range strings.Lines(text) {
			if name, isStep := strings.CutSuffix(line, " as (\n"); isStep {
				steps[name] = true
			}
		}
	}
	return steps
}

// nameProblems refuses the few names that would change what the SQL means.
// BigQuery reads a column that is named like its table as the whole row.
func (w *writer) nameProblems() diag.List {
	p, steps := w.plan, w.stepNames()
	var problems diag.List
	refuse := func(key, message, hint string) {
		problems = append(problems, diag.Diagnostic{
			Pos: p.At(key), Severity: diag.Error, Rule: "reserved-name", Message: message, Hint: hint,
		})
	}
	check := func(key, name, hint string) {
		if steps[strings.ToLower(name)] {
			refuse(key, fmt.Sprintf("the generated SQL has a step named %q, so no column can be", name), hint)
		}
	}
	for _, f := range p.Fields {
		check("fields."+f.Name, f.Name, "Give the field another name, and say where it is with `path`.")
	}
	for _, m := range p.Models {
		for _, measure := range m.Measures {
			check("models."+m.Name+".measures."+measure.Name, measure.Name, "Give the measure another name.")
		}
	}
	for _, f := range append(append([]*contract.Field{}, p.Grain.Key...), p.Grain.Unique...) {
		if strings.EqualFold(f.Name, "message") {
			refuse("fields."+f.Name, "tests return keys beside a column named message, so no key can be", "Give the field another name, and say where it is with `path`.")
		}
	}
	return problems
}
