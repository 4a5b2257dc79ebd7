// Package bigquery proves the BigQuery dialect: Google's analyzer type-checks it
// and shows what it scans, and dbt-bigquery runs it on an emulator.
package bigquery

import (
	"strings"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

// One emulator and one dbt process serve every test that runs statements.
func TestCorpus(t *testing.T) {
	t.Parallel()
	w, g := start(t)
	begin := func(contracts ...*contract.Contract) {
		w.Dialect = dialect(contracts...)
		g.reset()
	}
	suite.Play(t, suite.Engine{Warehouse: w, Around: func(t *testing.T, c suite.Case, play func()) {
		t.Helper()
		begin(c.Contracts...)
		play()
		switch sent := g.take(); {
		case c.Name == "selects":
			checkSelects(t, sent)
		case c.Name == "no copy":
			checkNoCopy(t, sent)
		case strings.HasPrefix(c.Name, "scenario "), strings.HasPrefix(c.Name, "derived "):
			checkBounds(t, c.Contracts[0], sent)
		}
	}})
	t.Run("a routine run", func(t *testing.T) {
		c := must(cases.Edited(visits))
		begin(c)
		testRoutineRun(t, w, g, c)
	})
	if replay.Long() {
		begin(examples(t).Contracts...)
		t.Run("long history", func(t *testing.T) { testLongHistory(t, w, g) })
	}
}

// checkBounds wants a constant bound on each scan that the contract's models and tests made.
func checkBounds(t *testing.T, c *contract.Contract, sent []statement) {
	t.Helper()
	for _, s := range sent {
		if strings.HasPrefix(strings.TrimPrefix(s.node, "stg_"), c.Name) {
			for _, fault := range s.faults(c, time.Time{}, map[string]bool{}) {
				t.Error(fault)
			}
		}
	}
}
