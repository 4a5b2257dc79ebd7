package derive

import (
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// This file derives the scenarios that play a contract together with the other inputs of
// its kind: sql models. examples are the user's own scenarios, of any contract.

// WithSelects returns scenarios with late rows, a crash and a hold in each input in turn.
func WithSelects(c *contract.Contract, models []string, examples []*scenario.Scenario, seed uint64) (scenarios []*scenario.Scenario) {
	for _, theme := range []struct {
		name  string
		write func(*inputBuilders, []*contract.Model)
	}{{"late rows in each input", (*inputBuilders).lateRows}, {"a hold in each input", (*inputBuilders).holds}} {
		ib := newInputBuilders(c, models, examples, seed)
		if theme.write(ib, c.ModelsOfKind(contract.SQL)); len(ib.builders[0].Runs) > 0 {
			scenarios = append(scenarios, ib.finish(fmt.Sprintf("%s (seed %d)", theme.name, seed)))
		}
	}
	return scenarios
}

// RandomWithSelects returns a scenario that mixes all that in every input. Its last run is complete.
func RandomWithSelects(c *contract.Contract, models []string, examples []*scenario.Scenario, seed uint64, runs int) *scenario.Scenario {
	ib := newInputBuilders(c, models, examples, seed)
	lead, lifts := ib.builders[0], []func(*scenario.Run){}
	for i := range runs {
		for range 1 + lead.IntN(2) {
			lead.pass()
			for range lead.IntN(7) {
				ib.sync()
				ib.anyMove(rowmaker.Pick(lead.Rand, ib.builders...))
			}
		}
		if b := rowmaker.Pick(lead.Rand, ib.builders...); b.canHold() && lead.OneIn(4) {
			lifts = append(lifts, ib.hold(b))
		}
		run := ib.run()
		if len(lifts) > 0 && lead.OneIn(3) {
			lifts[0](run)
			lifts = lifts[1:]
		}
		if lead.OneIn(10) {
			run.Vars[rowmaker.Pick(lead.Rand, scenario.RebuildFrom, scenario.RebuildTo)] = lead.today() - contract.Day(lead.IntN(5))
		}
		if run.SkipTests = i+1 < runs; run.SkipTests {
			ib.anyFailure(run, i == 0)
		}
	}
	for _, b := range ib.builders {
		b.anyFates()
	}
	return ib.finish(fmt.Sprintf("random inputs (seed %d)", seed))
}

// anyMove adds a row or two to a builder. Most new keys meet an earlier row of each input.
func (ib *inputBuilders) anyMove(b *builder) {
	earlier := map[*builder][]*rowmaker.Event{}
	for _, other := range ib.builders {
		earlier[other] = other.events
	}
	b.anyMove(true, false)
	for _, e := range b.events[len(earlier[b]):] {
		for _, other := range ib.builders {
			if len(earlier[other]) > 0 && !b.OneIn(4) {
				ib.join(b, e, other, rowmaker.Pick(b.Rand, earlier[other]...))
			}
		}
	}
}

func (ib *inputBuilders) anyFailure(run *scenario.Run, first bool) {
	lead := ib.builders[0]
	tables := slices.DeleteFunc(slices.Clone(lead.models), func(model string) bool {
		return slices.ContainsFunc(ib.builders, func(b *builder) bool { return scenario.IsView(b.C, model) })
	})
	switch choice := lead.IntN(12); {
	case choice < 3:
		run.Fail = []string{rowmaker.Pick(lead.Rand, tables...)}
	case choice < 5:
		run.FailHooks = []string{rowmaker.Pick(lead.Rand, tables...)}
	case choice < 6 && !first:
		run.Select = []string{rowmaker.Pick(lead.Rand, tables...)}
	}
}

// meeting adds a new row to every input, all joined to each other, with the events at some times.
func (ib *inputBuilders) meeting(timeOf func(*builder) time.Time) (events []*rowmaker.Event) {
	for i, b := range ib.builders {
		ib.sync()
		events = append(events, b.Happened(b.onTime(), timeOf(b)))
		// A key is new in its own input, so the others take its value and not the reverse.
		for j, other := range ib.builders[:i] {
			key := share(&rowmaker.Event{Values: rowmaker.Values{}}, events[i], b.C.Grain.Key...)
			ib.join(b, events[i], other, events[j])
			ib.join(other, events[j], b, key)
			share(events[i], key, b.C.Grain.Key...)
		}
	}
	return events
}

// sibling adds a row that differs from an earlier one only in its key and its time.
func (b *builder) sibling(e *rowmaker.Event, t time.Time) {
	shared := slices.DeleteFunc(b.joinable(), func(f *contract.Field) bool {
		return slices.Contains(b.C.Grain.Unique, f) || f == b.C.Grain.Key[len(b.C.Grain.Key)-1]
	})
	b.Happened(share(b.onTime(), e, shared...), t)
}

func (ib *inputBuilders) daysAgo(days int) func(*builder) time.Time {
	t := ib.sync().Add(-time.Duration(days)*rowmaker.Day - time.Minute)
	return func(*builder) time.Time { return t }
}

func (ib *inputBuilders) lateRows(selects []*contract.Model) {
	old, recent := ib.meeting(ib.daysAgo(6)), ib.meeting(ib.daysAgo(1))
	ib.run().SkipTests = true
	for i, b := range ib.builders {
		b.wait(1)
		b.sibling(old[i], ib.daysAgo(6)(b)) // the first input's is on the very next day, where reaches overlap
		b.sibling(old[i], ib.daysAgo(5)(b))
		b.sibling(old[i], ib.daysAgo(0)(b))
		b.late(40)
		b.move(recent[i], 3)
		if i == 0 {
			ib.run().Fail = []string{selects[0].StoredName()}
		}
		// Each input's changes get a run of their own, or another's could hide a day that was missed.
		ib.run().SkipTests = true
	}
	// A key comes and goes on a date that is still open.
	passing := ib.meeting(ib.daysAgo(20))
	ib.run().SkipTests = true
	for i, b := range ib.builders {
		b.erase(passing[i])
	}
	ib.run().SkipTests = true
	// A run with nothing new recomputes nothing, though some days are empty.
	ib.run().SkipTests = true
	for i, b := range ib.builders {
		b.remove(recent[i])
		if len(b.C.Lookups) > 0 {
			field := rowmaker.Pick(b.Rand, b.lookedUpFields()...)
			old[i].MatchChange = &rowmaker.MatchChange{Changed: ib.sync(), Changes: rowmaker.Values{field: b.AnyValue(field)}}
		}
	}
	ib.run()
}

// hold starts a hold in one input on a date of its own, and returns what lifts it in a later run.
func (ib *inputBuilders) hold(b *builder) (lift func(*scenario.Run)) {
	ib.sync()
	b.wait(1)
	from, rows := len(b.events), max(b.C.OnViolation.MinRows, 20)
	for range rows {
		e := b.spoil(b.onTime())
		if amount := b.C.OnViolation.HoldAmount; amount != nil {
			e.Values[amount.Field] = b.largest(amount.Field, decimal.New(1, 6))
		}
	}
	spoiled := slices.Clone(b.events[from:])
	return func(run *scenario.Run) {
		for _, e := range spoiled {
			e.Erased = run.At
		}
		days, _ := run.Vars[scenario.RereadDays].(int)
		run.Vars[scenario.RereadDays] = max(days, int(b.Date(run.At)-b.Date(spoiled[0].Arrival))+1)
	}
}

func (ib *inputBuilders) holds([]*contract.Model) {
	const mostRows = 1000
	for _, b := range ib.builders {
		if !b.canHold() || b.C.OnViolation.MinRows > mostRows {
			continue
		}
		before := ib.meeting(ib.daysAgo(1))
		lift := ib.hold(b)
		// Neither a new row nor a correction is published, in any input.
		ib.meeting(ib.daysAgo(2))
		for i, other := range ib.builders {
			other.move(before[i], 3)
		}
		ib.run()
		ib.meeting(ib.daysAgo(0))
		run := ib.run()
		run.SkipTests = true
		lift(run)
	}
}

// FarApart returns rows that are joined across each reach of a model's inputs, across one
// day more, and across much more. They are for the select alone, and are not played.
func FarApart(c *contract.Contract, m *contract.Model, examples []*scenario.Scenario, seed uint64) *scenario.Scenario {
	const far, rounds = 100, 3
	distances := []int{0, 1, 2}
	for _, input := range m.Inputs {
		for _, reach := range []int{input.Before, input.After} {
			if reach != contract.AllDays {
				distances = append(distances, reach, reach+1, reach+2, 2*reach+far)
			}
		}
	}
	slices.Sort(distances)
	distances = slices.Compact(distances)

	ib := newInputBuilders(c, nil, examples, seed)
	zone := c.Time.Zone
	middle := ib.builders[0].today() + contract.Day(distances[len(distances)-1])
	for _, distance := range distances {
		for _, side := range []contract.Day{-1, 1} {
			// The two rows are as close in time as their days allow, so a limit in minutes lets them meet.
			near, apart := middle.Start(zone).Add(5*time.Minute), (middle - contract.Day(distance) + 1).Start(zone).Add(-5*time.Minute)
			if side > 0 {
				near, apart = (middle + 1).Start(zone).Add(-5*time.Minute), (middle + contract.Day(distance)).Start(zone).Add(5*time.Minute)
			}
			for range rounds {
				for i, b := range ib.builders {
					b.sibling(ib.meeting(func(*builder) time.Time { return near })[i], apart)
					if len(ib.builders) > 1 {
						ib.meeting(func(of *builder) time.Time { return map[bool]time.Time{true: apart, false: near}[of == b] })
					}
				}
			}
		}
	}
	for _, b := range ib.builders {
		for _, e := range b.events {
			e.Arrival = b.DateOf(e.Values[b.C.Time.Event]).Start(zone).Add(rowmaker.Day - time.Minute)
		}
		b.clock = (middle + contract.Day(distances[len(distances)-1]+2)).Start(zone)
	}
	ib.run()
	return ib.finish(fmt.Sprintf("rows far apart (seed %d)", seed))
}
