package derive

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// builder writes a scenario from start to end: each move adds rows that arrive
// at its clock, and each run takes in what has arrived.
type builder struct {
	*rowmaker.Inventor
	scenario.Scenario
	models []string
	clock  time.Time
	events []*rowmaker.Event
	// lookupLosses befall the relations of the lookups.
	lookupLosses []lookupLoss
	// only is the kind of change that a random scenario makes to its past.
	only breach
	// endsInOverflow keeps the rows that overflow an expression, for one more run at the end.
	endsInOverflow bool
}

func newBuilder(c *contract.Contract, models []string, seed uint64) *builder {
	b := &builder{Inventor: rowmaker.NewInventor(c, seed), models: models}
	b.Lookups = map[string][]scenario.Row{}
	b.startOn(b.FirstDay())
	return b
}

func (b *builder) today() contract.Day { return b.Date(b.clock) }

func (b *builder) startOn(date contract.Day) {
	b.clock = date.Start(b.C.Time.Zone).Add(9 * time.Hour)
}

// wait lets days pass.
func (b *builder) wait(days int) { b.clock = b.clock.Add(time.Duration(days) * rowmaker.Day) }

// run adds a run whose cutoff is the clock. The result is valid until the next run.
func (b *builder) run() *scenario.Run {
	b.Runs = append(b.Runs, scenario.Run{At: b.clock.Add(b.C.Time.Safety), Vars: scenario.Vars{}})
	b.clock = b.clock.Add(time.Second)
	return &b.Runs[len(b.Runs)-1]
}

// add makes an event arrive now.
func (b *builder) add(values map[*contract.Field]contract.Value) *rowmaker.Event {
	b.clock = b.clock.Add(time.Duration(1+b.IntN(60)) * time.Second)
	e := &rowmaker.Event{Values: values, Raws: map[*contract.Field]any{}, Columns: rowrules.Raw{}, Arrival: b.clock}
	b.events = append(b.events, e)
	return e
}

// invent returns the values of a new key: valid, and no delete marker.
func (b *builder) invent() map[*contract.Field]contract.Value {
	c, values := b.C, b.lookedUpValues()
	for _, f := range c.Fields {
		switch {
		case f == c.Time.Event, slices.Contains(c.Delivery.PreviousKey, f), f.Default != nil && b.OneIn(4):
		case slices.Contains(c.Grain.Key, f), slices.Contains(c.Grain.Unique, f):
			values[f] = b.Fresh(f)
		case f.Required || slices.Contains(c.Delivery.Sequence, f) || !b.OneIn(6):
			values[f] = b.Common(f)
		}
	}
	b.Unmark(values)
	return values
}

// late adds a new key whose event was some days ago.
func (b *builder) late(days int) *rowmaker.Event {
	e := b.add(b.invent())
	return b.MeetSome(b.Happened(e, e.Arrival.Add(-time.Duration(days)*rowmaker.Day-time.Minute)))
}

func (b *builder) onTime() *rowmaker.Event { return b.late(0) }

// ahead adds a new key whose event is as far ahead of its arrival as it may be.
func (b *builder) ahead() *rowmaker.Event {
	e := b.onTime()
	return b.Happened(e, e.Arrival.Add(b.C.Time.MaxAhead))
}

// several adds a few ordinary rows for today and the days before.
func (b *builder) several() {
	for _, days := range []int{0, 0, 0, 1, 2} {
		b.late(days)
	}
	b.atTheRightTime()
}

// earlier returns any event so far.
func (b *builder) earlier() *rowmaker.Event {
	if len(b.events) == 0 {
		b.onTime()
	}
	return rowmaker.Pick(b.Rand, b.events...)
}

func (b *builder) redeliver(e *rowmaker.Event) *rowmaker.Event { return b.add(maps.Clone(e.Values)) }

// share gives an event another's values of some fields.
func share(e, other *rowmaker.Event, fields ...*contract.Field) *rowmaker.Event {
	for _, f := range fields {
		e.Values[f] = other.Values[f]
	}
	return e
}

// correct adds a new version of a key, as a rule with a higher sequence.
func (b *builder) correct(e *rowmaker.Event) *rowmaker.Event {
	c := b.C
	version := share(b.MeetSome(b.Happened(b.add(b.invent()), b.clock)), e, slices.Concat(c.Grain.Key, c.Grain.Unique, []*contract.Field{c.Time.Event})...)
	for _, f := range c.Delivery.Sequence {
		if e.Values[f] == nil || slices.Contains(c.Grain.Key, f) {
			continue
		}
		if next := rowmaker.Step(f, e.Values[f], 1, false); len(b.Rules.Breaches(f, next)) == 0 && !b.OneIn(5) {
			version.Values[f] = next
		}
	}
	return version
}

// move corrects a key's event to another day.
func (b *builder) move(e *rowmaker.Event, daysAgo int) *rowmaker.Event {
	return b.Happened(b.correct(e), b.clock.Add(-time.Duration(daysAgo)*rowmaker.Day))
}

// tie adds another version that nothing but the field order ranks.
func (b *builder) tie(e *rowmaker.Event) *rowmaker.Event {
	version := b.correct(e)
	for _, f := range b.C.Delivery.Sequence {
		share(version, e, f)
	}
	version.Arrival = e.Arrival
	return version
}

// remove ends a key in one of the contract's ways, or where it has none moves the key to today.
func (b *builder) remove(e *rowmaker.Event) *rowmaker.Event {
	switch d := b.C.Delivery; {
	case len(d.TruncateWhen) > 0 && b.OneIn(4):
		return b.truncate(e)
	case len(d.PreviousKey) > 0 && b.OneIn(2):
		return b.rekey(e)
	case len(d.DeleteWhen) > 0:
		return b.mark(e, d.DeleteWhen)
	}
	return b.move(e, 0)
}

// rekey adds a version under another key, of which it may change only a part.
func (b *builder) rekey(e *rowmaker.Event) *rowmaker.Event {
	version, changed := b.correct(e), b.IntN(len(b.C.Grain.Key))
	for i, f := range b.C.Grain.Key {
		if i == changed || b.OneIn(2) {
			version.Values[b.C.Delivery.PreviousKey[i]] = e.Values[f]
		}
		if i == changed {
			version.Values[f] = b.Fresh(f)
		}
	}
	return version
}

// truncate adds a truncate that is as a rule ordered after an event.
func (b *builder) truncate(e *rowmaker.Event) *rowmaker.Event {
	marker := b.mark(e, b.C.Delivery.TruncateWhen)
	if !b.OneIn(4) {
		maps.DeleteFunc(marker.Values, func(f *contract.Field, _ contract.Value) bool { return slices.Contains(b.C.Grain.Key, f) })
	}
	return marker
}

// mark adds a version that meets a condition, as a rule without the fields that a marker does not need.
func (b *builder) mark(e *rowmaker.Event, marks contract.Condition) *rowmaker.Event {
	c := b.C
	marker := b.correct(e)
	if !b.OneIn(3) {
		maps.DeleteFunc(marker.Values, func(f *contract.Field, _ contract.Value) bool {
			return !slices.Contains(c.Delivery.Sequence, f) && !slices.Contains(c.Grain.Key, f) && (!c.Delivery.SameDay || f != c.Time.Event)
		})
	}
	for _, clause := range marks {
		b.Arrange(marker.Values, clause, true)
	}
	return marker
}

// spoil makes an event break a rule that every contract has.
func (b *builder) spoil(e *rowmaker.Event) *rowmaker.Event {
	e.Raws[b.C.Time.Event] = nil
	return e
}

// backdate makes an event turn up now with an arrival stamp from days ago.
func (b *builder) backdate(e *rowmaker.Event, days int) {
	e.Readable, e.Arrival = e.Arrival.Add(b.C.Time.Safety), e.Arrival.Add(-time.Duration(days)*rowmaker.Day)
}

func (b *builder) erase(e *rowmaker.Event) { e.Erased = b.clock.Add(b.C.Time.Safety) }

// edit changes a row in place, or sets its delete flag, and leaves its stamp as it was.
func (b *builder) edit(e *rowmaker.Event) *rowmaker.Event {
	return b.putInPlace(e, rowmaker.Pick(b.Rand, b.correct, b.correct, b.remove)(e))
}

func (b *builder) putInPlace(e, edited *rowmaker.Event) *rowmaker.Event {
	share(edited, e, b.C.Delivery.Sequence...)
	b.erase(e)
	edited.Arrival, edited.Readable = e.Arrival, e.Erased
	return edited
}

// finish turns the events into source rows.
func (b *builder) finish(name string) *scenario.Scenario {
	b.Name, b.Contract = name, b.C.Name
	judged := map[*rowmaker.Event]*rowrules.Row{}
	for _, e := range b.events {
		if judged[e] = b.Rules.Judge(b.Encode(e)); b.fillsYears(judged[e]) {
			e.Raws[b.C.Grain.Key[0]] = nil // its reasons still show that the event was allowed
			judged[e] = b.Rules.Judge(b.Encode(e))
		}
	}
	b.inventLookups(b.events, judged)
	var states []*reference.Rules
	for _, now := range b.lookupTimes() {
		states = append(states, b.Rules.WithLookups(b.LookupsAt(b.C, now)))
	}
	write := func(e *rowmaker.Event, values rowrules.Raw) {
		if b.InPartition(values) {
			b.Rows = append(b.Rows, scenario.Row{Values: values, Readable: b.ReadableFrom(e), Erased: e.Erased})
		}
	}
	// An overflow stops every run from then on, so it would hide whatever else the scenario tries.
	postponed := false
	for _, e := range b.events {
		switch {
		case !b.overflows(judged[e], states):
			write(e, judged[e].Raw)
		case b.endsInOverflow:
			e.Arrival, e.Readable, postponed = b.clock.Add(rowmaker.Day), time.Time{}, true
			write(e, b.Encode(e))
		}
	}
	if postponed {
		b.wait(1)
		b.runAfter()
	}
	b.Shuffle(len(b.Rows), func(i, j int) { b.Rows[i], b.Rows[j] = b.Rows[j], b.Rows[i] })
	if b.C.Reconcile.Against != nil {
		b.inventTotals()
	}
	return &b.Scenario
}

// fillsYears reports whether a model would fill so many days after a row that playing them took minutes.
func (b *builder) fillsYears(row *rowrules.Row) bool {
	const longAgo = 1000
	return row.Valid() && !row.Delete && row.Day < b.FirstDay()-longAgo && slices.ContainsFunc(b.C.Models, func(m *contract.Model) bool { return m.Fill })
}

// inventTotals gives the other system our final figures, or figures that are off
// by just what is tolerated, or by a little more.
func (b *builder) inventTotals() {
	last := b.Runs[len(b.Runs)-1].At
	rebuild := b.Rules.Rebuild(b.Source(b.C, b.Rules).At(last), last).WithLookups(b.LookupsAt(b.C, last))
	b.Against = rebuild.AgainstRows(rebuild.Published)
	for _, row := range b.Against {
		if b.OneIn(2) {
			at := 1 + b.IntN(len(row)-1)
			row[at] = rowmaker.Step(nil, furthestTolerated(b.C.Reconcile.Against, asDecimal(row[at])), rowmaker.Pick[int64](b.Rand, 0, 1), true)
		}
	}
}

// atTheRightTime adds a row for each model whose where rests on the time of the event.
func (b *builder) atTheRightTime() {
	for _, m := range b.C.Models {
		if slices.ContainsFunc(contract.Closure(m.Where.Fields()...), b.IsTime) && slices.ContainsFunc(m.Where, rowmaker.IsIndirect) {
			b.Meet(b.onTime(), m.Where, true)
		}
	}
}
