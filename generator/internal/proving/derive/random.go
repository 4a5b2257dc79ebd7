package derive

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Random returns a scenario that mixes everything the derived ones try one at a
// time. The last of the given number of runs is complete, and in half of the
// scenarios a mishap and its repair follow.
func Random(c *contract.Contract, models []string, seed uint64, runs int) *scenario.Scenario {
	b := newBuilder(c, models, seed)
	starts := append(b.dates(), b.today())
	for _, change := range b.clockChanges(c.Time.Zone) {
		starts = append(starts, b.Date(change))
	}
	b.startOn(rowmaker.Pick(b.Rand, starts...) - contract.Day(b.IntN(4)))
	// A hold hides all that follows it, so most scenarios must stay clear of one.
	clean := (b.canHold() || len(c.Grain.Unique) > 0) && !b.OneIn(3)
	unreliable := b.OneIn(2)
	lasting := scenario.Vars{}
	if b.OneIn(4) {
		lasting[scenario.LookbackDays] = b.IntN(3)
	}
	recent, prunes := b.OneIn(12), b.OneIn(5)
	// Without the audit, a source is held only to changes that cannot cancel out in a count of its rows.
	if b.C.Time.Arrival != "" && !b.C.Time.ArrivalIsDate && b.OneIn(3) {
		lasting[scenario.AuditRows], b.only, prunes = 0, rowmaker.Pick(b.Rand, gains, losses), false
	}
	b.endsInOverflow = true
	var refBuilt time.Time
	for i := range runs {
		for range 1 + b.IntN(3) {
			b.pass()
			for range b.IntN(6) {
				b.anyMove(clean, unreliable && i > 0)
			}
		}
		run := b.run()
		for name, value := range lasting {
			run.Vars[name] = value
		}
		if recent = recent && !b.OneIn(4); recent {
			run.Vars[scenario.RecentDays] = 1
		}
		if c.Source.Ref != "" && b.OneIn(2) {
			// The model was last built when some row arrived, or not since the last run.
			if arrival := b.earlier().Arrival; arrival.After(refBuilt) && arrival.Before(run.At) {
				refBuilt = arrival
			}
			run.RefBuilt = refBuilt
		}
		if run.RefBuilt.IsZero() {
			refBuilt = run.At
		}
		b.anyVars(run, unreliable)
		b.mayPrune(run, prunes && i > 0)
		if run.SkipTests = i+1 < runs; run.SkipTests {
			b.anyFailure(run, i == 0)
		}
	}
	b.anyFates()
	if b.OneIn(2) {
		b.anyMishap(clean, lasting)
	}
	return b.finish(fmt.Sprintf("random (seed %d)", seed))
}

// breach is a kind of change to the dates that have been read.
type breach int

const (
	anyChange breach = iota
	gains
	losses
)

// anyMishap goes on after a complete run: something happens to a table or to the
// source, a run meets it, and the last run follows whatever advice that one gave.
func (b *builder) anyMishap(clean bool, vars scenario.Vars) {
	intake := b.relation(contract.Intake)
	models, partials := b.dayModels()
	withState := append([]string{intake, intake, intake, b.relation(contract.Ledger)}, partials...)
	table := rowmaker.Pick(b.Rand, slices.Concat(withState, models)...)
	run := func(damage ...scenario.Damage) *scenario.Run {
		b.pass()
		for range 1 + b.IntN(4) {
			b.anyMove(clean, false)
		}
		run := b.run()
		run.Damage, run.Vars = damage, maps.Clone(vars)
		return run
	}
	switch choice := b.IntN(14); {
	case choice < 4:
		from := b.Date(b.earlier().Arrival) - contract.Day(b.IntN(2))
		run(scenario.Damage{Kind: target.Lose, Table: table, From: from, To: from + contract.Day(b.IntN(3))})
	case choice < 6:
		run(scenario.Damage{Kind: target.BackUp, Table: table}).SkipTests = true
		run(scenario.Damage{Kind: target.Restore, Table: table})
	case choice < 7:
		run(scenario.Damage{Kind: target.LoseState, Table: rowmaker.Pick(b.Rand, withState...)})
	case choice < 8:
		run(scenario.Damage{Kind: target.Drop, Table: table})
	case choice < 9:
		run().SourceEmpty = true
		run()
	case choice < 11:
		b.resync()
		run()
	default:
		planned := run().At
		inner := run()
		inner.During = table
		// source.retention must leave a run the time to read what it has planned to.
		if b.C.Source.Retention > 0 && table == b.C.Relations[contract.Intake].Name {
			inner.At = planned
		}
		run()
	}
	b.run().Repair = true
	maps.Copy(b.Runs[len(b.Runs)-1].Vars, vars)
}

// pass moves the clock on, often to just before a midnight.
func (b *builder) pass() {
	switch b.IntN(8) {
	case 0, 1:
		if eve := (b.today() + 1).Start(b.C.Time.Zone).Add(-time.Minute); eve.After(b.clock) {
			b.clock = eve
		}
	case 2, 3, 4:
		b.wait(1)
	case 5:
		b.wait(2 + b.IntN(3))
	case 6:
		b.clock = b.clock.Add(time.Duration(b.IntN(600)) * time.Minute)
	}
}

// anyMove adds a row or two. A clean move breaks no rule, and only an unreliable one
// breaks the source's promise.
func (b *builder) anyMove(clean, unreliable bool) {
	c := b.C
	var e *rowmaker.Event
	switch choice := b.IntN(20); {
	case choice < 4:
		e = b.onTime()
	case choice < 9:
		e = b.late(rowmaker.Pick(b.Rand, 1, 1, 2, 3, 4, 20))
	case choice < 11:
		e = b.redeliver(b.earlier())
	case choice < 12:
		e = b.tie(b.late(b.IntN(2)))
	case choice < 13:
		e = b.correct(b.earlier())
	case choice < 15:
		e = b.move(b.earlier(), b.IntN(5))
	case choice < 17:
		e = b.remove(b.earlier())
	case choice < 19:
		other := b.earlier()
		e = b.late(b.IntN(3))
		for _, f := range c.Fields {
			share(e, other, f.Per...)
		}
		if !clean {
			share(e, other, c.Grain.Unique...)
		}
	default:
		moves := []func(){b.unknown, b.several, b.badArrivalTimes}
		if b.only == losses {
			moves = moves[:2]
		}
		rowmaker.Pick(b.Rand, moves...)()
		return
	}
	if f := rowmaker.Pick(b.Rand, c.Fields...); !clean && b.OneIn(4) {
		e.Raws[f] = rowmaker.Pick(b.Rand, b.Awkward(f, b.today())...)
	}
	switch choice := b.IntN(8); {
	case choice == 0 && unreliable && (b.only != losses || c.Source.Mutable):
		b.backdate(e, b.IntN(5))
	case choice == 5 && unreliable && b.only == anyChange:
		b.edit(b.earlier())
	case b.only == gains && !c.Source.Mutable && (choice == 1 || choice == 4):
	case choice == 1 && unreliable:
		b.erase(b.earlier())
	case choice == 4 && unreliable && c.Delivery.Keep == contract.KeepLatest:
		b.overwrite(b.earlier())
	case choice == 2:
		e.Arrival = e.Arrival.Add(c.Time.Safety / 2)
	case choice == 3:
		e.Readable = e.Arrival.Add(c.Time.Safety)
	}
}

func (b *builder) anyVars(run *scenario.Run, unreliable bool) {
	if unreliable && b.OneIn(2) || b.OneIn(12) {
		run.Vars[scenario.RereadDays] = rowmaker.Pick(b.Rand, 0, 1, 3, 6, 30)
	}
	if b.OneIn(10) {
		run.Vars[rowmaker.Pick(b.Rand, scenario.RebuildFrom, scenario.RebuildTo)] = b.today() - contract.Day(b.IntN(5))
	}
	if b.OneIn(10) {
		run.Vars[scenario.FullHistory] = true
	}
	if b.C.Source.Retention > 0 && b.OneIn(3) {
		run.Vars[scenario.AllowHistoryLoss] = true
	}
}

// mayPrune lets the source drop its rows from before some row, or before that row's date.
func (b *builder) mayPrune(run *scenario.Run, prunes bool) {
	if !prunes || b.OneIn(3) {
		return
	}
	if run.PrunedBefore = b.earlier().Arrival; b.OneIn(2) {
		run.PrunedBefore = b.Date(run.PrunedBefore).Start(b.C.Time.Zone)
	}
	if b.OneIn(3) {
		run.Vars[scenario.RereadDays] = 30
	}
}

func (b *builder) anyFailure(run *scenario.Run, first bool) {
	tables := slices.DeleteFunc(slices.Clone(b.models), func(model string) bool { return scenario.IsView(b.C, model) })
	switch choice := b.IntN(16); {
	case choice < 4:
		run.Fail = []string{rowmaker.Pick(b.Rand, tables...)}
	case choice < 6:
		run.FailHooks = []string{rowmaker.Pick(b.Rand, tables...)}
	case first:
	case choice < 8:
		run.Select = []string{rowmaker.Pick(b.Rand, tables...)}
	case choice < 9:
		run.Empty = true
		return
	case choice < 10:
		run.At, run.RefBuilt = run.At.Add(-rowmaker.Day), time.Time{}
		return
	case choice < 11:
		run.Vars[scenario.BatchDate] = b.today() - 1
	}
	run.FullRefresh = !first && b.OneIn(10)
}
