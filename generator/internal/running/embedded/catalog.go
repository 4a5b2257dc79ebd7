//go:build cgo

package embedded

import (
	"context"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/sqltext"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
)

// entry is what the runner remembers of a relation, so that it need not query
// DuckDB's catalog each time that a macro asks about it.
type entry struct {
	kind    dbt.Kind
	columns []dbt.Column // nil until they are asked for
	// definition is the query of a view, or the column list of an input.
	definition string
	// columnsChangedAt is the clock when the relation's columns last changed.
	columnsChangedAt int
}

type relationKey struct{ schema, identifier string }

func keyOf(relation dbt.Relation) relationKey {
	return relationKey{strings.ToLower(relation.Schema), strings.ToLower(relation.Identifier)}
}

// remember records a relation that was just created, with its columns if known.
func (r *runner) remember(relation dbt.Relation, created entry) {
	r.clock++
	created.columnsChangedAt = r.clock
	old := r.relations[keyOf(relation)]
	if old.kind == created.kind && old.columns != nil && slices.Equal(old.columns, created.columns) {
		created.columnsChangedAt = old.columnsChangedAt
	}
	r.relations[keyOf(relation)] = created
}

func (r *runner) columns(ctx context.Context, relation dbt.Relation) ([]dbt.Column, error) {
	known := r.relations[keyOf(relation)]
	if known.columns != nil {
		return known.columns, nil
	}
	columns, err := r.db.columns(ctx, relation.String())
	if err == nil && known.kind == dbt.Table {
		known.columns = columns
		r.relations[keyOf(relation)] = known
	}
	return columns, err
}

// makeRoom returns the SQL that must come before a "create or replace": it creates
// the schema, or drops a view that a table replaces, or the reverse.
func (r *runner) makeRoom(relation dbt.Relation, kind dbt.Kind) (sql string) {
	switch old := r.relations[keyOf(relation)].kind; {
	case old == "" && relation.Schema != defaultSchema:
		return "create schema if not exists " + Quoted(relation.Schema) + ";\n"
	case old != "" && old != kind:
		return "drop " + string(old) + " " + relation.String() + ";\n"
	}
	return ""
}

// verb returns the first word of SQL that is one statement, and else "".
func verb(sql string) (word string) {
	mayBeSeveral := strings.Contains(sql, ";")
	for token := range sqltext.Of("duckdb").Tokens(sql) {
		if token.Text == ";" {
			return ""
		}
		if word == "" && !token.IsComment && token.Text != "(" {
			word = strings.ToLower(token.Text)
		}
		if word != "" && !mayBeSeveral {
			break
		}
	}
	return word
}

func isSelect(verb string) bool { return verb == "select" || verb == "with" || verb == "from" }

func cappedIfSelect(sql string) string {
	if bare := strings.TrimRight(sql, "; \t\n"); isSelect(verb(bare)) {
		return capped(bare)
	}
	return sql
}

var writes = []string{"delete", "insert", "update", "merge"}

// noteStatement is called with SQL from a model, hook or macro. Any but a select
// or a write of rows may change the catalog.
func (r *runner) noteStatement(sql string) {
	if first := verb(sql); !isSelect(first) && !slices.Contains(writes, first) {
		r.stale, r.db.tainted = true, true
	}
}

// refresh reads the catalog again if the files' own SQL may have changed it.
func (r *runner) refresh(ctx context.Context) error {
	if !r.stale {
		return nil
	}
	rows, err := r.db.query(ctx, "select lower(table_schema), lower(table_name), table_type = 'VIEW'"+
		" from information_schema.tables where table_catalog = '"+catalog+"'")
	if err != nil {
		return err
	}
	r.clock++
	r.relations, r.stale = map[relationKey]entry{}, false
	for _, row := range rows.Values {
		found := entry{kind: dbt.Table, columnsChangedAt: r.clock}
		if row[2].(bool) {
			found.kind = dbt.View
		}
		r.relations[relationKey{row[0].(string), row[1].(string)}] = found
	}
	return nil
}
