//go:build cgo

package verify_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

const changing = `
name: c
version: 1
description: Before.
source: {name: shop, table: events}
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: first}
on_violation: {min_rows: 1}
fields:
  - {name: id, type: string}
  - {name: at_time, type: timestamp}
  - {name: kind, type: string}
  - {name: amount, type: integer, min: 0}
models:
  - {name: daily, kind: daily, by: [kind], measures: [{name: total, agg: sum, field: amount}]}
  - {name: latest_rows, kind: current, where: {kind: [sale]}}
`

// Under every change below, these old rows give other figures.
const history = `
rows:
  - {id: a, at_time: 2026-05-01 08:00, kind: sale, amount: 1, loaded_at: 2026-05-01 10:00}
  - {id: b, at_time: 2026-05-01 09:30, kind: refund, amount: 2, loaded_at: 2026-05-01 10:00}
  - {id: c, at_time: 2026-05-01 09:30, kind: sale, amount: 16, loaded_at: 2026-05-01 10:00}
  - {id: a, at_time: 2026-05-02 08:00, kind: refund, amount: 4, loaded_at: 2026-05-02 10:00}
  - {id: d, at_time: 2026-05-02 08:00, kind: sale, amount: -1, loaded_at: 2026-05-02 10:00}
  - {id: e, at_time: 2026-05-09 10:00, kind: sale, amount: 8, loaded_at: 2026-05-09 10:01}
`

var refreshCommand = regexp.MustCompile(`dbt run --full-refresh --select (\w+)\+`)

// TestChangedDefinitions swaps the files under built tables. Either the next
// run is exact, or it stops and gives a command after which the next one is.
func TestChangedDefinitions(t *testing.T) {
	for _, change := range []struct {
		old, new string
		stops    bool
	}{
		{"Before.", "After.", false},
		{"min_rows: 1", "hold_above: 10%", false},
		{"zone: Asia/Tokyo", "zone: Asia/Tokyo, final_after: 2d", false},
		{"models:", "models:\n  - {name: refunds, kind: daily, where: {kind: [refund]}, measures: [{name: n, agg: count}]}", false},
		{"Asia/Tokyo", "UTC", true},
		{"keep: first", "keep: latest", true},
		{"key: [id]", "key: [id, kind]", true},
		{"min: 0", "min: 2", true},
		{"agg: sum", "agg: max", true},
		{"agg: sum", "negate_when: {kind: [refund]}, agg: sum", true},
		{"by: [kind], ", "", true},
		{"kind: daily", "kind: running", true},
		{"[sale]", "[refund]", true},
	} {
		t.Run(change.new, func(t *testing.T) {
			t.Parallel()
			before, after := parseContract(t, changing), parseContract(t, strings.Replace(changing, change.old, change.new, 1))
			db := must(embedded.Open(generated(t, before), embedded.Autocommit()))(t)
			defer db.Close()
			first := parseScenario(t, before, history+"runs: [{at: 2026-05-05 02:00, tests: false}]")
			if mismatch := must(verify.Run(t.Context(), before, first, db))(t); mismatch != nil {
				t.Fatal(mismatch)
			}
			if err := db.SetFiles(generated(t, after)); err != nil {
				t.Fatal(err)
			}
			now := map[string]any{"tidemark_now": "2026-05-06T02:00:00+09:00"}
			stopped := must(db.Run(t.Context(), target.Invocation{Vars: now}))(t).Errors
			if announced := generate.Rebuilds(before, after); len(stopped) > 0 != change.stops || len(announced) > 0 != change.stops {
				t.Fatalf("stopped with %v after announcing %v", stopped, announced)
			}
			for message := range maps.Values(stopped) {
				command := refreshCommand.FindStringSubmatch(message)
				if command == nil {
					t.Fatalf("no command in %q", message)
				}
				refresh := target.Invocation{Vars: now, FullRefresh: true, Select: downstream(db.Models(), command[1])}
				if failed := must(db.Run(t.Context(), refresh))(t).Errors; len(failed) > 0 {
					t.Fatalf("%s: %v", command[0], failed)
				}
			}
			next := parseScenario(t, before, history+"runs: [2026-05-10 02:00]")
			if mismatch := must(verify.Run(t.Context(), after, next, db))(t); mismatch != nil {
				t.Fatal(mismatch)
			}
		})
	}
}

// downstream returns what dbt selects for "name+" among this contract's models.
func downstream(models []string, name string) []string {
	return slices.DeleteFunc(models, func(model string) bool {
		return name != "c_intake" && model != name && model+"_partials" != name && model != "c_days"
	})
}
