//go:build cgo && engines

package replay_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

func play(t *testing.T, c *contract.Contract, s *scenario.Scenario) {
	t.Helper()
	t.Run(s.Name, func(t *testing.T) {
		t.Parallel()
		replay.Verify(t, c, s, openTwin(t, filesOf(t, c)))
	})
}

func TestCasesUnderDBT(t *testing.T) {
	t.Parallel()
	// These cover what the suite's scenarios do not; the long mode plays all.
	routine := []string{"backfill_between_runs", "erased_at_the_source", "expired_source", "grain_changes", "lookback_defers_a_day", "six_purchases"}
	all, err := cases.All()
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range all {
		if at := slices.Index(routine, found.Name); at >= 0 {
			routine = slices.Delete(routine, at, at+1)
		} else if !replay.Long() {
			continue
		}
		play(t, found.Contract, found.Scenario)
	}
	if len(routine) > 0 {
		t.Errorf("there are no cases %v", routine)
	}
}

func TestTheWarehouseSuite(t *testing.T) {
	t.Parallel()
	p := suiteProject(t)
	for _, s := range p.Scenarios {
		play(t, p.Contract(t, s.Contract), s)
	}
}

func TestLongDerivedScenarios(t *testing.T) {
	t.Parallel()
	p := suiteProject(t)
	for _, c := range p.Contracts {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			derived := derive.Scenarios(c, replay.Models(t, duckDB, filesOf(t, c)), 1)
			if len(derived) < 2 {
				t.Errorf("only %d scenarios were derived", len(derived))
			}
			for _, s := range derived {
				play(t, c, s)
			}
		})
	}
}

func TestAWrongModelIsCaught(t *testing.T) {
	t.Parallel()
	found, err := cases.Named("local_midnight")
	if err != nil {
		t.Fatal(err)
	}
	files := filesOf(t, found.Contract)
	db := openTwin(t, files)
	for name, content := range files {
		files[name] = strings.ReplaceAll(content, "Asia/Tokyo", "UTC")
	}
	if err := db.SetFiles(t.Context(), files); err != nil {
		t.Fatal(err)
	}
	if _, err := verify.Run(t.Context(), found.Contract, found.Scenario, db); err == nil || !strings.Contains(err.Error(), "-dbt +embedded") {
		t.Errorf("the embedded runner and dbt ran different files, and the twin said %v", err)
	}
	if mismatch, err := verify.Run(t.Context(), found.Contract, found.Scenario, realdbt.OpenForTest(t, duckDB, files)); mismatch == nil {
		t.Errorf("days in UTC passed for days in Tokyo: %v", err)
	}
}
