// Package shrink makes a failing scenario as small as it can.
package shrink

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
)

// Scenario returns a scenario that still fails and from which nothing more can be
// taken. Expected values go first, since they describe the whole.
func Scenario(s *scenario.Scenario, fails func(*scenario.Scenario) bool) *scenario.Scenario {
	k := shrinker{best: s.Clone(), fails: fails}
	for i := range k.best.Runs {
		k.best.Runs[i].Expect = nil
	}
	// Tests take half of a run's time, and most failures need few or none.
	for _, kept := range []int{0, 1} {
		if k.try(func(s *scenario.Scenario) {
			for i := range len(s.Runs) - kept {
				s.Runs[i].SkipTests = true
			}
		}) {
			break
		}
	}
	for k.progress = true; k.progress; {
		k.progress = false
		k.dropSpans(len(k.best.Runs), func(s *scenario.Scenario, from, to int) { s.Runs = slices.Delete(s.Runs, from, to) })
		k.dropSpans(len(k.best.Rows), func(s *scenario.Scenario, from, to int) { s.Rows = slices.Delete(s.Rows, from, to) })
		k.dropSpans(len(k.best.Against), func(s *scenario.Scenario, from, to int) { s.Against = slices.Delete(s.Against, from, to) })
		for _, name := range slices.Sorted(maps.Keys(s.Lookups)) {
			k.dropSpans(len(k.best.Lookups[name]), func(s *scenario.Scenario, from, to int) { s.Lookups[name] = slices.Delete(s.Lookups[name], from, to) })
		}
		for i, input := range k.best.Inputs {
			k.dropSpans(len(input.Rows), func(s *scenario.Scenario, from, to int) { s.Inputs[i].Rows = slices.Delete(s.Inputs[i].Rows, from, to) })
		}
		k.simplify()
	}
	return k.best
}

type shrinker struct {
	best     *scenario.Scenario
	fails    func(*scenario.Scenario) bool
	progress bool
}

// try keeps a change if the scenario fails with it.
func (k *shrinker) try(change func(*scenario.Scenario)) bool {
	candidate := k.best.Clone()
	change(candidate)
	if len(candidate.Runs) == 0 || !k.fails(candidate) {
		return false
	}
	k.best, k.progress = candidate, true
	return true
}

// dropSpans removes all of a list, or else halves, then quarters, and so on down to single items.
func (k *shrinker) dropSpans(length int, drop func(s *scenario.Scenario, from, to int)) {
	for size := length; size > 0; size /= 2 {
		for from := 0; from < length; {
			if to := min(from+size, length); k.try(func(s *scenario.Scenario) { drop(s, from, to) }) {
				length -= to - from
			} else {
				from = to
			}
		}
	}
}

// simplify makes each run and each row an ordinary one, where it can.
func (k *shrinker) simplify() {
	for i, run := range k.best.Runs {
		if len(run.Vars) > 0 {
			k.try(func(s *scenario.Scenario) { s.Runs[i].Vars = nil })
		}
		if run.FullRefresh || run.Empty || len(run.Select)+len(run.Fail)+len(run.FailHooks) > 0 {
			k.try(func(s *scenario.Scenario) {
				run := &s.Runs[i]
				run.FullRefresh, run.Empty, run.Select, run.Fail, run.FailHooks = false, false, nil, nil, nil
			})
		}
		if run.SourceEmpty || run.Repair || run.During != "" || run.ArrivalType != "" || !run.RefBuilt.IsZero() || !run.PrunedBefore.IsZero() {
			k.try(func(s *scenario.Scenario) {
				run := &s.Runs[i]
				run.SourceEmpty, run.Repair, run.During, run.ArrivalType, run.RefBuilt = false, false, "", "", time.Time{}
				run.PrunedBefore = time.Time{}
			})
		}
		if len(run.Damage) > 0 {
			k.try(func(s *scenario.Scenario) { s.Runs[i].Damage = nil })
		}
	}
	for i, row := range k.best.Rows {
		if !row.Readable.IsZero() {
			k.try(func(s *scenario.Scenario) { s.Rows[i].Readable = time.Time{} })
		}
		if !row.Erased.IsZero() {
			k.try(func(s *scenario.Scenario) { s.Rows[i].Erased = time.Time{} })
		}
	}
}
