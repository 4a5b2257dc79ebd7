package project

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// checkLookups warns of a relation that dbt will not find. It may be in a package, or
// behind Jinja, so this is no error.
func (p *Project) checkLookups(c *contract.Contract) (found diag.List) {
	if len(c.Lookups) == 0 {
		return nil
	}
	relations, tables := slices.Collect(maps.Keys(p.Own)), map[SourceTable]bool{}
	maps.Copy(tables, p.Declared)
	for _, other := range p.Contracts {
		tables[SourceTable{other.Source.Name, other.Source.Table}] = true
		for _, claim := range claimsOf(other) {
			relations = append(relations, claim.name)
		}
	}
	slices.Sort(relations)
	for _, l := range c.Lookups {
		warning := diag.Diagnostic{Severity: diag.Warning, Rule: "lookup-not-found"}
		switch {
		case l.Ref != "" && !slices.Contains(relations, strings.ToLower(l.Ref)):
			warning.Pos, warning.Message = c.At("lookups."+l.Name+".ref"), "the project has no model, seed or snapshot "+l.Ref
			warning.Hint = diag.Suggest(l.Ref, relations)
		case l.Ref == "" && !tables[SourceTable{l.Source, l.Table}]:
			warning.Pos, warning.Message = c.At("lookups."+l.Name+".table"), "the project does not declare the source "+l.Source+"."+l.Table
			warning.Hint = "declare it under sources in a YAML file of your own, or dbt will not find it"
		default:
			continue
		}
		found = append(found, warning)
	}
	return found
}
