package scenario

import (
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// otherRows mixes in rows that do not meet source.where. Some of them would
// be quarantined, and some would replace or repeat a key, if they were input.
func (st *story) otherRows() {
	source := st.c.Source
	if len(source.Where) == 0 && source.PayloadWhere == nil {
		return
	}
	st.several()
	for range 2 {
		for _, clause := range source.Where {
			for _, e := range []*event{st.onTime(), st.spoil(st.onTime()), st.correct(st.events[0])} {
				st.exclude(e, clause)
			}
		}
		if clause := source.PayloadWhere; clause != nil {
			for _, payload := range append([]contract.Value{nil, "{}"}, clause.Values...) {
				st.onTime().columns[source.Payload] = payload
			}
			if !source.PayloadIsJSON {
				st.onTime().columns[source.Payload] = ""
			}
		}
		st.run()
		// The second time, these rows are all that their arrival date has.
		st.wait(1)
	}
}

// exclude gives an event a value that fails a clause, whether or not it is valid.
func (st *story) exclude(e *event, clause contract.Clause) {
	if clause.Not {
		e.values[clause.Field] = pick(st.Rand, clause.Values...)
		return
	}
	e.values[clause.Field] = st.candidate(&contract.Field{Type: clause.Field.Type}, 100)
}

// arrivalForms tries an arrival column that is not a timestamp, with values on
// both sides of what can be read.
func (st *story) arrivalForms() {
	clocks := st.c.Time
	if !clocks.ArrivalAsText && !clocks.ArrivalIsDate && clocks.ArrivalEpoch == 0 {
		return
	}
	st.several()
	st.run()
	// These arrive on the date that the first run has read already.
	st.several()
	for _, raw := range st.awkwardArrivals() {
		e := st.onTime()
		e.columns[clocks.Arrival], e.readable = raw, e.arrival
		if p := st.c.Source.Partition; p != nil && !isFieldColumn(st.c, p.Column) {
			e.columns[p.Column] = nil
		}
	}
	st.run()
	st.wait(1)
	st.onTime()
	st.run()
}

// awkwardArrivals returns values of the arrival column that are no arrival time.
func (st *story) awkwardArrivals() []any {
	clocks, today := st.c.Time, st.today().String()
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
