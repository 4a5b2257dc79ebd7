// Package snowflake runs the Snowflake dialect under dbt-snowflake, on an emulator.
package snowflake

import (
	"regexp"
	"slices"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

func TestCorpus(t *testing.T) {
	w := start(t)
	suite.Play(t, suite.Engine{Warehouse: w})
	t.Run("tables", func(t *testing.T) { testTables(t, w) })
}

// Snowflake's insert_overwrite replaces the whole table, and without a key
// delete+insert only appends.
func TestDaysAreReplacedByKey(t *testing.T) {
	p := suite.Project(t, "snowflake")
	loaded, err := dbt.Load(p.Files(t, p.Contracts...))
	if err != nil {
		t.Fatal(err)
	}
	graph, err := loaded.Parse(dbt.Invocation{Warehouse: "snowflake", Command: "run"})
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, model := range graph.Models {
		if model.Materialized() == "view" {
			continue
		}
		checked++
		if strategy, key := model.Setting("incremental_strategy", ""), model.Settings("unique_key"); strategy != "delete+insert" || len(key) != 1 {
			t.Errorf("%s uses %q on %q", model.Name, strategy, key)
		} else if layout := model.Settings("cluster_by"); key[0] != "_slot" && !slices.Equal(layout, key) { // a _slot has one value
			t.Errorf("%s is clustered by %q, so a filter on %s may prune nothing", model.Name, layout, key[0])
		}
	}
	if checked == 0 {
		t.Error("the suite has no tables")
	}
}

// testTables reads the statements that dbt sends. The intake may hold the only
// copy of a row, and a transient table has no fail-safe and one day of time travel.
func testTables(t *testing.T, w *realdbt.Warehouse) {
	p := suite.Project(t, w.Name)
	c := p.Contract(t, "accounts")
	db := realdbt.OpenForTest(t, w, p.Files(t, c))
	if err := db.Load(t.Context(), new(scenario.Scenario).Source(c, reference.New(c)).Input(nil)); err != nil {
		t.Fatal(err)
	}
	outcome, err := db.Command(t.Context(), target.Invocation{Select: []string{"accounts_intake"}}, "run")
	if intake := outcome.Node("accounts_intake"); err != nil || intake.Status != "success" {
		t.Fatal(err, intake.Message)
	}
	sent := ""
	for _, event := range outcome.Events {
		sent += event.Msg + "\n"
	}
	for _, want := range []string{
		`create or replace\s+table \S+accounts_intake\s`, `order by \(?\s*_arrival_date`, `accounts_intake cluster by \(_arrival_date`,
		`accounts_intake\s+copy grants`,
	} {
		if !regexp.MustCompile(want).MatchString(sent) {
			t.Errorf("no statement matches %s", want)
		}
	}
}
