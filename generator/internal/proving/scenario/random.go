package scenario

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Random returns a scenario that mixes everything the derived ones try one at a
// time. The last of the given number of runs is complete, and in half of the
// scenarios a mishap and its repair follow.
func Random(c *contract.Contract, models []string, seed uint64, runs int) *Scenario {
	st := newStory(c, models, seed)
	starts := append(st.dates(), st.today())
	for _, change := range st.clockChanges(c.Time.Zone) {
		starts = append(starts, st.date(change))
	}
	st.startOn(pick(st.Rand, starts...) - contract.Day(st.IntN(4)))
	// A hold hides all that follows it, so most scenarios must stay clear of one.
	clean := (st.canHold() || len(c.Grain.Unique) > 0) && !st.oneIn(3)
	unreliable := st.oneIn(2)
	lasting := Vars{}
	if st.oneIn(4) {
		lasting[LookbackDays] = st.IntN(3)
	}
	recent, prunes := st.oneIn(12), st.oneIn(5)
	st.endsInOverflow = true
	var refBuilt time.Time
	for i := range runs {
		for range 1 + st.IntN(3) {
			st.pass()
			for range st.IntN(6) {
				st.anyMove(clean, unreliable && i > 0)
			}
		}
		run := st.run()
		for name, value := range lasting {
			run.Vars[name] = value
		}
		if recent = recent && !st.oneIn(4); recent {
			run.Vars[RecentDays] = 1
		}
		if c.Source.Ref != "" && st.oneIn(2) {
			// The model was last built when some row arrived, or not since the last run.
			if arrival := st.earlier().arrival; arrival.After(refBuilt) && arrival.Before(run.At) {
				refBuilt = arrival
			}
			run.RefBuilt = refBuilt
		}
		if run.RefBuilt.IsZero() {
			refBuilt = run.At
		}
		st.anyVars(run, unreliable)
		st.mayPrune(run, prunes && i > 0)
		if run.SkipTests = i+1 < runs; run.SkipTests {
			st.anyFailure(run, i == 0)
		}
	}
	st.anyFates()
	if st.oneIn(2) {
		st.anyMishap(clean, lasting)
	}
	return st.finish(fmt.Sprintf("random (seed %d)", seed))
}

// anyMishap goes on after a complete run: something happens to a table or to the
// source, a run meets it, and the last run follows whatever advice that one gave.
func (st *story) anyMishap(clean bool, vars Vars) {
	intake := st.relation(contract.Intake)
	models, partials := st.dayModels()
	withState := append([]string{intake, intake, intake, st.relation(contract.Ledger)}, partials...)
	table := pick(st.Rand, slices.Concat(withState, models)...)
	run := func(damage ...Damage) *Run {
		st.pass()
		for range 1 + st.IntN(4) {
			st.anyMove(clean, false)
		}
		run := st.run()
		run.Damage, run.Vars = damage, maps.Clone(vars)
		return run
	}
	switch choice := st.IntN(14); {
	case choice < 4:
		from := st.date(st.earlier().arrival) - contract.Day(st.IntN(2))
		run(Damage{target.Lose, table, from, from + contract.Day(st.IntN(3))})
	case choice < 6:
		run(Damage{Kind: target.BackUp, Table: table}).SkipTests = true
		run(Damage{Kind: target.Restore, Table: table})
	case choice < 7:
		run(Damage{Kind: target.LoseState, Table: pick(st.Rand, withState...)})
	case choice < 8:
		run(Damage{Kind: target.Drop, Table: table})
	case choice < 9:
		run().SourceEmpty = true
		run()
	case choice < 11:
		st.resync()
		run()
	default:
		run()
		run().During = table
		run()
	}
	st.run().Repair = true
	maps.Copy(st.Runs[len(st.Runs)-1].Vars, vars)
}

// pass moves the clock on, often to just before a midnight.
func (st *story) pass() {
	switch st.IntN(8) {
	case 0, 1:
		if eve := (st.today() + 1).Start(st.c.Time.Zone).Add(-time.Minute); eve.After(st.clock) {
			st.clock = eve
		}
	case 2, 3, 4:
		st.wait(1)
	case 5:
		st.wait(2 + st.IntN(3))
	case 6:
		st.clock = st.clock.Add(time.Duration(st.IntN(600)) * time.Minute)
	}
}

// anyMove adds a row or two. A clean move breaks no rule, and only an unreliable one
// breaks the source's promise.
func (st *story) anyMove(clean, unreliable bool) {
	c := st.c
	var e *event
	switch choice := st.IntN(20); {
	case choice < 4:
		e = st.onTime()
	case choice < 9:
		e = st.late(pick(st.Rand, 1, 1, 2, 3, 4, 20))
	case choice < 11:
		e = st.redeliver(st.earlier())
	case choice < 12:
		e = st.tie(st.late(st.IntN(2)))
	case choice < 13:
		e = st.correct(st.earlier())
	case choice < 15:
		e = st.move(st.earlier(), st.IntN(5))
	case choice < 17:
		e = st.remove(st.earlier())
	case choice < 19:
		other := st.earlier()
		e = st.late(st.IntN(3))
		for _, f := range c.Fields {
			share(e, other, f.Per...)
		}
		if !clean {
			share(e, other, c.Grain.Unique...)
		}
	default:
		pick(st.Rand, st.badArrivalTimes, st.unknown, st.several)()
		return
	}
	if f := pick(st.Rand, c.Fields...); !clean && st.oneIn(4) {
		e.raws[f] = pick(st.Rand, st.awkward(f, st.today())...)
	}
	switch choice := st.IntN(7); {
	case choice == 0 && unreliable:
		st.backdate(e, st.IntN(5))
	case choice == 1 && unreliable:
		st.erase(st.earlier())
	case choice == 2:
		e.arrival = e.arrival.Add(c.Time.Safety / 2)
	case choice == 3:
		e.readable = e.arrival.Add(c.Time.Safety)
	}
}

func (st *story) anyVars(run *Run, unreliable bool) {
	if unreliable && st.oneIn(2) || st.oneIn(12) {
		run.Vars[RereadDays] = pick(st.Rand, 0, 1, 3, 6, 30)
	}
	if st.oneIn(10) {
		run.Vars[pick(st.Rand, RebuildFrom, RebuildTo)] = st.today() - contract.Day(st.IntN(5))
	}
	if st.oneIn(10) {
		run.Vars[FullHistory] = true
	}
	if st.c.Source.Retention > 0 && st.oneIn(3) {
		run.Vars[AllowHistoryLoss] = true
	}
}

// mayPrune lets the source drop its rows from before some row, or before that row's date.
func (st *story) mayPrune(run *Run, prunes bool) {
	if !prunes || st.oneIn(3) {
		return
	}
	if run.PrunedBefore = st.earlier().arrival; st.oneIn(2) {
		run.PrunedBefore = st.date(run.PrunedBefore).Start(st.c.Time.Zone)
	}
	if st.oneIn(3) {
		run.Vars[RereadDays] = 30
	}
}

func (st *story) anyFailure(run *Run, first bool) {
	tables := slices.DeleteFunc(slices.Clone(st.models), func(model string) bool { return isView(st.c, model) })
	switch choice := st.IntN(16); {
	case choice < 4:
		run.Fail = []string{pick(st.Rand, tables...)}
	case choice < 6:
		run.FailHooks = []string{pick(st.Rand, tables...)}
	case first:
	case choice < 8:
		run.Select = []string{pick(st.Rand, tables...)}
	case choice < 9:
		run.Empty = true
		return
	case choice < 10:
		run.At, run.RefBuilt = run.At.Add(-day), time.Time{}
		return
	case choice < 11:
		run.Vars[BatchDate] = st.today() - 1
	}
	run.FullRefresh = !first && st.oneIn(10)
}
