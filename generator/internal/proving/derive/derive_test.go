package derive_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/shrink"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

var models = []string{"c_intake", "c_ledger", "stg_c", "daily"}

func parseContract(t testing.TB, text string) *contract.Contract {
	t.Helper()
	c, problems := contract.Parse("c.yml", []byte(text), nil)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return c
}

const demanding = `
name: c
version: 1
source: {name: s, table: t, payload: data}
grain: {key: [id]}
time: {event: at, arrival: loaded_at, zone: Asia/Tokyo, earliest: 2040-01-01}
fields:
  - {name: id, type: string, pattern: '[0-9a-f]{8}-([A-Z]{2}|x+)-[^a-z]?'}
  - {name: at, type: timestamp}
  - {name: code, type: string, required: true, values: [JP, US]}
  - {name: rate, type: decimal, required: true, min: 0.001, max: 0.002}
  - {name: level, type: integer, required: true, max: -100}
  - {name: born, type: date, required: true, min: 1950-01-01, max: 1950-01-02}
`

func derived(t *testing.T, c *contract.Contract, theme string) (rows []*rowrules.Row) {
	t.Helper()
	for _, s := range derive.Scenarios(c, models, 1) {
		if strings.HasPrefix(s.Name, theme) {
			for _, row := range s.Rows {
				rows = append(rows, reference.New(c).Judge(row.Values))
			}
		}
	}
	if len(rows) == 0 {
		t.Fatalf("no rows in a scenario %q", theme)
	}
	return rows
}

func TestOrdinaryRowsKeepDemandingRules(t *testing.T) {
	for _, row := range derived(t, parseContract(t, demanding), "crashes") {
		if !row.Valid() {
			t.Errorf("%v: %v", row.Raw, row.Reasons)
		}
	}
}

func TestEveryReasonIsDerived(t *testing.T) {
	var reasons []string
	for _, row := range derived(t, parseContract(t, demanding), "every rule") {
		reasons = append(reasons, row.Reasons...)
	}
	slices.Sort(reasons)
	want := strings.Fields(`enum:code format:at format:born format:data format:id missing:at missing:born missing:code
		missing:data missing:id missing:level missing:rate range:at range:born range:level range:rate
		type:at type:born type:code type:id type:level type:rate`)
	if diff := cmp.Diff(want, slices.Compact(reasons)); diff != "" {
		t.Error(diff)
	}
}

func TestDerivedScenariosSurviveBeingSaved(t *testing.T) {
	for seed := range uint64(15) {
		c, text, err := cases.RandomContract(seed)
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		draw := func() []*scenario.Scenario {
			return append(derive.Scenarios(c, models, seed), derive.Random(c, models, seed, 5))
		}
		again := draw()
		for i, s := range draw() {
			saved, err := s.YAML(c)
			if err != nil {
				t.Fatal(err)
			}
			read, problems := scenario.Parse("", "s.yml", []byte(saved), []*contract.Contract{c})
			if problems.HasErrors() {
				t.Fatalf("seed %d, %s: %v", seed, s.Name, problems.Text(false))
			}
			read.Name = s.Name
			if diff := cmp.Diff(again[i], read, cmpopts.EquateEmpty(), cmpopts.EquateNaNs(), cmpopts.IgnoreTypes(diag.Pos{})); diff != "" {
				t.Fatalf("seed %d, %s (-derived +saved):\n%s", seed, s.Name, diff)
			}
		}
	}
}

func TestShrinkKeepsOnlyWhatFails(t *testing.T) {
	c := parseContract(t, demanding)
	s := derive.Random(c, models, 3, 12)
	first, last := s.Rows[0].Values["data"], s.Rows[len(s.Rows)-1].Values["data"]
	s.Runs[4].Vars["mine"] = math.MaxInt32
	smallest := shrink.Scenario(s, func(s *scenario.Scenario) bool {
		has := func(data any) bool {
			return slices.ContainsFunc(s.Rows, func(row scenario.Row) bool { return row.Values["data"] == data })
		}
		return has(first) && has(last) && slices.ContainsFunc(s.Runs, func(run scenario.Run) bool { return run.Vars["mine"] != nil })
	})
	if len(smallest.Rows) != 2 || len(smallest.Runs) != 1 || len(s.Runs) != 12 {
		t.Errorf("shrank to %d rows and %d runs, and left %d runs in the original", len(smallest.Rows), len(smallest.Runs), len(s.Runs))
	}
}
