// Package suite holds the corpus: the cases that every warehouse replays through real dbt.
package suite

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/upgrade"
)

// Case is one entry of the corpus.
type Case struct {
	Name string
	// Contracts describe the sources that the case loads.
	Contracts []*contract.Contract
	play      func(*testing.T, Engine)
	// cannot gives the reason for each warehouse that never plays the case.
	cannot map[string]string
	// longOn lists the warehouses that play it only with TIDEMARK_LONG.
	longOn []string
}

// Engine is a warehouse under test.
type Engine struct {
	*realdbt.Warehouse
	// Around, if set, must call play. It can prepare for a case, and check what the case sent.
	Around func(t *testing.T, c Case, play func())
}

var all = []string{"bigquery", "duckdb", "postgres", "snowflake", "spark"}

// isShort reports whether a warehouse plays each case's short form. Postgres is quick enough for the full one.
func isShort(warehouse string, long bool) bool { return warehouse != "postgres" && !long }

func (e Engine) short() bool { return isShort(e.Name, replay.Long()) }

func corpus(t *testing.T, warehouse string, long bool) []Case {
	t.Helper()
	parse := func(text string, edits ...string) []*contract.Contract {
		c, err := cases.Edited(text, edits...)
		replay.Check(t, err)
		return []*contract.Contract{c}
	}
	list := []Case{{Name: "primitives", play: primitives}}
	p := Project(t, warehouse)
	for _, s := range p.Scenarios {
		c := p.Contract(t, s.Contract)
		if isShort(warehouse, long) {
			s = short(*s, warehouse)
		}
		list = append(list,
			Case{Name: "scenario " + s.Name, Contracts: []*contract.Contract{c}, play: written(p, c, s)},
			Case{Name: "derived from " + s.Name, Contracts: []*contract.Contract{c}, play: derived(p, c), longOn: all})
	}
	withSelect, _ := selectProject(t, warehouse, net)
	withRevisions, _ := financeProject(t, "duckdb", invoices)
	for _, name := range []string{"a trading weekend", "key change and truncate"} {
		k, err := cases.Named(strings.ReplaceAll(name, " ", "_"))
		replay.Check(t, err)
		list = append(list, Case{Name: name, Contracts: []*contract.Contract{k.Contract}, play: func(t *testing.T, e Engine) {
			t.Helper()
			replay.Verify(t, k.Contract, k.Scenario, realdbt.OpenForTest(t, e.Warehouse, replay.Files(t, e.Name, k.Contract)))
		}})
	}
	return append(list, []Case{
		{Name: "changed contract", Contracts: parse(changing), play: changedContract},
		{Name: "pruning and erasure", Contracts: parse(pruned), play: pruningAndErasure},
		{Name: "selects", Contracts: withSelect.Contracts, play: selects},
		{Name: "finance", Contracts: withRevisions.Contracts, play: finance},
		{Name: "takeover", play: takeover},
		{Name: "no copy", Contracts: parse(copied, "copy: true", "copy: false"), play: noCopy},
		{Name: "pruned lookup", Contracts: parse(cases.Rates), play: prunedLookup},
		{Name: "refilled lookup", Contracts: parse(shelved), play: refilledLookup, cannot: map[string]string{
			"bigquery": replacesCopy, "duckdb": replacesCopy, "snowflake": replacesCopy, "spark": replacesCopy,
		}},
		{Name: "wider column", play: widerColumn, cannot: map[string]string{
			"bigquery": "it has one type of integer", "snowflake": "it has one type of integer",
			"spark": "a Parquet table cannot change a column's type",
		}},
		{Name: "case-insensitive columns", play: caseInsensitiveColumns, cannot: map[string]string{
			"bigquery": noCollations, "snowflake": noCollations, "spark": "the case makes its source in SQL that Spark lacks",
		}},
		{Name: "stored values", Contracts: upgrade.Contracts(t), play: func(t *testing.T, e Engine) {
			t.Helper()
			upgrade.StoredValues(t, e.Name, upgrade.RealDBT(e.Warehouse))
		}, longOn: []string{"duckdb", "snowflake", "spark"}},
		{Name: "upgrade", Contracts: upgrade.Contracts(t), play: func(t *testing.T, e Engine) {
			t.Helper()
			upgrade.Run(t, upgrade.RealDBT(e.Warehouse), "payments", "orders", "subscriptions")
		}, longOn: []string{"bigquery", "duckdb"}, cannot: map[string]string{"snowflake": notReleased, "spark": notReleased}},
	}...)
}

const (
	noCollations = "a collation on the emulator would be DuckDB's"
	replacesCopy = "each run replaces a lookup's copy"
	notReleased  = "the releases' files have not been tried on it"
)

// casesOf returns the cases that a warehouse plays.
func casesOf(t *testing.T, warehouse string, long bool) []Case {
	t.Helper()
	return slices.DeleteFunc(corpus(t, warehouse, long), func(c Case) bool {
		return c.cannot[warehouse] != "" || !long && slices.Contains(c.longOn, warehouse)
	})
}

// Play replays the corpus on an engine, each case as a subtest.
func Play(t *testing.T, e Engine) {
	t.Helper()
	for _, c := range casesOf(t, e.Name, replay.Long()) {
		t.Run(c.Name, func(t *testing.T) {
			if e.Around == nil {
				c.play(t, e)
			} else {
				e.Around(t, c, func() { c.play(t, e) })
			}
		})
	}
}

// playStages deploys each stage of a contract in turn, and holds every run to the evaluator.
// The first stage's files pass through edits.
func playStages(t *testing.T, e Engine, k cases.Changing, edits ...func(map[string]string) map[string]string) *realdbt.Target {
	t.Helper()
	first, s, err := k.Scenario(func(c *contract.Contract) map[string]string { return replay.Files(t, e.Name, c) })
	replay.Check(t, err)
	files := first.Files
	for _, edit := range edits {
		files = edit(files)
	}
	db := realdbt.OpenForTest(t, e.Warehouse, files)
	replay.Verify(t, first.Contract, s, db)
	return db
}
