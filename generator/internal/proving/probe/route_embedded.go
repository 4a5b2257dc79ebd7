package probe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
)

type settings = map[string]any

// rowConfigs are the configs that decide which rows a model holds.
var rowConfigs = []string{
	"enabled", "materialized", "incremental_strategy", "unique_key", "incremental_predicates", "predicates", "on_schema_change",
	"merge_update_columns", "merge_exclude_columns", "pre-hook", "post-hook", "sql_header", "column_types",
}

// gatherer collects the files that the embedded runner needs for one model. That
// runner reads neither vars nor configs from dbt_project.yml, so they are worked out here.
type gatherer struct {
	Options
	dbtProject settings
	described  map[string]settings // the configs in properties files, by name
	paths      map[string]string   // of each model and seed, by name
	macros     *dbt.Project
	vars       settings
	files      map[string]string
	nodes      map[string]*node
}

// embeddedRoute runs the model without Python, as DuckDB's SQL.
func embeddedRoute(_ context.Context, o Options) (*route, error) {
	g := &gatherer{Options: o, described: map[string]settings{}, paths: map[string]string{}, nodes: map[string]*node{}}
	g.index()
	if path.Ext(g.paths[o.Model]) != ".sql" && !g.hasPackages() {
		return nil, noSuchModel(o.Model, slices.Sorted(maps.Keys(g.paths)))
	}
	model, err := g.gather()
	if err != nil {
		return nil, unrunnable{err}
	}
	open := func(context.Context) (database, error) {
		db, err := embedded.Open(g.files, embedded.Autocommit(), embedded.AsInProduction(), embedded.ProjectVars(g.vars))
		if err != nil {
			return nil, unrunnable{err}
		}
		return db, nil
	}
	return &route{engine: "embedded", warehouse: "duckdb", model: model, open: open, close: func() error { return nil }}, nil
}

func (g *gatherer) hasPackages() bool {
	return slices.ContainsFunc([]string{"packages.yml", "dependencies.yml"}, func(file string) bool {
		_, err := os.Stat(onDisk(g.Project, file))
		return err == nil
	})
}

func (g *gatherer) index() {
	for _, file := range filesIn(g.Project, slices.Concat(g.Project.Paths.Models, g.Project.Paths.Seeds)) {
		switch extension := path.Ext(file); extension {
		case ".sql", ".csv":
			g.paths[strings.TrimSuffix(path.Base(file), extension)] = file
		case ".yml", ".yaml":
			var properties struct {
				Models, Seeds []struct {
					Name   string
					Config settings
				}
			}
			// A file that cannot be read is dbt's to complain of.
			if text, err := os.ReadFile(onDisk(g.Project, file)); err == nil && yaml.Unmarshal(text, &properties) == nil {
				for _, entry := range slices.Concat(properties.Models, properties.Seeds) {
					g.described[entry.Name] = entry.Config
				}
			}
		}
	}
}

func (g *gatherer) gather() (model *node, err error) {
	if g.files, err = dbt.ReadFiles(g.Project.Dir, nil, []string{g.Model}); err != nil {
		return nil, err
	}
	delete(g.files, g.paths[g.Model])
	if g.macros, err = dbt.Load(g.files); err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal([]byte(g.files[dbt.ProjectFile]), &g.dbtProject); err != nil {
		return nil, err
	}
	g.vars = settings{}
	declared, _ := g.dbtProject["vars"].(settings)
	scoped, _ := declared[g.Project.Name].(settings)
	for _, vars := range []settings{declared, scoped, g.Vars} {
		maps.Copy(g.vars, vars)
	}
	delete(g.vars, g.Project.Name)
	if model, err = g.ref(g.Model); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(g.vars)) {
		used := func(text string) bool { return strings.Contains(text, name+`"`) || strings.Contains(text, name+`'`) }
		if hasJinja(g.vars[name]) && slices.ContainsFunc(slices.Collect(maps.Values(g.files)), used) {
			return nil, fmt.Errorf("the var %s holds Jinja", name)
		}
	}
	return model, nil
}

func hasJinja(value any) bool {
	text := fmt.Sprint(value)
	return strings.Contains(text, "{{") || strings.Contains(text, "{%")
}

// ref returns the node that ref(name) means, with its ancestors.
func (g *gatherer) ref(name string) (*node, error) {
	if n := g.nodes[name]; n != nil {
		return n, nil
	}
	n := &node{kind: "model", name: name, path: g.paths[name]}
	g.nodes[name] = n
	switch c, fixture := g.standIn(n); {
	case c != nil || fixture != "":
		return n, nil
	case n.path == "":
		return nil, fmt.Errorf("%s is not a SQL model or a seed of this project", name)
	case path.Ext(n.path) == ".csv":
		config, err := g.config(n, "seeds", g.Project.Paths.Seeds)
		types, _ := config["column_types"].(settings)
		n.kind, n.columnTypes = "seed", map[string]string{}
		for column, kind := range types {
			n.columnTypes[column] = fmt.Sprint(kind)
		}
		return n, err
	}
	parsed, err := g.addModel(n)
	if err != nil {
		return nil, err
	}
	n.table, n.incremental = parsed.Relation.String(), parsed.Materialized() == "incremental"
	for _, source := range parsed.Sources {
		key := source.Source + "." + source.Table
		if g.nodes[key] == nil {
			g.nodes[key] = &node{kind: "source", source: source.Source, name: source.Table}
		}
		n.parents = append(n.parents, g.nodes[key])
	}
	for _, name := range parsed.Refs {
		parent, err := g.ref(name)
		if err != nil {
			return nil, err
		}
		n.parents = append(n.parents, parent)
	}
	return n, nil
}

// addModel adds a model's file, with a properties file for the configs from elsewhere.
func (g *gatherer) addModel(n *node) (*dbt.Node, error) {
	config, err := g.config(n, "models", g.Project.Paths.Models)
	if err != nil {
		return nil, err
	}
	properties, err := yamldoc.Write(settings{"models": []settings{{"name": n.name, "config": config}}})
	if err != nil {
		return nil, err
	}
	code, err := os.ReadFile(onDisk(g.Project, n.path))
	if err != nil {
		return nil, err
	}
	own := map[string]string{n.path: strings.ReplaceAll(string(code), "\r\n", "\n"), n.path + ".yml": properties}
	project, err := g.macros.With(own)
	if err != nil {
		return nil, err
	}
	graph, err := project.Parse(dbt.Invocation{Warehouse: "duckdb", Database: "warehouse", Schema: "main", Command: "run", Vars: g.vars})
	if err != nil {
		return nil, err
	}
	if len(graph.Models) == 0 {
		return nil, errors.New(n.name + " is disabled")
	}
	parsed := graph.Models[0]
	switch {
	case parsed.Setting("sql_header", "") != "":
		return nil, errors.New(n.name + " has a sql_header")
	case parsed.Materialized() == "ephemeral":
		own[n.path] += "\n{{ config(materialized='view') }}"
	case parsed.Setting("incremental_strategy", "") == "" && (parsed.Flag("merge_update_columns") || parsed.Flag("merge_exclude_columns")):
		// Its own warehouse merges by default, which DuckDB does not.
		own[n.path] += "\n{{ config(incremental_strategy='merge') }}"
	}
	maps.Copy(g.files, own)
	return parsed, nil
}

// config returns what dbt_project.yml and properties files say of a model or seed.
func (g *gatherer) config(n *node, section string, folders []string) (settings, error) {
	within := n.path
	for _, folder := range folders {
		if rest, ok := strings.CutPrefix(n.path, path.Clean(folder)+"/"); ok {
			within = rest
		}
	}
	level, _ := g.dbtProject[section].(settings)
	levels := []settings{level}
	for step := range strings.SplitSeq(g.Project.Name+"/"+strings.TrimSuffix(within, path.Ext(within)), "/") {
		level, _ = level[step].(settings)
		levels = append(levels, level)
	}
	config := settings{}
	for _, level := range append(levels, g.described[n.name]) {
		for _, key := range slices.Sorted(maps.Keys(level)) {
			value, key := level[key], strings.Replace(strings.TrimPrefix(key, "+"), "_hook", "-hook", 1)
			switch {
			case !slices.Contains(rowConfigs, key):
			case strings.HasSuffix(key, "-hook"):
				config[key] = append(listed(config[key]), listed(value)...)
			case hasJinja(value):
				return nil, fmt.Errorf("the config %s of %s holds Jinja", key, n.name)
			default:
				config[key] = value
			}
		}
	}
	return config, nil
}

func listed(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
