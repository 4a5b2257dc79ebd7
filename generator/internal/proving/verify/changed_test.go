//go:build cgo && engines

package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

const sales = `
name: c
version: 1
source: {name: shop, table: events}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
delivery: {keep: first}
on_violation: {min_rows: 1}
fields:
  - {name: id, type: string}
  - {name: day, type: date}
  - {name: kind, type: string, values: [sale, refund]}
  - {name: amount, type: integer, min: 0}
  - {name: shop, type: string}
models:
  - {name: daily, kind: daily, day: d, measures: [{name: total, agg: sum, field: amount}]}
  - {name: refunds, kind: current, day: d, where: {kind: [refund]}}
`

// Each amount has a bit of its own, so a total shows which rows are in it. Rows b, d and
// e are quarantined, the second b is accepted in the place of the first, and the source
// has sent channel since 2 May and amount_yen in place of amount since 21 May.
const salesSource = `
columns: {amount: decimal, amount_yen: decimal, channel: string}
rows:
  - {id: a, day: 2026-05-01, kind: sale, amount: 1, shop: x, loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-01, kind: gift, amount: 2, shop: x, loaded_at: 2026-05-01 10:00}
  - {id: c, day: 2026-05-02, kind: refund, amount: 4, channel: web, loaded_at: 2026-05-02 10:00}
  - {id: d, day: 2026-05-02, kind: sale, amount: -8, shop: y, loaded_at: 2026-05-02 10:00}
  - {id: e, day: 2026-05-03, kind: sale, amount: 0.5, shop: y, loaded_at: 2026-05-03 10:00}
  - {id: f, day: 2026-05-03, kind: sale, amount: 16, shop: y, loaded_at: 2026-05-03 10:00}
  - {id: b, day: 2026-05-19, kind: sale, amount: 32, shop: x, loaded_at: 2026-05-19 10:00}
  - {id: g, day: 2026-05-20, kind: refund, amount: 64, channel: app, loaded_at: 2026-05-20 10:00}
  - {id: h, day: 2026-05-21, kind: sale, amount_yen: 128, shop: x, loaded_at: 2026-05-21 10:00}
`

// daily spells the expected rows of the model daily, from its totals on 1, 2, 3, 19, 20 and 21 May.
func daily(totals string) string {
	var rows []string
	for i, total := range strings.Fields(totals) {
		if total != "-" {
			rows = append(rows, fmt.Sprintf("{d: 2026-05-%02d, total: %s}", []int{1, 2, 3, 19, 20, 21}[i], total))
		}
	}
	return "daily: [" + strings.Join(rows, ", ") + "]"
}

var (
	asBuilt   = "models: {" + daily("1 4 16 32 64 0") + "}"
	salesRuns = "[{at: 2026-05-04 02:00, tests: false}, {at: 2026-05-18 02:00, tests: false}, {at: 2026-05-23 02:00, tests: false, expect: {" + asBuilt + "}}]"
)

// salesChange is an edit of the contract, and what was worked out on paper for the next run.
type salesChange struct {
	name  string
	edits []string
	want  string
	// expired is what is wanted instead if the source has expired the rows of 1 to 3 May.
	expired string
	// reads is how the intake's log says what it has read again of a source that has it all.
	reads string
	// narrows says that its rollback loses an expired value.
	narrows bool
}

var salesChanges = []salesChange{
	{
		name:    "a field that the source has been sending",
		edits:   []string{"models:", "  - {name: channel, type: string}\nmodels:"},
		want:    "models: {refunds: [{id: c, channel: web}, {id: g, channel: app}]}",
		expired: "models: {refunds: [{id: c, channel: null}, {id: g, channel: app}]}",
		reads:   "from 2026-05-02 up to 2026-05-23 02:50:00 UTC.",
	},
	{
		name:  "a field that starts late",
		edits: []string{"models:", "  - {name: amount_yen, type: decimal}\nmodels:"},
		want:  "recomputed: {daily: [2026-05-21]}, " + asBuilt,
		reads: "from 2026-05-21 up to 2026-05-23 02:50:00 UTC.",
	},
	{
		name:  "a removed field",
		edits: []string{"  - {name: shop, type: string}\n", ""},
		want:  "recomputed: {daily: []}, " + asBuilt,
		reads: "from 2026-05-23 up to 2026-05-23 02:50:00 UTC.",
	},
	{
		name:  "a new allowed value, which makes a later copy a duplicate",
		edits: []string{"[sale, refund]", "[sale, refund, gift]"},
		want:  "audit: {duplicates: 1}, recomputed: {daily: [2026-05-01, 2026-05-19], refunds: []}, models: {" + daily("3 4 16 - 64 0") + "}",
		reads: "from 2026-05-23 up to 2026-05-23 02:50:00 UTC, and on 1 day (2026-05-01).",
	},
	{
		name:  "a wider range",
		edits: []string{"min: 0", "min: -10"},
		want:  "reasons: ['enum:kind', 'type:amount'], models: {" + daily("1 -4 16 32 64 0") + "}",
	},
	{
		name:  "a tighter rule with since",
		edits: []string{"min: 0", "min: 0, max: 3, since: 2026-05-20"},
		// The minimum waits for that date too, which frees d.
		want: "reasons: ['enum:kind', 'type:amount', 'range:amount'], models: {" + daily("1 -4 16 32 - 0") + "}",
	},
	{
		name:  "a tighter rule for all history",
		edits: []string{"min: 0", "min: 5"},
		want:  "audit: {quarantined: 5}, models: {refunds: [{id: g}], " + daily("- - 16 32 64 0") + "}",
	},
	{
		name:  "a newly required field with since",
		edits: []string{"shop, type: string", "shop, type: string, required: true, since: 2026-05-20"},
		want:  "models: {refunds: [{id: c}], " + daily("1 4 16 32 - 0") + "}",
		reads: "from 2026-05-20 up to 2026-05-23 02:50:00 UTC.",
	},
	{
		name:  "a column that is renamed at the source",
		edits: []string{"min: 0", "min: 0, column: amount_yen, renamed_from: {name: amount, until: 2026-06-01}"},
		want:  "recomputed: {daily: [2026-05-21], refunds: []}, models: {" + daily("1 4 16 32 64 128") + "}",
		reads: "from 2026-05-21 up to 2026-05-23 02:50:00 UTC.",
	},
	{
		name: "a field that is renamed with its column",
		edits: []string{
			"name: amount, type: integer", "name: amount_yen, type: integer, renamed_from: {name: amount, until: 2026-06-01}",
			"field: amount", "field: amount_yen",
		},
		want: "models: {refunds: [{id: c, amount_yen: 4}, {id: g, amount_yen: 64}], " + daily("1 4 16 32 64 128") + "}",
	},
	{
		name: "a wider type", narrows: true,
		edits: []string{"type: integer", "type: decimal"},
		want:  "reasons: ['enum:kind', 'range:amount'], models: {" + daily("1 4 16.5 32 64 0") + "}",
	},
	{
		name:  "a new model",
		edits: []string{"models:", "models:\n  - {name: so_far, kind: running, day: d, where: {kind: [refund]}, measures: [{name: n, agg: count}]}"},
		want:  "recomputed: {daily: [], refunds: []}, models: {so_far: [{d: 2026-05-02, n: 1}, {d: 2026-05-20, n: 2}]}",
	},
	{
		name:  "a removed model",
		edits: []string{"  - {name: refunds, kind: current, day: d, where: {kind: [refund]}}\n", ""},
		want:  "recomputed: {daily: []}, " + asBuilt,
	},
	{
		name:  "a changed measure",
		edits: []string{"agg: sum", "negate_when: {kind: [refund]}, agg: sum"},
		want:  "recomputed: {refunds: []}, models: {" + daily("1 -4 16 32 -64 0") + "}",
	},
	{
		name:  "a new measure and by",
		edits: []string{"measures: [", "by: [shop], where: {kind: [refund]}, measures: [{name: n, agg: count_distinct, field: id}, "},
		want:  "recomputed: {refunds: []}, models: {daily: [{d: 2026-05-02, shop: null, n: 1, total: 4}, {d: 2026-05-20, shop: null, n: 1, total: 64}]}",
	},
	{
		name:  "a changed where",
		edits: []string{"where: {kind: [refund]}", "where: {shop: [y]}"},
		want:  "recomputed: {daily: []}, models: {refunds: [{id: f}]}",
	},
}

// stages deploys the change, rolls it back, and deploys it again.
func (change salesChange) stages(want string) []cases.Stage {
	return []cases.Stage{
		{Runs: salesRuns},
		{Edits: change.edits, Runs: "[{at: 2026-05-23 03:00, expect: {" + want + "}}]"},
		{Runs: "[{at: 2026-05-23 04:00, tests: false, vars: {tidemark_allow_history_loss: " + fmt.Sprint(change.narrows) + "}, expect: {audit: {accepted: 6, quarantined: 3}, " + asBuilt + "}}]"},
	}
}

func expiring(text string) string {
	return strings.Replace(text, "table: events", "table: events, retention: 10d", 1)
}

// follows plays the stages, each run of which must equal the evaluator and the figures on paper.
func follows(t *testing.T, k cases.Changing) {
	t.Helper()
	first, s, err := k.Scenario(func(c *contract.Contract) map[string]string { return generated(t, c) })
	if err != nil {
		t.Fatal(err)
	}
	exact(t, first.Contract, s, opener(first.Files))
}

func TestAPlainRunCatchesUpWithAChange(t *testing.T) {
	for _, change := range salesChanges {
		t.Run(change.name, func(t *testing.T) {
			t.Parallel()
			if asked := generate.Rebuilds(parseContract(t, sales), must(cases.Edited(sales, change.edits...))(t)); len(asked) > 0 {
				t.Errorf("breaking would ask for a full refresh of %s", asked)
			}
			follows(t, cases.Changing{Contract: sales, Source: salesSource, Stages: change.stages(change.want)})
			if change.expired == "" {
				change.expired = change.want
			}
			follows(t, cases.Changing{Contract: expiring(sales), Source: salesSource, Stages: change.stages(change.expired)})
		})
	}
}

func TestARemovedFieldComesBackWithItsExpiredValues(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{Contract: expiring(sales), Source: salesSource, Stages: []cases.Stage{
		{Runs: salesRuns},
		// The date of a is written again while the contract has no shop, and b is freed without one.
		{Edits: []string{"  - {name: shop, type: string}\n", "", "refund]", "refund, gift]"}, Runs: "[{at: 2026-05-23 03:00, tests: false}]"},
		{Edits: []string{"refund]", "refund, gift]"}, Runs: `[{at: 2026-05-23 04:00, expect: {models: {stg_c: [
			{id: a, shop: x}, {id: b, shop: null}, {id: c, shop: null}, {id: f, shop: y}, {id: g, shop: null}, {id: h, shop: x}]}}}]`},
	}})
}

// An expired row cannot be freed without its raw values, and *** must never be published.
func TestMaskedOrGoneRawValuesKeepTheirVerdict(t *testing.T) {
	for name, text := range map[string]string{
		"masked": strings.Replace(sales, "shop, type: string", "shop, type: string, sensitive: true", 1),
		"gone":   strings.Replace(sales, "min_rows: 1", "keep_for: 5d", 1),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wider := []string{"refund]", "refund, gift]", "min: 0", "min: -10"}
			stages := func(want string) []cases.Stage { return salesChange{edits: wider}.stages(want) }
			follows(t, cases.Changing{Contract: text, Source: salesSource, Stages: stages("models: {" + daily("3 -4 16 - 64 0") + "}")})
			kept := cases.Changing{Contract: expiring(text), Source: salesSource, Stages: stages("audit: {quarantined: 3}, " + asBuilt)}
			follows(t, kept)
			if log := intakeLog(t, kept); !strings.Contains(log, " 3 ") {
				t.Errorf("the log does not count the three rows that kept their verdict:\n%s", log)
			}
		})
	}
}

func TestAChangeOfMeaningStopsAndKeepsExpiredRows(t *testing.T) {
	for _, change := range []salesChange{
		{name: "keep", edits: []string{"keep: first", "keep: latest", "refund]", "refund, gift]"}, want: "audit: {duplicates: 1}, " + asBuilt},
		{name: "key", edits: []string{"key: [id]", "key: [kind]"}, want: "audit: {duplicates: 4}, models: {" + daily("1 4") + "}"},
		{name: "zone", edits: []string{"UTC", "Pacific/Kiritimati"}, want: `models: {stg_c: [
			{id: a, _arrival_date: 2026-05-02}, {id: c, _arrival_date: 2026-05-03}, {id: f, _arrival_date: 2026-05-04},
			{id: b, _arrival_date: 2026-05-20}, {id: g, _arrival_date: 2026-05-21}, {id: h, _arrival_date: 2026-05-22}]}`},
	} {
		t.Run(change.name, func(t *testing.T) {
			t.Parallel()
			if asked := generate.Rebuilds(parseContract(t, sales), must(cases.Edited(sales, change.edits...))(t)); fmt.Sprint(asked) != "[c_intake]" {
				t.Errorf("breaking would ask for a full refresh of %s", asked)
			}
			for _, text := range []string{sales, expiring(sales)} {
				follows(t, cases.Changing{Contract: text, Source: salesSource, Stages: []cases.Stage{{Runs: salesRuns}, {Edits: change.edits, Runs: `[
					{at: "2026-05-23T03:00:00Z", expect: {refused: "dbt run --full-refresh --select c_intake+"}},
					{at: "2026-05-23T04:00:00Z", full_refresh: true, expect: {` + change.want + `}},
					{at: "2026-05-23T05:00:00Z", tests: false, expect: {recomputed: {daily: []}}}]`}}})
			}
		})
	}
}

// The source has overwritten the first version of a, which is freed from what is stored.
func TestAMutableSourceKeepsItsVersionsThroughAChange(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{
		Contract: strings.NewReplacer("table: events", "table: events, mutable: true", "keep: first", "keep: latest").Replace(sales),
		Source: `
columns: {channel: string}
rows:
  - {id: a, day: 2026-05-01, kind: gift, amount: 1, channel: web, loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-01, kind: sale, amount: 2, channel: web, loaded_at: 2026-05-01 10:00}
  - {id: a, day: 2026-05-01, kind: sale, amount: 4, channel: app, loaded_at: 2026-05-03 10:00}
  - {id: b, day: 2026-05-01, kind: gift, amount: 8, channel: app, loaded_at: 2026-05-03 10:00}`,
		Stages: []cases.Stage{
			{Runs: "[{at: 2026-05-02 02:00, tests: false}, {at: 2026-05-04 02:00, tests: false, expect: {models: {" + daily("4") + "}}}]"},
			{Edits: []string{"refund]", "refund, gift]", "models:", "  - {name: channel, type: string}\nmodels:"}, Runs: `[{at: 2026-05-05 02:00, expect: {
				audit: {input: 4, duplicates: 2}, models: {stg_c: [{id: a, amount: 4, channel: app}, {id: b, amount: 8, channel: app}]}}}]`},
			{Runs: "[{at: 2026-05-06 02:00, expect: {audit: {input: 4, quarantined: 2}, models: {" + daily("4") + "}}}]"},
		},
	})
}

func TestAVanishedKeyStaysGoneThroughAChangeAfterItsDateHasExpired(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{
		Contract: strings.NewReplacer("table: events", "table: events, mutable: true, retention: 10d", "keep: first", "keep: latest").Replace(sales),
		Source: `
columns: {amount: decimal}
rows:
  - {id: a, day: 2026-05-01, kind: sale, amount: 1, loaded_at: 2026-05-01 09:00}
  - {id: b, day: 2026-05-01, kind: sale, amount: 2, loaded_at: 2026-05-01 10:00, _erased: 2026-05-03 00:00}
  - {id: c, day: 2026-05-01, kind: sale, amount: 4, loaded_at: 2026-05-08 10:00}`,
		Stages: []cases.Stage{
			{Runs: "[{at: 2026-05-02 02:00, tests: false}, {at: 2026-05-09 02:00, tests: false, expect: {models: {" + daily("5") + "}}}]"},
			{Edits: []string{"type: integer", "type: decimal"}, Runs: "[{at: 2026-05-13 02:00, expect: {models: {" + daily("5") + "}}}]"},
		},
	})
}

func TestANewRuleRejectsEachVersionOfAKey(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{Contract: strings.Replace(sales, "keep: first", "keep: latest", 1), Source: `columns: {channel: string}
rows:
  - {id: a, day: 2026-05-01, amount: 1, channel: fax, loaded_at: 2026-05-01 10:00}
  - {id: a, day: 2026-05-01, amount: -2, channel: web, loaded_at: 2026-05-02 10:00}
  - {id: b, day: 2026-05-01, amount: 4, channel: web, loaded_at: 2026-05-02 10:00}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-03 02:00, tests: false}]"},
		{Edits: []string{"models:", "  - {name: channel, type: string, values: [web]}\nmodels:"}, Runs: "[{at: 2026-05-04 02:00, expect: {models: {" + daily("4") + "}}}]"},
	}})
}

func TestAnExpiredRowIsJudgedByThePlaceThatItsValueCameFrom(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer("table: events", "table: events, payload: data, retention: 10d", "shop, type: string", "shop, type: string, fallback: branch, missing_values: [none]").Replace(sales)
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {data: '{"id":"a","day":"2026-05-01","amount":1,"shop":"none","branch":7}', loaded_at: 2026-05-01 10:00}
  - {data: '{"id":"b","day":"2026-05-01","amount":2}', loaded_at: 2026-05-01 10:00}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-03 02:00, tests: false}, {at: 2026-05-12 02:00, tests: false}]"},
		{Edits: []string{"type: integer", "type: decimal"}, Runs: "[{at: 2026-05-20 02:00, tests: false, expect: {reasons: ['type:shop'], models: {" + daily("2") + "}}}]"},
	}})
}

func TestTheJudgeSeesASecretThatStaysInTheIntake(t *testing.T) {
	t.Parallel()
	const secret = "  - {name: shop, type: string, sensitive: true}\n"
	first, s, err := cases.Changing{Contract: strings.Replace(expiring(sales), "  - {name: shop, type: string}\n", secret, 1), Source: salesSource, Stages: []cases.Stage{
		{Runs: salesRuns}, {Edits: []string{secret, ""}, Runs: "[2026-05-23 03:00]"},
	}}.Scenario(func(c *contract.Contract) map[string]string {
		files := generated(t, c)
		for name, text := range files {
			files[name] = strings.ReplaceAll(text, "'purged': tidemark_purged_columns(previous, new, stored)", "'purged': []")
		}
		return files
	})
	s = must(s, err)(t)
	if mismatch := must(verify.Play(t.Context(), first.Contract, s, opener(first.Files)))(t); !strings.Contains(fmt.Sprint(mismatch), "removed sensitive field shop") {
		t.Errorf("got %v", mismatch)
	}
}

func TestPartialsFollowTheTypeOfAFieldThatIsOnlyTested(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer(
		"models:", "lookups: [{name: rates, ref: rates, match: [shop], fields: [{name: rate, type: decimal}]}]\nmodels:",
		"measures: [{name: total, agg: sum, field: amount}]", "where: rate > 0 or amount = 1, measures: [{name: total, agg: count}]",
	).Replace(sales)
	follows(t, cases.Changing{Contract: text, Source: salesSource + "lookups: {rates: [{shop: z, rate: 1}]}", Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-04 02:00, tests: false}]"},
		{Edits: []string{"type: integer", "type: decimal"}, Runs: "[{at: 2026-05-05 02:00, tests: false, expect: {models: {" + daily("1") + "}}}]"},
	}})
}

func TestALastValueFollowsTheFieldsThatBreakItsTie(t *testing.T) {
	t.Parallel()
	const kind = "  - {name: kind, type: string}\n"
	text := strings.NewReplacer("agg: sum", "agg: last", ", values: [sale, refund]", "", ", where: {kind: [refund]}", "", "key: [id]", "key: [shop]",
		"  - {name: id, type: string}\n", "").Replace(sales)
	at := func(day int, total string) string {
		return fmt.Sprintf("[{at: 2026-05-0%d 02:00, tests: false, expect: {models: {%s}}}]", day, daily(total))
	}
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {shop: x, day: 2026-05-01, kind: sale, amount: 1, loaded_at: 2026-05-01 10:00}
  - {shop: y, day: 2026-05-01, kind: refund, amount: 2, loaded_at: 2026-05-01 10:00}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-02 02:00, tests: false}]"},
		{Runs: at(3, "1")},
		{Edits: []string{kind, ""}, Runs: at(4, "2")},
		{Runs: at(5, "1")},
		{Edits: []string{kind, "", "models:", kind + "models:"}, Runs: at(6, "2")},
	}})
}

func TestAnUnreadableValueOfAnExpiredRowTakesNoDefault(t *testing.T) {
	t.Parallel()
	after := "[{at: 2026-05-2%d 02:00, tests: false, expect: {models: {" + daily("3 4 16") + "}}}]"
	text := strings.NewReplacer("min: 0", "default: 100, on_violation: warn", "sale, refund", "sale, refund, gift").Replace(expiring(sales))
	source, _, _ := strings.Cut(salesSource, "  - {id: b, day: 2026-05-19")
	follows(t, cases.Changing{Contract: text, Source: strings.Replace(source, "amount: -8", "amount: 0", 1), Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-04 02:00, tests: false}, {at: 2026-05-12 02:00, tests: false}]"},
		{Edits: []string{"shop, type: string", "shop, type: string, default: x"}, Runs: fmt.Sprintf(after, 0)},
		{Runs: fmt.Sprintf(after, 1)},
	}})
}

func TestADefaultOfAnExpiredRowWeighsNothing(t *testing.T) {
	t.Parallel()
	text := strings.Replace(expiring(sales), "min_rows: 1", "min_rows: 1, hold_amount: {field: amount, above: 40%}", 1)
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {id: a, day: 2026-05-01, kind: refund, amount: 1, loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-01, kind: sale, amount: 2, loaded_at: 2026-05-01 10:00}
  - {id: c, day: 2026-05-01, kind: refund, loaded_at: 2026-05-01 10:00}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-03 02:00, tests: false}, {at: 2026-05-12 02:00, tests: false}]"},
		{Edits: []string{"min: 0", "default: 100", "sale, refund", "refund"}, Runs: "[{at: 2026-05-20 02:00, tests: false, expect: {models: {daily: []}}}]"},
	}})
}

func TestADateArrivalStaysOneVersionInAnotherZone(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer("arrival: loaded_at", "arrival: {column: loaded_at, type: date}", "keep: first", "keep: latest").Replace(expiring(sales))
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01}
  - {id: b, day: 2026-05-01, amount: 2, loaded_at: 2026-05-09}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-03 02:00, tests: false}, {at: 2026-05-12 02:00, tests: false}]"},
		{Edits: []string{"UTC", "America/Lima"}, Runs: `[{at: "2026-05-14T12:00:00Z", full_refresh: true, expect: {audit: {input: 2, duplicates: 0}}}]`},
	}})
}

// The amount of e is freed on an expired date, and the narrower type cannot hold it.
func TestANarrowerTypeLosesNoExpiredValueUnasked(t *testing.T) {
	t.Parallel()
	wider := []string{"type: integer", "type: decimal"}
	follows(t, cases.Changing{Contract: expiring(sales), Source: salesSource, Stages: []cases.Stage{
		{Runs: salesRuns},
		{Edits: wider, Runs: "[{at: 2026-05-23 03:00, tests: false, expect: {audit: {quarantined: 2}}}]"},
		{Runs: `[{at: 2026-05-23 04:00, expect: {refused: amount has a value that is no integer}},
			{at: 2026-05-23 05:00, tests: false, repair: true, expect: {audit: {quarantined: 3}}}]`},
		{Edits: wider, Runs: "[{at: 2026-05-23 06:00, tests: false, expect: {reasons: ['enum:kind', 'range:amount', 'type:amount']}}]"},
	}})
}

// An empty table stores no definition, and one that is built before the intake would store the wrong one.
func TestAWiderTypeReachesAnEmptyModelAndWaitsForTheIntake(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{
		Contract: sales + "  - {name: delta, kind: batch}\n  - {name: unsold, kind: batch, where: {shop: [z]}}\n" +
			"  - {name: nothing, kind: daily, where: {shop: [z]}, measures: [{name: total, agg: sum, field: amount}]}\n",
		Source: salesSource,
		Stages: []cases.Stage{
			{Runs: "[{at: 2026-05-23 02:00, tests: false}]"},
			{Edits: []string{"type: integer", "type: decimal"}, Runs: `[
				{at: 2026-05-23 03:00, select: delta, expect: {refused: "dbt run --select +delta"}},
				{at: 2026-05-23 04:00, tests: false, expect: {models: {nothing: [], ` + daily("1 4 16.5 32 64 0") + "}}}]"},
		},
	})
}

func TestALookbackDoesNotDeferAChange(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{
		Contract: strings.Replace(sales, "kind: daily", "kind: daily, lookback: 1d", 1),
		Source: `rows:
  - {id: a, day: 2026-05-01, kind: sale, amount: 1, loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-01, kind: gift, amount: 2, loaded_at: 2026-05-09 10:00}`,
		Stages: []cases.Stage{
			{Runs: "[{at: 2026-05-12 02:00, tests: false}]"},
			{Edits: []string{"refund]", "refund, gift]"}, Runs: "[{at: 2026-05-13 02:00, fail: [daily]}, {at: 2026-05-14 02:00, expect: {models: {" + daily("3") + "}}}]"},
			{Runs: "[{at: 2026-05-15 02:00, expect: {models: {" + daily("1") + "}}}]"},
		},
	})
}

func TestABackfillKeepsTheRowsThatHaveExpiredSince(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{Contract: expiring(sales), Source: salesSource, Stages: []cases.Stage{{Runs: `[
		{at: 2026-05-04 02:00, tests: false, vars: {tidemark_recent_days: 1}},
		{at: 2026-05-12 02:00, tests: false, vars: {tidemark_recent_days: 1}},
		{at: 2026-05-20 02:00, expect: {models: {` + daily("- - 16 32") + "}}}]"}}})
}

func TestATruncateIsNoDifferingCopyOfTheKeysThatItDeletes(t *testing.T) {
	t.Parallel()
	text := strings.Replace(sales, "keep: first", "keep: latest, sequence: amount, truncate_when: {shop: [all]}", 1)
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 10:00}
  - {shop: all, amount: 1, loaded_at: 2026-05-01 11:00}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-03 02:00, tests: false}, {at: 2026-05-04 02:00, vars: {tidemark_audit_rows: 0}, expect: {passes: [c_conservation], models: {daily: []}}}]"},
	}})
}

// Taken for pruning, the resync would leave each row under both its stamps.
func TestAResyncIsKnownThoughAFieldComesBackWithIt(t *testing.T) {
	t.Parallel()
	const shop = "  - {name: shop, type: string}\n"
	text := strings.NewReplacer("keep: first", "keep: first, redelivery_within: 1d", "  - {name: refunds, kind: current, day: d, where: {kind: [refund]}}\n", "").Replace(sales)
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {id: a, day: 2026-05-01, kind: sale, amount: 1, shop: x, loaded_at: 2026-05-01 10:00, _erased: 2026-05-05 10:00}
  - {id: b, day: 2026-05-01, kind: sale, amount: 2, shop: y, loaded_at: 2026-05-01 10:00, _erased: 2026-05-05 10:00}
  - {id: a, day: 2026-05-01, kind: sale, amount: 1, shop: x, loaded_at: 2026-05-05 10:00}
  - {id: b, day: 2026-05-01, kind: sale, amount: 2, shop: y, loaded_at: 2026-05-05 10:00}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-01 02:00, tests: false}]"},
		{Edits: []string{shop, ""}, Runs: "[{at: 2026-05-03 02:00, tests: false}]"},
		{Runs: "[{at: 2026-05-06 02:00, tests: false}, {at: 2026-05-07 02:00, expect: {models: {" + daily("3") + "}}}]"},
	}})
}

// With no arrival, a marker that has no event moves on with the cutoff's date.
func TestANewWhereRejectsAMarkerThatHasMoved(t *testing.T) {
	t.Parallel()
	follows(t, cases.Changing{Contract: `name: c
version: 1
source: {name: shop, table: events}
grain: {key: [id]}
time: {event: day, zone: UTC, recheck: all}
delivery: {keep: latest, sequence: seq, delete_when: {kind: [gone]}}
fields:
  - {name: id, type: string}
  - {name: day, type: date}
  - {name: seq, type: integer}
  - {name: kind, type: string}
  - {name: shop, type: string}
models:
  - {name: daily, kind: daily, day: d, measures: [{name: total, agg: sum, field: seq}]}
`, Source: `rows:
  - {id: a, day: 2026-05-01, seq: 1, shop: x, _erased: 2026-05-21 00:00}
  - {id: c, day: 2026-05-02, seq: 1, shop: x, _erased: 2026-05-21 00:00}
  - {id: b, day: 2026-05-19, seq: 1, shop: x}
  - {id: a, seq: 2, kind: gone, shop: y}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-20 12:00, tests: false}]"},
		{Edits: []string{"events}", "events, where: {shop: [x]}}"}, Runs: "[{at: 2026-05-21 12:00, full_refresh: true, tests: false, expect: {models: {" + daily("1 1 - 1") + "}}}]"},
	}})
}

// The second version of a lost on arrival, to one that has expired. That the source lacks it too makes no key vanish.
func TestAHistoryReconcilesWithALostVersionWhoseWinnerHasExpired(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer("keep: first", "keep: latest, sequence: amount", "kind: current, day: d, where: {kind: [refund]}", "kind: history").Replace(sales)
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {id: a, day: 2026-05-02, amount: 4, loaded_at: 2026-05-03 10:00}
  - {id: a, day: 2026-05-03, amount: 1, loaded_at: 2026-05-05 10:00}
  - {id: b, day: 2026-05-04, amount: 2, loaded_at: 2026-05-09 10:00}`, Stages: []cases.Stage{
		{Runs: "[{at: 2026-05-05 20:00, tests: false}]"},
		{Edits: []string{"min: 0", "min: 1"}, Runs: `[{at: 2026-05-10 02:00, tests: false, pruned_before: 2026-05-09 00:00},
			{at: 2026-05-10 03:00, expect: {passes: [refunds_reconciliation]}}]`},
	}})
}

// The source has overwritten a with a higher version of an earlier stamp, which is on a date that no later run compares.
func TestAVersionThatLostOnArrivalMakesNoKeyVanish(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer("table: events", "table: events, mutable: true", "zone: UTC", "zone: UTC, recheck: 5d", "keep: first", "keep: latest, sequence: amount",
		"kind: current, day: d, where: {kind: [refund]}", "kind: history").Replace(sales)
	follows(t, cases.Changing{Contract: text, Source: `rows:
  - {id: a, day: 2026-05-01, amount: 1, loaded_at: 2026-05-02 10:00}
  - {id: a, day: 2026-05-01, amount: 4, loaded_at: 2026-05-01 10:00, _readable: 2026-05-03 10:00}`, Stages: []cases.Stage{{Runs: `[
		{at: 2026-05-03 02:00, tests: false}, {at: 2026-05-04 02:00, tests: false}, {at: 2026-05-08 02:00, tests: false},
		{at: 2026-05-08 03:00, expect: {models: {refunds: [{amount: 1, is_current: false, valid_from: 2026-05-02 10:00}, {amount: 4, is_current: true, valid_from: 2026-05-02 10:00}]}}}]`}}})
}
