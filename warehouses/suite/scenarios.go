package suite

import (
	"path/filepath"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/realdbt/replay"
)

// Project returns the suite's contracts and scenarios. Runs are slow on most
// engines, so a few contracts hold every feature between them.
func Project(t testing.TB, warehouse string) replay.Project {
	t.Helper()
	root, err := realdbt.Root()
	if err != nil {
		t.Fatal(err)
	}
	return replay.Load(t, filepath.Join(root, "warehouses", "suite", "testdata"), warehouse)
}

// shortRuns says after how many runs a scenario's short form ends. The rest are idle runs and a full refresh.
var shortRuns = map[string]int{"accounts": 2, "orders": 3}

// written compares every public relation and test with the reference evaluator after each run of a scenario.
func written(p replay.Project, c *contract.Contract, s *scenario.Scenario) func(*testing.T, Engine) {
	return func(t *testing.T, e Engine) {
		t.Helper()
		played := *s
		if runs, has := shortRuns[s.Name]; has && e.short() {
			played.Runs = s.Runs[:runs]
		}
		replay.Verify(t, c, &played, realdbt.OpenForTest(t, e.Warehouse, p.Files(t, c)))
	}
}

// derived does so for each scenario that `tidemark verify` derives from a contract.
func derived(p replay.Project, c *contract.Contract) func(*testing.T, Engine) {
	return func(t *testing.T, e Engine) {
		t.Helper()
		for _, s := range scenario.Derive(c, replay.Models(t, e.Warehouse, p.Files(t, c)), 1) {
			// Spark's plain Parquet tables have no delete or update to damage them with.
			if !s.DamagesTables() || e.Name != "spark" {
				t.Run(s.Name, func(t *testing.T) { written(p, c, s)(t, e) })
			}
		}
	}
}
