package suite

import (
	"cmp"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// Project returns the suite's contracts and scenarios. Runs are slow on most
// engines, so a few contracts hold every feature between them.
func Project(t testing.TB, warehouse string) replay.Project {
	t.Helper()
	root, err := realdbt.Root()
	replay.Check(t, err)
	return replay.Load(t, filepath.Join(root, "warehouses", "suite", "testdata"), warehouse)
}

// short returns a scenario's short form.
func short(s scenario.Scenario, warehouse string) *scenario.Scenario {
	// The later runs of these find no new rows.
	runs := cmp.Or(map[string]int{"accounts": 2, "orders": 3}[s.Name], len(s.Runs))
	s.Runs = slices.Clone(s.Runs[:runs])
	// dbt's tests are slowest on these two, and payments has the most kinds of test.
	if (warehouse == "bigquery" || warehouse == "spark") && s.Name != "payments" {
		for i := range s.Runs {
			s.Runs[i].SkipTests = true
		}
	}
	return &s
}

// written compares every public relation and test with the reference evaluator after each run of a scenario.
func written(p replay.Project, c *contract.Contract, s *scenario.Scenario) func(*testing.T, Engine) {
	return func(t *testing.T, e Engine) {
		t.Helper()
		replay.Verify(t, c, s, realdbt.OpenForTest(t, e.Warehouse, p.Files(t, c)))
	}
}

// derived does so for each scenario that `tidemark verify` derives from a contract.
func derived(p replay.Project, c *contract.Contract) func(*testing.T, Engine) {
	return func(t *testing.T, e Engine) {
		t.Helper()
		for _, s := range derive.Scenarios(c, replay.Models(t, e.Warehouse, p.Files(t, c)), 1) {
			// Spark's plain Parquet tables have no delete or update to damage them with.
			if !s.DamagesTables() || e.Name != "spark" {
				t.Run(s.Name, func(t *testing.T) { written(p, c, s)(t, e) })
			}
		}
	}
}
