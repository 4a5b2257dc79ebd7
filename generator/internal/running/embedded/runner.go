//go:build cgo

package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

type runner struct {
	options
	db      *database
	project *dbt.Project
	graph   *dbt.Graph // of the last invocation, or of one with no vars

	relations map[relationKey]entry
	clock     int  // counts changes to relations
	stale     bool // relations may differ from the catalog

	afterCompile func(model string) // set only during RunInterrupted
}

// Open returns an empty database with the given dbt files, a map of path to
// content. Opening the same files again is cheap: parsed files and DuckDB
// instances are reused.
func Open(files map[string]string, opts ...Option) (Target, error) {
	r := &runner{options: options{nodeTimeout: 2 * time.Minute}, relations: map[relationKey]entry{}}
	for _, option := range opts {
		option(&r.options)
	}
	err := r.SetFiles(files)
	if err != nil {
		return nil, err
	}
	if r.db, err = openDatabase(r.production); err != nil {
		return nil, err
	}
	r.db.timer = r.timer
	if err := r.db.useOptimizer(context.Background(), !r.unoptimized); err != nil {
		r.db.close()
		return nil, err
	}
	return r, nil
}

func (r *runner) SetFiles(files map[string]string) error {
	project, err := dbt.Load(files)
	if err != nil {
		return err
	}
	graph, err := project.Parse(r.settingsOf(target.Invocation{}))
	if err != nil {
		return err
	}
	r.project, r.graph = project, graph
	return nil
}

func (r *runner) settingsOf(invocation target.Invocation) dbt.Invocation {
	// A scenario's run happens at its own time, even one that is still to come.
	started := time.Now()
	if now, err := time.Parse(time.RFC3339, fmt.Sprint(invocation.Vars["tidemark_now"])); err == nil && (now.After(started) || r.production) {
		started = now
	}
	vars := map[string]any{}
	maps.Copy(vars, r.projectVars)
	maps.Copy(vars, invocation.Vars)
	return dbt.Invocation{
		Warehouse: "duckdb", Database: catalog, Schema: defaultSchema, Command: "run",
		Vars: vars, FullRefresh: invocation.FullRefresh, Empty: invocation.Empty,
		StartedAt: started, ID: uuid.NewString(),
	}
}

func (r *runner) Models() []string {
	names := make([]string, len(r.graph.Models))
	for i, model := range r.graph.Models {
		names[i] = model.Name
	}
	return names
}

func (r *runner) Close() error {
	r.db.close()
	return nil
}

func (r *runner) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	result := target.Result{Errors: map[string]string{}}
	settings := r.settingsOf(invocation)
	settings.Log = func(message string) { result.Log = append(result.Log, message) }
	graph, err := r.project.Parse(settings)
	if err != nil {
		return result, err
	}
	r.graph = graph
	if r.production {
		if err := r.db.exec(ctx, SetClock(settings.StartedAt)); err != nil {
			return result, err
		}
	}
	for _, name := range slices.Concat(invocation.Select, invocation.Skip, invocation.FailHooks) {
		if node := graph.Node(name); node == nil || node.IsTest {
			return result, fmt.Errorf("there is no model %s", name)
		}
	}
	selected := func(name string) bool { return len(invocation.Select) == 0 || slices.Contains(invocation.Select, name) }

	// A failure skips all that is downstream, even past models not selected.
	blocked := map[string]bool{}
	isBlocked := func(name string) bool { return blocked[name] }
	for _, model := range graph.Models {
		if blocked[model.Name] = slices.ContainsFunc(model.Refs, isBlocked); blocked[model.Name] || !selected(model.Name) {
			continue
		}
		err := errors.New("failed on purpose before writing")
		if !slices.Contains(invocation.Skip, model.Name) {
			err = r.runNode(ctx, model, func(n *nodeRun) error { return n.build(slices.Contains(invocation.FailHooks, model.Name)) })
		}
		if err != nil {
			result.Errors[model.Name], blocked[model.Name] = err.Error(), true
		} else {
			result.Built = append(result.Built, model.Name)
		}
	}
	for _, test := range graph.Tests {
		wanted := len(invocation.Select) == 0 || slices.ContainsFunc(test.Refs, selected)
		if !invocation.Tests || !wanted || slices.ContainsFunc(test.Refs, isBlocked) {
			continue
		}
		outcome := target.TestResult{Name: test.Name, Severity: strings.ToLower(test.Setting("severity", "error"))}
		err := r.runNode(ctx, test, func(n *nodeRun) (err error) {
			outcome.Messages, err = n.test()
			return err
		})
		if err != nil {
			result.Errors[test.Name] = err.Error()
		} else {
			result.Tests = append(result.Tests, outcome)
		}
	}
	return result, ctx.Err()
}

func (r *runner) Operate(ctx context.Context, call string) (printed string, err error) {
	settings := r.settingsOf(target.Invocation{})
	settings.Command, settings.Log = dbt.RunOperation, func(message string) { printed += message + "\n" }
	graph, err := r.graph.For(settings)
	if err == nil {
		err = r.runNode(ctx, &dbt.Node{Name: dbt.RunOperation}, func(n *nodeRun) error { return graph.Operate(call, n) })
	}
	return printed, err
}

func (r *runner) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.nodeTimeout, fmt.Errorf("stopped a runaway query after %s", r.nodeTimeout))
}

func (r *runner) runNode(ctx context.Context, node *dbt.Node, work func(*nodeRun) error) error {
	ctx, cancel := r.limited(ctx)
	defer cancel()
	if err := r.refresh(ctx); err != nil {
		return err
	}
	return work(&nodeRun{runner: r, ctx: ctx, node: node})
}

// nodeRun is the work on one model or test, and the dbt.Database that its macros see.
type nodeRun struct {
	*runner
	ctx           context.Context
	node          *dbt.Node
	inTransaction bool
}

func (n *nodeRun) observe(step Step, sql string) error {
	if n.observer == nil {
		return nil
	}
	return n.observer(n.ctx, Statement{Node: n.node, Step: step, SQL: sql})
}

func (n *nodeRun) Kind(relation dbt.Relation) dbt.Kind { return n.relations[keyOf(relation)].kind }

func (n *nodeRun) Columns(relation dbt.Relation) ([]dbt.Column, error) {
	return n.columns(n.ctx, relation)
}

func (n *nodeRun) Query(sql string) (dbt.Rows, error) {
	if err := n.observe(MacroQuery, sql); err != nil {
		return dbt.Rows{}, err
	}
	rows, err := n.ask(sql, cappedIfSelect)
	if err != nil {
		return rows, err
	}
	// The statement may have dropped a relation that the same node asks about next.
	return rows, n.refresh(n.ctx)
}

// ask runs a query from the files, within the SQL that limits its rows.
func (n *nodeRun) ask(sql string, limit func(sql string) string) (rows dbt.Rows, err error) {
	n.noteStatement(sql)
	err = n.withQuery(sql, func(query string) (err error) {
		rows, err = n.db.query(n.ctx, limit(query))
		return err
	})
	return rows, err
}

// test returns the message of each row, or the whole row if it has no message.
func (n *nodeRun) test() (messages []string, err error) {
	sql, err := n.graph.Compile(n.node, n)
	if err != nil {
		return nil, err
	}
	if err := n.observe(RunTest, sql); err != nil {
		return nil, err
	}
	// As in dbt the test is a subquery, so a semicolon is an error.
	rows, err := n.ask(sql, capped)
	at := slices.IndexFunc(rows.Columns, func(column dbt.Column) bool { return strings.EqualFold(column.Name, "message") })
	for _, row := range rows.Values {
		if at >= 0 {
			row = row[at : at+1]
		}
		messages = append(messages, strings.TrimSuffix(fmt.Sprintln(row...), "\n"))
	}
	return messages, err
}

func (*runner) OpenScratch() (target.Scratch, error) { return OpenScratch() }
