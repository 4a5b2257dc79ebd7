package duckdb

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/realdbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

// The main module tests the newest versions; this runs the oldest.
func TestSuite(t *testing.T) {
	w := realdbt.DuckDB("dbt-duckdb-oldest")
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Run("primitives", func(t *testing.T) { suite.Primitives(t, w) })
	t.Run("scenarios", func(t *testing.T) { suite.Scenarios(t, w) })
}
