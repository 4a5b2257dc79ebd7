// Package cases holds the faults that people meet with hand-written models, as
// scenarios whose results were worked out on paper. Tests run them on each target.
package cases

import (
	"embed"
	"fmt"
	"io/fs"
	"testing/fstest"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

//go:embed contracts scenarios
var files embed.FS

// Case is a scenario with its contract. Contracts reuse the names of their
// models, so each needs a project of its own.
type Case struct {
	Contract *contract.Contract
	*scenario.Scenario
}

// Contracts returns the contracts of the cases, sorted by name.
func Contracts() (contracts []*contract.Contract, err error) {
	err = each("contracts", func(file string, data []byte) error {
		c, problems := contract.Parse(file, data, nil)
		contracts = append(contracts, c)
		return problems.Err()
	})
	return contracts, err
}

// All returns the cases, sorted by name. The caller may change them.
func All() (all []Case, err error) {
	contracts, err := Contracts()
	if err != nil {
		return nil, err
	}
	err = each("scenarios", func(file string, data []byte) error {
		s, problems := scenario.Parse("", file, data, contracts)
		for _, c := range contracts {
			if s != nil && c.Name == s.Contract {
				all = append(all, Case{c, s})
			}
		}
		return problems.Err()
	})
	return all, err
}

// Named returns one case.
func Named(name string) (Case, error) {
	all, err := All()
	if err != nil {
		return Case{}, err
	}
	for _, found := range all {
		if found.Name == name {
			return found, nil
		}
	}
	return Case{}, fmt.Errorf("there is no case %s", name)
}

// Project reads a project for one warehouse, whose folder of contracts holds the files.
func Project(warehouse string, files map[string]string) (*project.Project, error) {
	fsys := fstest.MapFS{
		"dbt_project.yml": {Data: []byte("name: tidemark")},
		"tidemark.yml":    {Data: []byte("warehouses: [" + warehouse + "]")},
	}
	for name, text := range files {
		fsys["contracts/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return project.LoadContracts(fsys)
}

func each(folder string, read func(file string, data []byte) error) error {
	return fs.WalkDir(files, folder, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := files.ReadFile(file)
		if err != nil {
			return err
		}
		return read(file, data)
	})
}
