package breaking

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/grade"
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
	for _, m := range c.ModelsOfKind(contract.SQL) {
		m.Select = "select * from " + m.File // as the project would read it
		m.SelectTokens = strings.Fields(m.Select)
	}
	return c
}

const today = "2026-05-01"

// graded compares two contracts, either of which may be nil.
func graded(before, after *contract.Contract) *Report {
	of := func(c *contract.Contract) *project.Project {
		if c == nil {
			return &project.Project{}
		}
		return &project.Project{Contracts: []*contract.Contract{c}}
	}
	announced, _ := contract.ParseDay(today)
	return Compare(of(before), of(after), Options{Announced: &announced})
}

func changesOf(report *Report) []contract.Edit {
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

func ruleIDs(changes []contract.Edit) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(mapped(changes, func(c contract.Edit) string { return c.Rule.ID })))), " ")
}

func TestEachPairGetsItsRulesInBothDirections(t *testing.T) {
	for _, p := range pairs() {
		t.Run(p.place+" "+p.after, func(t *testing.T) {
			before, after := p.contracts(t)
			if got := ruleIDs(changesOf(graded(before, after))); got != p.forth {
				t.Errorf("got %q, want %q", got, p.forth)
			}
			if got := ruleIDs(changesOf(graded(after, before))); got != p.back {
				t.Errorf("undone: got %q, want %q", got, p.back)
			}
			if report := graded(after, edits{p.place: p.after}.with(p.both).parse(t)); len(report.Contracts) > 0 {
				t.Errorf("a contract differs from itself: %v", report.Diagnostics())
			}
		})
	}
}

// A key that is added to contracts fails here until a pair shows it being graded.
func TestEveryKeyHasARuleAndEveryRuleAPair(t *testing.T) {
	plain := edits{}.parse(t)
	seen := slices.Concat(changesOf(graded(nil, plain)), changesOf(graded(plain, nil)))
	for _, p := range pairs() {
		before, after := p.contracts(t)
		seen = slices.Concat(seen, changesOf(graded(before, after)), changesOf(graded(after, before)))
	}
	keys := slices.Compact(slices.Sorted(slices.Values(mapped(seen, func(c contract.Edit) string { return c.Key }))))
	if diff := cmp.Diff(slices.Sorted(slices.Values(contract.Keys())), keys); diff != "" {
		t.Errorf("keys (-of contracts +graded):\n%s", diff)
	}
	for _, rule := range grade.Rules {
		if !slices.ContainsFunc(seen, func(c contract.Edit) bool { return c.Rule == rule }) {
			t.Errorf("no pair shows %s", rule.ID)
		}
	}
}

// A fingerprint must change only with a key whose record names it, and with each
// such key. Otherwise a table would stop for nothing, or mix rows of two meanings.
func TestKeysBelongToTheFingerprintsThatTheirRecordsName(t *testing.T) {
	named, seen := map[string]contract.Fingerprints{}, map[string]contract.Fingerprints{}
	for _, p := range pairs() {
		first, second := p.contracts(t)
		var changed, explained contract.Fingerprints
		if first.IntakeFingerprint() != second.IntakeFingerprint() {
			changed |= contract.InIntake
		}
		for _, m := range first.Models {
			if other := second.Model(m.Name); other != nil && first.ModelFingerprint(m) != second.ModelFingerprint(other) {
				changed |= contract.InModel
			}
		}
		edits := slices.Concat(changesOf(graded(first, second)), changesOf(graded(second, first)))
		for _, edit := range edits {
			named[edit.Key] = edit.In & (contract.InIntake | contract.InModel)
			seen[edit.Key] |= named[edit.Key] & changed
			explained |= edit.In
		}
		// The order of a key's fields is no edit, and yet the released fingerprint holds it.
		if changed&^explained != 0 && p.after != "key: [shop, id]" {
			t.Errorf("%s, between %q and %q: a fingerprint changes that no key names", p.place, p.before, p.after)
		}
	}
	if diff := cmp.Diff(named, seen); diff != "" {
		t.Errorf("fingerprints (-named +changed):\n%s", diff)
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
			report := graded(before, after)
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
	for _, s := range derive.Scenarios(before, []string{"sales"}, 1) {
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
	changes := changesOf(graded(edits{"amount": "min: 0"}.parse(t), after.parse(t)))
	if len(changes) != 1 || changes[0].Message != "fields.amount.min changes from 0 to 1" {
		t.Fatalf("got %+v", changes)
	}
	pos := changes[0].Pos
	if line := strings.Split(after.text(), "\n")[pos.Line-1]; pos.File != "contracts/orders.yml" || line[pos.Col-1:] != "min: 1}" {
		t.Errorf("%s is in %q", pos, line)
	}
}

func mapped[T any](items []T, text func(T) string) (texts []string) {
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return texts
}
