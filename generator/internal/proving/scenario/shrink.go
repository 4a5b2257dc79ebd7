package scenario

import (
	"slices"
	"time"
)

// Shrink returns a scenario that still fails and from which nothing more can be
// taken. Expected values go first, since they describe the whole.
func Shrink(s *Scenario, fails func(*Scenario) bool) *Scenario {
	k := shrinker{best: s.clone(), fails: fails}
	for i := range k.best.Runs {
		k.best.Runs[i].Expect = nil
	}
	// Tests take half of a run's time, and most failures need few or none.
	for _, kept := range []int{0, 1} {
		if k.try(func(s *Scenario) {
			for i := range len(s.Runs) - kept {
				s.Runs[i].SkipTests = true
			}
		}) {
			break
		}
	}
	for k.progress = true; k.progress; {
		k.progress = false
		dropSpans(&k, func(s *Scenario) *[]Run { return &s.Runs })
		dropSpans(&k, func(s *Scenario) *[]Row { return &s.Rows })
		dropSpans(&k, func(s *Scenario) *[][]any { return &s.Against })
		k.simplify()
	}
	return k.best
}

func (s *Scenario) clone() *Scenario {
	other := *s
	other.Rows, other.Runs, other.Against = slices.Clone(s.Rows), slices.Clone(s.Runs), slices.Clone(s.Against)
	return &other
}

type shrinker struct {
	best     *Scenario
	fails    func(*Scenario) bool
	progress bool
}

// try keeps a change if the scenario fails with it.
func (k *shrinker) try(change func(*Scenario)) bool {
	candidate := k.best.clone()
	change(candidate)
	if len(candidate.Runs) == 0 || !k.fails(candidate) {
		return false
	}
	k.best, k.progress = candidate, true
	return true
}

// dropSpans removes all of a list, or else halves, then quarters, and so on down to single items.
func dropSpans[T any](k *shrinker, list func(*Scenario) *[]T) {
	for size := len(*list(k.best)); size > 0; size /= 2 {
		for start := 0; start < len(*list(k.best)); {
			dropped := k.try(func(s *Scenario) {
				items := list(s)
				*items = slices.Delete(*items, start, min(start+size, len(*items)))
			})
			if !dropped {
				start += size
			}
		}
	}
}

// simplify makes each run and each row an ordinary one, where it can.
func (k *shrinker) simplify() {
	for i, run := range k.best.Runs {
		if len(run.Vars) > 0 {
			k.try(func(s *Scenario) { s.Runs[i].Vars = nil })
		}
		if run.FullRefresh || run.Empty || len(run.Select)+len(run.Fail)+len(run.FailHooks) > 0 {
			k.try(func(s *Scenario) {
				run := &s.Runs[i]
				run.FullRefresh, run.Empty, run.Select, run.Fail, run.FailHooks = false, false, nil, nil, nil
			})
		}
		if run.SourceEmpty || run.Repair || run.During != "" || run.ArrivalType != "" || !run.RefBuilt.IsZero() {
			k.try(func(s *Scenario) {
				run := &s.Runs[i]
				run.SourceEmpty, run.Repair, run.During, run.ArrivalType, run.RefBuilt = false, false, "", "", time.Time{}
			})
		}
		if len(run.Damage) > 0 {
			k.try(func(s *Scenario) { s.Runs[i].Damage = nil })
		}
	}
	for i, row := range k.best.Rows {
		if !row.Readable.IsZero() {
			k.try(func(s *Scenario) { s.Rows[i].Readable = time.Time{} })
		}
		if !row.Erased.IsZero() {
			k.try(func(s *Scenario) { s.Rows[i].Erased = time.Time{} })
		}
	}
}
