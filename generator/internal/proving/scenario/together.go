package scenario

import (
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// This file derives the scenarios that play a contract together with the other inputs of
// its kind: sql models. examples are the user's own scenarios, of any contract.

// DeriveTogether returns scenarios with late rows, a crash and a hold in each input in turn.
func DeriveTogether(c *contract.Contract, models []string, examples []*Scenario, seed uint64) (scenarios []*Scenario) {
	for _, theme := range []struct {
		name  string
		write func(*ensemble, []*contract.Model)
	}{{"late rows in each input", (*ensemble).lateRows}, {"a hold in each input", (*ensemble).holds}} {
		en := newEnsemble(c, models, examples, seed)
		if theme.write(en, c.ModelsOfKind(contract.SQL)); len(en.stories[0].Runs) > 0 {
			scenarios = append(scenarios, en.finish(fmt.Sprintf("%s (seed %d)", theme.name, seed)))
		}
	}
	return scenarios
}

// RandomTogether returns a scenario that mixes all that in every input. Its last run is complete.
func RandomTogether(c *contract.Contract, models []string, examples []*Scenario, seed uint64, runs int) *Scenario {
	en := newEnsemble(c, models, examples, seed)
	lead, lifts := en.stories[0], []func(*Run){}
	for i := range runs {
		for range 1 + lead.IntN(2) {
			lead.pass()
			for range lead.IntN(7) {
				en.sync()
				en.anyMove(pick(lead.Rand, en.stories...))
			}
		}
		if st := pick(lead.Rand, en.stories...); st.canHold() && lead.oneIn(4) {
			lifts = append(lifts, en.hold(st))
		}
		run := en.run()
		if len(lifts) > 0 && lead.oneIn(3) {
			lifts[0](run)
			lifts = lifts[1:]
		}
		if lead.oneIn(10) {
			run.Vars[pick(lead.Rand, RebuildFrom, RebuildTo)] = lead.today() - contract.Day(lead.IntN(5))
		}
		if run.SkipTests = i+1 < runs; run.SkipTests {
			en.anyFailure(run, i == 0)
		}
	}
	for _, st := range en.stories {
		st.anyFates()
	}
	return en.finish(fmt.Sprintf("random inputs (seed %d)", seed))
}

// anyMove adds a row or two to a story. Most new keys meet an earlier row of each input.
func (en *ensemble) anyMove(st *story) {
	earlier := map[*story][]*event{}
	for _, other := range en.stories {
		earlier[other] = other.events
	}
	st.anyMove(true, false)
	for _, e := range st.events[len(earlier[st]):] {
		for _, other := range en.stories {
			if len(earlier[other]) > 0 && !st.oneIn(4) {
				en.join(st, e, other, pick(st.Rand, earlier[other]...))
			}
		}
	}
}

func (en *ensemble) anyFailure(run *Run, first bool) {
	lead := en.stories[0]
	tables := slices.DeleteFunc(slices.Clone(lead.models), func(model string) bool {
		return slices.ContainsFunc(en.stories, func(st *story) bool { return isView(st.c, model) })
	})
	switch choice := lead.IntN(12); {
	case choice < 3:
		run.Fail = []string{pick(lead.Rand, tables...)}
	case choice < 5:
		run.FailHooks = []string{pick(lead.Rand, tables...)}
	case choice < 6 && !first:
		run.Select = []string{pick(lead.Rand, tables...)}
	}
}

// meeting adds a new row to every input, all joined to each other, with the events at some times.
func (en *ensemble) meeting(timeOf func(*story) time.Time) (events []*event) {
	for i, st := range en.stories {
		en.sync()
		events = append(events, st.happened(st.onTime(), timeOf(st)))
		// A key is new in its own input, so the others take its value and not the reverse.
		for j, other := range en.stories[:i] {
			key := share(&event{values: Values{}}, events[i], st.c.Grain.Key...)
			en.join(st, events[i], other, events[j])
			en.join(other, events[j], st, key)
			share(events[i], key, st.c.Grain.Key...)
		}
	}
	return events
}

// sibling adds a row that differs from an earlier one only in its key and its time.
func (st *story) sibling(e *event, t time.Time) {
	shared := slices.DeleteFunc(st.joinable(), func(f *contract.Field) bool {
		return slices.Contains(st.c.Grain.Unique, f) || f == st.c.Grain.Key[len(st.c.Grain.Key)-1]
	})
	st.happened(share(st.onTime(), e, shared...), t)
}

func (en *ensemble) daysAgo(days int) func(*story) time.Time {
	t := en.sync().Add(-time.Duration(days)*day - time.Minute)
	return func(*story) time.Time { return t }
}

func (en *ensemble) lateRows(selects []*contract.Model) {
	old, recent := en.meeting(en.daysAgo(6)), en.meeting(en.daysAgo(1))
	en.run().SkipTests = true
	for i, st := range en.stories {
		st.wait(1)
		st.sibling(old[i], en.daysAgo(6)(st)) // the first input's is on the very next day, where reaches overlap
		st.sibling(old[i], en.daysAgo(5)(st))
		st.sibling(old[i], en.daysAgo(0)(st))
		st.late(40)
		st.move(recent[i], 3)
		if i == 0 {
			en.run().Fail = []string{selects[0].StoredName()}
		}
		// Each input's changes get a run of their own, or another's could hide a day that was missed.
		en.run().SkipTests = true
	}
	// A run with nothing new recomputes nothing, though some days are empty.
	en.run().SkipTests = true
	for i, st := range en.stories {
		st.remove(recent[i])
		if len(st.c.Lookups) > 0 {
			field := pick(st.Rand, st.lookedUpFields()...)
			old[i].fate = &fate{changed: en.sync(), changes: Values{field: st.anyValue(field)}}
		}
	}
	en.run()
}

// hold starts a hold in one input on a date of its own, and returns what lifts it in a later run.
func (en *ensemble) hold(st *story) (lift func(*Run)) {
	en.sync()
	st.wait(1)
	from, rows := len(st.events), max(st.c.OnViolation.MinRows, 20)
	for range rows {
		e := st.spoil(st.onTime())
		if amount := st.c.OnViolation.HoldAmount; amount != nil {
			e.values[amount.Field] = st.largest(amount.Field, decimal.New(1, 6))
		}
	}
	spoiled := slices.Clone(st.events[from:])
	return func(run *Run) {
		for _, e := range spoiled {
			e.erased = run.At
		}
		days, _ := run.Vars[RereadDays].(int)
		run.Vars[RereadDays] = max(days, int(st.date(run.At)-st.date(spoiled[0].arrival))+1)
	}
}

func (en *ensemble) holds([]*contract.Model) {
	const mostRows = 1000
	for _, st := range en.stories {
		if !st.canHold() || st.c.OnViolation.MinRows > mostRows {
			continue
		}
		before := en.meeting(en.daysAgo(1))
		lift := en.hold(st)
		// Neither a new row nor a correction is published, in any input.
		en.meeting(en.daysAgo(2))
		for i, other := range en.stories {
			other.move(before[i], 3)
		}
		en.run()
		en.meeting(en.daysAgo(0))
		run := en.run()
		run.SkipTests = true
		lift(run)
	}
}

// FarApart returns rows that are joined across each reach of a model's inputs, across one
// day more, and across much more. They are for the select alone, and are not played.
func FarApart(c *contract.Contract, m *contract.Model, examples []*Scenario, seed uint64) *Scenario {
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

	en := newEnsemble(c, nil, examples, seed)
	zone := c.Time.Zone
	middle := en.stories[0].today() + contract.Day(distances[len(distances)-1])
	for _, distance := range distances {
		for _, side := range []contract.Day{-1, 1} {
			// The two rows are as close in time as their days allow, so a limit in minutes lets them meet.
			near, apart := middle.Start(zone).Add(5*time.Minute), (middle - contract.Day(distance) + 1).Start(zone).Add(-5*time.Minute)
			if side > 0 {
				near, apart = (middle + 1).Start(zone).Add(-5*time.Minute), (middle + contract.Day(distance)).Start(zone).Add(5*time.Minute)
			}
			for range rounds {
				for i, st := range en.stories {
					st.sibling(en.meeting(func(*story) time.Time { return near })[i], apart)
					if len(en.stories) > 1 {
						en.meeting(func(of *story) time.Time { return map[bool]time.Time{true: apart, false: near}[of == st] })
					}
				}
			}
		}
	}
	for _, st := range en.stories {
		for _, e := range st.events {
			e.arrival = st.dateOf(e.values[st.c.Time.Event]).Start(zone).Add(day - time.Minute)
		}
		st.clock = (middle + contract.Day(distances[len(distances)-1]+2)).Start(zone)
	}
	en.run()
	return en.finish(fmt.Sprintf("rows far apart (seed %d)", seed))
}
