package suite

import (
	"maps"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

const heirs = `
name: rides
version: 1
source: {name: app, table: rides}
grain: {key: [id]}
time: {event: rode_at, arrival: loaded_at, zone: UTC}
fields: [{name: id, type: string}, {name: rode_at, type: timestamp}]
models:
  - {name: counted, kind: daily, inherit: {ref: old_mart, before: 2026-05-03}, by: [id], measures: [{name: trips, agg: count}]}
  - {name: selected, kind: sql, file: selected.sql, inherit: {ref: old_mart, before: 2026-05-03}}
`

// takeover has a daily model and a select replace old tables of their names, and inherit
// from a relation whose columns have another order and other types.
func takeover(t *testing.T, e Engine) {
	t.Helper()
	filesOf := func(contract string) map[string]string {
		_, files := replay.Generate(t, e.Name, map[string]string{
			"rides.yml":    contract,
			"selected.sql": "select _day as event_date, id, count(*) as trips from rides group by 1, 2",
		})
		return files
	}
	files := filesOf(heirs)
	old := maps.Clone(files)
	for file := range old {
		if name := path.Base(file); name == "counted.sql" || name == "selected.sql" {
			old[file] = "{{ config(materialized='table') }} select * from {{ ref('old_mart') }}"
		}
	}
	db := realdbt.OpenForTest(t, e.Warehouse, old)
	may := func(day int) time.Time { return time.Date(2026, 5, day, 0, 0, 0, 0, time.UTC) }
	replay.Check(t, db.Load(t.Context(), target.Input{
		Name:    "old_mart",
		Columns: []target.Column{{Name: "event_date", Type: "date"}, {Name: "trips", Type: "decimal"}, {Name: "id", Type: "string"}},
		Rows:    []target.Row{{may(1), decimal.NewFromInt(7), "a"}, {may(2), decimal.NewFromInt(8), "b"}, {may(3), decimal.NewFromInt(9), "c"}},
	}))
	// The late row of 2 May must leave that day as it is inherited.
	replay.Check(t, db.Load(t.Context(), target.Input{
		Source: "app", Name: "rides",
		Columns: []target.Column{{Name: "id", Type: "string"}, {Name: "rode_at", Type: "timestamp"}, {Name: "loaded_at", Type: "timestamp"}},
		Rows:    []target.Row{{"b", may(2), may(3)}, {"c", may(3), may(3)}},
	}))
	run := func(fullRefresh bool, models ...string) map[string]string {
		result, err := db.Run(t.Context(), target.Invocation{Vars: map[string]any{"tidemark_now": "2026-05-04T02:00:00Z"}, Select: models, FullRefresh: fullRefresh})
		replay.Check(t, err)
		return result.Errors
	}
	build := func(fullRefresh bool, models ...string) {
		t.Helper()
		if errors := run(fullRefresh, models...); len(errors) > 0 {
			t.Fatal(errors)
		}
	}
	build(false, "counted", "selected")
	replay.Check(t, db.SetFiles(t.Context(), files))
	build(false, "rides_intake", "rides_ledger", "stg_rides", "counted_partials", "counted", "selected_stored")
	build(false, "counted", "selected_stored")
	// dbt-bigquery replaces a table with a view only in a full refresh.
	build(true, "counted", "selected")

	replay.Check(t, db.SetFiles(t.Context(), filesOf(strings.ReplaceAll(heirs, "inherit: {ref: old_mart, before: 2026-05-03}", "day: event_date"))))
	errors := run(false, "counted_partials", "counted", "selected_stored")
	for model, table := range map[string]string{"counted": "counted", "selected": "selected_stored"} {
		if !strings.Contains(errors[table], "has 1 day (2026-05-01)") {
			t.Errorf("without inherit, %s said %q", table, errors[table])
		}
		expectLines(t, linesOf(t, db, model, target.Column{Name: "event_date", Type: "date"}, target.Column{Name: "id", Type: "string"}, target.Column{Name: "trips", Type: "integer"}),
			"2026-05-01 a 7", "2026-05-02 b 8", "2026-05-03 c 1")
	}
}
