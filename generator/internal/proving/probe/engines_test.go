//go:build cgo && engines

package probe

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/running/realdbt/replay"
	"github.com/tidemark-dev/tidemark/generator/internal/running/translated/translatedtest"
)

const repository = "../../../.."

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
