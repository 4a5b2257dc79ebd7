package dbt

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/warehouse"
	"github.com/tidemark-dev/tidemark/generator/internal/running/jinja"
)

// Invocation is what one dbt command fixes for all its nodes.
type Invocation struct {
	Warehouse        string // target.type
	Database, Schema string
	Command          string // flags.WHICH
	Vars             map[string]any
	FullRefresh      bool
	Empty            bool
	StartedAt        time.Time
	ID               string
	Log              func(message string) // may be nil
}

// Graph is a project as one invocation parsed it.
type Graph struct {
	Models []*Node // enabled, each after those that it reads
	Tests  []*Node // enabled

	project    *Project
	invocation Invocation
	adapter    warehouse.Warehouse
	vars       *jinja.Dict
	byName     map[string]*Node // disabled ones too
	memo       *jinja.Memo
	shared     jinja.Attrs // the names that are the same for every node
}

// Node is a model or a singular test. Its config is frozen at parse.
type Node struct {
	Name, Path string
	IsTest     bool
	Relation   Relation
	Refs       []string // may name models outside the files
	Sources    []SourceName
	PreHooks   []Hook
	PostHooks  []Hook

	file   *file
	config *jinja.Dict
}

// Parse runs dbt's parse phase: every file is rendered with execute false, to
// learn its config and what it reads.
func (p *Project) Parse(invocation Invocation) (*Graph, error) {
	g, err := (&Graph{project: p, byName: map[string]*Node{}}).For(invocation)
	if err != nil {
		return nil, err
	}
	for _, f := range p.files {
		node, err := g.parseOrReuse(f)
		if err != nil {
			return nil, err
		}
		g.byName[node.Name] = node
		switch {
		case !node.enabled():
		case node.IsTest:
			g.Tests = append(g.Tests, node)
		default:
			g.Models = append(g.Models, node)
		}
	}
	g.Tests = slices.DeleteFunc(g.Tests, func(test *Node) bool { return g.disabledRef(test) != "" })
	return g, g.sortModels()
}

// For returns the same nodes for another invocation, without parsing them
// again. Their configs and refs must not depend on what differs.
func (g *Graph) For(invocation Invocation) (*Graph, error) {
	if err := CheckWarehouse(invocation.Warehouse); err != nil {
		return nil, err
	}
	vars, err := fromGo(invocation.Vars)
	if err != nil {
		return nil, errorAt(diag.Pos{}, "vars: %v", err)
	}
	other := *g
	other.invocation, other.adapter, other.vars = invocation, warehouse.Named(invocation.Warehouse)[0], vars.(*jinja.Dict)
	other.shared = other.sharedNames()
	memo, _ := g.project.memos.LoadOrStore(invocation.Warehouse, &jinja.Memo{})
	other.memo = memo.(*jinja.Memo)
	return &other, nil
}

func (g *Graph) parseNode(f *file, parsed *parsedNode) (*Node, error) {
	node := &Node{Name: f.name, Path: f.path, IsTest: f.isTest, file: f, config: jinja.NewDict()}
	node.Relation = g.relation("", "", f.name)
	config, err := fromGo(f.config)
	if err == nil {
		err = node.configure(config.(*jinja.Dict))
	}
	if err != nil {
		return nil, errorAt(diag.Pos{File: f.path}, "its config in a properties file: %v", err)
	}
	parsing := &context{graph: g, node: node, parsed: parsed}
	if _, err := f.template.Render(parsing); err != nil {
		return nil, err
	}
	// These follow dbt's default generate_schema_name and generate_alias_name.
	schema := strings.TrimSpace(node.Setting("schema", ""))
	if schema != "" {
		schema = g.invocation.Schema + "_" + schema
	}
	node.Relation = g.relation(node.Setting("database", ""), schema, node.Setting("alias", f.name))
	for _, hook := range slices.Concat(node.PreHooks, node.PostHooks) {
		template, err := node.parseHook(hook)
		if err != nil {
			return nil, err
		}
		// This is only to find its refs. dbt forgives what is undefined at parse,
		// such as compiled_code, and any other error comes again when the hook runs.
		_, _ = template.Render(parsing)
	}
	return node, nil
}

func (g *Graph) disabledRef(node *Node) string {
	for _, name := range node.Refs {
		if parent := g.byName[name]; parent != nil && !parent.enabled() {
			return name
		}
	}
	return ""
}

// sortModels orders models as dbt's queue does on one thread: by depth, then name.
func (g *Graph) sortModels() error {
	const visiting = -1
	depths := map[*Node]int{}
	var visit func(node *Node) error
	visit = func(node *Node) error {
		if depths[node] == visiting {
			return errorAt(diag.Pos{File: node.Path}, "%s depends on itself", node.Name)
		} else if depths[node] > 0 {
			return nil
		}
		if name := g.disabledRef(node); name != "" {
			return errorAt(diag.Pos{File: node.Path}, "%s depends on %s, which is disabled", node.Name, name)
		}
		depths[node] = visiting
		depth := 1
		for _, name := range node.Refs {
			if parent := g.byName[name]; parent != nil {
				if err := visit(parent); err != nil {
					return err
				}
				depth = max(depth, depths[parent]+1)
			}
		}
		depths[node] = depth
		return nil
	}
	for _, node := range g.Models {
		if err := visit(node); err != nil {
			return err
		}
	}
	slices.SortFunc(g.Models, func(a, b *Node) int {
		return cmp.Or(cmp.Compare(depths[a], depths[b]), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

// Node returns a model or test, enabled or not, or nil if there is none.
func (g *Graph) Node(name string) *Node { return g.byName[name] }

// Names lists the models and tests, enabled or not.
func (g *Graph) Names() []string { return slices.Sorted(maps.Keys(g.byName)) }

// HasMacro reports whether the project defines a macro.
func (g *Graph) HasMacro(name string) bool { return g.project.macros[name] != nil }

// Ref returns the relation of a model. One outside the files is taken to be in
// the target's schema.
func (g *Graph) Ref(name string) Relation {
	if node := g.byName[name]; node != nil {
		return node.Relation
	}
	return g.relation("", "", name)
}

// Source returns the relation of a source table. One that the files do not
// declare is taken to be in the schema of the source's name.
func (g *Graph) Source(name SourceName) (Relation, error) {
	table, ok := g.project.source(name)
	if !ok {
		return g.relation("", name.Source, name.Table), nil
	}
	parts := []string{table.database, table.schema, table.identifier}
	for i, part := range parts {
		if !strings.Contains(part, "{") {
			continue
		}
		template, err := parse(table.file, part)
		if err == nil {
			parts[i], err = template.Render(g.shared)
		}
		if err != nil {
			return Relation{}, err
		}
	}
	return g.relation(parts[0], parts[1], parts[2]), nil
}

// FullRefresh is what should_full_refresh() answers when a compiled model is built.
func (g *Graph) FullRefresh(node *Node, compiled string, db Database) (bool, error) {
	answer, err := g.RenderHook(node, Hook{SQL: "{% if should_full_refresh() %}yes{% endif %}"}, compiled, db)
	return answer != "", err
}

// fullRefresh is dbt's own answer: the config outranks the flag.
func (g *Graph) fullRefresh(node *Node) bool {
	if value := node.setting("full_refresh"); value != nil {
		return jinja.Truth(value)
	}
	return g.invocation.FullRefresh
}

// Compile renders a node's SQL, with execute true.
func (g *Graph) Compile(node *Node, db Database) (string, error) {
	sql, err := node.file.template.Render(&context{graph: g, node: node, db: db})
	return strings.TrimSpace(sql), err
}

// RunOperation is the command that runs one macro, which may ref any model.
const RunOperation = "run-operation"

// Operate runs a call of a macro, such as "tidemark_status()", in a graph for that command.
func (g *Graph) Operate(call string, db Database) error {
	_, err := g.RenderHook(&Node{Name: RunOperation, file: &file{}, config: jinja.NewDict()}, Hook{SQL: "{{ " + call + " }}"}, "", db)
	return err
}

// RenderHook renders a hook, as dbt does again just before it runs it.
func (g *Graph) RenderHook(node *Node, hook Hook, compiled string, db Database) (string, error) {
	template, err := node.parseHook(hook)
	if err != nil {
		return "", err
	}
	sql, err := template.Render(&context{graph: g, node: node, db: db, compiled: compiled})
	return strings.TrimSpace(sql), err
}

func (n *Node) parseHook(hook Hook) (*jinja.Template, error) {
	return parse(n.Path+" (hook)", hook.SQL)
}
