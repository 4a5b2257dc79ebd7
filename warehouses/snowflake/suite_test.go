// Package snowflake runs the Snowflake dialect under dbt-snowflake, on an emulator.
package snowflake

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/upgrade"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

func TestSuite(t *testing.T) {
	w := start(t)
	// A payload that repeats a key is quarantined.
	t.Run("primitives", func(t *testing.T) { suite.Primitives(t, w, `,"a":2}`) })
	t.Run("scenarios", func(t *testing.T) { suite.Scenarios(t, w) })
	t.Run("stored values", func(t *testing.T) { upgrade.StoredValues(t, w.Name, upgrade.RealDBT(w)) })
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
		}
	}
	if checked == 0 {
		t.Error("the suite has no tables")
	}
}
