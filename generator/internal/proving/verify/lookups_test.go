//go:build cgo && engines

package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

// Every total in this file was worked out on paper: March has a fare of 1,023, and April one of 10.

const (
	refreshed   = "full_refresh: true,"
	lossAllowed = "vars: {tidemark_allow_history_loss: true},"
	namesTheVar = "tidemark_allow_history_loss"
)

var (
	ratesRun, ratesStop = cases.RatesRun, cases.RefusedRatesRun
	ratesPruned         = ratesStage(nil, ratesRun(1, "", 2046, 30), ratesRun(2, "", 2046, 30))
	addedField          = []string{"{name: rate, type: integer}", "{name: rate, type: integer}, {name: bank, type: string}"}
	otherMatch          = []string{"{ccy: code}", "{ccy: iso}"}
)

func ratesStage(edits []string, runs ...string) cases.Stage {
	return cases.Stage{Edits: edits, Runs: "[" + strings.Join(runs, " ") + "]"}
}

func playRates(t *testing.T, source string, planted []edit, stages ...cases.Stage) *verify.Mismatch {
	t.Helper()
	first, s, err := cases.Changing{Contract: cases.Rates, Source: source, Stages: stages}.
		Scenario(func(c *contract.Contract) map[string]string { return plant(t, generated(t, c), planted) })
	return must(verify.Play(t.Context(), must(first, err)(t).Contract, s, opener(first.Files)))(t)
}

func TestWhichRowsOfALookupExpire(t *testing.T) {
	const (
		gone, comes = ", _erased: 2026-05-02 00:00}", ", _readable: 2026-05-02 00:00}"
		march       = "{code: eur, rate: 2, since: 2026-03-01, until: 2026-04-01"
		april       = "{code: eur, rate: 3, since: 2026-04-01}"
	)
	byDay := []string{"{ccy: code}, valid: {from: since, to: until}", "{ccy: code, _day: since}", "as_of: 3d, ", ""}
	byEvent := []string{byDay[0], "{ccy: code, day: since}", "as_of: 3d, ", ""}
	days := []string{"{code: eur, rate: 2, since: 2026-03-10" + gone, "{code: eur, rate: 3, since: 2026-04-10}"}
	for _, test := range []struct {
		name                   string
		edits, rows            []string
		before, inMarch, after int // April's total at first, and both totals afterwards
	}{
		{"the first row of a key", nil, []string{march + gone, april, "{code: jpy, rate: 1, until: 2026-01-01}"}, 30, 2046, 30},
		{"a key that ends before all others", nil, []string{march + gone, "{code: jpy, rate: 1}"}, 0, 2046, 0},
		{"a row that was closed and pruned between runs", nil, []string{"{code: eur, rate: 2, since: 2026-03-01" + gone, "{code: eur, rate: 3, since: 2026-04-01" + comes}, 20, 2046, 30},
		{"a day", byDay, days, 30, 2046, 30},
		{"a day that the event names", byEvent, days, 30, 2046, 30},
		{"not a corrected row", nil, []string{march + gone, "{code: eur, rate: 5, since: 2026-03-01, until: 2026-04-01" + comes, april}, 30, 5115, 30},
		{"not a row between others", nil, []string{"{code: eur, rate: 1, until: 2026-03-01}", march + gone, april}, 30, 0, 30},
		{"not a day between others", byDay, append([]string{"{code: eur, rate: 1, since: 2026-03-09}"}, days...), 30, 0, 30},
		{"not a key that ends with another", nil, []string{march + gone, "{code: jpy, rate: 1, until: 2026-04-01}"}, 0, 0, 0},
		{"not an open key", nil, []string{"{code: eur, rate: 2" + gone, "{code: jpy, rate: 1, since: 2026-05-01}"}, 20, 0, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			source := cases.Fares + "lookups: {rates: [" + strings.Join(test.rows, ", ") + "]}\n"
			if mismatch := playRates(t, source, nil, ratesStage(test.edits,
				ratesRun(1, "", 2046, test.before), ratesRun(2, "", test.inMarch, test.after), ratesRun(3, "", test.inMarch, test.after),
			)); mismatch != nil {
				t.Error(mismatch)
			}
		})
	}
}

func TestALookupsExpiredRowsLast(t *testing.T) {
	const fail = "{at: 2026-05-%02d 02:00, tests: false, %s},"
	renamed := []string{"fare * rate", "fare * factor", "{name: rate, type: integer}", "{name: factor, type: decimal, column: rate}"}
	otherColumn := []string{"{name: rate, type: integer}", "{name: rate, type: integer, column: bid}"}
	stories := map[string]struct {
		rows   string
		stages []cases.Stage
	}{
		"a refresh, --empty and crashes": {"", []cases.Stage{ratesStage(nil,
			fmt.Sprintf(fail, 3, refreshed+"fail: c_fx_lookup"), fmt.Sprintf(fail, 4, refreshed+"fail_hooks: c_fx_lookup"),
			fmt.Sprintf(fail, 5, refreshed+"empty: true"), ratesRun(6, refreshed, 2046, 30), ratesRun(7, lossAllowed, 2046, 30),
			ratesRun(8, refreshed+lossAllowed, 0, 30))}},
		"an emptied relation": {"", []cases.Stage{ratesStage(nil,
			fmt.Sprintf(fail, 20, "empty: true"), ratesStop(20, "", namesTheVar), ratesStop(20, refreshed, namesTheVar),
			ratesRun(20, lossAllowed, 2046, 0), ratesRun(20, "", 2046, 0), ratesRun(21, "", 2046, 30))}},
		"rows that come back": {`
    - {code: eur, rate: 9, until: 2026-02-01, _readable: 2026-05-03 00:00}
    - {code: eur, rate: 7, since: 2026-03-20, until: 2026-04-01, _readable: 2026-05-04 00:00}
    - {code: eur, rate: 5, since: 2026-03-05, until: 2026-03-20, _readable: 2026-05-05 00:00}
`, []cases.Stage{ratesStage(nil, ratesRun(3, "", 2046, 30), ratesRun(4, "", 2046, 30), ratesRun(5, "", 5115, 30))}},
		"changed fields": {"", []cases.Stage{
			ratesStage(addedField, ratesRun(3, "", 2046, 30)), ratesStage(nil, ratesRun(4, "", 2046, 30)), ratesStage(renamed, ratesRun(5, "", 2046, 30)),
		}},
		"a changed field while a key matches twice": {"    - {code: jpy, rate: 1, _readable: 2026-05-03 00:00, _erased: 2026-05-04 00:00}\n", []cases.Stage{
			ratesStage(addedField, ratesStop(3, "", "matches twice"), ratesRun(4, "", 2046, 30)),
		}},
		"a field of another column": {"", []cases.Stage{
			ratesStage(otherColumn, ratesStop(3, refreshed, "no value for rate")), ratesStage(nil, ratesRun(4, "", 2046, 30)),
			ratesStage(otherColumn, ratesRun(5, lossAllowed, 0, 0)),
		}},
		"another validity": {"", []cases.Stage{
			ratesStage([]string{"to: until", "to: ends"}, ratesStop(3, "", "another match or valid"), ratesRun(4, lossAllowed, 0, 30)),
		}},
	}
	for how, planted := range map[string][]edit{
		"replaced from itself": nil,
		"dropped first":        {{"tidemark_lookup_plan.sql", "must_replace and tidemark_can_decide_build()", "false"}, {"tidemark_lookup_plan.sql", "tidemark_can_replace_from_itself()", "false"}},
	} {
		for name, story := range stories {
			t.Run(name+", "+how, func(t *testing.T) {
				t.Parallel()
				if mismatch := playRates(t, cases.PrunedRates+story.rows, planted, append([]cases.Stage{ratesPruned}, story.stages...)...); mismatch != nil {
					t.Error(mismatch)
				}
			})
		}
	}
}

func TestLookupGuardsOfAChangeAreNeeded(t *testing.T) {
	for guard, stage := range map[string]cases.Stage{
		"guard_changed_lookup": ratesStage([]string{"to: until", "to: ends"}, ratesStop(3, "", namesTheVar)),
		"guard_copy_current":   ratesStage(otherMatch, ratesStop(3, "select: monthly,", "dbt run --select c_fx_lookup+")),
	} {
		t.Run(guard, func(t *testing.T) {
			t.Parallel()
			if mismatch := playRates(t, cases.PrunedRates, nil, ratesPruned, stage); mismatch != nil {
				t.Error(mismatch)
			}
			if playRates(t, cases.PrunedRates, guardOff(guard, map[string]string{"guard_changed_lookup": "lookup_plan", "guard_copy_current": "lookups"}[guard], "", "", "").edits, ratesPruned, stage) == nil {
				t.Error("nothing is missed without it")
			}
		})
	}
}

func ratesTarget(t *testing.T, edits ...string) embedded.Target {
	t.Helper()
	db := must(embedded.Open(generated(t, must(cases.Edited(cases.Rates, edits...))(t))))(t)
	t.Cleanup(func() { _ = db.Close() })
	for _, sql := range []string{
		"create schema shop",
		"create table shop.events as select 'a' as id, date '2026-01-01' as day, 'eur' as ccy, 10 as fare, timestamp '2026-01-01 10:00' as loaded_at",
	} {
		must(db.Query(t.Context(), sql))(t)
	}
	return db
}

func createRates(t *testing.T, db embedded.Target, columns string) {
	t.Helper()
	must(db.Query(t.Context(), "create or replace table rates as select "+columns+", cast(null as date) as until"))(t)
}

func TestThePrintedRefreshReachesALookup(t *testing.T) {
	t.Parallel()
	db := ratesTarget(t)
	createRates(t, db, "unnest(['eur', 'usd']) as code, unnest(['usd', 'eur']) as iso, unnest([2, 3]) as rate, date '2026-01-01' as since")
	runOn(t, db, 3)
	if err := db.SetFiles(generated(t, must(cases.Edited(cases.Rates, append([]string{"UTC", "Asia/Tokyo"}, otherMatch...)...))(t))); err != nil {
		t.Fatal(err)
	}
	if message := must(db.Run(t.Context(), target.Invocation{Select: []string{"c_intake"}}))(t).Errors["c_intake"]; !strings.Contains(message, "--full-refresh --select c_intake+") {
		t.Fatalf("the intake says %q", message)
	}
	// What follows the intake is what a run skips when the intake fails.
	others := must(ratesTarget(t).Run(t.Context(), target.Invocation{Skip: []string{"c_intake"}}))(t)
	selected := slices.DeleteFunc(db.Models(), func(model string) bool {
		return model != "c_intake" && (slices.Contains(others.Built, model) || others.Errors[model] != "")
	})
	result := must(db.Run(t.Context(), target.Invocation{Vars: map[string]any{"tidemark_now": "2026-01-04T07:00:00Z"}, FullRefresh: true, Select: selected}))(t)
	if total := sumOf(t, db, "monthly", "total"); len(result.Errors) > 0 || total != "30" {
		t.Errorf("want 30, got %s and the errors %v", total, result.Errors)
	}
}

func TestALookupsColumnMustFitItsField(t *testing.T) {
	const fits = "'eur' as code, date '2026-01-01' as since, "
	sensitive := func(kind string) []string {
		return []string{"{name: fare, type: integer}", "{name: fare, type: " + kind + ", sensitive: true}", "{ccy: code}", "{fare: code}"}
	}
	for _, test := range []struct {
		edits         []string
		columns, want string
	}{
		{nil, fits + "'10.5' as rate", "rate is a varchar column, and the contract reads it as integer. Set lookups.fields.type of rate to string"},
		{[]string{"rate, type: integer", "rate, type: decimal"}, fits + "'12-34' as rate", "lookups.fields.type"},
		{nil, fits + "true as rate", "lookups.fields.type of rate to boolean"},
		{nil, "'eur' as code, '12-34' as since, 1 as rate", "lookups.valid.from"},
		{sensitive("integer"), "'12-34' as code, date '2026-01-01' as since, 1 as rate", "lookups.match"},
		{sensitive("decimal"), "1.2345e40 as code, date '2026-01-01' as since, 1 as rate", "code has a value that is no decimal"},
		{sensitive("integer"), "unnest([2345, 2345]) as code, date '2026-01-01' as since, 1 as rate", "a key matches twice"},
	} {
		t.Run(test.want, func(t *testing.T) {
			t.Parallel()
			db := ratesTarget(t, test.edits...)
			createRates(t, db, test.columns)
			message := runOn(t, db, 3).Errors["c_fx_lookup"]
			if !strings.Contains(message, test.want) || strings.Contains(message, "12-34") || strings.Contains(message, "2345") {
				t.Errorf("the error is %q", message)
			}
		})
	}
}

func TestALookupsCopyOfFormat2IsCarriedOn(t *testing.T) {
	t.Parallel()
	first, s, err := cases.Changing{Contract: cases.Rates, Source: cases.PrunedRates, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-01 02:00, tests: false, select: c_fx_lookup}]"}, ratesStage(addedField, ratesRun(2, "", 2046, 30)),
	}}.Scenario(func(c *contract.Contract) map[string]string { return generated(t, c) })
	exact(t, must(first, err)(t).Contract, s, opener(cases.WithRatesOfFormat2(first.Files)))
}

func TestALookupFollowsAnErasureInAGeneratedModel(t *testing.T) {
	t.Parallel()
	db, files := ratesTarget(t), generated(t, must(cases.Edited(cases.Rates))(t))
	for i, want := range []string{"20", "0"} {
		files["models/rates.sql"] = fmt.Sprintf("{{ config(tags=['tidemark']) }} select 'eur' as code, 2 as rate, date '2026-01-01' + %d as since, since + 1 as until", i)
		if err := db.SetFiles(files); err != nil {
			t.Fatal(err)
		}
		if result := runOn(t, db, 3); sumOf(t, db, "monthly", "total") != want || len(result.Errors) > 0 {
			t.Errorf("run %d: want %s, and got the errors %v", i+1, want, result.Errors)
		}
	}
}

func TestALookupsEmptiedCopyStopsTheRun(t *testing.T) {
	t.Parallel()
	db := ratesTarget(t)
	createRates(t, db, "'eur' as code, 2 as rate, date '2026-01-01' as since")
	runOn(t, db, 3)
	must(db.Query(t.Context(), "delete from c_fx_lookup"))(t)
	if message := runOn(t, db, 4).Errors["c_fx_lookup"]; !strings.Contains(message, namesTheVar) {
		t.Errorf("the error is %q", message)
	}
}
