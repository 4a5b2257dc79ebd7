// Package bigquery proves the BigQuery dialect: Google's analyzer type-checks it
// and shows what it scans, and dbt-bigquery runs it on an emulator.
package bigquery

import (
	"strings"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/upgrade"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

func TestSuite(t *testing.T) {
	t.Parallel()
	contracts := suite.Project(t, "bigquery").Contracts
	w, g := start(t, contracts...)
	t.Run("scenarios", func(t *testing.T) {
		suite.Scenarios(t, w)
		for _, s := range g.take() {
			for _, c := range contracts {
				if !strings.HasPrefix(strings.TrimPrefix(s.node, "stg_"), c.Name) {
					continue
				}
				for _, fault := range s.faults(c, time.Time{}, map[string]bool{}) {
					t.Error(fault)
				}
			}
		}
	})
}

func TestPrimitivesAndLimits(t *testing.T) {
	t.Parallel()
	w, g := start(t, examples(t).Contracts...)
	t.Run("primitives", func(t *testing.T) { suite.Primitives(t, w) })
	t.Run("selects", func(t *testing.T) { testSelects(t, w, g) })
	t.Run("pruned lookup", func(t *testing.T) { suite.PrunedLookup(t, w) })
	t.Run("long history", func(t *testing.T) { testLongHistory(t, w, g) })
	t.Run("takeover", func(t *testing.T) { suite.Takeover(t, w) })
}

// Google's analyzer checks each statement of a catch-up on its way to the emulator.
func TestPruningAndErasure(t *testing.T) {
	t.Parallel()
	w, _ := start(t, must(cases.Edited(suite.Pruned)))
	suite.History(t, w)
}

func TestChanges(t *testing.T) {
	t.Parallel()
	w, _ := start(t, must(cases.Edited(suite.Changing)))
	suite.Changes(t, w)
}

func TestUpgrade(t *testing.T) {
	t.Parallel()
	w, _ := start(t, upgrade.Contracts(t)...)
	t.Run("stored values", func(t *testing.T) { upgrade.StoredValues(t, w.Name, upgrade.RealDBT(w)) })
	t.Run("upgrade", func(t *testing.T) { upgrade.Run(t, upgrade.RealDBT(w), "payments", "orders", "subscriptions") })
}
