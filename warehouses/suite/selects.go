package suite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

const charges = `
name: charges
version: 1
source: {name: till, table: charges}
grain: {key: [id]}
time: {event: charged_at, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: latest}
fields:
  - {name: id, type: string}
  - {name: charged_at, type: timestamp}
  - {name: shop_id, type: integer}
  - {name: amount, type: decimal}
lookups: [{name: shop, ref: shops, match: {shop_id: id}, fields: [{name: region, type: string}]}]
models:
  - {name: net, kind: sql, file: net.sql, inputs: [charges, {contract: credits, days_after: 12}]}
  - {name: balances, kind: sql, file: balances.sql, key: [id], inputs: [charges, {contract: credits, key: [charge_id]}]}
  - {name: open_daily, kind: sql, file: open_daily.sql, jinja: true, fill: true, inputs: [{model: balances, day: charged_on, days_before: 0}]}
`

const credits = `
name: credits
version: 1
source: {name: till, table: credits}
grain: {key: [id]}
time: {event: credited_at, arrival: loaded_at, zone: Asia/Tokyo}
on_violation: {hold_above: 50%, min_rows: 1}
fields:
  - {name: id, type: string}
  - {name: credited_at, type: timestamp}
  - {name: charge_id, type: string}
  - {name: amount, type: decimal, required: true}
`

// Every warehouse reads this select alike. Jinja must leave its comment alone.
const net = `
with credited as (
    select charges.id, sum(credits.amount) as amount
    from charges
    inner join credits on charges.id = credits.charge_id
    where credits._day between charges._day and charges._day + 12
    group by 1
)

select charges._day as event_date, charges.region, sum(charges.amount - coalesce(credited.amount, 0)) as total
from charges
left join credited on charges.id = credited.id
group by 1, 2; -- {{ not Jinja`

// The second run removes a, and replaces b, c and d.
const balances = `
select charges.id, charges._day as charged_on, charges.region, max(charges.amount) - coalesce(sum(credits.amount), 0) as balance
from charges
left join credits on charges.id = credits.charge_id
group by 1, 2, 3
having coalesce(sum(credits.amount), 0) != 9`

const openDaily = `
select _calendar._day as event_date, count(balances.id) as open_count
from _calendar
left join balances on _calendar._day = balances._day
where _calendar._day >= cast('{{ var("first_day", "2026-04-27") }}' as date)
group by 1`

// By the second run, b has a late credit on the last day of its reach and another one day
// beyond, c has left its day empty, and d's shop has moved. The bad credit holds e back.
const chargesAndCredits = `
format: 1
contract: charges
rows:
  - {id: a, charged_at: 2026-01-05 10:00, shop_id: 1, amount: 1000, loaded_at: 2026-01-05 10:00}
  - {id: b, charged_at: 2026-04-10 00:30, shop_id: 1, amount: 100.5, loaded_at: 2026-04-10 10:00}
  - {id: c, charged_at: 2026-04-27 10:00, shop_id: 1, amount: 20, loaded_at: 2026-04-27 10:00}
  - {id: d, charged_at: 2026-04-29 10:00, shop_id: 2, amount: 30, loaded_at: 2026-04-29 10:00}
  - {id: c, charged_at: 2026-04-28 10:00, shop_id: 1, amount: 21, loaded_at: 2026-05-02 10:00}
  - {id: e, charged_at: 2026-04-28 10:00, shop_id: 1, amount: 500, loaded_at: 2026-05-03 10:00}
lookups:
  shops:
    - {id: 1, region: east}
    - {id: 2, region: west, _erased: 2026-05-02 00:00}
    - {id: 2, region: south, _readable: 2026-05-02 00:00}
inputs:
  credits:
    rows:
      - {id: v, credited_at: 2026-01-06 10:00, charge_id: a, amount: 8, loaded_at: 2026-01-06 10:00}
      - {id: u, credited_at: 2026-05-02 10:00, charge_id: a, amount: 1, loaded_at: 2026-05-02 10:00}
      - {id: w, credited_at: 2026-04-11 10:00, charge_id: b, amount: 1, loaded_at: 2026-04-11 10:00}
      - {id: x, credited_at: 2026-04-22 23:30, charge_id: b, amount: 2, loaded_at: 2026-05-02 10:00}
      - {id: y, credited_at: 2026-04-23 00:30, charge_id: b, amount: 4, loaded_at: 2026-05-02 10:00}
      - {id: z, credited_at: 2026-05-03 10:00, charge_id: d, loaded_at: 2026-05-03 10:00}
runs: [{at: 2026-05-01 02:00, tests: false}, {at: 2026-05-04 02:00, tests: false}]
`

// selects builds kind: sql models by day, by key and on another, brings them up to date, and reconciles them.
// It then deploys an edited select with one more column, which must replace the table.
// The evaluator needs DuckDB to run a select, so the rows here are worked out on paper.
func selects(t *testing.T, e Engine) {
	t.Helper()
	p, files := selectProject(t, e.Name, net)
	s, problems := scenario.Parse("", "charges.yml", []byte(chargesAndCredits), p.Contracts)
	replay.Check(t, problems.Err())
	db := realdbt.OpenForTest(t, e.Warehouse, files)
	for _, run := range s.Runs {
		for _, c := range p.Contracts {
			part := s.Of(c.Name)
			source := part.Source(c, reference.New(c))
			for _, input := range append(part.LookupInputs(c, run.At), source.Input(source.At(run.At))) {
				replay.Check(t, db.Load(t.Context(), input))
			}
		}
		invocation := run.Invocation()
		invocation.Select = []string{"+net", "+open_daily", "+charges_days"}
		replay.Build(t, db, invocation)
	}
	day, total := target.Column{Name: "event_date", Type: "date"}, target.Column{Name: "total", Type: "decimal"}
	expectLines(t, linesOf(t, db, "net", day, target.Column{Name: "region", Type: "string"}, total),
		"2026-01-05 east 992", "2026-04-10 east 97.5", "2026-04-28 east 21", "2026-04-29 south 30")

	expectLines(t, linesOf(t, db, "balances", target.Column{Name: "id", Type: "string"}, target.Column{Name: "region", Type: "string"}, target.Column{Name: "balance", Type: "decimal"}),
		"b east 93.5", "c east 21", "d south 30")
	expectLines(t, linesOf(t, db, "open_daily", day, target.Column{Name: "open_count", Type: "integer"}),
		"2026-04-27 0", "2026-04-28 1", "2026-04-29 1", "2026-04-30 0", "2026-05-01 0", "2026-05-02 0", "2026-05-03 0", "2026-05-04 0")

	// All the days within reach of a row are listed, and only e's is held.
	states := linesOf(t, db, "charges_days", target.Column{Name: "model_name", Type: "string"},
		target.Column{Name: "day", Type: "date"}, target.Column{Name: "is_stale", Type: "boolean"}, target.Column{Name: "is_held", Type: "boolean"})
	expectLines(t, slices.DeleteFunc(states, func(line string) bool {
		return strings.HasSuffix(line, " false false") || strings.HasPrefix(line, "open_daily") && strings.HasSuffix(line, " false true")
	}), "net 2026-04-28 false true")

	dbt := func(command, node, want string) {
		t.Helper()
		vars := s.Runs[1].Invocation().Vars
		vars[scenario.AuditRows] = 0 // or the inputs count as small, and a test reads all their rows
		outcome, err := db.Command(t.Context(), target.Invocation{Vars: vars}, command, "--select", node)
		if got := outcome.Node(node); err != nil || got.Status != want {
			t.Fatalf("dbt %s of %s: want %s, got %s: %s %v", command, node, want, got.Status, got.Message, err)
		}
	}
	for _, model := range []string{"net", "balances", "open_daily"} {
		dbt("test", model+"_reconciliation", "pass")
	}

	_, files = selectProject(t, e.Name, strings.Replace(net, ", 0)) as total", ", 1)) as total, max(credited.amount) as largest", 1))
	replay.Check(t, db.SetFiles(t.Context(), files))
	// The edit changes the totals of c and d, which the table does not have yet.
	dbt("test", "net_reconciliation", "warn")
	dbt("run", "net_stored", "success")
	stored := linesOf(t, db, "net_stored", day, total, target.Column{Name: "largest", Type: "decimal"})
	isVersionRow := func(line string) bool { return strings.HasSuffix(line, " <nil> <nil>") }
	expectLines(t, slices.DeleteFunc(stored, isVersionRow), "2026-01-05 992 8", "2026-04-10 97.5 3", "2026-04-28 20 <nil>", "2026-04-29 29 <nil>")
}

// linesOf spells a model's rows in order.
func linesOf(t *testing.T, db target.Target, model string, columns ...target.Column) (lines []string) {
	t.Helper()
	rows, err := db.Read(t.Context(), model, columns)
	replay.Check(t, err)
	for _, row := range rows {
		lines = append(lines, strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(row...)), " 00:00:00 +0000 UTC", ""))
	}
	slices.Sort(lines)
	return lines
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(want, got) {
		t.Errorf("want %q, got %q", want, got)
	}
}

func selectProject(t *testing.T, warehouse, sql string) (*project.Project, map[string]string) {
	t.Helper()
	if warehouse == "bigquery" { // which can add a number to a date, though its emulator cannot
		sql = strings.Replace(sql, "charges._day + 12", "date_add(charges._day, interval 12 day)", 1)
	}
	return replay.Generate(t, warehouse, map[string]string{
		"charges.yml": charges, "credits.yml": credits,
		"balances.sql": balances, "open_daily.sql": openDaily, "net.sql": sql,
	})
}
