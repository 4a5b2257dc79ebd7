//go:build cgo

package embedded

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
)

// A strategy returns the SQL that moves the staged rows into the model. These
// are dbt-duckdb's, faults included: a key with no staged row keeps its old
// rows, and a null key matches nothing, so its rows pile up.
type strategy func(model *dbt.Node, columns []string) string

var strategies = map[string]strategy{
	"default":       deleteAndInsert,
	"delete+insert": deleteAndInsert,
	"append":        insert,
	"merge":         merge,
}

func insert(model *dbt.Node, columns []string) string {
	return fmt.Sprintf("insert into %s (%s) select %[2]s from %s", model.Relation, strings.Join(columns, ", "), StagedTable)
}

func predicates(model *dbt.Node) (sql string) {
	for _, predicate := range slices.Concat(model.Settings("predicates"), model.Settings("incremental_predicates")) {
		sql += " and (" + predicate + ")"
	}
	return sql
}

func equalities(names []string, left, right, separator string) string {
	pairs := make([]string, len(names))
	for i, name := range names {
		pairs[i] = left + name + " = " + right + name
	}
	return strings.Join(pairs, separator)
}

func deleteAndInsert(model *dbt.Node, columns []string) string {
	var matched string
	switch key := model.Settings("unique_key"); len(key) {
	case 0:
		return insert(model, columns)
	case 1:
		matched = fmt.Sprintf("(%s) in (select (%[1]s) from %s)", key[0], StagedTable)
	default:
		matched = fmt.Sprintf("exists (select 1 from %s as DBT_INTERNAL_SOURCE where %s)",
			StagedTable, equalities(key, "DBT_INTERNAL_SOURCE.", "DBT_INCREMENTAL_TARGET.", " and "))
	}
	return fmt.Sprintf("delete from %s as DBT_INCREMENTAL_TARGET where %s%s;\n%s",
		model.Relation, matched, predicates(model), insert(model, columns))
}

// overwriting empties the named dates and adds all staged rows, as BigQuery's static insert_overwrite does.
func overwriting(dates []string) strategy {
	return func(model *dbt.Node, columns []string) string {
		return fmt.Sprintf("delete from %s where %s in (date '%s');\n%s",
			model.Relation, model.Setting("unique_key", ""), strings.Join(dates, "', date '"), insert(model, columns))
	}
}

func merge(model *dbt.Node, columns []string) string {
	key := model.Settings("unique_key")
	if len(key) == 0 {
		return insert(model, columns)
	}
	updated := model.Settings("merge_update_columns")
	if updated == nil {
		excluded := model.Settings("merge_exclude_columns")
		updated = slices.DeleteFunc(slices.Clone(columns), func(column string) bool {
			return slices.ContainsFunc(excluded, func(name string) bool { return strings.EqualFold(Quoted(name), column) })
		})
	}
	return fmt.Sprintf("merge into %s as DBT_INTERNAL_DEST using %s as DBT_INTERNAL_SOURCE on %s%s"+
		" when matched then update set %s when not matched then insert (%s) values (DBT_INTERNAL_SOURCE.%s)",
		model.Relation, StagedTable, equalities(key, "DBT_INTERNAL_SOURCE.", "DBT_INTERNAL_DEST.", " and "), predicates(model),
		equalities(updated, "", "DBT_INTERNAL_SOURCE.", ", "), strings.Join(columns, ", "), strings.Join(columns, ", DBT_INTERNAL_SOURCE."))
}

func (n *nodeRun) increment(sql string, move strategy) error {
	if err := n.create(Stage, "", "temporary table "+StagedTable, sql); err != nil {
		return err
	}
	if err := n.begin(); err != nil {
		return err
	}
	columns, err := n.followSchema()
	if err != nil {
		return err
	}
	sql = move(n.node, names(columns))
	if err := n.observe(Apply, sql); err != nil {
		return err
	}
	return n.db.exec(n.ctx, sql)
}

// followSchema applies on_schema_change, and returns the columns to insert.
func (n *nodeRun) followSchema() ([]dbt.Column, error) {
	relation := n.node.Relation
	existing, err := n.Columns(relation)
	policy := n.node.Setting("on_schema_change", "ignore")
	// As in dbt, a misspelt policy is "ignore", which leaves new columns out.
	if err != nil || policy != "fail" && policy != "append_new_columns" && policy != "sync_all_columns" {
		return existing, err
	}
	staged, err := n.db.columns(n.ctx, StagedTable)
	if err != nil {
		return nil, err
	}
	added, retyped := difference(staged, existing)
	removed, _ := difference(existing, staged)
	if policy == "fail" && len(added)+len(removed)+len(retyped) > 0 {
		return nil, fmt.Errorf("the source and target schemas on this incremental model are out of sync (new: %v, gone: %v, retyped: %v): run it with --full-refresh",
			added, removed, retyped)
	}
	var changes []string
	for _, column := range added {
		changes = append(changes, "add column "+Quoted(column.Name)+" "+column.Type)
	}
	if policy == "sync_all_columns" {
		for _, column := range removed {
			changes = append(changes, "drop column "+Quoted(column.Name))
		}
		for _, column := range retyped {
			changes = append(changes, "alter column "+Quoted(column.Name)+" type "+column.Type)
		}
	}
	for _, change := range changes {
		if err := n.db.exec(n.ctx, "alter table "+relation.String()+" "+change); err != nil {
			return nil, err
		}
		n.remember(relation, entry{kind: dbt.Table})
	}
	return staged, nil
}

// difference returns the columns that others lacks, and those it types differently.
func difference(columns, others []dbt.Column) (missing, retyped []dbt.Column) {
	for _, column := range columns {
		at := slices.IndexFunc(others, func(other dbt.Column) bool { return other.Name == column.Name })
		if at < 0 {
			missing = append(missing, column)
		} else if others[at].Type != column.Type {
			retyped = append(retyped, column)
		}
	}
	return missing, retyped
}

func names(columns []dbt.Column) []string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = Quoted(column.Name)
	}
	return list
}
