//go:build cgo

package embedded

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/dbt"
)

// entry is what the runner remembers of a relation, to spare DuckDB questions.
type entry struct {
	kind    dbt.Kind
	columns []dbt.Column // nil until they are asked for
	// definition is the query of a view, or the column list of an input.
	definition string
	// shapedAt is the clock when the relation's columns last changed.
	shapedAt int
}

type relationKey struct{ schema, identifier string }

func keyOf(relation dbt.Relation) relationKey {
	return relationKey{strings.ToLower(relation.Schema), strings.ToLower(relation.Identifier)}
}

// remember records a relation that was just created, with its columns if known.
func (r *runner) remember(relation dbt.Relation, created entry) {
	r.clock++
	created.shapedAt = r.clock
	old := r.relations[keyOf(relation)]
	if old.kind == created.kind && old.columns != nil && slices.Equal(old.columns, created.columns) {
		created.shapedAt = old.shapedAt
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

// makeRoom prepares for a "create or replace" of the given kind.
func (r *runner) makeRoom(relation dbt.Relation, kind dbt.Kind) (sql string) {
	switch old := r.relations[keyOf(relation)].kind; {
	case old == "" && relation.Schema != defaultSchema:
		return "create schema if not exists " + quoted(relation.Schema) + ";\n"
	case old != "" && old != kind:
		return "drop " + string(old) + " " + relation.String() + ";\n"
	}
	return ""
}

var (
	firstWord = regexp.MustCompile(`^(?:\s|\(|--.*\n|/\*[^*]*\*/)*(\w*)`)
	// inert matches the places where a semicolon ends nothing.
	inert = regexp.MustCompile(`'[^']*'|"[^"]*"|--.*`)
)

// verb returns the first word of SQL that is one statement, and else "".
func verb(sql string) string {
	if strings.Contains(sql, ";") && strings.Contains(inert.ReplaceAllString(sql, ""), ";") {
		return ""
	}
	return strings.ToLower(firstWord.FindStringSubmatch(sql[:min(len(sql), 2000)])[1])
}

func isSelect(verb string) bool { return verb == "select" || verb == "with" || verb == "from" }

func cappedIfSelect(sql string) string {
	if bare := strings.TrimRight(sql, "; \t\n"); isSelect(verb(bare)) {
		return capped(bare)
	}
	return sql
}

// noteStatement is called with the SQL that files run by themselves.
func (r *runner) noteStatement(sql string) {
	if first := verb(sql); !isSelect(first) && !slices.Contains([]string{"delete", "insert", "update", "merge"}, first) {
		r.stale, r.db.tainted = true, true
	}
}

// refresh forgets all that was remembered, if it may be wrong.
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
		found := entry{kind: dbt.Table, shapedAt: r.clock}
		if row[2].(bool) {
			found.kind = dbt.View
		}
		r.relations[relationKey{row[0].(string), row[1].(string)}] = found
	}
	return nil
}
