// Package derive writes scenarios from a contract: one for each thing that it promises, and random ones.
package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// themes holds what a contract is put through. A theme that does not apply adds no run.
var themes = []struct {
	name  string
	write func(*story)
}{
	{"crashes", (*story).crashes},
	{"late rows and outages", (*story).lateRows},
	{"copies and corrections", (*story).copies},
	{"copies on one day", (*story).sameDay},
	{"every rule", (*story).everyRule},
	{"rows that are not input", (*story).otherRows},
	{"arrival forms", (*story).arrivalForms},
	{"midnights and clock changes", (*story).midnights},
	{"rereads and rebuilds", (*story).repairs},
	{"lookback", (*story).lookback},
	{"limits of the tests", (*story).testLimits},
	{"mishaps", (*story).mishaps},
	{"resync", (*story).resyncs},
	{"changes to a source that has no copy", (*story).changedSource},
	{"a ref that lags", (*story).laggingRef},
	{"holds", (*story).holds},
	{"grain and per", (*story).grain},
	{"dates in the contract", (*story).namedDates},
	{"expiry", (*story).expiry},
	{"a source that prunes", (*story).prunes},
	{"a dropped intake", (*story).droppedIntake},
	{"recent days", (*story).recentDays},
	{"batches", (*story).batches},
	{"lookups", (*story).lookups},
	{"pruned and emptied lookups", (*story).lostLookups},
	{"periods and windows", (*story).periods},
}

// Derive returns scenarios that try each thing a contract promises. The models
// are those of its dbt files, in the order in which they are built.
func Derive(c *contract.Contract, models []string, seed uint64) (scenarios []*Scenario) {
	for _, theme := range themes {
		st := newStory(c, models, seed)
		if theme.write(st); len(st.Runs) > 0 {
			scenarios = append(scenarios, st.finish(fmt.Sprintf("%s (seed %d)", theme.name, seed)))
		}
	}
	return scenarios
}

func (st *story) lateRows() {
	st.run().SkipTests = true
	st.several()
	st.run().SkipTests = true
	st.wait(1)
	for _, days := range []int{0, 1, 3, st.c.Time.FinalAfter, st.c.Time.FinalAfter + 1, 400} {
		st.late(days)
	}
	ahead := st.onTime()
	st.happened(ahead, ahead.arrival.Add(st.c.Time.MaxAhead))
	st.run()
	// One row waits behind the cutoff, and one becomes readable as late as it may.
	st.onTime().readable = st.Runs[len(st.Runs)-1].At
	slow := st.late(1)
	slow.readable = slow.arrival.Add(st.c.Time.Safety)
	st.run().At = slow.readable.Add(-time.Microsecond)
	st.Runs[len(st.Runs)-1].SkipTests = true
	for range 5 {
		st.wait(1)
		st.onTime()
	}
	st.run().SkipTests = true
	st.wait(st.c.Time.FinalAfter + 1)
	st.run()
}

func (st *story) copies() {
	alone, moved, removed, kept := st.late(5), st.late(3), st.late(1), st.late(1)
	st.versions()
	st.redeliver(kept)
	st.tie(st.onTime())
	st.redeliver(st.spoil(st.onTime()))
	spoiled := st.events[len(st.events)-2]
	if st.canHold() {
		clear(spoiled.raws)
	}
	st.run()
	st.wait(1)
	st.redeliver(alone)
	st.move(moved, 2)
	st.remove(removed)
	st.run().SkipTests = true
	st.wait(2)
	st.remove(alone)
	st.correct(kept)
	st.move(moved, 0)
	if within := st.c.Delivery.RedeliveryWithin; within > 0 {
		first := st.onTime()
		st.redeliver(first).arrival = first.arrival.Add(within)
		st.run().SkipTests = true
		st.clock = first.arrival.Add(2*within + time.Microsecond)
		st.redeliver(first).arrival = first.arrival.Add(2*within + time.Microsecond)
	}
	st.run().Vars[FullHistory] = true
	// A run with an earlier time keeps the cutoff, and so has nothing to do.
	st.runAfter().At = st.clock.Add(-day)
	st.wait(1)
	st.correct(removed)
	st.spoil(st.correct(kept))
	if intake := st.relation(contract.Intake); st.c.Source.Mutable {
		// Two runs that add the same versions at once must not add them twice.
		st.runAfter().Select = []string{intake}
		second := st.runAfter()
		second.Select, second.During = []string{intake}, intake
	}
	st.run()
}

func (st *story) canHold() bool {
	return st.c.OnViolation.HoldAbove != nil || st.c.OnViolation.HoldAmount != nil
}

func (st *story) everyRule() {
	st.endsInOverflow = true
	st.several()
	st.wait(1)
	for _, f := range st.c.Fields {
		for _, raw := range st.awkward(f, st.today()) {
			st.onTime().raws[f] = raw
		}
	}
	st.largestOperands()
	everything, ahead := st.onTime(), st.onTime()
	for _, f := range st.c.Fields {
		everything.raws[f] = nil
	}
	st.happened(ahead, ahead.arrival.Add(st.c.Time.MaxAhead+st.tick()))
	st.badArrivalTimes()
	st.unknown()
	for _, payload := range st.awkwardPayloads() {
		st.onTime().columns[st.c.Source.Payload] = payload
	}
	st.run()
	st.wait(1)
	st.onTime()
	st.run().SkipTests = true
}

func (st *story) awkwardPayloads() (payloads []any) {
	if st.c.Source.Payload == "" {
		return nil
	}
	for _, text := range []string{"", "{}", "[]", "1", `"{}"`, "not JSON", `{"a":`, `{"a":1,}`, `{"a":NaN}`, "{} {}", `{"a":"\ud800"}`} {
		if json.Valid([]byte(text)) && !strings.Contains(text, `\u`) || !st.c.Source.PayloadIsJSON {
			payloads = append(payloads, text)
		}
	}
	return append(payloads, nil)
}

// badArrivalTimes adds a row with no arrival time, and one stamped years ahead.
func (st *story) badArrivalTimes() {
	unstamped, future := st.onTime(), st.onTime()
	unstamped.columns[st.c.Time.Arrival], unstamped.readable = nil, unstamped.arrival
	future.readable, future.arrival = future.arrival, future.arrival.AddDate(5, 0, 0)
}

func (st *story) unknown() {
	e := st.onTime()
	if e.unknownKey = true; st.c.Source.Payload == "" {
		st.Columns = []target.Column{{Name: unknownName, Type: "string"}}
		e.columns[unknownName] = "new"
	}
}

// clockChanges returns the next changes of a zone's offset, up to a year ahead.
func (st *story) clockChanges(zone *time.Location) (changes []time.Time) {
	for t := st.clock; len(changes) < 2; {
		if _, t = t.In(zone).ZoneBounds(); t.IsZero() || t.After(st.clock.AddDate(1, 0, 0)) {
			break
		}
		changes = append(changes, t.UTC())
	}
	return changes
}

func (st *story) midnights() {
	zone := st.c.Time.Zone
	instants := append(st.clockChanges(zone), st.clock)
	if local := st.c.Time.Event.Zone; local != nil {
		instants = append(instants, st.clockChanges(local)...)
	}
	slices.SortFunc(instants, time.Time.Compare)
	for _, instant := range slices.CompactFunc(instants, time.Time.Equal) {
		first, next := st.date(instant).Start(zone), (st.date(instant) + 1).Start(zone)
		for _, t := range []time.Time{
			first.Add(-time.Microsecond), first, instant.Add(-30 * time.Minute), instant.Add(30 * time.Minute), next.Add(-time.Microsecond), next,
		} {
			st.happened(st.onTime(), t).arrival = t
		}
		st.clock = next.Add(-time.Microsecond)
		run := st.run()
		run.SkipTests, run.Vars[AllowHistoryLoss] = true, st.c.Source.Retention > 0
		st.clock = next
	}
	st.lookalikes(st.events[len(st.events)-2])
	st.lookalikes(st.onTime())
	st.beyondFloats()
	st.run()
}

// crashes stops the build at each model in turn, and lets rows arrive before the next.
func (st *story) crashes() {
	st.several()
	lone := st.late(9)
	st.run().Fail = st.models[len(st.models)/2:][:1]
	for i, model := range st.models {
		if isView(st.c, model) {
			continue
		}
		// Partials that lack a whole date are stopped by another guard, so these lack part of one.
		if _, partials := st.dayModels(); !slices.Contains(partials, model) {
			st.wait(1)
		}
		st.several()
		st.redeliver(st.earlier())
		st.run().Fail = []string{model}
		// What comes after it is built regardless, as by a job of its own.
		if later := st.models[i+1:]; len(later) > 0 {
			st.run().Select = later
		}
		st.run().SkipTests = true
		if st.c.Model(model) != nil {
			// Where keys can move, a day empties while the hook that clears it fails.
			st.remove(lone)
			lone = st.late(12 + 2*i)
			st.run().FailHooks = []string{model}
		}
	}
	st.run().SkipTests = true
	st.onTime()
	st.run().Select = st.models[len(st.models)-1:]
	st.run().Empty = true
	st.run()
}

func (st *story) repairs() {
	st.several()
	erased, alone := st.onTime(), st.late(6)
	st.wait(1)
	copied := st.onTime()
	st.redeliver(erased)
	st.wait(2)
	st.run().SkipTests = true
	st.erase(erased)
	st.erase(alone)
	st.backdate(st.late(3), 3)
	st.backdate(st.redeliver(copied), 3)
	if recheck := st.c.Time.Recheck; recheck > 0 {
		// One row is on the first date that is compared, and one on the date before.
		const longAgo = 400
		for _, days := range []int{min(recheck, longAgo), min(recheck, longAgo) + 1} {
			st.backdate(st.late(days), days)
		}
	}
	st.run()
	crashed := st.run()
	crashed.Vars[RereadDays], crashed.Fail = 4, []string{st.relation(contract.Ledger)}
	st.run()
	st.late(2)
	st.run().Vars = Vars{RebuildFrom: st.today() - 4, RebuildTo: st.today() - 3}
	st.Runs[len(st.Runs)-1].SkipTests = true
	st.onTime()
	refresh := st.run()
	refresh.FullRefresh, refresh.SkipTests = true, true
}

func (st *story) lookback() {
	vars := Vars{LookbackDays: 2}
	days := 2
	for _, m := range st.c.Models {
		if m.Lookback != nil {
			vars, days = Vars{}, *m.Lookback
		}
	}
	st.several()
	corrected := st.late(days + 4)
	st.late(days + 1)
	replaced := st.late(days + 7)
	run := st.run()
	run.Vars, run.SkipTests = vars, true
	st.wait(1)
	// A day that loses a row cannot wait, though all that it gains is late.
	st.remove(replaced)
	share(st.onTime(), replaced, st.c.Time.Event)
	for _, late := range []int{days, days + 1, days + 2, days + 3} {
		st.late(late)
	}
	st.move(corrected, days+5)
	st.run().Vars = vars
	// An outage makes no row late.
	st.onTime()
	rebuilt := st.today() - contract.Day(days) - 2
	st.wait(days + 2)
	run = st.run()
	run.Vars, run.SkipTests = Vars{LookbackDays: days, RebuildFrom: rebuilt, RebuildTo: rebuilt}, true
	st.run().Vars[LookbackDays] = days + 30
}

func (st *story) grain() {
	var per []*contract.Field
	for _, f := range st.c.Fields {
		per = append(per, f.Per...)
	}
	if len(per)+len(st.c.Grain.Unique) == 0 {
		return
	}
	first, old := st.late(1), st.onTime()
	share(st.onTime(), first, per...)
	st.run().SkipTests = true
	st.wait(1)
	share(st.late(3), first, per...)
	st.remove(first)
	st.run()
	st.wait(st.c.Reconcile.Days)
	repeat := share(st.onTime(), old, st.c.Grain.Unique...)
	st.run().SkipTests = true
	st.wait(st.c.Reconcile.Days)
	breaker := share(st.onTime(), repeat, st.c.Grain.Unique...)
	st.run()
	st.wait(1)
	st.remove(breaker)
	st.run().SkipTests = true
}

// dates returns the arrival dates at which the contract's rules change.
func (st *story) dates() []contract.Day {
	dates := slices.Clone(st.c.OnViolation.Waived)
	for _, f := range st.c.Fields {
		if f.Since != nil {
			dates = append(dates, *f.Since)
		}
		if f.RenamedFrom != nil {
			dates = append(dates, f.RenamedFrom.Until)
		}
	}
	slices.Sort(dates)
	return slices.Compact(dates)
}

func (st *story) namedDates() {
	dates := st.dates()
	for _, date := range dates {
		midnight := date.Start(st.c.Time.Zone)
		for _, arrival := range []time.Time{midnight.Add(-time.Microsecond), midnight} {
			at := func() *event {
				e := st.happened(st.onTime(), arrival)
				e.arrival = arrival
				return e
			}
			at().formerNames = true
			for _, f := range st.c.Fields {
				if f.Since != nil {
					for _, raw := range st.awkward(f, date-1) {
						at().raws[f] = raw
					}
				}
			}
			if arrival.Equal(midnight) {
				st.spoil(at())
			}
		}
	}
	if len(dates) > 0 {
		st.startOn(dates[len(dates)-1] - 1)
		st.run().SkipTests = true
		st.wait(1)
		st.run()
	}
}

func (st *story) expiry() {
	if keepFor := st.c.OnViolation.KeepFor; keepFor > 0 {
		st.spoil(st.onTime())
		for _, days := range []int{0, keepFor, 1} {
			st.wait(days)
			st.run().SkipTests = true
		}
	}
	retention := int(st.c.Source.Retention / day)
	if retention == 0 {
		return
	}
	st.several()
	for range 3 {
		st.run().SkipTests = true
		st.wait(max(1, retention/2))
		st.onTime()
	}
	st.late(3 * max(1, retention/2))
	// A reread finds a row on the first unexpired date, and must leave the date before it alone.
	edge := st.date(st.clock.Add(st.c.Time.Safety-st.c.Source.Retention)) + 1
	for _, arrival := range []time.Time{edge.Start(st.c.Time.Zone).Add(-time.Microsecond), edge.Start(st.c.Time.Zone)} {
		e := st.happened(st.onTime(), arrival)
		e.readable, e.arrival = e.arrival.Add(st.c.Time.Safety), arrival
	}
	st.run().Vars[RereadDays] = 2 * retention
	st.run().FullRefresh = true
	empty := st.run()
	empty.FullRefresh, empty.Empty = true, true
	st.run().SkipTests = true
	allowed := st.run()
	allowed.FullRefresh, allowed.Vars[AllowHistoryLoss] = true, true
}

// droppedIntake loses expired rows with the intake's table, which only the ledger can notice.
func (st *story) droppedIntake() {
	retention := int(st.c.Source.Retention / day)
	if retention == 0 {
		return
	}
	st.several()
	st.runAfter()
	st.wait(retention + 1)
	st.onTime()
	st.runAfter(Damage{Kind: target.Drop, Table: st.relation(contract.Intake)})
	st.runAfter().Repair = true
}

func (st *story) recentDays() {
	for range 4 {
		st.wait(1)
		st.late(1)
		st.redeliver(st.earlier())
	}
	st.run().Vars[RecentDays] = 1
	st.wait(1)
	st.onTime()
	run := st.run()
	run.Vars, run.SkipTests = Vars{RecentDays: 1, RereadDays: 10}, true
	st.run().SkipTests = true
}

func (st *story) batches() {
	var consumers []string
	if !slices.ContainsFunc(st.c.Models, func(m *contract.Model) bool { return m.Kind == contract.Batch }) {
		return
	}
	for _, m := range st.c.Models {
		consumers = append(consumers, m.Consumers[:min(1, len(m.Consumers))]...)
	}
	start := st.clock
	st.several()
	first, second := st.events[0], st.events[1]
	st.run()
	st.run()
	st.correct(first)
	st.onTime()
	st.run().Fail = consumers
	middle := st.remove(second).arrival
	st.run()
	st.move(first, 1)
	st.run().Vars[BatchDate] = st.today()
	st.run().Vars = Vars{BatchFrom: start, BatchTo: middle}
	st.run().Vars = Vars{BatchFrom: middle, BatchTo: st.clock}
	for i := range st.Runs {
		st.Runs[i].SkipTests = true
	}
	st.run()
}
