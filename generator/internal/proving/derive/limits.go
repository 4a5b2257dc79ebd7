package derive

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// The moves and themes in this file put rows exactly at a figure of the contract
// and just beyond it. The evaluator, not the theme, says what must come of them.

// mostRows bounds the rows that a theme spends on one arrival date.
const mostRows = 2000

// crowd adds ordinary rows, so close together that they share an arrival date.
func (b *builder) crowd(count int) (events []*rowmaker.Event) {
	for range min(count, mostRows) {
		arrival := b.clock.Add(time.Second)
		e := b.Happened(b.onTime(), arrival)
		e.Arrival, b.clock = arrival, arrival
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
func (b *builder) quarantine(bad, all int) []*rowmaker.Event {
	events := b.crowd(all)
	for _, e := range events[:min(bad, len(events))] {
		b.spoil(e)
	}
	return events
}

// justAbove gives today a quarantined share that one more clean row brings down to the limit.
func (b *builder) justAbove(limit decimal.Decimal, atLeast int) {
	const manyRows = 150 // so that one of them is less than 1%
	if bad, all := rowsAt(limit, atLeast); bad > 0 {
		b.quarantine(bad, all-1)
	} else {
		b.quarantine(1, max(atLeast, manyRows))
	}
}

// weigh gives today a quarantined amount at the limit of hold_amount, and then as
// many of the field's smallest steps more. Its share of the rows holds nothing.
func (b *builder) weigh(stepsOver int64) {
	rule := b.C.OnViolation
	f, limit := rule.HoldAmount.Field, rule.HoldAmount.Above
	count := max(rule.MinRows, 2)
	if rule.HoldAbove != nil {
		_, all := rowsAt(*rule.HoldAbove, count)
		count = max(count, all)
	}
	events := b.quarantine(1, count)
	var clean decimal.Decimal
	for _, e := range events[1:] {
		e.Values[f] = b.largest(f, decimal.New(693, 3))
		clean = clean.Add(asDecimal(e.Values[f]).Abs())
	}
	rest := decimal.New(1, 0).Sub(limit)
	if !rest.IsPositive() {
		return
	}
	places := int32(0)
	if f.Type == contract.Decimal && f.Round == nil {
		places = typed.Scale
	}
	weight, _ := clean.Mul(limit).QuoRem(rest, places)
	// A quarantined row weighs its absolute value, whatever the field's rules.
	events[0].Raws[f] = b.Form(f, asType(f, weight.Add(decimal.New(stepsOver, -places)).Neg()))
}

func asDecimal(value contract.Value) decimal.Decimal {
	number, _ := decimal.NewFromString(typed.Text(value)) // anything else weighs nothing
	return number
}

func asType(f *contract.Field, number decimal.Decimal) contract.Value {
	if f.Type == contract.Integer {
		return number.IntPart()
	}
	return number
}

// largest returns a number if it is valid for the field, and otherwise a valid one near its limit.
func (b *builder) largest(f *contract.Field, wanted decimal.Decimal) contract.Value {
	for _, value := range []contract.Value{asType(f, wanted), rowmaker.Step(f, f.Max, -1, true)} {
		if value != nil && len(b.Rules.Breaches(f, value)) == 0 {
			return value
		}
	}
	return b.Common(f)
}

func (b *builder) holds() {
	if !b.canHold() {
		return
	}
	rule := b.C.OnViolation
	corrected := b.late(1)
	b.several()
	// Neither of these dates starts a hold.
	if rule.MinRows > 1 {
		b.wait(1)
		b.quarantine(rule.MinRows, rule.MinRows-1)
	}
	if rule.HoldAmount != nil {
		b.wait(1)
		b.weigh(0)
	}
	b.run().SkipTests = true
	// A date is just above each limit, until one more clean row lifts the hold.
	if rule.HoldAmount != nil {
		b.wait(1)
		b.weigh(1)
		b.run().SkipTests = true
		b.onTime().Values[rule.HoldAmount.Field] = b.largest(rule.HoldAmount.Field, decimal.New(1, 6))
	}
	if rule.HoldAbove != nil {
		b.wait(1)
		b.justAbove(*rule.HoldAbove, rule.MinRows)
		b.run()
		b.correct(corrected)
	}
	b.run().SkipTests = true
	// A hold takes back what its date has published, and outlasts a clean day.
	b.wait(1)
	b.onTime()
	b.runAfter()
	for _, e := range b.quarantine(rule.MinRows, rule.MinRows) {
		if amount := rule.HoldAmount; amount != nil {
			e.Values[amount.Field] = b.largest(amount.Field, decimal.New(1, 6))
		}
	}
	b.wait(1)
	b.move(corrected, 0)
	b.several()
	b.remove(b.events[1])
	b.run()
	b.wait(1)
	b.quarantine(rule.MinRows, rule.MinRows)
	refresh := b.run()
	refresh.FullRefresh, refresh.SkipTests = true, true
}

// testLimits gives each test that has a window or a threshold a reason to fire
// that is just good enough, and one that is just not.
func (b *builder) testLimits() {
	c := b.C
	oldest, settled := b.onTime(), b.late(c.Time.FinalAfter+2)
	b.wait(1)
	// This date is the first recent one in the first run, and too old in the second.
	suspects := b.today()
	b.spoil(b.onTime())
	b.late(c.Time.FinalAfter + 1)
	b.tie(b.onTime())
	b.lateBy(c.Time.LateWithin + b.tick())
	if c.Source.Payload != "" {
		b.unknown()
	}
	b.wait(1)
	b.justAbove(c.OnViolation.WarnAbove, 0)
	b.wait(1)
	b.quarantine(rowsAt(c.OnViolation.WarnAbove, 0))
	b.startOn(max(b.today()+1, suspects+contract.Day(c.Reconcile.Days)))
	b.lateBy(c.Time.LateWithin)
	b.late(c.Time.FinalAfter)
	b.stampedAhead(b.run().At, c.Time.Safety)

	// A row turns up on an old date, which only the count of all rows shows.
	b.wait(1)
	b.correct(settled) // in a mutable source, an ordinary update to a final day
	extra := b.onTime()
	b.backdate(extra, int(b.today()-suspects))
	b.stampedAhead(b.run().At, c.Time.Safety+time.Microsecond)

	// The count is right again, and only the checksum of the oldest date is not.
	b.wait(1)
	b.erase(extra)
	b.erase(oldest)
	b.backdate(b.onTime(), int(b.today()-suspects)+1)
	// Drift on the first recent date may reach further back, so its repair must too.
	b.backdate(b.onTime(), c.Reconcile.Days)
	b.run().Vars[scenario.FullHistory] = true

	if c.Time.MaxSilence > 0 {
		last := b.onTime().Arrival
		for _, beyond := range []time.Duration{0, time.Microsecond} {
			b.clock = last.Add(c.Time.MaxSilence + beyond)
			b.run()
		}
	}
}

// tick returns the smallest step of the event's time.
func (b *builder) tick() time.Duration {
	if b.C.Time.Event.Type == contract.Date {
		return rowmaker.Day
	}
	return max(b.C.Time.Event.Epoch, time.Microsecond)
}

// lateBy adds a row that arrives exactly so long after its event. An event that is a date counts from its end.
func (b *builder) lateBy(lateness time.Duration) {
	e := b.onTime()
	if b.C.Time.Event.Type == contract.Date {
		lateness = lateness.Truncate(rowmaker.Day) + rowmaker.Day
	}
	e.Arrival = e.Arrival.Truncate(time.Second)
	b.Happened(e, e.Arrival.Add(-lateness))
}

// stampedAhead adds a row that a run can read, though its stamp is still to come.
func (b *builder) stampedAhead(now time.Time, ahead time.Duration) {
	e := b.onTime()
	e.Readable, e.Arrival = now, now.Add(ahead)
}

// lookalikes adds rows that a careless comparison would take for copies of one
// another, or would put into one group: they differ in a single field of a key, or
// only in the case of a text or by a space after it.
func (b *builder) lookalikes(original *rowmaker.Event) {
	c := b.C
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
		group = slices.DeleteFunc(contract.Closure(group...), func(f *contract.Field) bool { return f.IsDerived() || b.IsTime(f) })
		for _, f := range group {
			variants := []contract.Value{b.Fresh(f)}
			if text, ok := original.Values[f].(string); ok && f.Type == contract.String {
				variants = append(variants, strings.ToUpper(text), strings.ToLower(text), text+" ")
			}
			for _, variant := range variants {
				if variant != nil && typed.Compare(variant, original.Values[f]) != 0 && len(b.Rules.Breaches(f, variant)) == 0 {
					share(share(b.onTime(), original, c.Time.Event), original, group...).Values[f] = variant
				}
			}
		}
	}
}

// beyondFloats adds to each measure an amount with more digits than a float keeps.
func (b *builder) beyondFloats() {
	for _, m := range b.C.Models {
		for _, measure := range m.Measures {
			for _, f := range contract.Closure(measure.Field) {
				if (f.Type == contract.Integer || f.Type == contract.Decimal) && !f.IsDerived() && !slices.Contains(b.C.Grain.Key, f) {
					e := b.Meet(b.onTime(), slices.Concat(m.Where, measure.Where), false)
					e.Values[f] = b.largest(f, decimal.RequireFromString("123456789012345677.123456789"))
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
	return ours.DivRound(divisor, 2*typed.Scale).RoundFloor(typed.Scale)
}
