//go:build cgo && engines

package verify_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// TestRandomScenariosWithoutACopy plays random contracts with source.copy: false, first as
// they are, and then with the copy turned on and off between other changes and crashes.
// For a long run, set TIDEMARK_NO_COPY=0+500.
func TestRandomScenariosWithoutACopy(t *testing.T) {
	first, count := seeds(t, "TIDEMARK_NO_COPY", replay.Sized[uint64](2, 4))
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			var with, without string
			for other := seed; without == ""; other += 1 << 32 {
				_, text, _ := cases.RandomContract(other)
				with, without = cases.WithAndWithoutCopy(text)
			}
			_, changed := cases.RandomChange(without, seed)
			texts := [][]string{{with, without, changed}, {without, changed, strings.Replace(changed, ", copy: false", "", 1)}}[seed%2]
			var versions []*scenario.Version
			for i, text := range texts {
				c := parseContract(t, text)
				files := generated(t, c)
				versions = append(versions, &scenario.Version{Name: fmt.Sprint("version ", i), Contract: c, Files: files, Models: modelsOf(t, opener(files))})
			}
			plain := versions[1-seed%2]
			exact(t, plain.Contract, derive.Random(plain.Contract, plain.Models, seed, 3), optimizingOpener(plain.Files))
			if exact(t, versions[0].Contract, must(derive.RandomChanges(versions, seed, 5))(t), opener(versions[0].Files)); t.Failed() {
				t.Log(strings.Join(texts, "---\n"))
			}
		})
	}
}

func TestDerivedScenariosWithoutACopy(t *testing.T) {
	c := testContract(t, "no_copy")
	open := opener(generated(t, c))
	for _, s := range derive.Scenarios(c, modelsOf(t, open), 1) {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			exact(t, c, s, open)
		})
	}
}

const (
	lossyRows = `
rows:
  - {id: a, at_time: 2026-05-01 09:00, kind: sale, buyer: ann, amount: 1, loaded_at: 2026-05-01 10:00, _erased: 2026-05-09 00:00}
  - {id: b, at_time: 2026-05-01 09:00, kind: sale, buyer: bob, amount: 2, loaded_at: 2026-05-01 10:00}
  - {id: c, at_time: 2026-05-07 09:00, kind: sale, buyer: bob, amount: 4, loaded_at: 2026-05-07 10:00}
`
	firstRun = "[{at: 2026-05-08 02:00, tests: false}]"
)

func noCopyContract(t *testing.T) string {
	t.Helper()
	return string(must(os.ReadFile("testdata/no_copy.yml"))(t))
}

// Each of these runs would replace the last record of a row that the source has lost.
func TestHistoryIsNotLostWithTheCopy(t *testing.T) {
	withCopy := []string{", copy: false", ""}
	for name, k := range map[string]struct {
		before, after []string
		flags         string
	}{
		"the copy is dropped":           {before: withCopy},
		"a full refresh drops the copy": {before: withCopy, flags: "full_refresh: true, "},
		"the copy comes back":           {after: withCopy},
		"a rule changes":                {after: []string{"min: 0", "min: 1"}},
		"a condition is new":            {after: []string{"[sale]}", "[sale, null]}"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			changing := cases.Changing{Contract: noCopyContract(t), Source: lossyRows, Stages: []cases.Stage{
				{Edits: k.before, Runs: firstRun},
				{Edits: k.after, Runs: `[
					{at: 2026-05-10 02:00, ` + k.flags + `tests: false, expect: {refused: "on 1 day (2026-05-01) of arrivals", models: {daily: [{total: 3}, {total: 4}]}}},
					{at: 2026-05-10 03:00, ` + k.flags + `tests: false, repair: true, expect: {models: {daily: [{total: 2}, {total: 4}]}}}]`},
			}}
			first, s, err := changing.Scenario(func(c *contract.Contract) map[string]string { return generated(t, c) })
			exact(t, must(first, err)(t).Contract, s, opener(first.Files))
		})
	}
}

func TestAHandWrittenModelReadsTheSourceThroughTheStagingView(t *testing.T) {
	t.Parallel()
	c := parseContract(t, noCopyContract(t))
	files := generated(t, c)
	files["models/own.sql"] = strings.NewReplacer("coupon_redemptions", "c", "member_id", "buyer", "discount_yen >= 500", "true").
		Replace(recipe(t, "models/big_discounts_daily.sql"))
	s := parseScenario(t, c, lossyRows+"runs: "+firstRun)
	source, db := s.Source(c, reference.New(c)), must(embedded.Open(files))(t)
	defer func() { _ = db.Close() }()
	run := func(day int, vars scenario.Vars) (members, failure string) {
		at := s.Runs[0].At.AddDate(0, 0, day-8)
		if err := db.Load(t.Context(), source.Input(source.At(at))); err != nil {
			t.Fatal(err)
		}
		result := must(db.Run(t.Context(), scenario.Run{At: at, Vars: vars, SkipTests: true}.Invocation()))(t)
		return fmt.Sprint(must(db.Query(t.Context(), "select members from own order by event_date"))(t).Values), result.Errors["own"]
	}
	if members, failure := run(8, nil); members != "[[2] [1]]" || failure != "" {
		t.Errorf("the first build: %s %s", members, failure)
	}
	if members, failure := run(10, scenario.Vars{scenario.RebuildFrom: "2026-05-01"}); members != "[[2] [1]]" || !strings.Contains(failure, "(2026-05-01)") {
		t.Errorf("a day that the source has changed: %s %s", members, failure)
	}
	if members, failure := run(10, scenario.Vars{scenario.RereadDays: 9}); members != "[[1] [1]]" || failure != "" {
		t.Errorf("after the repair: %s %s", members, failure)
	}
}
