package suite

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

const copied = `
name: rides
version: 1
source: {name: depot, table: rides, copy: true}
grain: {key: [id]}
time: {event: ended_at, arrival: loaded_at, zone: UTC}
delivery: {keep: first, redelivery_within: 2d}
fields:
  - {name: id, type: string}
  - {name: ended_at, type: timestamp}
  - {name: rider, type: string}
  - {name: fare, type: integer, min: 0}
models:
  - {name: rides_fares, kind: daily, day: d, where: {rider: {not: [staff]}}, measures: [{name: fares, agg: sum, field: fare}]}
  - {name: rides_riders, kind: daily, day: d, measures: [{name: riders, agg: count_distinct, field: rider}]}
`

// a has a copy that arrives at the same moment, and b one that arrives two runs later.
const rides = `
rows:
  - {id: a, ended_at: 2026-05-01 09:00, rider: ann, fare: 1, loaded_at: 2026-05-01 10:00}
  - {id: a, ended_at: 2026-05-01 09:00, rider: ann, fare: 1, loaded_at: 2026-05-01 10:00}
  - {id: b, ended_at: 2026-05-01 09:00, rider: bob, fare: 2, loaded_at: 2026-05-01 23:00}
  - {id: c, ended_at: 2026-05-01 09:00, rider: staff, fare: 4, loaded_at: 2026-05-01 10:00}
  - {id: d, ended_at: 2026-05-01 09:00, rider: dan, fare: -1, loaded_at: 2026-05-01 10:00}
  - {id: b, ended_at: 2026-05-01 09:00, rider: bob, fare: 2, loaded_at: 2026-05-03 10:00}
  - {id: e, ended_at: 2026-05-01 09:00, rider: ann, fare: 8, loaded_at: 2026-05-03 10:00, _erased: 2026-05-05 01:00}
`

// noCopy turns source.copy off over built tables, and makes an ordinary run with the
// tests. The source then loses a row, and the copy comes back. The short form never has a copy.
func noCopy(t *testing.T, e Engine) {
	t.Helper()
	off := []string{"copy: true", "copy: false"}
	k := cases.Changing{Contract: copied, Source: rides, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-02 02:00, tests: false}]"},
		{Edits: off, Runs: `[{at: 2026-05-03 02:00, tests: false}, {at: 2026-05-04 02:00, expect: {audit: {duplicates: 2}, models: {
			rides_fares: [{d: 2026-05-01, fares: 11}], rides_riders: [{d: 2026-05-01, riders: 3}]}}}]`},
	}}
	if e.short() {
		k.Stages = k.Stages[1:]
	} else {
		k.Stages = append(k.Stages, cases.Stage{Edits: off, Runs: `[
			{at: 2026-05-05 02:00, tests: false, expect: {refused: "on the arrival date 2026-05-03"}}, {at: 2026-05-05 03:00, tests: false, repair: true}]`,
		}, cases.Stage{Runs: "[{at: 2026-05-06 02:00, tests: false, expect: {models: {rides_fares: [{d: 2026-05-01, fares: 3}]}}}]"})
	}
	playStages(t, e, k)
}
