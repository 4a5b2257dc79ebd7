//go:build cgo && engines

package verify_test

import (
	"testing"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// This replays four years of commits. The last figures are those published with the file.
func TestRealChangesInOutsideData(t *testing.T) {
	t.Parallel()
	c := parseContract(t, `
name: changes
version: 1
source: {name: git, table: changes}
grain: {key: [change_id]}
time: {event: authored_at, arrival: committed_at, zone: America/New_York}
fields:
  - {name: change_id, type: string}
  - {name: authored_at, type: timestamp}
  - {name: area, type: string}
  - {name: message_lines, type: integer}
models:
  - {name: daily, kind: daily, measures: [{name: lines, agg: sum, field: message_lines}]}
`)
	s, problems := scenario.Parse(replay.OutsideData(t), "s.yml", []byte(`
format: 1
contract: changes
rows_from: changes.csv
runs:
  - {at: 2022-01-05 02:00, every: `+replay.Sized("28d", "7d")+`, until: 2025-12-31 03:00, tests: false}
  - at: 2026-01-02 02:00
    expect: {audit: {input: 4264, accepted: 4157, quarantined: 0, duplicates: 107}}
`), []*contract.Contract{c})
	if problems.HasErrors() || len(s.Runs) < replay.Sized(50, 200) {
		t.Fatal(problems)
	}
	for i := 0; i < len(s.Runs); i += 20 {
		s.Runs[i].SkipTests = false
	}
	db := must(opener(generated(t, c))())(t)
	defer db.Close()
	if mismatch := must(verify.Run(t.Context(), c, s, db))(t); mismatch != nil {
		t.Fatal(mismatch)
	}
	days := must(db.Read(t.Context(), "daily", []target.Column{{Name: "lines", Type: "decimal"}}))(t)
	var lines decimal.Decimal
	for _, day := range days {
		lines = lines.Add(day[0].(decimal.Decimal))
	}
	if len(days) != 1086 || lines.String() != "68451" {
		t.Errorf("%s lines on %d days", lines, len(days))
	}
}
