package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

func (st *story) relation(role contract.Role) string { return st.c.Relations[role].Name }

// runAfter adds a run with no tests, before which tables are damaged.
func (st *story) runAfter(damage ...Damage) *Run {
	run := st.run()
	run.Damage, run.SkipTests = damage, true
	return run
}

// dayModels returns the generated models of days, and the partials among the dbt models.
func (st *story) dayModels() (models, partials []string) {
	for _, m := range st.c.Models {
		if m.Kind != contract.Batch && m.Kind != contract.SQL {
			models = append(models, m.Name)
		}
		if slices.Contains(st.models, m.PartialsName()) {
			partials = append(partials, m.PartialsName())
		}
	}
	return models, partials
}

// resync stamps every row anew, as a loader does that copies its whole table again.
func (st *story) resync() {
	events := slices.DeleteFunc(slices.Clone(st.events), func(e *event) bool { return !e.erased.IsZero() })
	for _, e := range events {
		copied := st.redeliver(e)
		copied.raws = maps.Clone(e.raws)
	}
	for _, e := range events {
		st.erase(e)
	}
}

// mishaps does to the tables and the source what happens in ordinary operation.
// Each guard is needed once. Most of these runs stop at once, and so cost little.
func (st *story) mishaps() {
	intake, ledger := st.relation(contract.Intake), st.relation(contract.Ledger)
	models, partials := st.dayModels()
	st.several()
	st.wait(1)
	lostDate, lost := st.today(), st.onTime()
	st.wait(1)
	updated := st.onTime()
	st.wait(1)
	st.onTime()
	st.runAfter()

	st.redeliver(lost)
	st.runAfter(Damage{Kind: target.BackUp, Table: intake}, Damage{target.Lose, intake, lostDate, lostDate}).Select = []string{ledger}
	st.runAfter()
	st.runAfter().Repair = true

	st.wait(1)
	st.correct(updated)
	st.runAfter().SourceEmpty = true
	if st.c.Time.Arrival != "" {
		// A date is the type that a warehouse would compare with times, and silently skip rows.
		run := st.runAfter()
		if run.ArrivalType = "date"; st.c.Time.ArrivalIsDate {
			run.ArrivalType = "integer"
		}
	}
	st.runAfter(Damage{Kind: target.LoseState, Table: intake}).Select = []string{ledger}
	st.runAfter()

	// A second run brings a row of another arrival date to a day that the first is recomputing.
	if len(models) > 0 {
		st.late(2)
		st.runAfter()
		st.wait(1)
		st.late(3)
		second := st.runAfter()
		second.During, second.Select = models[0], append([]string{intake, ledger}, partials...)
	}
	st.runAfter(Damage{Kind: target.Restore, Table: intake})

	// The day of the lost date gets a late row, and is recomputed from its partials.
	if len(partials) > 0 {
		share(st.onTime(), lost, st.c.Time.Event)
		st.runAfter(Damage{target.Lose, partials[0], lostDate, lostDate}).Vars[LookbackDays] = 30
	}
	st.runAfter(Damage{Kind: target.NewerFormat, Table: intake}).Select = []string{intake}
	st.runAfter(Damage{Kind: target.Restore, Table: intake}, Damage{Kind: target.Rekey, Table: intake}).Select = []string{intake}

	// Somebody tries a time far ahead, and the schedule then runs as usual.
	st.startOn(contract.DayOf(time.Date(FarFuture+1, 1, 1, 0, 0, 0, 0, time.UTC)))
	ahead := st.runAfter(Damage{Kind: target.Restore, Table: intake})
	ahead.Select, ahead.Vars[AllowHistoryLoss] = []string{intake}, true
	st.runAfter().RealClock = true
}

// prunes has a source that drops its oldest date without saying so, and a reread that would follow it.
func (st *story) prunes() {
	intake := []string{st.relation(contract.Intake)}
	st.onTime()
	st.wait(1)
	kept := st.today().Start(st.c.Time.Zone)
	st.onTime()
	st.runAfter().Select = intake
	reread := st.runAfter()
	reread.Select, reread.PrunedBefore, reread.Vars[RereadDays] = intake, kept, 30
}

// resyncs stamps a history anew that is longer than the tests' window.
func (st *story) resyncs() {
	for _, days := range []int{1, st.c.Reconcile.Days, 1} {
		st.onTime()
		st.wait(days)
	}
	st.runAfter()
	st.resync()
	st.run()
	st.run().Repair = true
}

// laggingRef reads a model that is built on a schedule of its own.
func (st *story) laggingRef() {
	if st.c.Source.Ref == "" {
		return
	}
	st.several()
	st.runAfter().RefBuilt = st.events[0].arrival.Add(-time.Hour)
	// The build just misses the last row of a date, which is as slow as it may be.
	// It has a row that is stamped almost time.safety later.
	st.startOn(st.today() + 1)
	slow, quick := st.onTime(), st.onTime()
	slow.arrival = (st.today() + 1).Start(st.c.Time.Zone).Add(-time.Microsecond)
	slow.readable = slow.arrival.Add(st.c.Time.Safety)
	quick.arrival = slow.readable.Add(-time.Microsecond)
	st.clock = slow.readable
	for range 2 {
		st.late(1)
		st.wait(1)
	}
	st.run().RefBuilt = quick.arrival
	st.runAfter()
}
