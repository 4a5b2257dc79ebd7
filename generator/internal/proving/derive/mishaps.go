package derive

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

func (b *builder) relation(role contract.Role) string { return b.C.Relations[role].Name }

// runAfter adds a run with no tests, before which tables are damaged.
func (b *builder) runAfter(damage ...scenario.Damage) *scenario.Run {
	run := b.run()
	run.Damage, run.SkipTests = damage, true
	return run
}

// dayModels returns the generated models of days, and the partials among the dbt models.
func (b *builder) dayModels() (models, partials []string) {
	for _, m := range b.C.Models {
		if m.Kind != contract.Batch && m.Kind != contract.SQL {
			models = append(models, m.Name)
		}
		if slices.Contains(b.models, m.PartialsName()) {
			partials = append(partials, m.PartialsName())
		}
	}
	return models, partials
}

// resync stamps every row anew, as a loader does that copies its whole table again.
func (b *builder) resync() {
	events := slices.DeleteFunc(slices.Clone(b.events), func(e *rowmaker.Event) bool { return !e.Erased.IsZero() })
	for _, e := range events {
		copied := b.redeliver(e)
		copied.Raws = maps.Clone(e.Raws)
	}
	for _, e := range events {
		b.erase(e)
	}
}

// mishaps does to the tables and the source what happens in ordinary operation.
// Each guard is needed once. Most of these runs stop at once, and so cost little.
func (b *builder) mishaps() {
	intake, ledger := b.relation(contract.Intake), b.relation(contract.Ledger)
	models, partials := b.dayModels()
	b.several()
	b.wait(1)
	lostDate, lost := b.today(), b.onTime()
	b.wait(1)
	updated := b.onTime()
	b.wait(1)
	quietDate := b.Date(b.onTime().Arrival)
	b.runAfter()

	b.redeliver(lost)
	b.runAfter(scenario.Damage{Kind: target.BackUp, Table: intake}, scenario.Damage{Kind: target.Lose, Table: intake, From: lostDate, To: lostDate}).Select = []string{ledger}
	b.runAfter().Vars[scenario.AuditRows] = 0 // the audit of a small source would read the date back
	b.runAfter().Repair = true

	b.wait(1)
	b.correct(updated)
	b.runAfter().SourceEmpty = true
	if b.C.Time.Arrival != "" {
		// A date is the type that a warehouse would compare with times, and silently skip rows.
		run := b.runAfter()
		if run.ArrivalType = "date"; b.C.Time.ArrivalIsDate {
			run.ArrivalType = "integer"
		}
	}
	b.runAfter(scenario.Damage{Kind: target.LoseState, Table: intake}).Select = []string{ledger}
	b.runAfter()

	// A second run brings a row of another arrival date to a day that the first is recomputing.
	if len(models) > 0 {
		b.late(2)
		b.runAfter()
		b.wait(1)
		b.late(3)
		second := b.runAfter()
		second.During, second.Select = models[0], append([]string{intake, ledger}, partials...)
	}
	b.runAfter(scenario.Damage{Kind: target.Restore, Table: intake})

	// Partials lose a date on which nothing else happens, and then one whose day gets a late row.
	if len(partials) > 0 {
		lose := func(date contract.Day) {
			run := b.runAfter()
			for _, table := range partials {
				run.Damage = append(run.Damage, scenario.Damage{Kind: target.Lose, Table: table, From: date, To: date})
			}
			run.Vars[scenario.LookbackDays] = 30
		}
		lose(quietDate)
		share(b.onTime(), lost, b.C.Time.Event)
		lose(lostDate)
	}
	b.runAfter(scenario.Damage{Kind: target.NewerFormat, Table: intake}).Select = []string{intake}
	b.runAfter(scenario.Damage{Kind: target.Restore, Table: intake}, scenario.Damage{Kind: target.Rekey, Table: intake}).Select = []string{intake}

	// Somebody tries a time far ahead, and the schedule then runs as usual.
	b.startOn(contract.DayOf(time.Date(scenario.FarFuture+1, 1, 1, 0, 0, 0, 0, time.UTC)))
	ahead := b.runAfter(scenario.Damage{Kind: target.Restore, Table: intake})
	ahead.Select, ahead.Vars[scenario.AllowHistoryLoss] = []string{intake}, true
	b.runAfter().RealClock = true
}

// prunes has a source that drops its oldest date without saying so, and a reread that would follow it.
func (b *builder) prunes() {
	intake := []string{b.relation(contract.Intake)}
	b.onTime()
	b.wait(1)
	kept := b.today().Start(b.C.Time.Zone)
	b.onTime()
	b.runAfter().Select = intake
	reread := b.runAfter()
	reread.Select, reread.PrunedBefore, reread.Vars[scenario.RereadDays] = intake, kept, 30
}

// prunesInPart has a source lose its first row twice, which is a delete each time, and later its first dates, which plain runs must keep.
func (b *builder) prunesInPart() {
	b.onTime()
	events := b.fiveDates()
	b.runAfter()
	refresh := b.runAfter()
	refresh.PrunedBefore, refresh.FullRefresh = b.events[1].Arrival, true
	reread := b.runAfter()
	reread.PrunedBefore, reread.Vars[scenario.RereadDays] = events[0].Arrival, 30
	b.erase(events[3])
	b.runAfter().PrunedBefore = events[2].Arrival
}

// catchUp has each table find that it was built under another definition, in a source that has pruned a date.
func (b *builder) catchUp() {
	models, partials := b.dayModels()
	old := b.onTime()
	b.runAfter()
	if b.C.Source.Retention == 0 {
		b.wait(b.C.Reconcile.Days)
	}
	events := b.fiveDates()
	b.correct(events[1])
	b.spoil(b.onTime())
	b.runAfter()
	var damage []scenario.Damage
	for _, table := range slices.Concat([]string{b.relation(contract.Intake)}, partials, models) {
		damage = append(damage, scenario.Damage{Kind: target.Redefine, Table: table})
	}
	b.late(2)
	// A catch-up does not look for these changes, but the tests must.
	b.backdate(b.late(3), 3)
	b.run().Damage = damage[:1]
	b.edit(old)
	b.edit(events[3])
	b.edit(events[4])
	history := b.run()
	history.Damage, history.Vars[scenario.FullHistory] = damage[:1], true
	run := b.run()
	if run.Damage = damage; !b.C.Source.NoCopy {
		run.PrunedBefore = b.Date(events[2].Arrival).Start(b.C.Time.Zone)
	}
	b.wait(1)
	b.redeliver(events[0])
	b.onTime()
	b.run()
	b.wait(1)
	b.late(1)
	b.runAfter().Vars[scenario.LookbackDays] = 1
}

// lostState takes the state from an intake whose source has overwritten a version, which a reread must keep too.
func (b *builder) lostState() {
	if b.C.Delivery.Keep != contract.KeepLatest {
		return
	}
	first := b.onTime()
	b.onTime()
	b.wait(1)
	b.runAfter()
	b.overwrite(first)
	b.wait(1)
	b.runAfter()
	b.runAfter().Vars[scenario.RereadDays] = 30
	lost := scenario.Damage{Kind: target.LoseState, Table: b.relation(contract.Intake)}
	b.runAfter(lost)
	if b.C.Source.Mutable { // with no ledger to go on from, it must stop
		b.runAfter(lost, scenario.Damage{Kind: target.Drop, Table: b.relation(contract.Ledger)})
	}
}

// resyncs stamps a history anew that is longer than the tests' window.
func (b *builder) resyncs() {
	for _, days := range []int{1, b.C.Reconcile.Days, 1} {
		b.onTime()
		b.wait(days)
	}
	b.runAfter()
	b.resync()
	b.run()
	b.run().Repair = true
}

// laggingRef reads a model that is built on a schedule of its own.
func (b *builder) laggingRef() {
	if b.C.Source.Ref == "" {
		return
	}
	b.several()
	b.runAfter().RefBuilt = b.events[0].Arrival.Add(-time.Hour)
	// The build just misses the last row of a date, which is as slow as it may be.
	// It has a row that is stamped almost time.safety later.
	b.startOn(b.today() + 1)
	slow, quick := b.onTime(), b.onTime()
	slow.Arrival = (b.today() + 1).Start(b.C.Time.Zone).Add(-time.Microsecond)
	slow.Readable = slow.Arrival.Add(b.C.Time.Safety)
	quick.Arrival = slow.Readable.Add(-time.Microsecond)
	b.clock = slow.Readable
	for range 2 {
		b.late(1)
		b.wait(1)
	}
	b.run().RefBuilt = quick.Arrival
	b.runAfter()
}
