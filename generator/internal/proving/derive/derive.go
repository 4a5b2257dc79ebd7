// Package derive writes scenarios from a contract: one for each thing that it promises, and random ones.
package derive

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// themes holds what a contract is put through. A theme that does not apply adds no run.
var themes = []struct {
	name  string
	write func(*builder)
}{
	{"crashes", (*builder).crashes},
	{"late rows and outages", (*builder).lateRows},
	{"copies and corrections", (*builder).copies},
	{"copies on one day", (*builder).sameDay},
	{"new keys and truncates", (*builder).changeFeed},
	{"every rule", (*builder).everyRule},
	{"rows that are not input", (*builder).otherRows},
	{"arrival forms", (*builder).arrivalForms},
	{"midnights and clock changes", (*builder).midnights},
	{"rereads and rebuilds", (*builder).repairs},
	{"lookback", (*builder).lookback},
	{"limits of the tests", (*builder).testLimits},
	{"mishaps", (*builder).mishaps},
	{"resync", (*builder).resyncs},
	{"changes to old rows", (*builder).oldChanges},
	{"the census and the audit", (*builder).census},
	{"dates of overwritten versions", (*builder).oldVersions},
	{"a large source", (*builder).largeSource},
	{"a catch-up", (*builder).catchUp},
	{"a lost state", (*builder).lostState},
	{"the first rows go", (*builder).prunesInPart},
	{"a reload", (*builder).reload},
	{"a table that is merged into", (*builder).merges},
	{"changes to a source that has no copy", (*builder).changedSource},
	{"a ref that lags", (*builder).laggingRef},
	{"holds", (*builder).holds},
	{"grain and per", (*builder).grain},
	{"dates in the contract", (*builder).namedDates},
	{"expiry", (*builder).expiry},
	{"the moment of expiry", (*builder).momentOfExpiry},
	{"a source that prunes", (*builder).prunes},
	{"a dropped intake", (*builder).droppedIntake},
	{"recent days", (*builder).recentDays},
	{"batches", (*builder).batches},
	{"lookups", (*builder).lookups},
	{"pruned and emptied lookups", (*builder).lostLookups},
	{"periods and windows", (*builder).periods},
	{"closes", (*builder).closes},
}

// Scenarios returns scenarios that try each thing a contract promises. The models
// are those of its dbt files, in the order in which they are built.
func Scenarios(c *contract.Contract, models []string, seed uint64) (scenarios []*scenario.Scenario) {
	for _, theme := range themes {
		b := newBuilder(c, models, seed)
		if theme.write(b); len(b.Runs) > 0 {
			scenarios = append(scenarios, b.finish(fmt.Sprintf("%s (seed %d)", theme.name, seed)))
		}
	}
	return scenarios
}

func (b *builder) lateRows() {
	b.run().SkipTests = true
	b.several()
	b.run().SkipTests = true
	b.wait(1)
	for _, days := range []int{0, 1, 3, b.C.Time.FinalAfter, b.C.Time.FinalAfter + 1, 400} {
		b.late(days)
	}
	b.ahead()
	b.run()
	// One row waits behind the cutoff, and one becomes readable as late as it may.
	b.onTime().Readable = b.Runs[len(b.Runs)-1].At
	slow := b.late(1)
	slow.Readable = slow.Arrival.Add(b.C.Time.Safety)
	b.run().At = slow.Readable.Add(-time.Microsecond)
	b.Runs[len(b.Runs)-1].SkipTests = true
	for range 5 {
		b.wait(1)
		b.onTime()
		b.ahead()
	}
	b.lateBy(b.C.Time.LateWithin + b.tick())
	b.run().SkipTests = true
	b.wait(b.C.Time.FinalAfter + 1)
	b.run()
}

func (b *builder) copies() {
	alone, moved, removed, kept := b.late(5), b.late(3), b.late(1), b.late(1)
	b.versions()
	b.redeliver(kept)
	b.tie(b.onTime())
	tied := b.onTime()
	share(b.remove(tied), tied, b.C.Delivery.Sequence...).Arrival = tied.Arrival
	b.redeliver(b.spoil(b.onTime()))
	spoiled := b.events[len(b.events)-2]
	if b.canHold() {
		clear(spoiled.Raws)
	}
	b.run()
	b.wait(1)
	b.redeliver(alone)
	b.move(moved, 2)
	b.remove(removed)
	b.run().SkipTests = true
	b.wait(2)
	b.remove(alone)
	b.correct(kept)
	b.move(moved, 0)
	if within := b.C.Delivery.RedeliveryWithin; within > 0 {
		first := b.onTime()
		b.redeliver(first).Arrival = first.Arrival.Add(within)
		b.run().SkipTests = true
		b.clock = first.Arrival.Add(2*within + time.Microsecond)
		b.redeliver(first).Arrival = first.Arrival.Add(2*within + time.Microsecond)
	}
	b.run().Vars[scenario.FullHistory] = true
	// A run with an earlier time keeps the cutoff, and so has nothing to do.
	b.runAfter().At = b.clock.Add(-rowmaker.Day)
	b.wait(1)
	b.correct(removed)
	b.spoil(b.correct(kept))
	if intake := b.relation(contract.Intake); b.C.Source.Mutable {
		// Two runs that add the same versions at once must not add them twice.
		b.runAfter().Select = []string{intake}
		second := b.runAfter()
		second.Select, second.During = []string{intake}, intake
	}
	b.run()
}

func (b *builder) canHold() bool {
	return b.C.OnViolation.HoldAbove != nil || b.C.OnViolation.HoldAmount != nil
}

func (b *builder) everyRule() {
	b.endsInOverflow = true
	b.several()
	b.wait(1)
	for _, f := range b.C.Fields {
		for _, raw := range b.Awkward(f, b.today()) {
			b.onTime().Raws[f] = raw
		}
	}
	b.largestOperands()
	everything, ahead := b.onTime(), b.onTime()
	for _, f := range b.C.Fields {
		everything.Raws[f] = nil
	}
	b.Happened(ahead, ahead.Arrival.Add(b.C.Time.MaxAhead+b.tick()))
	if b.C.Time.ArrivalIsDate {
		last := (b.today() + 1).Start(b.C.Time.Zone).Add(b.C.Time.MaxAhead - time.Microsecond)
		b.Happened(b.onTime(), last)
		b.Happened(b.onTime(), last.Add(b.tick()))
	}
	b.badArrivalTimes()
	b.unknown()
	for _, payload := range b.awkwardPayloads() {
		b.onTime().Columns[b.C.Source.Payload] = payload
	}
	b.run()
	b.wait(1)
	b.onTime()
	b.run().SkipTests = true
}

func (b *builder) awkwardPayloads() (payloads []any) {
	if b.C.Source.Payload == "" {
		return nil
	}
	for _, text := range []string{"", "{}", "[]", "1", `"{}"`, "not JSON", `{"a":`, `{"a":1,}`, `{"a":NaN}`, "{} {}", `{"a":"\ud800"}`} {
		if json.Valid([]byte(text)) && !strings.Contains(text, `\u`) || !b.C.Source.PayloadIsJSON {
			payloads = append(payloads, text)
		}
	}
	return append(payloads, nil)
}

// badArrivalTimes adds a row with no arrival time, and one stamped years ahead.
func (b *builder) badArrivalTimes() {
	unstamped, future := b.onTime(), b.onTime()
	unstamped.Columns[b.C.Time.Arrival], unstamped.Readable = nil, unstamped.Arrival
	future.Readable, future.Arrival = future.Arrival, future.Arrival.AddDate(5, 0, 0)
}

func (b *builder) unknown() {
	e := b.onTime()
	if e.UnknownKey = true; b.C.Source.Payload == "" {
		b.Columns = []target.Column{{Name: rowmaker.UnknownName, Type: "string"}}
		e.Columns[rowmaker.UnknownName] = "new"
	}
}

// clockChanges returns the next changes of a zone's offset, up to a year ahead.
func (b *builder) clockChanges(zone *time.Location) (changes []time.Time) {
	for t := b.clock; len(changes) < 2; {
		if _, t = t.In(zone).ZoneBounds(); t.IsZero() || t.After(b.clock.AddDate(1, 0, 0)) {
			break
		}
		changes = append(changes, t.UTC())
	}
	return changes
}

func (b *builder) midnights() {
	zone := b.C.Time.Zone
	instants := append(b.clockChanges(zone), b.clock)
	if local := b.C.Time.Event.Zone; local != nil {
		instants = append(instants, b.clockChanges(local)...)
	}
	slices.SortFunc(instants, time.Time.Compare)
	for _, instant := range slices.CompactFunc(instants, time.Time.Equal) {
		first, next := b.Date(instant).Start(zone), (b.Date(instant) + 1).Start(zone)
		for _, t := range []time.Time{
			first.Add(-time.Microsecond), first, instant.Add(-30 * time.Minute), instant.Add(30 * time.Minute), next.Add(-time.Microsecond), next,
		} {
			b.Happened(b.onTime(), t).Arrival = t
		}
		if starts := b.C.Time.DayStarts; starts > 0 {
			year, month, day := first.Add(12 * time.Hour).In(zone).Date()
			edge := time.Date(year, month, day, 0, 0, 0, int(starts), zone)
			for _, t := range []time.Time{edge.Add(-time.Microsecond), edge} {
				b.Happened(b.onTime(), t).Arrival = t
			}
		}
		b.clock = next.Add(-time.Microsecond)
		run := b.run()
		run.SkipTests, run.Vars[scenario.AllowHistoryLoss] = true, b.C.Source.Retention > 0
		b.clock = next
	}
	b.lookalikes(b.events[len(b.events)-2])
	b.lookalikes(b.onTime())
	b.beyondFloats()
	b.run()
}

// crashes stops the build at each model in turn, and lets rows arrive before the next.
func (b *builder) crashes() {
	b.several()
	lone := b.late(9)
	b.run().Fail = b.models[len(b.models)/2:][:1]
	for i, model := range b.models {
		if scenario.IsView(b.C, model) {
			continue
		}
		// Partials that lack a whole date are stopped by another guard, so these lack part of one.
		if _, partials := b.dayModels(); !slices.Contains(partials, model) {
			b.wait(1)
		}
		b.several()
		b.redeliver(b.earlier())
		b.run().Fail = []string{model}
		// What comes after it is built regardless, as by a job of its own.
		if later := b.models[i+1:]; len(later) > 0 {
			b.run().Select = later
		}
		b.run().SkipTests = true
		if b.C.Model(model) != nil {
			// Where keys can move, a day empties while the hook that clears it fails.
			b.remove(lone)
			lone = b.late(12 + 2*i)
			b.run().FailHooks = []string{model}
		}
	}
	b.run().SkipTests = true
	b.onTime()
	b.run().Select = b.models[len(b.models)-1:]
	b.run().Empty = true
	b.run()
}

func (b *builder) repairs() {
	b.several()
	erased, alone := b.onTime(), b.late(6)
	b.wait(1)
	copied, oldest := b.onTime(), b.late(9)
	b.redeliver(erased)
	b.wait(2)
	b.run().SkipTests = true
	b.erase(erased)
	b.erase(alone)
	b.backdate(b.late(3), 3)
	b.backdate(b.redeliver(copied), 3)
	if recheck := b.C.Time.Recheck; recheck > 0 {
		// One row is on the first date that is compared, and one on the date before.
		const longAgo = 400
		for _, days := range []int{min(recheck, longAgo), min(recheck, longAgo) + 1} {
			b.backdate(b.late(days), days)
		}
	}
	b.run()
	crashed := b.run()
	crashed.Vars[scenario.RereadDays], crashed.Fail = 4, []string{b.relation(contract.Ledger)}
	b.run()
	b.late(2)
	b.run().Vars = scenario.Vars{scenario.RebuildFrom: b.today() - 4, scenario.RebuildTo: b.today() - 3}
	b.Runs[len(b.Runs)-1].SkipTests = true
	b.onTime()
	b.runAfter().FullRefresh = true
	b.erase(oldest) // a model may drop a day of its own, though that is before any arrival
	b.runAfter().FullRefresh = true
}

func (b *builder) lookback() {
	vars := scenario.Vars{scenario.LookbackDays: 2}
	days := 2
	for _, m := range b.C.Models {
		if m.Lookback != nil {
			vars, days = scenario.Vars{}, *m.Lookback
		}
	}
	b.several()
	corrected := b.late(days + 4)
	b.late(days + 1)
	replaced := b.late(days + 7)
	run := b.run()
	run.Vars, run.SkipTests = vars, true
	b.wait(1)
	// A day that loses a row cannot wait, though all that it gains is late.
	b.remove(replaced)
	share(b.onTime(), replaced, b.C.Time.Event)
	for _, late := range []int{days, days + 1, days + 2, days + 3} {
		b.late(late)
	}
	b.move(corrected, days+12)
	b.run().Vars = vars
	// An outage makes no row late.
	b.onTime()
	rebuilt := b.today() - contract.Day(days) - 2
	b.wait(days + 2)
	run = b.run()
	run.Vars, run.SkipTests = scenario.Vars{scenario.LookbackDays: days, scenario.RebuildFrom: rebuilt, scenario.RebuildTo: rebuilt}, true
	b.run().Vars[scenario.LookbackDays] = days + 30
}

func (b *builder) grain() {
	var per []*contract.Field
	for _, f := range b.C.Fields {
		per = append(per, f.Per...)
	}
	if len(per)+len(b.C.Grain.Unique) == 0 {
		return
	}
	first, old := b.late(1), b.onTime()
	share(b.onTime(), first, per...)
	// The heir to an amount is on a day on which nothing else happens.
	owner := b.late(1)
	share(b.late(6), owner, per...)
	b.run().SkipTests = true
	b.remove(owner)
	b.run().SkipTests = true
	b.wait(1)
	share(b.late(3), first, per...)
	b.remove(first)
	b.run()
	b.wait(b.C.Reconcile.Days)
	repeat := share(b.onTime(), old, b.C.Grain.Unique...)
	b.run().SkipTests = true
	b.wait(b.C.Reconcile.Days)
	breaker := share(b.onTime(), repeat, b.C.Grain.Unique...)
	b.run()
	b.wait(1)
	b.remove(breaker)
	b.run().SkipTests = true
}

// dates returns the arrival dates at which the contract's rules change.
func (b *builder) dates() []contract.Day {
	dates := slices.Clone(b.C.OnViolation.Waived)
	for _, f := range b.C.Fields {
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

func (b *builder) namedDates() {
	dates := b.dates()
	for _, date := range dates {
		midnight := date.Start(b.C.Time.Zone)
		for _, arrival := range []time.Time{midnight.Add(-time.Microsecond), midnight} {
			at := func() *rowmaker.Event {
				e := b.Happened(b.onTime(), arrival)
				e.Arrival = arrival
				return e
			}
			at().FormerNames = true
			for _, f := range b.C.Fields {
				if f.Since != nil {
					for _, raw := range b.Awkward(f, date-1) {
						at().Raws[f] = raw
					}
				}
			}
			if arrival.Equal(midnight) {
				b.spoil(at())
			}
		}
	}
	if len(dates) > 0 {
		b.startOn(dates[len(dates)-1] - 1)
		b.run().SkipTests = true
		b.wait(1)
		b.run()
	}
}

func (b *builder) expiry() {
	if keepFor := b.C.OnViolation.KeepFor; keepFor > 0 {
		b.spoil(b.onTime())
		for _, days := range []int{0, keepFor, 1} {
			b.wait(days)
			b.run().SkipTests = true
		}
	}
	retention := int(b.C.Source.Retention / rowmaker.Day)
	if retention == 0 {
		return
	}
	b.several()
	for range 3 {
		b.run().SkipTests = true
		b.wait(max(1, retention/2))
		b.onTime()
	}
	b.late(3 * max(1, retention/2))
	// A reread finds a row on the first unexpired date, and must leave the date before it alone.
	edge := b.Date(b.clock.Add(b.C.Time.Safety-b.C.Source.Retention)) + 1
	for _, arrival := range []time.Time{edge.Start(b.C.Time.Zone).Add(-time.Microsecond), edge.Start(b.C.Time.Zone)} {
		e := b.Happened(b.onTime(), arrival)
		e.Readable, e.Arrival = e.Arrival.Add(b.C.Time.Safety), arrival
	}
	b.run().Vars[scenario.RereadDays] = 2 * retention
	b.run().FullRefresh = true
	empty := b.run()
	empty.FullRefresh, empty.Empty = true, true
	b.run().SkipTests = true
	allowed := b.run()
	allowed.FullRefresh, allowed.Vars[scenario.AllowHistoryLoss] = true, true
}

// momentOfExpiry has a full refresh, which is allowed until the very moment at which the first date expires.
func (b *builder) momentOfExpiry() {
	if b.C.Source.Retention <= rowmaker.Day {
		return
	}
	expires := b.today().Start(b.C.Time.Zone).Add(b.C.Source.Retention - b.C.Time.Safety)
	b.onTime()
	b.runAfter()
	for _, cutoff := range []time.Time{expires.Add(-time.Microsecond), expires} {
		b.clock = cutoff
		b.runAfter().FullRefresh = true
	}
	// A source that has pruned its last row is not an emptied one.
	b.clock = b.clock.Add(23 * time.Hour)
	b.runAfter()
	b.runAfter()
}

// droppedIntake loses a pruned date with the intake's table, which only the ledger can notice.
// When the ledger goes too, only the models can.
func (b *builder) droppedIntake() {
	drop := func(role contract.Role) scenario.Damage {
		return scenario.Damage{Kind: target.Drop, Table: b.relation(role)}
	}
	events := b.fiveDates()
	b.runAfter()
	b.erase(events[2]) // which is no pruning
	b.runAfter(drop(contract.Intake))
	b.wait(int(b.C.Source.Retention / rowmaker.Day))
	b.onTime()
	b.runAfter(drop(contract.Intake)).PrunedBefore = b.Date(events[1].Arrival).Start(b.C.Time.Zone)
	b.runAfter().Repair = true
	b.wait(1)
	last := b.onTime()
	b.runAfter(drop(contract.Intake), drop(contract.Ledger)).PrunedBefore = last.Arrival
	b.runAfter().FullRefresh = true
	b.runAfter().Repair = true
}

func (b *builder) recentDays() {
	for range 4 {
		b.wait(1)
		b.late(1)
		b.redeliver(b.earlier())
	}
	b.run().Vars[scenario.RecentDays] = 1
	b.wait(1)
	b.onTime()
	run := b.run()
	run.Vars, run.SkipTests = scenario.Vars{scenario.RecentDays: 1, scenario.RereadDays: 10}, true
	b.run().SkipTests = true
}

func (b *builder) batches() {
	var consumers []string
	batches := b.C.ModelsOfKind(contract.Batch)
	if len(batches) == 0 {
		return
	}
	for _, m := range b.C.Models {
		consumers = append(consumers, m.Consumers[:min(1, len(m.Consumers))]...)
	}
	start := b.clock
	b.several()
	first, second := b.events[0], b.events[1]
	b.run()
	b.run()
	b.correct(first)
	b.onTime()
	b.run().Fail = consumers
	middle := b.remove(second).Arrival
	b.run()
	b.move(first, 1)
	b.run().Vars[scenario.BatchDate] = b.today()
	b.run().Vars = scenario.Vars{scenario.BatchFrom: start, scenario.BatchTo: middle}
	b.run().Vars = scenario.Vars{scenario.BatchFrom: middle, scenario.BatchTo: b.clock}
	for _, vars := range []scenario.Vars{
		{scenario.BatchFrom: middle}, {scenario.BatchTo: middle}, {scenario.BatchFrom: middle, scenario.BatchTo: middle},
		{scenario.BatchDate: b.today(), scenario.BatchFrom: middle}, {scenario.BatchDate: b.today(), scenario.BatchTo: middle},
	} {
		run := b.run()
		run.Vars, run.Select = vars, []string{batches[0].Name}
	}
	// The only row of a batch is erased, and the next has none to put in its place.
	b.run()
	b.wait(1)
	only := b.onTime()
	b.run()
	b.erase(only)
	b.run()
	for i := range b.Runs {
		b.Runs[i].SkipTests = true
	}
	b.run()
}
