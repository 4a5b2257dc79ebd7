package derive_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

const filtered = `
name: c
version: 1
source: {name: s, table: t}
grain: {key: [id]}
time: {event: at, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: integer}
  - {name: at, type: timestamp}
  - {name: qty, type: integer, min: 1}
  - {name: price, type: decimal}
  - {name: country, type: string}
computed: [{name: gross, expr: qty * price}]
lookups: [{name: place, ref: places, match: country, fields: [{name: tier, type: string}]}]
models: [{name: daily, kind: daily, by: [tier], where: "WHERE", measures: [{name: total, agg: sum, field: gross}]}]
`

// rebuildAt returns the rebuild over all that one of a scenario's runs can read.
func rebuildAt(c *contract.Contract, s *scenario.Scenario, run int) *reference.Rebuild {
	rules, now := reference.New(c), s.Runs[run].At
	return rules.Rebuild(s.Source(c, rules).At(now), now).WithLookups(s.LookupsAt(c, now))
}

func TestRowsGetThroughAnExpression(t *testing.T) {
	for _, where := range []string{
		"gross > 100000", "price / 100 between 50 and 60", "price < -500 and upper(country) = 'JP' and qty in (7, 9)", "id > 5000",
		"tier = 'gold' and gross >= 1000", "country is null", "hour(at) = 22 and day_of_week(_day) = 6", "_day >= date '2027-03-01'",
	} {
		c := parseContract(t, strings.Replace(filtered, "WHERE", where, 1))
		for _, s := range derive.Scenarios(c, models, 1) {
			isTried := slices.ContainsFunc([]string{"crashes", "late rows", "rereads", "lookups"}, func(name string) bool { return strings.HasPrefix(s.Name, name) })
			if isTried && len(rebuildAt(c, s, len(s.Runs)-1).Model(c.Models[0]).Rows) == 0 {
				t.Errorf("%s: no row meets %s", s.Name, where)
			}
		}
	}
}

func TestOnlyALastRunOverflows(t *testing.T) {
	c, overflowing := parseContract(t, strings.Replace(filtered, "WHERE", "gross > 0", 1)), []string{}
	for _, s := range derive.Scenarios(c, models, 1) {
		for i := range s.Runs {
			if b := rebuildAt(c, s, i); b.MayOverflow(b.Rows) {
				if overflowing = append(overflowing, s.Name); i < len(s.Runs)-1 {
					t.Errorf("%s overflows in run %d of %d", s.Name, i+1, len(s.Runs))
				}
			}
		}
	}
	if !slices.Equal(overflowing, []string{"every rule (seed 1)"}) {
		t.Errorf("these overflow: %q", overflowing)
	}
}
