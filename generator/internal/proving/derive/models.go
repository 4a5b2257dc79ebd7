package derive

import (
	"math"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// like adds a new key that has another event's values of some fields, and of those that they are worked out from.
func (b *builder) like(other *rowmaker.Event, fields ...*contract.Field) *rowmaker.Event {
	return share(b.onTime(), other, slices.DeleteFunc(contract.Closure(fields...), func(f *contract.Field) bool {
		isWholeKey := len(b.C.Grain.Key) == 1 && b.C.Grain.Key[0] == f
		return f.Expr != nil || b.IsTime(f) || isWholeKey || slices.Contains(b.C.Grain.Unique, f)
	})...)
}

// periods puts rows on both sides of the edges of each period, window and as_of,
// and then sends a late row, which must recompute its own figures and no others.
func (b *builder) periods() {
	var models, reported []*contract.Model
	for _, m := range b.C.Models {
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
		b.waitForLimit(reported[0])
	}
	firstRows := map[*contract.Model]*rowmaker.Event{}
	// at adds a row to the group of a model's first one, at or just before the start of a day.
	at := func(m *contract.Model, date contract.Day, offset time.Duration) *rowmaker.Event {
		e, t := b.like(firstRows[m], slices.Concat(m.By, m.Where.Fields())...), date.Start(b.C.Time.Zone).Add(offset)
		if b.MayHappen(b.EventAt(t)) && !t.After(b.clock) {
			b.Happened(e, t)
		}
		return e
	}
	starts := map[*contract.Model]contract.Day{}
	for _, m := range models {
		firstRows[m] = b.Meet(b.onTime(), m.Where, true)
		first, last := b.lastClosedPeriod(m)
		if m.Window > 0 {
			first, last = b.today()-contract.Day(m.Window)-1, b.today()-2
		}
		for _, edge := range []contract.Day{first, last + 1} {
			at(m, edge, -time.Microsecond)
			at(m, edge, 0)
		}
		starts[m] = first
	}
	b.runAfter()
	for _, m := range models {
		at(m, starts[m], time.Hour)
	}
	var inTime []*rowmaker.Event
	for _, m := range reported {
		first, last := b.waitForLimit(m)
		midnight := (b.today() + 1).Start(b.C.Time.Zone)
		inTime = append(inTime, at(m, first, 0), at(m, last, 0))
		b.correct(inTime[len(inTime)-1])
		at(m, last, 0).Arrival = midnight.Add(-time.Microsecond)
		at(m, last, 0).Arrival = midnight
		b.clock = midnight
	}
	b.run()
	defer b.lastOfPeriod(models[0])
	if len(reported) == 0 {
		return
	}
	// None of this may move a figure that has been reported.
	for i, e := range inTime {
		[]func(*rowmaker.Event) *rowmaker.Event{b.remove, b.correct}[i%2](e)
	}
	b.runAfter()
	b.runAfter().FullRefresh = true
}

// closes sends the first row of a period after that has been closed, by a run other than the first.
func (b *builder) closes() {
	for _, m := range b.C.Models {
		if m.Close == nil {
			continue
		}
		b.onTime()
		b.runAfter()
		_, last := reference.PeriodOf(m, b.today())
		_, last = reference.PeriodOf(m, last+1)
		b.startOn(last + contract.Day(*m.Close) + 1)
		b.runAfter()
		b.Happened(b.Meet(b.onTime(), m.Where, false), last.Start(b.C.Time.Zone).Add(12*time.Hour))
		b.runAfter()
	}
}

// lastOfPeriod has a period whose only row is moved at once. It gets another on the last date
// before it is final, and one more on the next.
func (b *builder) lastOfPeriod(m *contract.Model) {
	b.wait(32)
	_, last := reference.PeriodOf(m, b.today())
	b.startOn(last)
	first := b.Meet(b.onTime(), m.Where, true)
	b.move(first, 40)
	b.runAfter()
	for _, days := range []int{b.C.Time.FinalAfter, 1} {
		b.wait(days)
		share(b.like(first, m.Where.Fields()...), first, b.C.Time.Event)
		b.run()
	}
}

// lastClosedPeriod returns a model's latest period whose last day is as_of days ago or more, or else before today.
func (b *builder) lastClosedPeriod(m *contract.Model) (first, last contract.Day) {
	daysAgo := contract.Day(1)
	if m.AsOf != nil {
		daysAgo = contract.Day(*m.AsOf)
	}
	next, _ := reference.PeriodOf(m, b.today()-daysAgo+1)
	return reference.PeriodOf(m, next-1)
}

// waitForLimit lets days pass until the last arrival date that counts for one of a model's periods, and returns that period.
func (b *builder) waitForLimit(m *contract.Model) (first, last contract.Day) {
	first, last = reference.PeriodOf(m, b.today()-contract.Day(*m.AsOf))
	if limit := last + contract.Day(*m.AsOf); limit > b.today() {
		b.startOn(limit)
	}
	return first, last
}

// versions gives a key of each history a life that unfolds over the next four days.
func (b *builder) versions() {
	for _, m := range b.C.ModelsOfKind(contract.History) {
		first := b.Meet(b.late(2), m.Where, false)
		next := func(e *rowmaker.Event, startsLater time.Duration) *rowmaker.Event {
			version := b.Meet(b.correct(e), m.Where, false)
			share(version, e, b.C.Grain.Key...)
			if f := m.ValidFrom; f != nil && !slices.Contains(b.C.Delivery.Sequence, f) && !slices.Contains(b.C.Grain.Key, f) {
				if start, ok := first.Values[f].(time.Time); ok && b.Allows(f, start.Add(startsLater)) {
					version.Values[f] = start.Add(startsLater)
				}
			}
			return version
		}
		arrivesIn := func(days time.Duration, e *rowmaker.Event) *rowmaker.Event {
			e.Arrival = e.Arrival.Add(days * rowmaker.Day)
			return e
		}
		// The second version arrives after the third, which claims to start before it.
		second := arrivesIn(1, next(first, 2*time.Hour))
		third := next(second, time.Hour)
		arrivesIn(1, b.redeliver(third))
		arrivesIn(1, b.redeliver(third))
		// Without a sequence, a return to the first values is a version of its own.
		arrivesIn(3, b.redeliver(first))
		moved := arrivesIn(3, b.move(third, 1))
		marker := arrivesIn(3, b.remove(moved))
		arrivesIn(4, b.redeliver(marker))
		recreated := arrivesIn(4, next(marker, 3*time.Hour))
		share(recreated, first, b.C.Time.Event)
	}
}

// overflows reports whether a row makes an expression overflow by itself, under any of the rules.
func (b *builder) overflows(row *rowrules.Row, states []*reference.Rules) bool {
	hasExpression := func(m *contract.Measure) bool { return m.Expr != nil }
	return slices.ContainsFunc(states, func(rules *reference.Rules) bool {
		rows := []*rowrules.Row{row}
		return rules.MayOverflow(rows) || slices.ContainsFunc(b.C.Models, func(m *contract.Model) bool {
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
func (b *builder) largestOperands() {
	for _, m := range b.C.Models {
		computed := slices.DeleteFunc(contract.Closure(b.C.UsedBy(m)...), func(f *contract.Field) bool { return f.Expr == nil })
		operands := slices.DeleteFunc(contract.Closure(computed...), func(f *contract.Field) bool {
			return f.IsDerived() || f.Type != contract.Integer && f.Type != contract.Decimal
		})
		if len(operands) == 0 {
			continue
		}
		e := b.Meet(b.onTime(), m.Where, false)
		for _, f := range operands {
			if e.Values[f] = b.largest(f, decimal.New(9, 17)); f.Type == contract.Integer {
				e.Values[f] = b.largest(f, decimal.NewFromInt(math.MaxInt64))
			}
		}
	}
}
