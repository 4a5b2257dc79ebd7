// Package project reads what tidemark needs to know of a dbt project.
package project

import "github.com/tidemark-dev/tidemark/generator/internal/contract"

// Project is a dbt project with its contracts. Paths are relative to Dir and
// use forward slashes.
type Project struct {
	Dir       string
	Name      string
	Settings  Settings
	Contracts []*contract.Contract // sorted by name
	// Declared holds the source tables that the project's own files declare.
	Declared map[SourceTable]bool
}

// Settings is tidemark.yml with its defaults filled in.
type Settings struct {
	Warehouses   []string // as listed; DuckDB is supported whether or not it is
	ContractsDir string   // contracts
	ModelsDir    string   // <first model path>/tidemark
	MacrosDir    string   // <first macro path>/tidemark
	TestsDir     string   // <first test path>/tidemark
	FixturesDir  string   // fixtures
	GoldenDir    string   // fixtures/golden; empty when turned off
}

// SourceTable is the pair of names that dbt's source() takes.
type SourceTable struct{ Source, Table string }
