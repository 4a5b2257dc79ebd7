// Package golden compiles the generated files to the plain SQL that a warehouse
// receives, so that a reviewer can read it and a diff can show how it changes.
//
// No warehouse is asked anything. The times are fixed, and the macros' queries
// get made-up answers: two runs a day apart, the second with a late row.
package golden

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
)

// Files returns the golden SQL, by its path, of the files that generate.Files
// made of p: on each listed warehouse, the statements of every model and
// test in a routine run, each statement once. It is empty if the project turned it off.
func Files(p *project.Project, files map[string]string) (map[string]string, error) {
	goldens := map[string]string{}
	if p.Settings.GoldenDir == "" {
		return goldens, nil
	}
	files, err := withJinjaAsText(p, files)
	if err != nil {
		return nil, err
	}
	shared, owned := map[string]string{}, map[*contract.Contract][]string{}
	for file, text := range files {
		switch owner := generate.Owner(p, file); {
		case owner == nil || path.Ext(file) != ".sql" && strings.Contains(text, "\nsources:"):
			// One contract declares a source for all that read it.
			shared[file] = text
		default:
			owned[owner] = append(owned[owner], file)
		}
	}
	base, err := load(p, shared)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	var lock sync.Mutex
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range p.Contracts {
		group.Go(func() error {
			filesOf := func(c *contract.Contract) map[string]string {
				own := consumers(c)
				for _, file := range owned[c] {
					delete(own, consumerPath(dbt.NodeName(file)))
					own[file] = files[file]
				}
				return own
			}
			own, needed := filesOf(c), filesOf(c)
			for _, partner := range c.Partners() {
				theirs := filesOf(partner)
				generate.DropSQLModels(partner, theirs, c.Selects()...)
				maps.Copy(needed, theirs)
			}
			loaded, err := base.With(needed)
			if err != nil {
				return err
			}
			compiled, err := contractFiles(p, c, loaded, own)
			lock.Lock()
			defer lock.Unlock()
			maps.Copy(goldens, compiled)
			return err
		})
	}
	return goldens, group.Wait()
}

// withJinjaAsText leaves the Jinja of a select as it is written, since it may need any of the project's packages.
func withJinjaAsText(p *project.Project, files map[string]string) (map[string]string, error) {
	var selects []*contract.Model
	for _, c := range p.Contracts {
		selects = append(selects, slices.DeleteFunc(c.ModelsOfKind(contract.SQL), func(m *contract.Model) bool { return !m.Jinja })...)
	}
	if len(selects) == 0 {
		return files, nil
	}
	for _, m := range selects {
		m.Jinja = false
		defer func() { m.Jinja = true }()
	}
	return generate.Files(p)
}

func contractFiles(p *project.Project, c *contract.Contract, loaded *dbt.Project, own map[string]string) (map[string]string, error) {
	goldens := map[string]string{}
	for _, warehouse := range p.Settings.Warehouses {
		runs, err := newRuns(loaded, p, warehouse)
		if err != nil {
			return nil, err
		}
		shown := map[string]bool{}
		for _, node := range slices.Concat(runs.second.graph.Models, runs.second.graph.Tests) {
			if own[node.Path] == "" {
				continue // it stands in for a hand-written consumer, or is another contract's
			}
			if goldens[path.Join(p.Settings.GoldenDir, warehouse, c.Name, node.Name+".sql")], err = runs.second.script(node.Name, shown); err != nil {
				return nil, err
			}
		}
	}
	return goldens, nil
}

// Compile returns the plain SQL of a generated model or test, or of one of the
// project's own models, on any supported warehouse, listed or not.
func Compile(p *project.Project, name, warehouse string, incremental bool) (string, error) {
	if err := dbt.CheckWarehouse(warehouse); err != nil {
		return "", err
	}
	onWarehouse := *p
	if !slices.Contains(p.Settings.Warehouses, warehouse) {
		onWarehouse.Settings.Warehouses = []string{warehouse}
	}
	generated, err := generate.Files(&onWarehouse)
	if err == nil {
		generated, err = withJinjaAsText(&onWarehouse, generated)
	}
	if err != nil {
		return "", err
	}
	files := map[string]string{}
	for _, c := range p.Contracts {
		maps.Copy(files, consumers(c))
	}
	if path.Ext(p.Own[strings.ToLower(name)]) == ".sql" {
		own, err := dbt.ReadFiles(p.Dir, nil, []string{name})
		if err != nil {
			return "", err
		}
		maps.DeleteFunc(own, func(file, _ string) bool { return slices.Contains(p.Generated, file) })
		maps.Copy(generated, own)
	}
	for file, text := range generated {
		delete(files, consumerPath(dbt.NodeName(file)))
		files[file] = text
	}
	loaded, err := load(p, files)
	if err != nil {
		return "", err
	}
	runs, err := newRuns(loaded, p, warehouse)
	if err != nil {
		return "", err
	}
	if node := runs.first.graph.Node(name); node == nil {
		return "", diag.List{diag.Errorf(diag.Pos{}, "unknown-name", "there is no model or test %s", name).WithHint(diag.Suggest(name, runs.first.graph.Names()))}
	} else if incremental || node.IsTest {
		return runs.second.script(name, map[string]bool{})
	}
	return runs.first.script(name, map[string]bool{})
}

// load tells dbt where the project keeps macros and tests.
func load(p *project.Project, files map[string]string) (*dbt.Project, error) {
	layout, err := yamldoc.Write(dbt.Layout{
		Name: p.Name, Macros: append([]string{p.Settings.MacrosDir}, p.Paths.Macros...), Tests: []string{p.Settings.TestsDir},
	})
	if err != nil {
		return nil, err
	}
	files[dbt.ProjectFile] = layout
	return dbt.Load(files)
}

// consumers returns an empty model for each reader of a batch, because the
// batch looks them up by name, hand-written ones too.
func consumers(c *contract.Contract) map[string]string {
	files := map[string]string{}
	for _, model := range c.Models {
		for _, name := range model.Consumers {
			files[consumerPath(name)] = ""
		}
	}
	return files
}

func consumerPath(name string) string { return name + ".sql" }
