//go:build cgo && engines

package probe

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/translatedtest"
)

const repository = "../../../.."

// size is the least number of rows and runs that can show a fault, worked out from the model.
type size struct{ Rows, Runs int }

func sizes(t *testing.T, o Options, report *Report) map[string]size {
	found := map[string]size{}
	for _, finding := range report.Findings {
		s := saved(t, o, finding)
		found[finding.Rule] = size{len(s.Rows), len(s.Runs)}
	}
	return found
}

func TestEachRuleIsFoundShrunkAndReplayed(t *testing.T) {
	withoutPython(t)
	dir := shop(t)
	for model, want := range map[string]map[string]size{
		"part_of_a_day":  {LateRowLost: {2, 2}, DayOverwritten: {2, 2}},
		"appended":       {NotIdempotent: {1, 2}, EmptyStart: {1, 2}},
		"undeleted":      {StaleRow: {2, 2}},
		"numbered":       {DiffersFromRebuild: {2, 2}},
		"first_paid":     {DiffersFromRebuild: {2, 2}},
		"null_key":       {NotIdempotent: {1, 2}},
		"paid_orders":    {LateRowLost: {2, 2}},
		"fixed_offset":   {WrongZone: {1, 1}},
		"undeduplicated": {DuplicateCounted: {2, 1}},
	} {
		t.Run(model, func(t *testing.T) {
			o := optionsFor(t, dir, model)
			var rules []string
			for rule := range want {
				rules = append(rules, rule)
			}
			report := probe(t, o, rules...)
			if diff := cmp.Diff(want, sizes(t, o, report)); diff != "" {
				t.Errorf("%s\n%s", diff, report.Diagnostics().Text(false))
			}
			for _, finding := range report.Findings {
				o.Replay = saved(t, o, finding)
				if again := probe(t, o, finding.Rule).Findings[0]; !cmp.Equal(again.Want, finding.Want) || !cmp.Equal(again.Got, finding.Got) {
					t.Errorf("the replay shows other rows:\n%s%s", finding.difference(), again.difference())
				}
			}
		})
	}
}

func TestTheTextbookModelInBigQuerysSQL(t *testing.T) {
	translatedtest.UsePython(t, repository)
	o := optionsFor(t, shop(t), "textbook")
	report := probe(t, o, LateRowLost, DayOverwritten, DuplicateCounted, WrongZone)
	want := map[string]size{LateRowLost: {2, 2}, DayOverwritten: {2, 2}, DuplicateCounted: {2, 1}, WrongZone: {1, 1}}
	if diff := cmp.Diff(want, sizes(t, o, report)); diff != "" || report.Engine != "dbt" || report.Warehouse != "bigquery" {
		t.Errorf("%s\n%s", diff, report.Account())
	}
	if text := report.Diagnostics().Text(false); !strings.Contains(text, "cuts day at 09:00 in Asia/Tokyo") {
		t.Error(text)
	}
}

func TestLongALookbackInBigQuerysSQL(t *testing.T) {
	translatedtest.UsePython(t, repository)
	checkThreeDays(t, probe(t, optionsFor(t, shop(t), "three_days"), LateRowLost))
}

func TestNothingIsFoundInGeneratedModels(t *testing.T) {
	withoutPython(t)
	models := []string{"mart_campaign_daily"}
	if replay.Long() {
		models = append(models, "mart_revenue_daily", "mart_revenue_to_date", "orders_current", "stg_purchase_events")
	}
	for _, model := range models {
		t.Run(model, func(t *testing.T) {
			report := probe(t, optionsFor(t, repository, model))
			if strings.Contains(report.Account(), filteredOut) {
				t.Error(report.Account())
			}
		})
	}
}
