package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// The moves and themes in this file put rows exactly at a figure of the contract
// and just beyond it. The evaluator, not the theme, says what must come of them.

// mostRows bounds the rows that a theme spends on one arrival date.
const mostRows = 2000

// crowd adds ordinary rows, so close together that they share an arrival date.
func (st *story) crowd(count int) (events []*event) {
	for range min(count, mostRows) {
		arrival := st.clock.Add(time.Second)
		e := st.happened(st.onTime(), arrival)
		e.arrival, st.clock = arrival, arrival
		events = append(events, e)
	}
	return events
}

// rowsAt returns the fewest quarantined rows, and rows in all, that make a share
// no greater than the limit, in such a way that one clean row fewer exceeds it.
// That is a share of exactly the limit, where a few hundred rows allow it.
func rowsAt(limit decimal.Decimal, atLeast int) (bad, all int) {
	const mostBad = 100
	if !limit.IsPositive() {
		return 0, atLeast
	}
	rowsFor := func(bad int) decimal.Decimal { return decimal.NewFromInt(int64(bad)).Div(limit) }
	least := max(1, int(limit.Mul(decimal.NewFromInt(int64(atLeast+1))).Ceil().IntPart()))
	for bad = least; bad < least+mostBad && rowsFor(bad).IntPart() <= mostRows; bad++ {
		if rowsFor(bad).IsInteger() {
			return bad, int(rowsFor(bad).IntPart())
		}
	}
	return least, int(rowsFor(least).Ceil().IntPart())
}

// quarantine adds rows, of which some break a rule.
func (st *story) quarantine(bad, all int) []*event {
	events := st.crowd(all)
	for _, e := range events[:min(bad, len(events))] {
		st.spoil(e)
	}
	return events
}

// justAbove gives today a quarantined share that one more clean row brings down to the limit.
func (st *story) justAbove(limit decimal.Decimal, atLeast int) {
	const manyRows = 150 // so that one of them is less than 1%
	if bad, all := rowsAt(limit, atLeast); bad > 0 {
		st.quarantine(bad, all-1)
	} else {
		st.quarantine(1, max(atLeast, manyRows))
	}
}

// weigh gives today a quarantined amount at the limit of hold_amount, and then as
// many of the field's smallest steps more. Its share of the rows holds nothing.
func (st *story) weigh(stepsOver int64) {
	rule := st.c.OnViolation
	f, limit := rule.HoldAmount.Field, rule.HoldAmount.Above
	count := max(rule.MinRows, 2)
	if rule.HoldAbove != nil {
		_, all := rowsAt(*rule.HoldAbove, count)
		count = max(count, all)
	}
	events := st.quarantine(1, count)
	var clean decimal.Decimal
	for _, e := range events[1:] {
		e.values[f] = st.largest(f, decimal.New(693, 3))
		clean = clean.Add(asDecimal(e.values[f]).Abs())
	}
	rest := decimal.New(1, 0).Sub(limit)
	if !rest.IsPositive() {
		return
	}
	places := int32(0)
	if f.Type == contract.Decimal && f.Round == nil {
		places = reference.Scale
	}
	weight, _ := clean.Mul(limit).QuoRem(rest, places)
	// A quarantined row weighs its absolute value, whatever the field's rules.
	events[0].raws[f] = st.form(f, asType(f, weight.Add(decimal.New(stepsOver, -places)).Neg()))
}

func asDecimal(value contract.Value) decimal.Decimal {
	number, _ := decimal.NewFromString(reference.Text(value)) // anything else weighs nothing
	return number
}

func asType(f *contract.Field, number decimal.Decimal) contract.Value {
	if f.Type == contract.Integer {
		return number.IntPart()
	}
	return number
}

// largest returns a number if it is valid for the field, and otherwise a valid one near its limit.
func (st *story) largest(f *contract.Field, wanted decimal.Decimal) contract.Value {
	for _, value := range []contract.Value{asType(f, wanted), step(f, f.Max, -1, true)} {
		if value != nil && len(st.rules.Breaches(f, value)) == 0 {
			return value
		}
	}
	return st.common(f)
}

func (st *story) holds() {
	if !st.canHold() {
		return
	}
	rule := st.c.OnViolation
	corrected := st.late(1)
	st.several()
	// Neither of these dates starts a hold.
	if rule.MinRows > 1 {
		st.wait(1)
		st.quarantine(rule.MinRows, rule.MinRows-1)
	}
	if rule.HoldAmount != nil {
		st.wait(1)
		st.weigh(0)
	}
	st.run().SkipTests = true
	// A date is just above each limit, until one more clean row lifts the hold.
	if rule.HoldAmount != nil {
		st.wait(1)
		st.weigh(1)
		st.run().SkipTests = true
		st.onTime().values[rule.HoldAmount.Field] = st.largest(rule.HoldAmount.Field, decimal.New(1, 6))
	}
	if rule.HoldAbove != nil {
		st.wait(1)
		st.justAbove(*rule.HoldAbove, rule.MinRows)
		st.run()
		st.correct(corrected)
	}
	st.run().SkipTests = true
	// A date with just enough rows starts a hold that outlasts a clean day.
	st.wait(1)
	for _, e := range st.quarantine(rule.MinRows, rule.MinRows) {
		if amount := rule.HoldAmount; amount != nil {
			e.values[amount.Field] = st.largest(amount.Field, decimal.New(1, 6))
		}
	}
	st.wait(1)
	st.move(corrected, 0)
	st.several()
	st.remove(st.events[1])
	st.run()
	st.wait(1)
	st.quarantine(rule.MinRows, rule.MinRows)
	refresh := st.run()
	refresh.FullRefresh, refresh.SkipTests = true, true
}

// testLimits gives each test that has a window or a threshold a reason to fire
// that is just good enough, and one that is just not.
func (st *story) testLimits() {
	c := st.c
	oldest, settled := st.onTime(), st.late(c.Time.FinalAfter+2)
	st.wait(1)
	// This date is the first recent one in the first run, and too old in the second.
	suspects := st.today()
	st.spoil(st.onTime())
	st.late(c.Time.FinalAfter + 1)
	st.tie(st.onTime())
	st.lateBy(c.Time.LateWithin + st.tick())
	if c.Source.Payload != "" {
		st.unknown()
	}
	st.wait(1)
	st.justAbove(c.OnViolation.WarnAbove, 0)
	st.wait(1)
	st.quarantine(rowsAt(c.OnViolation.WarnAbove, 0))
	st.startOn(max(st.today()+1, suspects+contract.Day(c.Reconcile.Days)))
	st.lateBy(c.Time.LateWithin)
	st.late(c.Time.FinalAfter)
	st.stampedAhead(st.run().At, c.Time.Safety)

	// A row turns up on an old date, which only the count of all rows shows.
	st.wait(1)
	st.correct(settled) // in a mutable source, an ordinary update to a final day
	extra := st.onTime()
	st.backdate(extra, int(st.today()-suspects))
	st.stampedAhead(st.run().At, c.Time.Safety+time.Microsecond)

	// The count is right again, and only the checksum of the oldest date is not.
	st.wait(1)
	st.erase(extra)
	st.erase(oldest)
	st.backdate(st.onTime(), int(st.today()-suspects)+1)
	// Drift on the first recent date may reach further back, so its repair must too.
	st.backdate(st.onTime(), c.Reconcile.Days)
	st.run().Vars[FullHistory] = true

	if c.Time.MaxSilence > 0 {
		last := st.onTime().arrival
		for _, beyond := range []time.Duration{-time.Microsecond, time.Microsecond} {
			st.clock = last.Add(c.Time.MaxSilence + beyond)
			st.run()
		}
	}
}

// tick returns the smallest step of the event's time.
func (st *story) tick() time.Duration {
	if st.c.Time.Event.Type == contract.Date {
		return day
	}
	return max(st.c.Time.Event.Epoch, time.Microsecond)
}

// lateBy adds a row that arrives exactly so long after its event. An event that is a date counts from its end.
func (st *story) lateBy(lateness time.Duration) {
	e := st.onTime()
	if st.c.Time.Event.Type == contract.Date {
		lateness = lateness.Truncate(day) + day
	}
	e.arrival = e.arrival.Truncate(time.Second)
	st.happened(e, e.arrival.Add(-lateness))
}

// stampedAhead adds a row that a run can read, though its stamp is still to come.
func (st *story) stampedAhead(now time.Time, ahead time.Duration) {
	e := st.onTime()
	e.readable, e.arrival = now, now.Add(ahead)
}

// lookalikes adds rows that a careless comparison would take for copies of one
// another, or would put into one group: they differ in a single field of a key, or
// only in the case of a text or by a space after it.
func (st *story) lookalikes(original *event) {
	c := st.c
	groups := [][]*contract.Field{c.Grain.Key, c.Grain.Unique}
	for _, m := range c.Models {
		groups = append(groups, m.By)
		for _, measure := range m.Measures {
			if measure.Agg == contract.CountDistinct {
				groups = append(groups, []*contract.Field{measure.Field})
			}
		}
	}
	for _, f := range c.Fields {
		groups = append(groups, f.Per)
	}
	for _, group := range groups {
		group = slices.DeleteFunc(contract.Closure(group...), func(f *contract.Field) bool { return f.IsDerived() || st.isTime(f) })
		for _, f := range group {
			variants := []contract.Value{st.fresh(f)}
			if text, ok := original.values[f].(string); ok && f.Type == contract.String {
				variants = append(variants, strings.ToUpper(text), strings.ToLower(text), text+" ")
			}
			for _, variant := range variants {
				if variant != nil && reference.Compare(variant, original.values[f]) != 0 && len(st.rules.Breaches(f, variant)) == 0 {
					share(share(st.onTime(), original, c.Time.Event), original, group...).values[f] = variant
				}
			}
		}
	}
}

// beyondFloats adds to each measure an amount with more digits than a float keeps.
func (st *story) beyondFloats() {
	for _, m := range st.c.Models {
		for _, measure := range m.Measures {
			for _, f := range contract.Closure(measure.Field) {
				if (f.Type == contract.Integer || f.Type == contract.Decimal) && !f.IsDerived() && !slices.Contains(st.c.Grain.Key, f) {
					e := st.meet(st.onTime(), slices.Concat(m.Where, measure.Where), false)
					e.values[f] = st.largest(f, decimal.RequireFromString("123456789012345677.123456789"))
				}
			}
		}
	}
}

// furthestTolerated returns the greatest figure of the other system that agrees with ours.
func furthestTolerated(against *contract.Against, ours decimal.Decimal) decimal.Decimal {
	if !against.Relative {
		return ours.Add(against.Tolerance)
	}
	divisor := decimal.New(1, 0).Sub(against.Tolerance.Mul(decimal.NewFromInt(int64(ours.Sign()))))
	if !divisor.IsPositive() {
		return ours
	}
	return ours.DivRound(divisor, 2*reference.Scale).RoundFloor(reference.Scale)
}
