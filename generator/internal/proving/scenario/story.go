package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// story writes a scenario from start to end: each move adds rows that arrive
// at its clock, and each run takes in what has arrived.
type story struct {
	*inventor
	Scenario
	models []string
	clock  time.Time
	events []*event
	// upheavals befall the relations of the lookups.
	upheavals []upheaval
	// endsInOverflow keeps the rows that overflow an expression, for one more run at the end.
	endsInOverflow bool
}

func newStory(c *contract.Contract, models []string, seed uint64) *story {
	st := &story{inventor: newInventor(c, seed), models: models}
	st.Lookups = map[string][]Row{}
	st.startOn(st.firstDay())
	return st
}

func (st *story) today() contract.Day { return st.date(st.clock) }

func (st *story) startOn(date contract.Day) { st.clock = date.Start(st.c.Time.Zone).Add(9 * time.Hour) }

// wait lets days pass.
func (st *story) wait(days int) { st.clock = st.clock.Add(time.Duration(days) * day) }

// run adds a run whose cutoff is the clock. The result is valid until the next run.
func (st *story) run() *Run {
	st.Runs = append(st.Runs, Run{At: st.clock.Add(st.c.Time.Safety), Vars: Vars{}})
	st.clock = st.clock.Add(time.Second)
	return &st.Runs[len(st.Runs)-1]
}

// add makes an event arrive now.
func (st *story) add(values map[*contract.Field]contract.Value) *event {
	st.clock = st.clock.Add(time.Duration(1+st.IntN(60)) * time.Second)
	e := &event{values: values, raws: map[*contract.Field]any{}, columns: reference.Raw{}, arrival: st.clock}
	st.events = append(st.events, e)
	return e
}

// invent returns the values of a new key: valid, and no delete marker.
func (st *story) invent() map[*contract.Field]contract.Value {
	c, values := st.c, st.lookedUpValues()
	for _, f := range c.Fields {
		switch {
		case f == c.Time.Event:
		case slices.Contains(c.Grain.Key, f), slices.Contains(c.Grain.Unique, f):
			values[f] = st.fresh(f)
		case f.Required || slices.Contains(c.Delivery.Sequence, f) || !st.oneIn(6):
			values[f] = st.common(f)
		}
	}
	if len(c.Delivery.DeleteWhen) > 0 {
		st.arrange(values, pick(st.Rand, c.Delivery.DeleteWhen...), false)
	}
	return values
}

// late adds a new key whose event was some days ago.
func (st *story) late(days int) *event {
	e := st.add(st.invent())
	return st.meetSome(st.happened(e, e.arrival.Add(-time.Duration(days)*day-time.Minute)))
}

func (st *story) onTime() *event { return st.late(0) }

// several adds a few ordinary rows for today and the days before.
func (st *story) several() {
	for _, days := range []int{0, 0, 0, 1, 2} {
		st.late(days)
	}
	st.atTheRightTime()
}

// earlier returns any event so far.
func (st *story) earlier() *event {
	if len(st.events) == 0 {
		st.onTime()
	}
	return pick(st.Rand, st.events...)
}

func (st *story) redeliver(e *event) *event { return st.add(maps.Clone(e.values)) }

// share gives an event another's values of some fields.
func share(e, other *event, fields ...*contract.Field) *event {
	for _, f := range fields {
		e.values[f] = other.values[f]
	}
	return e
}

// correct adds a new version of a key, as a rule with a higher sequence.
func (st *story) correct(e *event) *event {
	c := st.c
	version := share(st.meetSome(st.happened(st.add(st.invent()), st.clock)), e, slices.Concat(c.Grain.Key, c.Grain.Unique, []*contract.Field{c.Time.Event})...)
	for _, f := range c.Delivery.Sequence {
		if e.values[f] == nil || slices.Contains(c.Grain.Key, f) {
			continue
		}
		if next := step(f, e.values[f], 1, false); len(st.rules.Breaches(f, next)) == 0 && !st.oneIn(5) {
			version.values[f] = next
		}
	}
	return version
}

// move corrects a key's event to another day.
func (st *story) move(e *event, daysAgo int) *event {
	return st.happened(st.correct(e), st.clock.Add(-time.Duration(daysAgo)*day))
}

// tie adds another version that nothing but the field order ranks.
func (st *story) tie(e *event) *event {
	version := st.correct(e)
	for _, f := range st.c.Delivery.Sequence {
		share(version, e, f)
	}
	version.arrival = e.arrival
	return version
}

// remove adds a delete marker, or where there are none moves the key to today.
func (st *story) remove(e *event) *event {
	c := st.c
	if len(c.Delivery.DeleteWhen) == 0 {
		return st.move(e, 0)
	}
	marker := st.correct(e)
	if !st.oneIn(3) {
		maps.DeleteFunc(marker.values, func(f *contract.Field, _ contract.Value) bool {
			return !slices.Contains(c.Delivery.Sequence, f) && !slices.Contains(c.Grain.Key, f) && (!c.Delivery.SameDay || f != c.Time.Event)
		})
	}
	for _, clause := range c.Delivery.DeleteWhen {
		st.arrange(marker.values, clause, true)
	}
	return marker
}

// spoil makes an event break a rule that every contract has.
func (st *story) spoil(e *event) *event {
	e.raws[st.c.Time.Event] = nil
	return e
}

// backdate makes an event turn up now with an arrival stamp from days ago.
func (st *story) backdate(e *event, days int) {
	e.readable, e.arrival = e.arrival.Add(st.c.Time.Safety), e.arrival.Add(-time.Duration(days)*day)
}

func (st *story) erase(e *event) { e.erased = st.clock.Add(st.c.Time.Safety) }

// finish turns the events into source rows.
func (st *story) finish(name string) *Scenario {
	st.Name, st.Contract = name, st.c.Name
	judged := map[*event]*reference.Row{}
	for _, e := range st.events {
		judged[e] = st.rules.Judge(st.encode(e))
	}
	st.inventLookups(st.events, judged)
	var states []*reference.Rules
	for _, now := range st.lookupTimes() {
		states = append(states, st.rules.WithLookups(st.LookupsAt(st.c, now)))
	}
	write := func(e *event, values reference.Raw) {
		if st.inPartition(values) {
			st.Rows = append(st.Rows, Row{Values: values, Readable: st.readableFrom(e), Erased: e.erased})
		}
	}
	// An overflow stops every run from then on, so it would hide whatever else the scenario tries.
	postponed := false
	for _, e := range st.events {
		switch {
		case !st.overflows(judged[e], states):
			write(e, judged[e].Raw)
		case st.endsInOverflow:
			e.arrival, e.readable, postponed = st.clock.Add(day), time.Time{}, true
			write(e, st.encode(e))
		}
	}
	if postponed {
		st.wait(1)
		st.runAfter()
	}
	st.Shuffle(len(st.Rows), func(i, j int) { st.Rows[i], st.Rows[j] = st.Rows[j], st.Rows[i] })
	if st.c.Reconcile.Against != nil {
		st.inventTotals()
	}
	return &st.Scenario
}

// inventTotals gives the other system our final figures, or figures that are off
// by just what is tolerated, or by a little more.
func (st *story) inventTotals() {
	last := st.Runs[len(st.Runs)-1].At
	rebuild := st.rules.Rebuild(st.Source(st.c, st.rules).At(last), last).WithLookups(st.LookupsAt(st.c, last))
	st.Against = rebuild.AgainstRows(rebuild.Published)
	for _, row := range st.Against {
		if st.oneIn(2) {
			at := 1 + st.IntN(len(row)-1)
			row[at] = step(nil, furthestTolerated(st.c.Reconcile.Against, asDecimal(row[at])), pick[int64](st.Rand, 0, 1), true)
		}
	}
}

// atTheRightTime adds a row for each model whose where rests on the time of the event.
func (st *story) atTheRightTime() {
	for _, m := range st.c.Models {
		if slices.ContainsFunc(contract.Closure(m.Where.Fields()...), st.isTime) && slices.ContainsFunc(m.Where, isIndirect) {
			st.meet(st.onTime(), m.Where, true)
		}
	}
}
