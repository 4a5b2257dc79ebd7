package suite

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

const shelved = `
name: loans
version: 1
source: {name: library, table: loans}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
fields: [{name: id, type: string}, {name: day, type: date}]
lookups: [{name: book, ref: books, match: id, fields: [{name: shelf, type: integer}]}]
models: [{name: daily, kind: daily, by: [shelf], measures: [{name: loans, agg: count}]}]
`

const loans = `
rows: [{id: a, day: 2026-05-01, loaded_at: 2026-05-01 10:00}]
lookups: {books: [{id: a, shelf: 7, _erased: 2026-05-04 00:00}]}
`

// refilledLookup holds a lookup's copy to keeping its table, for the sake of the views
// on it. The copy must still follow a change of type, and a relation that may be emptied.
func refilledLookup(t *testing.T, e Engine) {
	t.Helper()
	k := cases.Changing{Contract: shelved, Source: loans, Stages: []cases.Stage{
		{Edits: []string{"type: integer", "type: decimal"}, Runs: "[{at: 2026-05-02 02:00, tests: false}]"},
		{Edits: []string{"type: integer", "type: string"}, Runs: `[
			{at: 2026-05-03 02:00, tests: false, expect: {models: {daily: [{shelf: "7", loans: 1}]}}},
			{at: 2026-05-04 02:00, tests: false, select: loans_book_lookup, vars: {tidemark_allow_history_loss: true}}]`},
	}}
	db := playStages(t, e, k)
	days, err := db.Read(t.Context(), "loans_days", []target.Column{column("is_stale", "boolean")})
	if err != nil || len(days) != 1 || days[0][0] != true {
		t.Errorf("after the lookup alone is copied, want one stale day, got %v and the error %v", days, err)
	}
}

// prunedLookup takes a rate that its relation has dropped through an upgrade, a plain run,
// a full refresh, a change of fields whose first run fails, and an emptied relation.
func prunedLookup(t *testing.T, e Engine) {
	t.Helper()
	const alone = "select: c_fx_lookup,"
	copyOn := func(day, options string) string {
		return "{at: 2026-05-" + day + " 02:00, tests: false, " + alone + options + "},"
	}
	failed := cases.RefusedRatesRun(5, alone, "matches twice")
	if e.Name == "bigquery" {
		// The analyzer takes a table for replaced even if the emulator then fails the statement.
		failed = ""
	}
	k := cases.Changing{
		Contract: cases.Rates,
		Source:   cases.PrunedRates + "    - {code: jpy, rate: 1, _readable: 2026-05-05 00:00, _erased: 2026-05-06 00:00}\n",
		Stages: []cases.Stage{
			{Runs: "[" + copyOn("01", "") + "]"},
			{Runs: "[" + copyOn("02", "") + copyOn("03", "") + copyOn("04", "full_refresh: true") + "]"},
			{
				Edits: []string{"{name: rate, type: integer}", "{name: rate, type: decimal}, {name: bank, type: string}"},
				Runs: "[" + failed + cases.RatesRun(6, "", 2046, 30) +
					cases.RefusedRatesRun(20, alone, "tidemark_allow_history_loss") + "]",
			},
		},
	}
	playStages(t, e, k, cases.WithRatesOfFormat2)
}
