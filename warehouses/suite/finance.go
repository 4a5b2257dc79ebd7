package suite

import (
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

const invoices = `
name: invoices
version: 1
source: {name: books, table: invoices}
grain: {key: [id]}
time: {event: issued_on, arrival: loaded_at, zone: UTC, final_after: 2d}
delivery: {keep: latest}
fields:
  - {name: id, type: string}
  - {name: issued_on, type: date}
  - {name: client, type: string}
  - {name: amount, type: integer}
computed: [{name: taxed, expr: amount * 1.1}]
models:
  - {name: billed, kind: daily, by: [client], close: 1d, measures: [{name: revenue, agg: sum, field: amount}]}
  - {name: to_date, kind: running, measures: [{name: revenue, agg: sum, field: amount}, {name: clients, agg: count_distinct, field: client}]}
  - {name: monthly, kind: daily, period: month, measures: [{name: revenue, agg: sum, field: taxed}]}
`

const aRestatement = `
format: 1
contract: invoices
rows:
  - {id: a, issued_on: 2026-04-20, client: ann, amount: 98000, loaded_at: 2026-04-20 10:00}
  - {id: b, issued_on: 2026-04-20, client: bob, amount: 8850, loaded_at: 2026-04-20 11:00}
  - {id: a, issued_on: 2026-04-20, client: ann, amount: 10000, loaded_at: 2026-05-05 10:00}
  - {id: b, issued_on: 2026-04-20, client: bob, amount: 8850, loaded_at: 2026-05-05 11:00}
runs:
  - {at: 2026-04-25 02:00, tests: false}
  - at: 2026-05-06 02:00
    expect:
      fires:
        invoices_final_days: ["from 98000 to 10000, for client ann", "revenue from 106850 to 18850", "revenue from 117535 to 20735"]
`

// finance closes a day, restates it and explains that. It then erases a client in a full refresh that retypes the measure.
func finance(t *testing.T, e Engine) {
	t.Helper()
	p, files := financeProject(t, e.Name, invoices)
	s, problems := scenario.Parse("", "restatement.yml", []byte(aRestatement), p.Contracts)
	replay.Check(t, problems.Err())
	db := realdbt.OpenForTest(t, e.Warehouse, files)
	replay.Verify(t, p.Contracts[0], s, db)
	prints := func(macro, arguments, want string) {
		t.Helper()
		outcome, err := db.Command(t.Context(), target.Invocation{}, "run-operation", macro, "--args", arguments)
		var printed []string
		for _, event := range outcome.Events {
			printed = append(printed, event.Msg)
		}
		if text := strings.Join(printed, "\n"); err != nil || !strings.Contains(text, want) {
			t.Errorf("%s %s: want %q, got %v:\n%s", macro, arguments, want, err, text)
		}
	}
	const restated = "rows arrived: revenue from 106,850 to 18,850 (-88,000)\n  1 row corrected (id a): revenue -88,000\n"
	prints("tidemark_why", "{model: billed, day: 2026-04-20}", "2026-05-06 02:00 UTC, "+restated+"  for client ann: revenue from 98,000 to 10,000")
	prints("tidemark_why", "{model: to_date, day: 2026-04-20}", "2026-05-05, "+restated)
	prints("tidemark_status", "{}", "invoices: last run 2026-05-06 02:00 UTC, cutoff 2026-05-06 01:50 UTC, newest arrival 2026-05-05, no hold, 0 stale days, 0 quarantined rows")

	_, files = financeProject(t, e.Name, strings.Replace(invoices, "agg: sum, field: amount}]", "agg: sum, field: taxed}]", 1))
	replay.Check(t, db.SetFiles(t.Context(), files))
	invocation := s.Runs[1].Invocation()
	invocation.Select, invocation.FullRefresh, invocation.Tests = []string{"billed_partials+", "billed_revisions_stored"}, true, false
	invocation.Vars["tidemark_erase"] = map[string]any{"contract": "invoices", "where": map[string]any{"client": "ann"}}
	replay.Build(t, db, invocation)
	client, revenue := target.Column{Name: "client", Type: "string"}, target.Column{Name: "revenue", Type: "decimal"}
	expectLines(t, linesOf(t, db, "billed_closed", client, revenue), "bob 8850")
	// The intake was not selected, so it still has the client, who is published again.
	expectLines(t, linesOf(t, db, "billed_revisions", client, revenue, target.Column{Name: "_cause", Type: "string"}),
		"ann 11000 contract", "bob 8850 rows", "bob 8850 rows", "bob 9735 contract")
}

func financeProject(t *testing.T, warehouse, contract string) (*project.Project, map[string]string) {
	t.Helper()
	return replay.Generate(t, warehouse, map[string]string{"invoices.yml": contract})
}
