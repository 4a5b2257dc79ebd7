//go:build cgo

package verify_test

import (
	"maps"
	"path"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
)

// edit replaces text in the generated file of that name.
type edit struct{ file, old, new string }

const (
	modelRows   = "where {{ touched.rows }}"
	incremental = "{% if is_incremental() %}"
)

// defects are those of the usual hand-written model, and some that this design
// could have. Each names the derived scenario that must catch it, and where.
var defects = []struct {
	name, contractOf, scenario, subject string
	edits                               []edit
}{
	{"the watermark is the event time", "outage", "late rows", "stg_plain", []edit{{
		"plain_intake.sql", "where {{ arrived }}",
		"where {{ arrived }}" + incremental + " and event_ts > all (select event_ts from {{ this }} where {{ read.kept }} and _is_accepted){% endif %}",
	}}},
	{"a day is overwritten by its new rows alone", "outage", "late rows", "daily", []edit{{
		"daily.sql", modelRows,
		modelRows + incremental + " and (_day, _arrival_date) in (select _day, max(_arrival_date) from {{ ref('daily_partials') }} group by 1){% endif %}",
	}}},
	{"days are UTC", "outage", "midnights", "stg_plain", []edit{{"plain_intake.sql", "('event_ts', events.zone)", "('event_ts', 'UTC')"}}},
	{"days ignore clock changes", "day_of_25_hours", "midnights", "stg_new_york", []edit{
		{"new_york_intake.sql", "('event_ts', events.zone)", "('event_ts', 'Etc/GMT+4')"},
	}},
	{"there is no deduplication", "outage", "copies", "stg_plain", []edit{
		{"plain_intake.sql", "_previous_copy is null as", "true as"}, {"plain_intake.sql", "_previous_copy is not null as", "false as"},
	}},
	{"deduplication sees only the new rows", "outage", "copies", "stg_plain", []edit{{"plain_intake.sql", ", _stored_copy)", ", null)"}}},
	{"a lookback drops rows for good", "outage", "late rows", "daily", []edit{{
		"daily.sql", modelRows, modelRows + incremental + " and _day >= cast('{{ var('tidemark_now')[:10] }}' as date) - 30{% endif %}",
	}}},
	{"the touched days and the model see different rows", "outage", "crashes", "daily", []edit{
		{"tidemark_touched_days.sql", "{% if partials is not none %}", "{% if false %}"},
		{"tidemark_state.sql", "{% if dates and tidemark_is_building() %}", "{% if false %}"},
	}},
	{"is_final is stored", "outage", "late rows", "plain_days", []edit{
		{"daily.sql", "_day as event_date,", "_day as event_date, {{ tidemark_day_number('_day') }} < (select max(final_before) from {{ ref('plain_ledger') }}) as _final,"},
		{"tidemark_versions.sql", "{{ tidemark_day_number('states._day') }} < clock.final_before", "states._day in (select event_date from {{ relation }} where _final)"},
	}},
	{"reconciliation is a left join", "outage", "rereads", "daily_reconciliation", []edit{{"daily_reconciliation.sql", "sum(_side) != 0", "sum(_side) > 0"}}},
	{"reconciliation has no cutoff", "outage", "late rows", "daily_reconciliation", []edit{
		{"daily_reconciliation.sql", "first_read, window.cutoff)", "first_read, window.cutoff + 86400000000)"},
	}},
	{"the tests are only not_null and unique", "outage", "rereads", "daily_reconciliation", []edit{
		{"daily_reconciliation.sql", "select * from final", "select 'null or repeated' as message from {{ ref('daily') }} group by event_date having event_date is null or count(*) > 1"},
	}},
	{"conservation checks nothing", "outage", "rereads", "plain_conservation", []edit{
		{"plain_conservation.sql", "select * from final", "select * from final where false"},
	}},
	{"an emptied day keeps its rows", "a_day_empties", "copies", "daily", []edit{{"daily.sql", "{{ tidemark_clear_empty_days('event_date') }}", "select 1"}}},
	{"a lookback defers a day that is not late", "outage_with_lookback", "lookback", "daily", []edit{
		{"tidemark_touched_days.sql", "days_late > {{ lookback }}", "days_late >= {{ lookback }}"},
	}},
	{"a hold lapses", "six_purchases", "holds", "purchases_audit", []edit{{"purchases_ledger.sql", "min(_arrival_date) as held_from", "max(_arrival_date) as held_from"}}},
}

func plant(t *testing.T, files map[string]string, edits []edit) map[string]string {
	t.Helper()
	planted := maps.Clone(files)
	for _, e := range edits {
		found := false
		for file, text := range planted {
			if path.Base(file) == e.file && strings.Contains(text, e.old) {
				planted[file], found = strings.ReplaceAll(text, e.old, e.new), true
			}
		}
		if !found {
			t.Fatalf("%s no longer has %q: plant the defect another way", e.file, e.old)
		}
	}
	return planted
}

// TestPlantedDefectsAreCaught uses derived scenarios only: a user need write none.
func TestPlantedDefectsAreCaught(t *testing.T) {
	for _, defect := range defects {
		t.Run(defect.name, func(t *testing.T) {
			t.Parallel()
			c := must(cases.Named(defect.contractOf))(t).Contract
			open := opener(plant(t, generated(t, c), defect.edits))
			for _, s := range scenario.Derive(c, modelsOf(t, open), 1) {
				if !strings.HasPrefix(s.Name, defect.scenario) {
					continue
				}
				// SQL that no longer runs would be caught too, and show nothing.
				mismatch := must(verify.Play(t.Context(), c, s, open))(t)
				if mismatch == nil || mismatch.Subject != defect.subject || mismatch.Problem == "failed" {
					t.Errorf("want a wrong result in %s, got %v", defect.subject, mismatch)
				}
				return
			}
			t.Errorf("no scenario %q is derived", defect.scenario)
		})
	}
}

// TestSoundFilesPass is the control: without a defect, the same scenarios find nothing.
func TestSoundFilesPass(t *testing.T) {
	seen := map[[2]string]bool{}
	for _, defect := range defects {
		if pair := [2]string{defect.contractOf, defect.scenario}; !seen[pair] {
			seen[pair] = true
			t.Run(defect.contractOf+" "+defect.scenario, func(t *testing.T) {
				t.Parallel()
				c := must(cases.Named(defect.contractOf))(t).Contract
				open := opener(generated(t, c))
				for _, s := range scenario.Derive(c, modelsOf(t, open), 1) {
					if strings.HasPrefix(s.Name, defect.scenario) {
						exact(t, c, s, open)
					}
				}
			})
		}
	}
}

func TestWrongExpectationsFail(t *testing.T) {
	c := must(cases.Named("outage"))(t).Contract
	open := opener(generated(t, c))
	for _, expect := range []string{
		"models: {daily: [{amount: 2}]}", "models: {daily: []}", "audit: {duplicates: 1}", "reasons: ['missing:id']", "hold: 2026-05-01",
		"stale: {daily: [2026-05-01]}", "final: {daily: [2026-05-01]}", "recomputed: {daily: []}", "refused: anything",
		"fires: [plain_conservation]", "fires: {plain_unknown_fields: other}", "passes: [plain_unknown_fields]",
	} {
		tests := strings.Contains(expect, "plain_")
		s := parseScenario(t, c, "columns: {note: string}\nrows: [{id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}]\n"+
			"runs: [{at: 2026-05-02 02:00, expect: {"+expect+"}}]")
		s.Runs[0].SkipTests = !tests
		if mismatch := must(verify.Play(t.Context(), c, s, open))(t); mismatch == nil || !mismatch.Expected {
			t.Errorf("%s: got %v", expect, mismatch)
		}
	}
}
