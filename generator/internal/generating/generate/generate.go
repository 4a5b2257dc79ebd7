// Package generate turns contracts into the text of dbt files. It touches no
// disk: its result is a map of path to content, which is written, compared or run.
package generate

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/warehouse"
)

// Files returns every dbt file of the project's contracts, by its path.
func Files(p *project.Project) (map[string]string, error) {
	files := map[string]string{}
	if len(p.Contracts) == 0 && len(p.MacroCalls) == 0 {
		return files, nil
	}
	warehouses, declarers := warehouse.Named(append(slices.Clone(p.Settings.Warehouses), warehouse.Embedded)...), declarers(p)
	writers := make([]*writer, len(p.Contracts))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range p.Contracts {
		group.Go(func() error {
			writers[i] = &writer{plan: newPlan(c, warehouses), project: p, files: map[string]string{}}
			writers[i].plan.listed = warehouse.Named(p.Settings.Warehouses...)
			return writers[i].writeAll(declarers[c])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var problems diag.List
	for _, w := range writers {
		maps.Copy(files, w.files)
		problems = append(problems, nameProblems(w.plan.Contract)...)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return files, addMacros(files, p, warehouses)
}

// Owner returns the contract that a generated file belongs to, or nil for a
// file that all contracts share.
func Owner(p *project.Project, file string) *contract.Contract {
	folder, base := path.Dir(file), path.Base(file)
	switch parent := path.Dir(folder); {
	case folder == contractMacrosDir(p.Settings):
		return named(p, strings.TrimSuffix(base, ".sql"))
	case base == stamp.AttributesFile:
		return nil
	case parent == p.Settings.ModelsDir || parent == p.Settings.TestsDir:
		// Another contract may have placed one of its models in this folder.
		if c := named(p, path.Base(folder)); c != nil && (parent == p.Settings.TestsDir || path.Ext(base) != ".sql" || hasModel(c, base)) {
			return c
		}
	}
	for _, c := range p.Contracts {
		if hasModel(c, base) {
			return c
		}
	}
	return nil
}

func named(p *project.Project, name string) *contract.Contract {
	at, found := slices.BinarySearchFunc(p.Contracts, name, func(c *contract.Contract, name string) int {
		return strings.Compare(c.Name, name)
	})
	if !found {
		return nil
	}
	return p.Contracts[at]
}

func hasModel(c *contract.Contract, fileName string) bool {
	name := strings.TrimSuffix(fileName, ".sql")
	for _, relation := range c.Relations {
		if relation.Name == name {
			return true
		}
	}
	if slices.ContainsFunc(c.Lookups, func(l *contract.Lookup) bool { return l.Relation == name }) {
		return true
	}
	isBeneath := func(m *contract.Model) bool { return slices.Contains(m.InternalNames(), name) }
	return slices.ContainsFunc(c.Models, isBeneath) || c.Model(name) != nil || c.Model(strings.TrimSuffix(name, "_partials")) != nil
}

// declarers are the contracts that declare their source: the first to read a
// table that the project does not declare. A second declaration would stop dbt.
func declarers(p *project.Project) map[*contract.Contract]bool {
	declared := map[project.SourceTable]bool{}
	maps.Copy(declared, p.Declared)
	result := map[*contract.Contract]bool{}
	for _, c := range p.Contracts {
		table := project.SourceTable{Source: c.Source.Name, Table: c.Source.Table}
		if c.Source.Ref == "" && !declared[table] {
			declared[table], result[c] = true, true
		}
	}
	return result
}
