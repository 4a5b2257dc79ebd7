package suite

import (
	"slices"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

const changing = `
name: tickets
version: 1
source: {name: box_office, table: tickets, retention: 10d}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
fields:
  - {name: id, type: string}
  - {name: day, type: date}
  - {name: kind, type: string, values: [adult]}
  - {name: seat, type: string}
  - {name: price, type: integer, stored_as: text}
models:
  - {name: takings, kind: daily, day: d, measures: [{name: total, agg: sum, field: price}]}
`

// By the first change, the source has expired the rows of 1 May.
const tickets = `
columns: {channel: string}
rows:
  - {id: a, day: 2026-05-01, kind: adult, seat: a1, price: "1", channel: web, loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-01, kind: child, seat: a2, price: "2", loaded_at: 2026-05-01 10:00}
  - {id: c, day: 2026-05-01, kind: adult, seat: a3, price: "0.5", loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-07, kind: adult, seat: b1, price: "4", loaded_at: 2026-05-07 10:00}
  - {id: d, day: 2026-05-08, kind: adult, seat: b2, price: "8", channel: app, loaded_at: 2026-05-08 10:00}
`

// changedContract deploys two changes of contract over built tables, with no full refresh.
// The first catches up on some dates and rebuilds a model, and the second on all
// dates. On DuckDB and Postgres both are then rolled back. The short form makes only the first.
func changedContract(t *testing.T, e Engine) {
	t.Helper()
	some := []string{
		"[adult]", "[adult, child]", "  - {name: seat, type: string}\n", "",
		"models:", "  - {name: channel, type: string}\nmodels:", "measures:", "by: [channel], measures:",
	}
	every, total := slices.Concat(some, []string{"type: integer", "type: decimal"}), "3.5"
	if e.Name == "spark" {
		// A Parquet table that holds expired rows cannot change a column's type.
		every, total = slices.Concat(some, []string{"name: kind,", "name: fare, column: kind,"}), "3"
	}
	k := cases.Changing{Contract: changing, Source: tickets, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-09 02:00, tests: false}]"},
		{Edits: some, Runs: `[{at: 2026-05-13 02:00, tests: false, expect: {audit: {duplicates: 1}, models: {takings: [
			{d: 2026-05-01, channel: null, total: 3}, {d: 2026-05-08, channel: app, total: 8}]}}}]`},
		{Edits: every, Runs: `[{at: 2026-05-14 02:00, expect: {models: {takings: [
			{d: 2026-05-01, total: ` + total + `}, {d: 2026-05-08, total: 8}]}}}]`},
	}}
	if e.short() {
		k.Stages = k.Stages[:2]
	} else if e.Name == "duckdb" || e.Name == "postgres" {
		k.Stages = append(k.Stages, cases.Stage{Runs: `[{at: 2026-05-15 02:00, tests: false, vars: {tidemark_allow_history_loss: true}, expect: {models: {stg_tickets: [
			{id: a, seat: a1, price: 1}, {id: b, seat: b1, price: 4}, {id: d, seat: b2, price: 8}]}}}]`})
	}
	playStages(t, e, k)
}
