//go:build cgo && engines

package verify_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// generatedForDuckDB gives the files of a project that lists DuckDB, whose current models write by row.
func generatedForDuckDB(t *testing.T, c *contract.Contract) map[string]string {
	t.Helper()
	return must(generate.Files(&project.Project{
		Name: "test", Contracts: []*contract.Contract{c},
		Settings: project.Settings{Warehouses: []string{"duckdb"}, ModelsDir: "models", MacrosDir: "macros", TestsDir: "tests"},
	}))(t)
}

func TestACurrentModelWritesOnlyTheChangedKeys(t *testing.T) {
	t.Parallel()
	c := parseContract(t, `
name: c
version: 1
source: {name: shop, table: orders}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
delivery: {keep: latest, delete_when: {amount: [0]}}
fields: [{name: id, type: integer}, {name: day, type: date}, {name: amount, type: integer}]
models: [{name: orders_now, kind: current, day: order_day}]
`)
	text := "rows:\n"
	for id := range 50 {
		text += fmt.Sprintf("  - {id: %d, day: 2026-05-01, amount: 1, loaded_at: 2026-05-01 10:00}\n", id)
	}
	s := parseScenario(t, c, text+`  - {id: 1, day: 2026-05-01, amount: 2, loaded_at: 2026-05-02 10:00}
  - {id: 2, amount: 0, loaded_at: 2026-05-02 10:00}
runs: [{at: 2026-05-02 02:00}, {at: 2026-05-03 02:00}]
`)
	var db embedded.Target
	var written int64
	count := func(ctx context.Context, statement embedded.Statement) error {
		if statement.Step != embedded.Apply || statement.Node.Name != "orders_now" {
			return nil
		}
		rows, err := db.Query(ctx, "select count(*) from "+embedded.StagedTable)
		if err == nil {
			written += rows.Values[0][0].(int64)
		}
		return err
	}
	exact(t, c, s, func() (_ target.Target, err error) {
		db, err = embedded.Open(generatedForDuckDB(t, c), embedded.Observe(count))
		return db, err
	})
	// One new version and two tombstones, and at most the old and the new bearer of the day's version.
	if written < 3 || written > 5 {
		t.Errorf("two changes among 50 rows wrote %d rows", written)
	}
}

// For more contracts, set TIDEMARK_BY_ROW=0+200.
func TestRandomScenariosWrittenByRow(t *testing.T) {
	first, count := seeds(t, "TIDEMARK_BY_ROW", replay.Sized[uint64](6, 12))
	for seed := first; seed < first+count; seed++ {
		c, text, err := cases.RandomContract(seed)
		if !slices.ContainsFunc(must(c, err)(t).Models, func(m *contract.Model) bool { return m.Kind == contract.Current }) {
			continue
		}
		t.Run(fmt.Sprint("contract ", seed), func(t *testing.T) {
			t.Parallel()
			open := opener(generatedForDuckDB(t, c))
			if exact(t, c, derive.Random(c, modelsOf(t, open), seed, 6), open); t.Failed() {
				t.Log(text)
			}
		})
	}
}
