package project

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// NarrowedTo returns a copy of the project with only the selected contracts, and
// those without which dbt could not parse their files.
func NarrowedTo(p *Project, selected []*contract.Contract) *Project {
	needed := map[*contract.Contract]bool{}
	var need func(c *contract.Contract)
	need = func(c *contract.Contract) {
		if needed[c] {
			return
		}
		needed[c] = true
		for _, other := range slices.Concat(c.Partners(), sharingDeclaration(p, c)) {
			need(other)
		}
	}
	for _, c := range selected {
		need(c)
	}
	narrowed := *p
	narrowed.Contracts = slices.DeleteFunc(slices.Clone(p.Contracts), func(c *contract.Contract) bool { return !needed[c] })
	return &narrowed
}

// sharingDeclaration lists the contracts that read c's table, if tidemark declares it:
// its one declaration may move between them, and dbt refuses both none and two.
func sharingDeclaration(p *Project, c *contract.Contract) []*contract.Contract {
	if c.Source.Ref != "" || p.Declared[SourceTable{Source: c.Source.Name, Table: c.Source.Table}] {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Contracts), func(other *contract.Contract) bool {
		return other.Source.Name != c.Source.Name || other.Source.Table != c.Source.Table
	})
}
