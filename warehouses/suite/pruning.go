package suite

import (
	"slices"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

const pruned = `
name: visits
version: 1
source: {name: clinic, table: visits}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
delivery: {keep: latest}
fields:
  - {name: id, type: string}
  - {name: day, type: date}
  - {name: patient, type: string}
  - {name: note, type: string, sensitive: true}
  - {name: fee, type: integer}
`

// The first version of a names no patient, so only its key ties it to p.
const visitRows = `
rows:
  - {id: a, day: 2026-05-01, note: x, fee: 1, loaded_at: 2026-05-01 10:00}
  - {id: a, day: 2026-05-01, patient: p, note: x, fee: 2, loaded_at: 2026-05-02 10:00}
  - {id: b, day: 2026-05-02, patient: q, note: x, fee: -1, loaded_at: 2026-05-02 10:00}
  - {id: c, day: 2026-05-08, patient: q, note: x, fee: 4, loaded_at: 2026-05-08 10:00}
`

// pruningAndErasure has a source that prunes without saying so. A reread must stop, a change of
// contract must keep the pruned rows, and an erasure must reach them.
func pruningAndErasure(t *testing.T, e Engine) {
	t.Helper()
	const intake = "select: [visits_intake]"
	db := playStages(t, e, cases.Changing{Contract: pruned, Source: visitRows, Stages: []cases.Stage{
		{Runs: `[{at: 2026-05-09 02:00, ` + intake + `}, {at: 2026-05-09 03:00, ` + intake + `, pruned_before: 2026-05-05 00:00,
			vars: {tidemark_reread_days: 30}, expect: {refused: Set source.retention}}]`},
		{
			Edits: []string{"  - {name: note, type: string, sensitive: true}\n", "", "type: integer", "type: integer, missing_values: [-1]"},
			Runs: `[{at: 2026-05-09 04:00, select: [visits_intake, visits_ledger, stg_visits],
				expect: {models: {stg_visits: [{id: a, fee: 2}, {id: b, fee: null}, {id: c, fee: 4}]}}}]`,
		},
	}})

	replay.Build(t, db, target.Invocation{Select: []string{"visits_intake", "visits_ledger"}, Vars: map[string]any{
		"tidemark_now": "2026-05-09T05:00:00Z", "tidemark_erase": map[string]any{"contract": "visits", "where": map[string]any{"patient": "p"}},
	}})
	ids := linesOf(t, db, "visits_intake", column("id", "string"))
	expectLines(t, slices.DeleteFunc(ids, func(id string) bool { return id == "<nil>" }), "b", "c")
}
