//go:build cgo

package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
)

// build follows the order of dbt's materializations: the model is compiled,
// then come its pre-hooks, its own statements and its post-hooks.
func (n *nodeRun) build(failHooks bool) (err error) {
	sql, err := n.graph.Compile(n.node, n)
	if err != nil {
		return err
	}
	if n.afterCompile != nil {
		n.afterCompile(n.node.Name)
	}
	defer func() {
		if n.inTransaction {
			n.stale = true
			// Where a commit failed there is nothing left to roll back.
			_ = n.db.exec(context.WithoutCancel(n.ctx), "rollback")
		}
	}()
	if err := n.runHooks(n.node.PreHooks, false, sql); err != nil {
		return err
	}
	if !n.autocommit && (failHooks || len(n.node.PreHooks)+len(n.node.PostHooks) > 0) {
		if err := n.begin(); err != nil {
			return err
		}
	}
	if err := n.runHooks(n.node.PreHooks, true, sql); err != nil {
		return err
	}
	if err := n.materialize(sql); err != nil {
		return err
	}
	if n.autocommit {
		if err := n.commit(); err != nil {
			return err
		}
	}
	if failHooks {
		return errors.New("failed on purpose before its post-hooks")
	}
	if err := n.runHooks(n.node.PostHooks, true, sql); err != nil {
		return err
	}
	if err := n.commit(); err != nil {
		return err
	}
	return n.runHooks(n.node.PostHooks, false, sql)
}

func (n *nodeRun) begin() error {
	if n.inTransaction {
		return nil
	}
	n.inTransaction = true
	return n.db.exec(n.ctx, "begin")
}

func (n *nodeRun) commit() error {
	if !n.inTransaction {
		return nil
	}
	err := n.db.exec(n.ctx, "commit")
	n.inTransaction = err != nil
	return err
}

func (n *nodeRun) runHooks(hooks []dbt.Hook, inTransaction bool, compiled string) error {
	for _, hook := range hooks {
		// Warehouses without transactions never run a hook that asks to be outside one.
		if hook.InTransaction != inTransaction || n.autocommit && !inTransaction {
			continue
		}
		sql, err := n.graph.RenderHook(n.node, hook, compiled, n)
		if err != nil {
			return err
		}
		if sql == "" {
			continue
		}
		if err := n.observe(RunHook, sql); err != nil {
			return err
		}
		n.noteStatement(sql)
		if err := n.db.exec(n.ctx, cappedIfSelect(sql)); err != nil {
			return err
		}
	}
	return nil
}

func (n *nodeRun) materialize(sql string) error {
	switch how := n.node.Materialized(); how {
	case "view":
		return n.defineView(sql)
	case "table":
		return n.createTable(sql)
	case "incremental":
		strategy, ok := strategies[n.node.Setting("incremental_strategy", "default")]
		if !ok {
			return fmt.Errorf("the incremental strategy %q is not valid on DuckDB: use delete+insert, append or merge", n.node.Setting("incremental_strategy", ""))
		}
		fullRefresh, err := n.graph.FullRefresh(n.node, sql, n)
		if err != nil {
			return err
		}
		if n.Kind(n.node.Relation) != dbt.Table || fullRefresh {
			return n.createTable(sql)
		}
		// A project for BigQuery is held to what these dates do there, where a wrong one loses rows.
		if dates := dbt.NamedDates(sql); len(dates) > 0 && n.graph.HasMacro("bq_insert_overwrite_sql") {
			strategy = overwriting(dates)
		}
		return n.increment(sql, strategy)
	default:
		return fmt.Errorf("the embedded runner builds view, table and incremental models, not %q", how)
	}
}

// create runs "create or replace" around a model's query.
func (n *nodeRun) create(step Step, prelude, what, sql string) error {
	if err := n.observe(step, sql); err != nil {
		return err
	}
	if prelude != "" {
		if err := n.begin(); err != nil {
			return err
		}
	}
	n.noteStatement(sql)
	run := func(query string) error {
		return n.db.exec(n.ctx, prelude+"create or replace "+what+" as (\n"+query+"\n)")
	}
	if step == DefineView {
		return run(sql)
	}
	return n.withQuery(sql, run)
}

// withQuery saves parsing a query again where it can. The macros that set the clock are
// the connection's, so it does not try AsInProduction.
func (n *nodeRun) withQuery(query string, run func(query string) error) error {
	if n.inTransaction || n.production {
		return run(query)
	}
	return n.db.withQuery(n.ctx, query, run)
}

func (n *nodeRun) createTable(sql string) error {
	relation := n.node.Relation
	if err := n.create(Create, n.makeRoom(relation, dbt.Table), "table "+relation.String(), sql); err != nil {
		return err
	}
	columns, err := n.db.columns(n.ctx, relation.String())
	n.remember(relation, entry{kind: dbt.Table, columns: columns})
	return err
}

func (n *nodeRun) defineView(sql string) error {
	relation := n.node.Relation
	if n.viewIsCurrent(sql) {
		return n.observe(DefineView, sql)
	}
	if err := n.create(DefineView, n.makeRoom(relation, dbt.View), "view "+relation.String(), sql); err != nil {
		return err
	}
	n.remember(relation, entry{kind: dbt.View, definition: sql})
	return nil
}

// viewIsCurrent says that creating the view again could change nothing and
// could not fail: its text is the same, and so are the columns of all it reads.
func (n *nodeRun) viewIsCurrent(sql string) bool {
	view := n.relations[keyOf(n.node.Relation)]
	changed := func(parent dbt.Relation) bool {
		known := n.relations[keyOf(parent)]
		return known.kind == "" || known.columnsChangedAt > view.columnsChangedAt
	}
	return view.kind == dbt.View && view.definition == sql && !n.stale &&
		!slices.ContainsFunc(n.node.Refs, func(name string) bool { return changed(n.graph.Ref(name)) }) &&
		!slices.ContainsFunc(n.node.Sources, func(name dbt.SourceName) bool {
			source, err := n.graph.Source(name)
			return err != nil || changed(source)
		})
}
