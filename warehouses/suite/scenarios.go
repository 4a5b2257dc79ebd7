package suite

import (
	"path/filepath"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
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

// Scenarios runs the generated files on a warehouse, and compares every public
// relation and test with the reference evaluator after each run.
func Scenarios(t *testing.T, w *realdbt.Warehouse) {
	t.Helper()
	p := Project(t, w.Name)
	for _, s := range p.Scenarios {
		t.Run(s.Name, func(t *testing.T) {
			c := p.Contract(t, s.Contract)
			replay.Verify(t, c, s, realdbt.OpenForTest(t, w, p.Files(t, c)))
		})
	}
	if !replay.Long() {
		return
	}
	for _, c := range p.Contracts {
		t.Run("derived from "+c.Name, func(t *testing.T) {
			files := p.Files(t, c)
			for _, s := range scenario.Derive(c, replay.Models(t, w, files), 1) {
				// Spark's plain Parquet tables have no delete or update to damage them with.
				if s.DamagesTables() && w.Name == "spark" {
					continue
				}
				t.Run(s.Name, func(t *testing.T) { replay.Verify(t, c, s, realdbt.OpenForTest(t, w, files)) })
			}
		})
	}
}
