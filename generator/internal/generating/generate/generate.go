// Package generate turns contracts into the text of dbt files. It touches no
// disk: its result is a map of path to content, which is written, compared or run.
package generate

import (
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// Files returns every dbt file of the project's contracts, by its path.
func Files(p *project.Project) (map[string]string, error) {
	files := map[string]string{}
	if len(p.Contracts) == 0 {
		return files, nil
	}
	warehouses := supportedBy(p)
	if err := addMacros(files, p.Settings.MacrosDir, warehouses); err != nil {
		return nil, err
	}

	declarers := declarers(p)
	writers := make([]*writer, len(p.Contracts))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range p.Contracts {
		group.Go(func() error {
			contractPlan, err := newPlan(c, warehouses)
			if err != nil {
				return fmt.Errorf("%s: %w", c.File, err)
			}
			writers[i] = &writer{plan: contractPlan, settings: p.Settings, files: map[string]string{}}
			return writers[i].writeAll(declarers[c])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var problems diag.List
	for _, w := range writers {
		maps.Copy(files, w.files)
		problems = append(problems, w.nameProblems()...)
	}
	return files, problems.Err()
}

// Owner returns the contract that a generated file belongs to, or nil for a
// file that all contracts share.
func Owner(p *project.Project, file string) *contract.Contract {
	folder, base := path.Dir(file), path.Base(file)
	if parent := path.Dir(folder); parent == p.Settings.ModelsDir || parent == p.Settings.TestsDir {
		i, found := slices.BinarySearchFunc(p.Contracts, path.Base(folder), func(c *contract.Contract, name string) int {
			return strings.Compare(c.Name, name)
		})
		// Another contract may have placed one of its models in this folder.
		if found && (parent == p.Settings.TestsDir || path.Ext(base) != ".sql" || hasModel(p.Contracts[i], base)) {
			return p.Contracts[i]
		}
	}
	for _, c := range p.Contracts {
		if hasModel(c, base) {
			return c
		}
	}
	return nil
}

func hasModel(c *contract.Contract, fileName string) bool {
	name := strings.TrimSuffix(fileName, ".sql")
	for _, relation := range c.Relations {
		if relation.Name == name {
			return true
		}
	}
	return c.Model(name) != nil || c.Model(strings.TrimSuffix(name, "_partials")) != nil
}

// supportedBy lists the project's warehouses and DuckDB, which verifies the files.
func supportedBy(p *project.Project) []string {
	warehouses := append(slices.Clone(p.Settings.Warehouses), "duckdb")
	slices.Sort(warehouses)
	return slices.Compact(warehouses)
}

// strategies says how each warehouse replaces a day. The insert_overwrite of
// Snowflake replaces the whole table, and with some settings so does Databricks'.
func strategies(warehouses []string) []string {
	return mapped(warehouses, func(warehouse string) string {
		if warehouse == "bigquery" || warehouse == "spark" {
			return "'" + warehouse + "': 'insert_overwrite'"
		}
		return "'" + warehouse + "': 'delete+insert'"
	})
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
