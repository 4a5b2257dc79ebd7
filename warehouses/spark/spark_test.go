package spark

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/upgrade"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

func TestSuite(t *testing.T) {
	w := start(t)
	t.Run("primitives", func(t *testing.T) { suite.Primitives(t, w) })
	t.Run("scenarios", func(t *testing.T) { suite.Scenarios(t, w) })
	t.Run("changes", func(t *testing.T) { suite.Changes(t, w) })
	t.Run("history", func(t *testing.T) { suite.History(t, w) })
	t.Run("selects", func(t *testing.T) { suite.Selects(t, w) })
	t.Run("takeover", func(t *testing.T) { suite.Takeover(t, w) })
	t.Run("no copy", func(t *testing.T) { suite.NoCopy(t, w) })
	t.Run("pruned lookup", func(t *testing.T) { suite.PrunedLookup(t, w) })
	t.Run("stored values", func(t *testing.T) { upgrade.StoredValues(t, w.Name, upgrade.RealDBT(w)) })
}
