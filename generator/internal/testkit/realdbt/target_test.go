//go:build engines

package realdbt_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

var duckDB = realdbt.DuckDB("dbt-duckdb")

func TestMain(m *testing.M) { realdbt.Main(m, duckDB) }

func TestTargetLoadsRunsAndReads(t *testing.T) {
	for _, commandLine := range replay.Sized([]bool{false}, []bool{false, true}) {
		db := realdbt.OpenForTest(t, duckDB, map[string]string{
			"models/copied.sql":  "{{ log('hello', info=true) if execute }} select * from {{ source('app', 'events') }}",
			"models/after.sql":   "select * from {{ ref('copied') }} cross join {{ ref('outside') }}",
			"tests/has_rows.sql": "{{ config(severity='warn') }} select s as message from {{ ref('copied') }} where i = 1",
		})
		db.CommandLine = commandLine
		instant := time.Date(2026, 5, 1, 2, 3, 4, 5000, time.UTC)
		events := target.Input{
			Source: "app", Name: "events",
			Columns: []target.Column{
				{Name: "s", Type: "string"}, {Name: "i", Type: "integer"}, {Name: "d", Type: "decimal"},
				{Name: "f", Type: "float"}, {Name: "t", Type: "timestamp"}, {Name: "l", Type: "datetime"},
			},
			Rows: []target.Row{
				{`it's \ 100%`, int64(1), decimal.RequireFromString("0.000000001"), 1e-200, instant, instant},
				{"", nil, nil, nil, nil, nil},
			},
		}
		for _, input := range []target.Input{events, {Name: "outside", Columns: []target.Column{{Name: "x", Type: "date"}}}} {
			if err := db.Load(t.Context(), input); err != nil {
				t.Fatal(err)
			}
		}
		got, err := db.Run(t.Context(), target.Invocation{Skip: []string{"after"}, Tests: true})
		if err != nil {
			t.Fatal(err)
		}
		want := target.Result{
			Built:  []string{"copied"},
			Errors: map[string]string{"after": got.Errors["after"]},
			Tests:  []target.TestResult{{Name: "has_rows", Severity: "warn", Messages: []string{`it's \ 100%`}}},
			Log:    []string{"hello"},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("result (-want +got):\n%s", diff)
		}
		rows, err := db.Read(t.Context(), "copied", events.Columns)
		if diff := cmp.Diff(events.Rows, rows); err != nil || diff != "" {
			t.Errorf("rows: %v (-want +got):\n%s", err, diff)
		}
	}
}
