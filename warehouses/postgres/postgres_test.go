package postgres

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/upgrade"
	"github.com/tidemark-dev/tidemark/generator/internal/running/realdbt"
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
	t.Run("refilled lookup", func(t *testing.T) { suite.RefilledLookup(t, w) })
	t.Run("pruned lookup", func(t *testing.T) { suite.PrunedLookup(t, w) })
	t.Run("wider column", func(t *testing.T) { suite.WiderColumn(t, w) })
	t.Run("case-insensitive columns", func(t *testing.T) {
		const create = "create collation public.any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
		if err := realdbt.OpenForTest(t, w, nil).Exec(t.Context(), create); err != nil {
			t.Fatal(err)
		}
		suite.CaseInsensitiveColumns(t, w, "public.any_case")
	})
	t.Run("stored values", func(t *testing.T) { upgrade.StoredValues(t, w.Name, upgrade.RealDBT(w)) })
	t.Run("upgrade", func(t *testing.T) { upgrade.Run(t, upgrade.RealDBT(w), "payments", "orders", "subscriptions") })
}
