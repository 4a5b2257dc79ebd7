package dbt

import (
	"cmp"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// ProjectFile is the name of dbt's settings file.
const ProjectFile = "dbt_project.yml"

// Layout is what is read of ProjectFile.
type Layout struct {
	Name   string   `yaml:"name"`
	Models []string `yaml:"model-paths,omitempty"`
	Macros []string `yaml:"macro-paths,omitempty"`
	Tests  []string `yaml:"test-paths,omitempty"`
}

func readLayout(text string) (Layout, error) {
	layout := Layout{Name: "tidemark", Models: []string{"models"}, Macros: []string{"macros"}, Tests: []string{"tests"}}
	if err := yamldoc.Unmarshal([]byte(text), &layout); err != nil {
		return layout, errorAt(diag.Pos{File: ProjectFile}, "%v", err)
	}
	return layout, nil
}

// SourceName is the pair of names that source() takes.
type SourceName struct{ Source, Table string }

// sourceTable is a declared source. Its values may hold Jinja.
type sourceTable struct {
	file                         string
	database, schema, identifier string
}

type properties struct {
	Sources []struct {
		Name, Database, Schema string
		Tables                 []struct{ Name, Identifier string }
	}
	Models    []configured
	DataTests []configured `yaml:"data_tests"`
}

type configured struct {
	Name   string
	Config map[string]any
}

// readProperties takes the sources and the configs of a properties file.
func (p *Project) readProperties(filePath, text string, byName map[string]*file) error {
	var read properties
	if err := yamldoc.Unmarshal([]byte(text), &read); err != nil {
		return errorAt(diag.Pos{File: filePath}, "%v", err)
	}
	for _, source := range read.Sources {
		for _, table := range source.Tables {
			name := SourceName{source.Name, table.Name}
			if other, ok := p.source(name); ok {
				return errorAt(diag.Pos{File: filePath}, "the source %s.%s is also declared in %s", name.Source, name.Table, other.file)
			}
			p.sources[name] = sourceTable{filePath, source.Database, cmp.Or(source.Schema, source.Name), cmp.Or(table.Identifier, table.Name)}
		}
	}
	for _, entry := range slices.Concat(read.Models, read.DataTests) {
		if f := byName[entry.Name]; f != nil {
			f.config = entry.Config
		}
	}
	return nil
}
