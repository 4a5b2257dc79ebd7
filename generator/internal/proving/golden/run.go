package golden

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/warehouse"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
)

// At this hour it is the same date in nearly every zone, so one made-up date
// serves them all.
var firstNow = time.Date(2026, 5, 10, 11, 0, 0, 0, time.UTC)

const firstID = "11111111-1111-4111-8111-111111111111"

// run is one of the two invocations, on one warehouse.
type run struct {
	graph     *dbt.Graph
	project   *project.Project
	warehouse string
	now       time.Time
	previous  *run // nil for the first build
	compiled  map[string]*compilation
}

type runs struct{ first, second *run }

func newRuns(files *dbt.Project, p *project.Project, warehouse string) (runs, error) {
	first := &run{project: p, warehouse: warehouse, now: firstNow, compiled: map[string]*compilation{}}
	second := &run{project: p, warehouse: warehouse, now: firstNow.AddDate(0, 0, 1), previous: first, compiled: map[string]*compilation{}}
	var err error
	if first.graph, err = files.Parse(first.invocation(firstID)); err != nil {
		return runs{}, err
	}
	second.graph, err = first.graph.For(second.invocation("22222222-2222-4222-8222-222222222222"))
	return runs{first, second}, err
}

func (r *run) invocation(id string) dbt.Invocation {
	return dbt.Invocation{
		Warehouse: r.warehouse, Database: "my_database", Schema: "my_schema", Command: "run",
		Vars: map[string]any{"tidemark_now": r.now.Format(time.RFC3339)}, StartedAt: r.now, ID: id,
	}
}

// compilation is one node in one run, and the dbt.Database that its macros see.
type compilation struct {
	*run
	node       *dbt.Node
	contract   *contract.Contract // whose source the node reads; may be nil
	sql        string
	written    bool // the node's own statement has run
	statements []string
}

// compile is done once for a node, after its parents, since nodes ask what others stored.
func (r *run) compile(node *dbt.Node) (c *compilation, err error) {
	if c = r.compiled[node.Name]; c != nil {
		return c, nil
	}
	for _, name := range node.Refs {
		if parent := r.graph.Node(name); parent != nil {
			if _, err := r.compile(parent); err != nil {
				return nil, err
			}
		}
	}
	c = &compilation{run: r, node: node, contract: generate.Owner(r.project, node.Path)}
	r.compiled[node.Name] = c
	if c.sql, err = r.graph.Compile(node, c); err != nil {
		return nil, err
	}
	if err := c.addHooks("pre-hook", node.PreHooks); err != nil {
		return nil, err
	}
	c.statements, c.written = append(c.statements, "-- "+c.describe()+"\n"+c.sql), true
	return c, c.addHooks("post-hook", node.PostHooks)
}

func (c *compilation) addHooks(kind string, hooks []dbt.Hook) error {
	for _, hook := range hooks {
		sql, err := c.graph.RenderHook(c.node, hook, c.sql, c)
		if err != nil {
			return err
		}
		if sql != "" {
			c.statements = append(c.statements, "-- "+kind+"\n"+sql)
		}
	}
	return nil
}

// describe says what dbt does with the node's own query.
func (c *compilation) describe() string {
	node := c.node
	switch {
	case node.IsTest:
		return "test, with severity " + node.Setting("severity", "error")
	case node.Materialized() == "view":
		return "view"
	}
	how := "table"
	if node.Materialized() == "incremental" && c.previous != nil {
		how = node.Setting("incremental_strategy", "incremental")
		if key := node.Settings("unique_key"); key != nil {
			how += " on " + strings.Join(key, ", ")
		}
	}
	if field := node.Setting("partition_by.field", ""); field != "" {
		how += ", partitioned by " + field
	} else if columns := node.Settings("partition_by"); columns != nil {
		how += ", partitioned by " + strings.Join(columns, ", ")
	}
	if node.Flag("partition_by.copy_partitions") {
		how += ", copying partitions"
	}
	if columns := node.Settings("cluster_by"); columns != nil {
		how += ", clustered by " + strings.Join(columns, ", ")
	}
	return "model: " + how
}

// script returns the statements that a node issues, in order. It leaves out those
// that have been shown, such as a query that every model asks, and adds its own.
func (r *run) script(name string, shown map[string]bool) (string, error) {
	c, err := r.compile(r.graph.Node(name))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "-- %s at %s. The dates that follow from a\n-- tidemark query come from a made-up answer to it.\n", name, r.now.Format(time.RFC3339))
	for _, statement := range c.statements {
		if !shown[statement] {
			shown[statement] = true
			out.WriteString("\n" + tidy(statement, warehouse.Named(r.warehouse)[0].BackslashEscapes))
		}
	}
	return out.String(), nil
}
