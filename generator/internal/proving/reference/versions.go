package reference

import (
	"cmp"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// This file says what an intake keeps under keep: latest, where the source may overwrite its rows.

func (r *Rules) keepsVersions() bool { return r.c.Delivery.Keep == contract.KeepLatest }

func (r *Rules) showsPast() bool {
	return slices.ContainsFunc(r.c.Models, func(m *contract.Model) bool { return m.Kind == contract.History || m.AsOf != nil })
}

func (r *Rules) isRanked(row *rowrules.Row) bool {
	return row.Valid() && !row.Truncates || r.c.RanksBrokenRows() && row.Key != ""
}

func isFound(row *rowrules.Row) bool { return row.Found }

// comparison is what becomes of the stored rows of some dates beside the source's.
type comparison struct {
	// gone holds those that give way, and vanished the last version of each key that needs a marker.
	gone, vanished []*rowrules.Row
}

// unflipped returns a mutable source's rows without the deletes that have taken a stored version's place
// under its own stamp. Such a key has vanished, and its version stays.
func (r *Rules) unflipped(stored, source []*rowrules.Row) []*rowrules.Row {
	return filter(source, func(row *rowrules.Row) bool {
		isLive := func(other *rowrules.Row) bool {
			return other.Key == row.Key && other.Valid() && !other.Delete && r.ByRank(other, row) == 0
		}
		isFlag := r.c.Source.Mutable && row.Valid() && row.Delete
		return !isFlag || !slices.ContainsFunc(stored, isLive) || slices.ContainsFunc(source, isLive)
	})
}

func (r *Rules) matchVersions(stored, source []*rowrules.Row, from contract.Day) (found comparison) {
	isRanked := r.isRanked
	byRankAndArrival := func(a, b *rowrules.Row) int { return cmp.Or(r.ByRank(a, b), a.Arrival.Compare(b.Arrival)) }
	source = r.unflipped(stored, source)
	for _, row := range filter(Without(stored, source), arrivedFrom(from)) {
		ofKey := func(other *rowrules.Row) bool { return isRanked(other) && other.Key == row.Key }
		broken := filter(source, func(other *rowrules.Row) bool {
			return !isRanked(other) && r.Group(other, r.c.Grain.Key) == r.Group(row, r.c.Grain.Key)
		})
		isInPlace := func(other *rowrules.Row) bool { return other.Arrival.Equal(row.Arrival) }
		var ranks []int
		for _, other := range filter(source, ofKey) {
			ranks = append(ranks, r.ByRank(other, row))
		}
		deletesIt := func(other *rowrules.Row) bool { return other.Truncates && other.Valid() && r.ByRank(other, row) >= 0 }
		switch {
		case !isRanked(row), slices.Contains(ranks, 0), slices.ContainsFunc(broken, isInPlace):
			found.gone = append(found.gone, row)
		case slices.Contains(ranks, 1), len(broken) > 0 && newest(broken).After(row.Arrival):
		case len(ranks) > 0:
			found.gone = append(found.gone, row)
		case !row.Found && !slices.ContainsFunc(source, deletesIt) && row == slices.MaxFunc(filter(stored, ofKey), byRankAndArrival):
			found.vanished = append(found.vanished, row)
		}
	}
	return found
}

// ByRank orders the versions of a key by all but their contents.
func (r *Rules) ByRank(a, b *rowrules.Row) int {
	var orders []int
	for _, f := range r.c.Delivery.Sequence {
		orders = append(orders, cmp.Compare(typed.Compare(r.Value(a, f), r.Value(b, f)), 0))
	}
	if r.c.Time.Arrival != "" {
		orders = append(orders, a.Arrival.Compare(b.Arrival))
	}
	if a.Found != b.Found {
		orders = append(orders, typed.Compare(a.Found, b.Found))
	}
	return cmp.Or(orders...)
}

// keptVersions returns the stored rows that outlast a comparison from a date on, with the markers that it adds.
// It also returns the rows that have gone or vanished. Those that are exempt do neither.
func (r *Rules) keptVersions(in *Intake, stored, source []*rowrules.Row, from contract.Day, isExempt func(*rowrules.Row) bool) (kept []*rowrules.Row, found comparison) {
	found = r.matchVersions(stored, filter(source, arrivedFrom(min(from, max(in.unexpiredFrom, in.firstDate)))), from)
	if isExempt != nil {
		found = comparison{filter(found.gone, not(isExempt)), filter(found.vanished, not(isExempt))}
	}
	kept = Without(stored, found.gone)
	for _, last := range in.within(found.vanished) {
		kept = append(kept, &rowrules.Row{
			Number: -1, Arrived: true, Arrival: in.Cutoff, ArrivalDate: r.date(in.Cutoff),
			Values: last.Values, Key: last.Key, Delete: true, Found: true,
		})
	}
	return kept, found
}

// ConvertedMarker returns a marker of another contract in this one's fields.
func (r *Rules) ConvertedMarker(older *Rules, old *rowrules.Row) *rowrules.Row {
	row := &rowrules.Row{Arrived: true, Arrival: old.Arrival, ArrivalDate: r.dateOf(old), Values: make([]contract.Value, len(r.c.Fields))}
	for i, f := range r.c.Fields {
		if former := predecessor(older.c, r.c, f); former != nil {
			row.Values[i], _ = converted(f, older.Value(old, former))
		}
	}
	row.Number, row.Key, row.Delete, row.Found = -1, r.KeyOf(row), true, true
	return row
}

// lacksRows reports whether the source has fewer rows of some arrival than are stored. Dates cannot tell.
func (r *Rules) lacksRows(stored, source []*rowrules.Row) bool {
	surplus := map[int64]int{}
	for _, row := range filter(stored, not(isFound)) {
		surplus[row.Arrival.UnixMicro()]++
	}
	for _, row := range source {
		surplus[row.Arrival.UnixMicro()]--
	}
	return r.c.Time.ArrivalIsDate || r.c.Time.Arrival == "" || slices.ContainsFunc(stored, func(row *rowrules.Row) bool { return surplus[row.Arrival.UnixMicro()] > 0 })
}
