package derive

import (
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// otherRows mixes in rows that do not meet source.where. Some of them would
// be quarantined, and some would replace or repeat a key, if they were input.
func (b *builder) otherRows() {
	source := b.C.Source
	if len(source.Where) == 0 && source.PayloadWhere == nil {
		return
	}
	b.several()
	for range 2 {
		for _, clause := range source.Where {
			for _, e := range []*rowmaker.Event{b.onTime(), b.spoil(b.onTime()), b.correct(b.events[0])} {
				b.exclude(e, clause)
			}
		}
		if clause := source.PayloadWhere; clause != nil {
			for _, payload := range append([]contract.Value{nil, "{}"}, clause.Values...) {
				b.onTime().Columns[source.Payload] = payload
			}
			if !source.PayloadIsJSON {
				b.onTime().Columns[source.Payload] = ""
			}
		}
		b.run()
		// The second time, these rows are all that their arrival date has.
		b.wait(1)
	}
}

// exclude gives an event a value that fails a clause, whether or not it is valid.
func (b *builder) exclude(e *rowmaker.Event, clause contract.Clause) {
	if clause.Not {
		e.Values[clause.Field] = rowmaker.Pick(b.Rand, clause.Values...)
		return
	}
	e.Values[clause.Field] = b.Candidate(&contract.Field{Type: clause.Field.Type}, 100)
}

// arrivalForms tries an arrival column that is not a timestamp, with values on
// both sides of what can be read.
func (b *builder) arrivalForms() {
	clocks := b.C.Time
	if !clocks.ArrivalAsText && !clocks.ArrivalIsDate && clocks.ArrivalEpoch == 0 {
		return
	}
	b.several()
	b.run()
	// These arrive on the date that the first run has read already.
	b.several()
	for _, raw := range b.awkwardArrivals() {
		e := b.onTime()
		e.Columns[clocks.Arrival], e.Readable = raw, e.Arrival
		if p := b.C.Source.Partition; p != nil && !scenario.IsFieldColumn(b.C, p.Column) {
			e.Columns[p.Column] = nil
		}
	}
	b.run()
	b.wait(1)
	b.onTime()
	b.run()
}

// awkwardArrivals returns values of the arrival column that are no arrival time.
func (b *builder) awkwardArrivals() []any {
	clocks, today := b.C.Time, b.today().String()
	switch {
	case clocks.ArrivalIsDate && clocks.ArrivalAsText:
		return []any{"", "x", "1899-12-31", "2026-02-30", today + " ", today + "T00:00:00Z"}
	case clocks.ArrivalIsDate:
		return []any{nil, time.Date(1899, 12, 31, 0, 0, 0, 0, time.UTC)}
	case clocks.ArrivalEpoch != 0 && clocks.ArrivalAsText:
		return []any{"", "x", "1777633200.", ".5", "1.7776332e9", " 1777633200", "9223372036854775807", "-99999999999999999", "99999999999999999999"}
	case clocks.ArrivalEpoch != 0:
		return []any{nil, int64(1) << 62, int64(-1) << 62}
	}
	return []any{"", "x", today, today + " 24:00:00", today + "T00:00Z", "1899-12-31 23:59:59"}
}

// overwrite adds a new version of a key in the old one's place, as a loader that merges does.
func (b *builder) overwrite(e *rowmaker.Event) *rowmaker.Event {
	version := b.correct(e)
	e.Erased = version.Arrival
	return version
}

// merges overwrites keys, on an open date and on older ones. One then vanishes, and returns.
func (b *builder) merges() {
	if b.C.Delivery.Keep != contract.KeepLatest {
		return
	}
	b.several()
	b.wait(1)
	returning, other := b.late(1), b.late(2)
	b.runAfter()
	returning = b.overwrite(returning)
	b.runAfter()
	b.wait(1)
	b.overwrite(other)
	b.erase(b.onTime())
	b.erase(returning)
	b.runAfter().Vars[scenario.RereadDays] = 1
	b.wait(1)
	b.correct(returning)
	broken := b.late(1)
	b.run()
	b.runAfter().FullRefresh = true
	// A broken update overwrites a version, and later runs see only one of their dates change.
	b.wait(2)
	broken = b.spoil(b.overwrite(broken))
	for range 2 {
		b.runAfter().SkipTests = true
		b.wait(2)
	}
	b.runAfter()
	b.overwrite(broken)
	b.runAfter().Vars[scenario.RereadDays] = 4
}

// changeFeed ends keys by updates and by truncates, in order and out of it, with later dates in between.
func (b *builder) changeFeed() {
	d := b.C.Delivery
	if len(d.PreviousKey)+len(d.TruncateWhen) == 0 {
		return
	}
	old, moved, kept := b.late(4), b.late(2), b.late(1)
	second := b.correct(kept)
	third := b.correct(b.correct(second))
	b.run().SkipTests = true
	b.wait(2)
	if len(d.PreviousKey) > 0 {
		b.rekey(b.rekey(moved))
		b.spoil(b.rekey(old))
		b.run()
		b.wait(2)
		b.redeliver(moved)
	}
	if len(d.TruncateWhen) > 0 {
		between := b.truncate(second)
		b.run()
		b.wait(2)
		b.late(3)
		b.redeliver(old)
		b.run().SkipTests = true
		b.wait(2)
		b.redeliver(between)
		b.correct(b.truncate(third))
	}
	b.run()
}
