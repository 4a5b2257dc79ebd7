package suite

import (
	"fmt"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// These tests need a source whose columns a scenario cannot describe, so they
// make it in SQL that DuckDB and Postgres share.

const sales = `
name: sales
version: 1
source: {name: till, table: sales}
grain: {key: [id]}
time: {event: sold_at, arrival: loaded_at, zone: UTC}
delivery: {keep: %s}
fields:
  - {name: id, type: string}
  - {name: sold_at, type: timestamp}
  - {name: store, type: string, values: [north, North]}
  - {name: amount, type: integer, min: 0}
models:
  - {name: daily, kind: daily, by: [store], measures: [{name: amount, agg: sum, field: amount}]}
`

// till is a project with the contract above, which sells on 1 January 2026.
type till struct {
	t      *testing.T
	db     *realdbt.Target
	source string
}

func openTill(t *testing.T, e Engine, keep, textType, integerType string) till {
	t.Helper()
	_, files := replay.Generate(t, e.Name, map[string]string{"sales.yml": fmt.Sprintf(sales, keep)})
	s := till{t: t, db: realdbt.OpenForTest(t, e.Warehouse, files)}
	// Loading a placeholder creates the source's schema.
	err := s.db.Load(t.Context(), target.Input{Source: "till", Name: "sales", Columns: []target.Column{column("id", "string")}})
	if err == nil {
		s.source, err = s.db.Relation("till", "sales")
	}
	replay.Check(t, err)
	s.exec("drop table %s")
	s.exec("create table %s (id " + textType + ", store " + textType + ", amount " + integerType + ", sold_at timestamptz, loaded_at timestamptz)")
	return s
}

// exec runs a statement in which %s is the source.
func (s till) exec(sql string) {
	s.t.Helper()
	replay.Check(s.t, s.db.Exec(s.t.Context(), fmt.Sprintf(sql, s.source)))
}

// arrive adds rows of (id, store, amount) on a day of January, and runs dbt that evening.
func (s till) arrive(day int, rows string) {
	s.t.Helper()
	s.exec(fmt.Sprintf("insert into %%s select *, timestamptz '2026-01-01 09:00:00+00', timestamptz '2026-01-%02d 10:00:00+00' from (values %s) as sold", day, rows))
	replay.Build(s.t, s.db, target.Invocation{Vars: map[string]any{"tidemark_now": fmt.Sprintf("2026-01-%02dT20:00:00Z", day)}})
}

// expect compares a model with rows written as "store amount".
func (s till) expect(model string, want ...string) {
	s.t.Helper()
	expectLines(s.t, linesOf(s.t, s.db, model, column("store", "string"), column("amount", "string")), want...)
}

// widerColumn runs on after a loader has widened a source column. The
// quarantine keeps a value as it came, so its column must hold the wider one.
func widerColumn(t *testing.T, e Engine) {
	t.Helper()
	s := openTill(t, e, "first", "text", "integer")
	s.arrive(1, "('a', 'north', 1), ('b', 'north', -1)")
	s.exec("alter table %s alter column amount type bigint")
	s.arrive(2, "('c', 'north', 5000000000), ('d', 'north', -5000000000)")
	s.expect("daily", "north 5000000001")
	s.expect("sales_quarantine", "north -1", "north -5000000000")
}

// caseInsensitiveColumns shows that keys, groups and allowed values are compared
// by their bytes, even where the source's columns have a collation that ignores case.
func caseInsensitiveColumns(t *testing.T, e Engine) {
	t.Helper()
	collation := "nocase"
	if e.Name == "postgres" {
		collation = "public.any_case"
		const options = " (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
		replay.Check(t, realdbt.OpenForTest(t, e.Warehouse, nil).Exec(t.Context(), "create collation "+collation+options))
	}
	for _, keep := range []string{"first", "latest"} {
		t.Run(keep, func(t *testing.T) {
			s := openTill(t, e, keep, "text collate "+collation, "bigint")
			s.arrive(1, "('ab', 'north', 1), ('AB', 'North', 2), ('c', 'NORTH', 4)")
			s.arrive(2, "('Ab', 'north', 8)")
			s.expect("daily", "North 2", "north 9")
			s.expect("sales_quarantine", "NORTH 4")
		})
	}
}
