package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Findings returns what is amiss around some of the contracts of a project from
// Load, and yet does not keep their files from being generated.
func (p *Project) Findings(contracts []*contract.Contract) diag.List {
	var found diag.List
	for _, c := range contracts {
		found = append(found, c.Warnings()...)
		found = append(found, p.checkInheritedSettings(c)...)
		found = append(found, p.checkVars()...)
		found = append(found, p.checkDeclaration(c)...)
		found = append(found, p.checkLookups(c)...)
	}
	// One setting can reach many files, with another remedy for each. The first stands for all.
	return slices.CompactFunc(found.Sorted(), func(a, b diag.Diagnostic) bool { return a.Pos == b.Pos && a.Message == b.Message })
}

// checkDeclaration warns where the source that tidemark declares may be declared already.
func (p *Project) checkDeclaration(c *contract.Contract) diag.List {
	table := SourceTable{c.Source.Name, c.Source.Table}
	if c.Source.Ref != "" || p.Declared[table] {
		return nil
	}
	var found diag.List
	for _, file := range p.unparsed {
		if strings.Contains(file.text, "sources") && strings.Contains(file.text, table.Source) && strings.Contains(file.text, table.Table) {
			found = append(found, diag.Diagnostic{
				Pos: diag.Pos{File: file.path}, Severity: diag.Warning, Rule: "unreadable",
				Message: fmt.Sprintf("cannot tell whether this file declares the source %s.%s, so tidemark declares it: %v", table.Source, table.Table, file.err),
				Hint:    "dbt refuses a table that is declared twice; correct the file, or quote its unusual values",
			})
		}
	}
	// Generated files must not depend on whether dbt deps has run, so a package's source cannot count as declared.
	if file, ok := p.packageSources()[table]; ok {
		found = append(found, diag.Diagnostic{
			Pos: c.At("source.table"), Severity: diag.Warning, Rule: "source-in-package",
			Message: fmt.Sprintf("%s declares %s.%s too, and dbt will prefer tidemark's declaration, even in that package", file, table.Source, table.Table),
			Hint:    "give source.name a name of its own, and set source.schema to where the table is",
		})
	}
	return found
}

// TestName returns the name for a generated test. dbt refuses two tests of one
// name, so it gives way to a singular test of the project's own.
func (p *Project) TestName(name string) string {
	for p.ownTests[name] {
		name += "_tidemark"
	}
	return name
}
