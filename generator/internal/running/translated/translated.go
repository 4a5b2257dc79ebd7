// Package translated runs a dbt project that is written for another warehouse,
// or needs packages, on an in-memory DuckDB. The user's installed dbt parses the
// project and renders its Jinja, and sqlglot translates the SQL.
//
// It reads the project where it is, writes nothing there, and opens neither the
// user's profiles nor their warehouse. The time of a run is its var tidemark_now.
package translated

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/pyserver"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// AmbiguousMerge is in a model's error when the warehouse itself would refuse its merge.
const AmbiguousMerge = "the merge matches a stored row with more than one new row"

// Node is a model, seed, snapshot, source or singular test of a project or its packages.
type Node struct {
	ID, Kind, Name string
	Source         string // the first argument of source()
	Path           string // absolute
	Table          string // as DuckDB's SQL names it
	Materialized   string
	ColumnTypes    map[string]string // of a seed
	Parents        []string          // their IDs
}

// Project is a parsed dbt project, in a Python process that lasts until Close.
type Project struct {
	Nodes  []Node // each after its parents
	server server
}

// Start parses the project in dir as if for a warehouse, such as "bigquery".
// Only these vars, and not those of a run, can change which nodes it has. The
// error may be a NotInstalled.
func Start(ctx context.Context, dir, warehouse string, vars map[string]any) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s, err := startServer(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := s.call(ctx, pyserver.Request{"op": "parse", "project": dir, "dialect": warehouse, "variables": orEmpty(vars)})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("dbt cannot parse the project: %w", err), s.Kill())
	}
	return &Project{Nodes: answer.Nodes, server: s}, nil
}

// Translate returns one statement of a warehouse as DuckDB's SQL. The error may be a NotInstalled.
func Translate(ctx context.Context, warehouse, sql string) (string, error) {
	s, err := startServer(ctx)
	if err != nil {
		return "", err
	}
	answer, err := s.call(ctx, pyserver.Request{"op": "translate", "sql": sql, "dialect": warehouse})
	if err = errors.Join(err, s.Kill()); err != nil {
		return "", err
	}
	return fmt.Sprint(answer.Rows[0][0]), nil
}

func orEmpty(vars map[string]any) map[string]any {
	if vars == nil {
		return map[string]any{}
	}
	return vars
}

// Close ends the process.
func (p *Project) Close() error { return p.server.Kill() }

// Open empties the project's one database, so only the newest Target may be used.
func (p *Project) Open(ctx context.Context) (*Target, error) {
	_, err := p.server.call(ctx, pyserver.Request{"op": "empty"})
	return &Target{p, map[string]bool{}}, err
}

func (p *Project) node(source, name string) (Node, error) {
	at := slices.IndexFunc(p.Nodes, func(n Node) bool { return n.Source == source && n.Name == name && n.Kind != "test" })
	if at < 0 {
		return Node{}, fmt.Errorf("the project has no %s", strings.TrimPrefix(source+"."+name, "."))
	}
	return p.Nodes[at], nil
}

// Target is a target.Target. It has no transactions, as on BigQuery, and does
// not collect what macros log. A model that was loaded as an input is not built.
type Target struct {
	project *Project
	loaded  map[string]bool
}

var _ target.Target = (*Target)(nil)

// Models lists the models, each after those that it reads.
func (t *Target) Models() (names []string) {
	for _, node := range t.project.Nodes {
		if node.Kind == "model" {
			names = append(names, node.Name)
		}
	}
	return names
}

// Close leaves the process to the next Target.
func (t *Target) Close() error { return nil }

// Query runs DuckDB's own SQL, whose columns must be text.
func (t *Target) Query(ctx context.Context, sql string) (dbt.Rows, error) {
	answer, err := t.project.server.call(ctx, pyserver.Request{"op": "query", "sql": sql})
	return dbt.Rows{Values: answer.Rows}, err
}

// Run builds the selected models. It runs no tests, and plants no failures.
func (t *Target) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	result := target.Result{Errors: map[string]string{}}
	if invocation.Tests || invocation.Empty || len(invocation.Skip)+len(invocation.FailHooks) > 0 {
		return result, fmt.Errorf("a translated project takes only a plain run or a full refresh: %w", errors.ErrUnsupported)
	}
	if err := t.begin(ctx, invocation); err != nil {
		return result, err
	}
	// A failure skips all that is downstream, even past models not selected.
	blocked := map[string]bool{}
	for _, node := range t.project.Nodes {
		if t.loaded[node.ID] {
			continue
		}
		blocked[node.ID] = slices.ContainsFunc(node.Parents, func(id string) bool { return blocked[id] })
		selected := len(invocation.Select) == 0 || slices.Contains(invocation.Select, node.Name)
		if blocked[node.ID] || node.Kind != "model" || !selected {
			continue
		}
		_, err := t.project.server.call(ctx, pyserver.Request{"op": "build", "key": node.ID})
		if _, refused := errors.AsType[pyserver.Refusal](err); refused {
			result.Errors[node.Name], blocked[node.ID] = err.Error(), true
		} else if err != nil {
			return result, err
		} else {
			result.Built = append(result.Built, node.Name)
		}
	}
	return result, nil
}

func (t *Target) begin(ctx context.Context, invocation target.Invocation) error {
	for _, name := range invocation.Select {
		if _, err := t.project.node("", name); err != nil {
			return err
		}
	}
	now, err := time.Parse(time.RFC3339, fmt.Sprint(invocation.Vars["tidemark_now"]))
	if err != nil {
		now = time.Now()
	}
	if _, err := t.Query(ctx, embedded.SetClock(now)); err != nil {
		return err
	}
	_, err = t.project.server.call(ctx, pyserver.Request{
		"op": "begin", "now": now.UTC().Format("2006-01-02T15:04:05.000000-07:00"), "variables": orEmpty(invocation.Vars),
		"full_refresh": invocation.FullRefresh,
	})
	return err
}
