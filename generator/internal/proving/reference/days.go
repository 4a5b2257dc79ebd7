package reference

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Days returns the days of a model's accepted and published rows, and whether
// each is held.
func (b *Rebuild) Days(m *contract.Model) (held map[contract.Day]bool) {
	held = map[contract.Day]bool{}
	accepted, published := b.Select(m, b.Accepted), b.Select(m, b.Published)
	for _, row := range accepted {
		held[row.Day] = false
	}
	for _, row := range difference(accepted, published) {
		held[row.Day] = true
	}
	return held
}

// LastFinalDay returns the last day that is old enough to be final.
func (b *Rebuild) LastFinalDay() contract.Day {
	date := b.CutoffDate()
	if b.Hold != nil {
		date = *b.Hold
	}
	return date - contract.Day(b.c.Time.FinalAfter) - 1
}

// MayDefer reports whether a day of a model has changed since an earlier
// rebuild, and only by late rows whose keys have no other version.
func (b *Rebuild) MayDefer(m *contract.Model, day contract.Day, earlier *Rebuild, lookback int) bool {
	ofDay := func(rows []*Row) []*Row {
		return b.Select(m, filter(rows, func(row *Row) bool { return row.Day == day }))
	}
	changed := difference(ofDay(b.Published), ofDay(earlier.Published))
	return len(changed) > 0 && !slices.ContainsFunc(changed, func(row *Row) bool {
		return int(row.ArrivalDate-day) <= lookback || b.hasOtherVersion(row)
	})
}

// hasOtherVersion reports whether a row may have replaced another. Under plain
// keep: first, later copies are repeats and not versions.
func (b *Rebuild) hasOtherVersion(row *Row) bool {
	return b.replaces() && slices.ContainsFunc(b.Rows, func(other *Row) bool {
		return other != row && other.Key == row.Key && other.Valid() && b.ByFields(other, row) != 0 &&
			(b.Hold == nil || other.ArrivalDate < *b.Hold)
	})
}

// replaces reports whether a row can take the place of one that arrived before it.
func (r *Rules) replaces() bool {
	return r.c.Delivery.Keep == contract.KeepLatest || r.c.Delivery.Sequence != nil
}
