package scenario

import (
	"math"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// like adds a new key that has another event's values of some fields, and of those that they are worked out from.
func (st *story) like(other *event, fields ...*contract.Field) *event {
	return share(st.onTime(), other, slices.DeleteFunc(contract.Closure(fields...), func(f *contract.Field) bool {
		isWholeKey := len(st.c.Grain.Key) == 1 && st.c.Grain.Key[0] == f
		return f.Expr != nil || st.isTime(f) || isWholeKey || slices.Contains(st.c.Grain.Unique, f)
	})...)
}

// periods puts rows on both sides of the edges of each period, window and as_of,
// and then sends a late row, which must recompute its own figures and no others.
func (st *story) periods() {
	var models, reported []*contract.Model
	for _, m := range st.c.Models {
		if m.AsOf != nil {
			reported = append(reported, m)
		}
		if m.Period == contract.ByWeek || m.Period == contract.ByMonth || m.Window > 0 || m.AsOf != nil {
			models = append(models, m)
		}
	}
	if len(models) == 0 {
		return
	}
	if len(reported) > 0 {
		st.waitForLimit(reported[0])
	}
	firstRows := map[*contract.Model]*event{}
	// at adds a row to the group of a model's first one, at or just before the start of a day.
	at := func(m *contract.Model, date contract.Day, offset time.Duration) *event {
		e, t := st.like(firstRows[m], slices.Concat(m.By, m.Where.Fields())...), date.Start(st.c.Time.Zone).Add(offset)
		if st.mayHappen(st.eventAt(t)) && !t.After(st.clock) {
			st.happened(e, t)
		}
		return e
	}
	starts := map[*contract.Model]contract.Day{}
	for _, m := range models {
		firstRows[m] = st.meet(st.onTime(), m.Where, true)
		first, last := st.lastClosedPeriod(m)
		if m.Window > 0 {
			first, last = st.today()-contract.Day(m.Window)-1, st.today()-2
		}
		for _, edge := range []contract.Day{first, last + 1} {
			at(m, edge, -time.Microsecond)
			at(m, edge, 0)
		}
		starts[m] = first
	}
	st.runAfter()
	for _, m := range models {
		at(m, starts[m], time.Hour)
	}
	var inTime []*event
	for _, m := range reported {
		first, last := st.waitForLimit(m)
		midnight := (st.today() + 1).Start(st.c.Time.Zone)
		inTime = append(inTime, at(m, first, 0), at(m, last, 0))
		st.correct(inTime[len(inTime)-1])
		at(m, last, 0).arrival = midnight.Add(-time.Microsecond)
		at(m, last, 0).arrival = midnight
		st.clock = midnight
	}
	st.run()
	if len(reported) == 0 {
		return
	}
	// None of this may move a figure that has been reported.
	for i, e := range inTime {
		[]func(*event) *event{st.remove, st.correct}[i%2](e)
	}
	st.runAfter()
	st.runAfter().FullRefresh = true
}

// lastClosedPeriod returns a model's latest period whose last day is as_of days ago or more, or else before today.
func (st *story) lastClosedPeriod(m *contract.Model) (first, last contract.Day) {
	daysAgo := contract.Day(1)
	if m.AsOf != nil {
		daysAgo = contract.Day(*m.AsOf)
	}
	next, _ := reference.PeriodOf(m, st.today()-daysAgo+1)
	return reference.PeriodOf(m, next-1)
}

// waitForLimit lets days pass until the last arrival date that counts for one of a model's periods, and returns that period.
func (st *story) waitForLimit(m *contract.Model) (first, last contract.Day) {
	first, last = reference.PeriodOf(m, st.today()-contract.Day(*m.AsOf))
	if limit := last + contract.Day(*m.AsOf); limit > st.today() {
		st.startOn(limit)
	}
	return first, last
}

// versions gives a key of each history a life that unfolds over the next four days.
func (st *story) versions() {
	for _, m := range st.c.ModelsOfKind(contract.History) {
		first := st.meet(st.late(2), m.Where, false)
		next := func(e *event, startsLater time.Duration) *event {
			version := st.meet(st.correct(e), m.Where, false)
			share(version, e, st.c.Grain.Key...)
			if f := m.ValidFrom; f != nil && !slices.Contains(st.c.Delivery.Sequence, f) && !slices.Contains(st.c.Grain.Key, f) {
				if start, ok := first.values[f].(time.Time); ok && st.allows(f, start.Add(startsLater)) {
					version.values[f] = start.Add(startsLater)
				}
			}
			return version
		}
		arrivesIn := func(days time.Duration, e *event) *event {
			e.arrival = e.arrival.Add(days * day)
			return e
		}
		// The second version arrives after the third, which claims to start before it.
		second := arrivesIn(1, next(first, 2*time.Hour))
		third := next(second, time.Hour)
		arrivesIn(1, st.redeliver(third))
		arrivesIn(1, st.redeliver(third))
		// Without a sequence, a return to the first values is a version of its own.
		arrivesIn(3, st.redeliver(first))
		moved := arrivesIn(3, st.move(third, 1))
		marker := arrivesIn(3, st.remove(moved))
		arrivesIn(4, st.redeliver(marker))
		recreated := arrivesIn(4, next(marker, 3*time.Hour))
		share(recreated, first, st.c.Time.Event)
	}
}

// overflows reports whether a row makes an expression overflow by itself, under any of the rules.
func (st *story) overflows(row *reference.Row, states []*reference.Rules) bool {
	hasExpression := func(m *contract.Measure) bool { return m.Expr != nil }
	return slices.ContainsFunc(states, func(rules *reference.Rules) bool {
		rows := []*reference.Row{row}
		return rules.MayOverflow(rows) || slices.ContainsFunc(st.c.Models, func(m *contract.Model) bool {
			if !slices.ContainsFunc(m.Measures, hasExpression) {
				return false
			}
			_, overflowed := rules.Rebuild(rows, row.Arrival).ModelOrOverflow(m)
			return overflowed != nil
		})
	})
}

// largestOperands adds a row for each model, in which every number that its
// computed fields rest on is as large as it may be. An overflow must then stop the run.
func (st *story) largestOperands() {
	for _, m := range st.c.Models {
		computed := slices.DeleteFunc(contract.Closure(st.c.UsedBy(m)...), func(f *contract.Field) bool { return f.Expr == nil })
		operands := slices.DeleteFunc(contract.Closure(computed...), func(f *contract.Field) bool {
			return f.IsDerived() || f.Type != contract.Integer && f.Type != contract.Decimal
		})
		if len(operands) == 0 {
			continue
		}
		e := st.meet(st.onTime(), m.Where, false)
		for _, f := range operands {
			if e.values[f] = st.largest(f, decimal.New(9, 17)); f.Type == contract.Integer {
				e.values[f] = st.largest(f, decimal.NewFromInt(math.MaxInt64))
			}
		}
	}
}
