//go:build cgo && engines

package verify_test

import (
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

// In each case the source lacks a row that the intake has read.
func TestRowsThatTheSourceHasLost(t *testing.T) {
	const latest, sequenced = "keep: latest", "keep: latest, sequence: amount"
	for name, k := range map[string]struct {
		source, delivery, rows, runs string
		edits                        []string
	}{
		"a removed copy is no vanished key, though the winner is old": {
			delivery: sequenced,
			rows: `
  - {id: a, day: 2026-05-01, amount: 2, loaded_at: 2026-05-01 10:00}
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-20 10:00, _erased: 2026-05-21 10:00}`,
			runs: "[2026-05-02 02:00, 2026-05-21 02:00, {at: 2026-05-22 02:00, expect: {models: {" + daily("2") + "}}}, 2026-05-23 02:00]",
		},
		"a quarantined update has not lost the row that it overwrote": {
			delivery: sequenced,
			rows: `
  - {id: z, day: 2026-05-01, amount: 8, loaded_at: 2026-05-01 09:00}
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 10:00, _erased: 2026-05-22 10:00}
  - {id: a, day: 2026-05-01, amount: 2, kind: gift, loaded_at: 2026-05-03 10:00}`,
			runs: "[2026-05-02 02:00, 2026-05-04 02:00, 2026-05-21 02:00, {at: 2026-05-23 02:00, expect: {models: {" + daily("9") + "}}}]",
		},
		"a key vanishes with all its tied copies": {
			source: ", mutable: true", delivery: latest,
			rows: `
  - {id: z, day: 2026-05-01, amount: 64, loaded_at: 2026-04-30 10:00}
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 10:00, _erased: 2026-05-10 10:00}
  - {id: a, day: 2026-05-01, amount: 2, loaded_at: 2026-05-01 10:00, _erased: 2026-05-10 10:00}
  - {id: a, day: 2026-05-01, amount: 4, loaded_at: 2026-05-01 10:00, _erased: 2026-05-10 10:00}
  - {id: a, day: 2026-05-01, amount: 8, loaded_at: 2026-05-01 10:00, _erased: 2026-05-10 10:00}`,
			runs: "[2026-05-02 02:00, 2026-05-09 02:00, {at: 2026-05-11 02:00, expect: {models: {" + daily("64") + "}}}]",
		},
		"a key that is lost with all its tied copies is reported": {
			delivery: sequenced,
			rows: `
  - {id: z, day: 2026-05-01, amount: 64, loaded_at: 2026-04-30 10:00}
  - {id: a, day: 2026-05-01, amount: 1, shop: u, loaded_at: 2026-05-01 10:00, _erased: 2026-05-02 10:00}
  - {id: a, day: 2026-05-01, amount: 1, shop: v, loaded_at: 2026-05-01 10:00, _erased: 2026-05-02 10:00}
  - {id: a, day: 2026-05-01, amount: 1, shop: w, loaded_at: 2026-05-01 10:00, _erased: 2026-05-02 10:00}
  - {id: a, day: 2026-05-01, amount: 1, shop: x, loaded_at: 2026-05-01 10:00, _erased: 2026-05-02 10:00}
  - {id: a, day: 2026-05-01, amount: 1, shop: y, loaded_at: 2026-05-01 10:00, _erased: 2026-05-02 10:00}`,
			runs: "[2026-05-02 02:00, {at: 2026-05-03 02:00, expect: {fires: {c_conservation: [that arrived on 2026-05-01]}, models: {" + daily("65") + "}}}]",
		},
		"a key on another day is no update of a pruned row": {
			delivery: "keep: latest, same_day: true",
			rows: `
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-02, amount: 2, loaded_at: 2026-05-02 10:00}
  - {id: a, day: 2026-05-20, amount: 4, loaded_at: 2026-05-20 10:00}`,
			runs: "[2026-05-03 02:00, {at: 2026-05-21 02:00, pruned_before: 2026-05-15 00:00, vars: {tidemark_reread_days: 30}, tests: false, expect: {refused: lose history}}]",
		},
		"rows with no stamp leave a source empty": {
			delivery: "keep: first",
			rows: `
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 10:00, _erased: 2026-05-01 12:00}
  - {id: b, day: 2026-05-01, amount: 2, loaded_at: null, _readable: 2026-05-01 10:00}`,
			runs: "[2026-05-01 11:00, {at: 2026-05-02 02:00, tests: false, expect: {models: {" + daily("1") + "}}}]",
		},
		"a mutable source has pruned what a catch-up read last": {
			source: ", mutable: true", delivery: latest, edits: []string{"min: 0", "min: 0, max: 99"},
			rows: `
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-20, amount: 2, loaded_at: 2026-05-20 10:00}`,
			runs: "[2026-05-03 02:00, {at: 2026-05-21 02:00, pruned_before: 2026-05-15 00:00, tests: false, expect: {models: {" + daily("1 - - - 2") + "}}}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stages := []cases.Stage{{Runs: k.runs}}
			if k.edits != nil {
				stages = []cases.Stage{{Runs: "[2026-04-30 02:00]"}, {Edits: k.edits, Runs: k.runs}}
			}
			text := strings.NewReplacer("table: events", "table: events"+k.source, "keep: first", k.delivery).Replace(sales)
			follows(t, cases.Changing{Contract: text, Source: "rows:" + k.rows, Stages: stages})
		})
	}
}

// The reconciliation of a total to date reads the key's old version, and so needs its marker too.
func TestAVanishedKeyOfALargeSourceIsNoDifference(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer("table: events", "table: events, mutable: true", "keep: first", "keep: latest", "kind: daily", "kind: running").Replace(sales)
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {id: z, day: 2026-05-01, amount: 64, loaded_at: 2026-04-30 10:00}
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 10:00, _erased: 2026-05-20 10:00}
  - {id: b, day: 2026-05-20, amount: 2, loaded_at: 2026-05-20 10:00}`, Stages: []cases.Stage{{
		Runs: "[2026-05-02 02:00, {at: 2026-05-21 02:00, vars: {tidemark_audit_rows: 0}, expect: {passes: [daily_reconciliation], models: {" + daily("64 - - - 66") + "}}}]",
	}}})
}

func TestNewRowsDoNotHideThatALostDateWasPruned(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{Contract: sales, Source: `rows:
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 08:00}
  - {id: b, day: 2026-05-01, amount: 2, loaded_at: 2026-05-01 10:00}
  - {id: c, day: 2026-05-01, amount: 4, loaded_at: 2026-05-01 14:00}`, Stages: []cases.Stage{{
		Runs: `[2026-05-01 12:00, {at: 2026-05-02 02:00, pruned_before: 2026-05-01 09:00, damage: [{lose: c_intake, from: 2026-05-01, to: 2026-05-01}],
			tests: false, expect: {refused: tidemark_allow_history_loss}}]`,
	}}})
}
