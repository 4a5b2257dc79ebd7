package breaking

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// orders is the contract that each pair edits. A pair's text goes where the
// marker of its place is; a marker's default follows its bar.
const orders = `name: orders
version: <version|1>
<top|>
source: {<source|name: shop, table: orders>}
grain: {<grain|key: [id]>}
time: {<clocks|event: at, arrival: loaded_at, zone: Asia/Tokyo>, <time|>}
fields:
  - {<id|name: id>, type: string}
  - {name: at, type: timestamp, <at|>}
  - {name: paid_at, type: timestamp}
  - {name: shop, type: string}
  - {name: status, type: string, <status|>}
  - {name: amount, type: integer, <amount|>}
<fields|>
models:
  - {name: sales, <sales|kind: daily>, measures: [{name: total, <total|agg: sum, field: amount>}, <measures|>]}
<models|>
`

// edits maps a marker to its text.
type edits map[string]string

func (e edits) text() string {
	var out strings.Builder
	for i, part := range strings.Split(orders, "<") {
		if marker, rest, _ := strings.Cut(part, ">"); i > 0 {
			name, text, _ := strings.Cut(marker, "|")
			if edited, ok := e[name]; ok {
				text = edited
			}
			part = text + rest
		}
		out.WriteString(part)
	}
	return out.String()
}

func (e edits) parse(t *testing.T) *contract.Contract {
	t.Helper()
	c, problems := contract.Parse("contracts/orders.yml", []byte(e.text()), nil)
	if c == nil {
		t.Fatalf("%v\n%s", problems, e.text())
	}
	return c
}

const today = "2026-05-01"

// grade compares two contracts, either of which may be nil.
func grade(before, after *contract.Contract) *Report {
	of := func(c *contract.Contract) *project.Project {
		if c == nil {
			return &project.Project{}
		}
		return &project.Project{Contracts: []*contract.Contract{c}}
	}
	announced, _ := contract.ParseDay(today)
	return Compare(of(before), of(after), Options{Announced: &announced})
}

func changesOf(report *Report) []Change {
	if len(report.Contracts) == 0 {
		return nil
	}
	return report.Contracts[0].Changes
}

func (p pair) contracts(t *testing.T) (before, after *contract.Contract) {
	t.Helper()
	return edits{p.place: p.before}.with(p.both).parse(t), edits{p.place: p.after}.with(p.both).parse(t)
}

func (e edits) with(more edits) edits {
	for marker, text := range more {
		e[marker] = text
	}
	return e
}

func ruleIDs(changes []Change) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(mapped(changes, func(c Change) string { return c.Rule.ID })))), " ")
}

func TestEachPairGetsItsRulesInBothDirections(t *testing.T) {
	for _, p := range pairs() {
		t.Run(p.place+" "+p.after, func(t *testing.T) {
			before, after := p.contracts(t)
			if got := ruleIDs(changesOf(grade(before, after))); got != p.forth {
				t.Errorf("got %q, want %q", got, p.forth)
			}
			if got := ruleIDs(changesOf(grade(after, before))); got != p.back {
				t.Errorf("undone: got %q, want %q", got, p.back)
			}
			if report := grade(after, edits{p.place: p.after}.with(p.both).parse(t)); len(report.Contracts) > 0 {
				t.Errorf("a contract differs from itself: %v", report.Diagnostics())
			}
		})
	}
}

// A key that is added to contracts fails here until a pair shows it being graded.
func TestEveryKeyHasARuleAndEveryRuleAPair(t *testing.T) {
	plain := edits{}.parse(t)
	seen := slices.Concat(changesOf(grade(nil, plain)), changesOf(grade(plain, nil)))
	for _, p := range pairs() {
		before, after := p.contracts(t)
		seen = slices.Concat(seen, changesOf(grade(before, after)), changesOf(grade(after, before)))
	}
	keys := slices.Compact(slices.Sorted(slices.Values(mapped(seen, func(c Change) string { return c.Key }))))
	if diff := cmp.Diff(slices.Sorted(slices.Values(contract.Keys())), keys); diff != "" {
		t.Errorf("keys (-of contracts +graded):\n%s", diff)
	}
	for _, rule := range Rules {
		if !slices.ContainsFunc(seen, func(c Change) bool { return c.Rule == rule }) {
			t.Errorf("no pair shows %s", rule.ID)
		}
	}
}

// The evaluator is the judge here: rows that try every limit of the old contract
// must keep their verdict and their day under a change that is graded compatible.
func TestCompatibleChangesRejectNoAcceptedRow(t *testing.T) {
	caught := 0
	for _, p := range pairs() {
		first, second := p.contracts(t)
		for _, versions := range [][2]*contract.Contract{{first, second}, {second, first}} {
			before, after := versions[0], versions[1]
			report := grade(before, after)
			if !disturbsARow(before, after) {
				continue
			}
			caught++
			if len(report.Contracts) == 0 || report.Contracts[0].Effect() == 0 {
				t.Errorf("%s, between %q and %q: a valid row is rejected or moves, but the change is graded compatible", p.place, p.before, p.after)
			}
		}
	}
	if caught < 20 {
		t.Errorf("only %d changes disturbed a row, so the rows try too little", caught)
	}
}

func disturbsARow(before, after *contract.Contract) bool {
	was, is := reference.New(before), reference.New(after)
	for _, s := range scenario.Derive(before, []string{"sales"}, 1) {
		for _, row := range s.Rows {
			if old := was.Judge(row.Values); old.Valid() && old.Arrived {
				if now := is.Judge(row.Values); !now.Valid() || now.Day != old.Day {
					return true
				}
			}
		}
	}
	return false
}

func TestAChangePointsAtItsKey(t *testing.T) {
	after := edits{"amount": "min: 1"}
	changes := changesOf(grade(edits{"amount": "min: 0"}.parse(t), after.parse(t)))
	if len(changes) != 1 || changes[0].Message != "fields.amount.min changes from 0 to 1" {
		t.Fatalf("got %+v", changes)
	}
	pos := changes[0].Pos
	if line := strings.Split(after.text(), "\n")[pos.Line-1]; pos.File != "contracts/orders.yml" || line[pos.Col-1:] != "min: 1}" {
		t.Errorf("%s is in %q", pos, line)
	}
}
