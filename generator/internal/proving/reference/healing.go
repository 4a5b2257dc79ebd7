package reference

import (
	"errors"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// This file says what a run makes of the dates that it has read before. It knows nothing
// of how a run finds a change there, and expects every one to be found.

// ErrLargeLoss refuses a run whose source has lost a large share of its rows at once.
var ErrLargeLoss = errors.New("the source has lost a large share of its rows")

// reading is what a run makes of the stored rows and the source's.
type reading struct {
	kept, added []*rowrules.Row
	// asked is the date from which it was asked to read, and givesUpFrom the first on which it follows a loss that was asked for.
	asked, givesUpFrom contract.Day
	refusal            error
}

// resume reads on. all has the source's rows, input or not. A mutable source has pruned those before a date.
func (r *Rules) resume(before, after *Intake, all []*rowrules.Row, run Run, unprunedFrom contract.Day) reading {
	source := r.input(after, all)
	counted := after.within(source)
	// A backfill replaces every date, unless one that it holds has expired.
	isBackfill := before != nil && after.firstDate != before.firstDate
	replacesAll := isBackfill && !after.Redefined && after.unexpiredFrom <= before.firstDate
	if before == nil || !r.keepsVersions() && (replacesAll || isBackfill && after.unexpiredFrom == beforeAnyArrival) {
		return reading{added: counted, asked: beforeAnyArrival, givesUpFrom: beforeAnyArrival}
	}
	first, asked := max(after.unexpiredFrom, after.firstDate), r.firstReadDate(before, after, run)
	followed := asked
	if r.c.Time.Recheck > 0 {
		followed = min(asked, max(first, r.date(after.Cutoff)-contract.Day(r.c.Time.Recheck)))
	}
	compared := followed
	if r.c.Time.Arrival != "" && !after.Redefined {
		compared = min(followed, first)
	}
	result := reading{asked: asked, givesUpFrom: asked}
	if replacesAll {
		result.givesUpFrom = beforeAnyArrival
	}
	var differing []*rowrules.Row
	switch {
	case r.keepsVersions():
		stored, followsFrom := before.Rows, followed
		if r.c.Source.Mutable && run.RereadDays != nil && !after.Redefined {
			stored = filter(stored, func(row *rowrules.Row) bool { return row.Valid() || row.ArrivalDate < asked })
		}
		if r.c.Source.Mutable {
			followsFrom = min(followed, unprunedFrom)
		}
		kept, found := r.keptVersions(after, stored, source, compared, func(row *rowrules.Row) bool {
			isOverwritten := run.MissesTie && r.passesForOverwritten(row, counted, followed)
			return !row.Found && (isOverwritten || row.ArrivalDate < followsFrom && !r.isEdited(row, all))
		})
		result.kept, result.added = kept, filter(after.within(r.unflipped(stored, source)), arrivedFrom(compared))
		if replacesAll {
			result.added = after.within(r.unflipped(stored, source))
		}
		differing = slices.Concat(found.gone, found.vanished)
		if r.losesLargeShare(after, filter(found.vanished, not(arrivedFrom(asked))), source, all) {
			result.refusal = ErrLargeLoss
		}
	case r.c.Source.NoCopy:
		from := r.firstHealedWithoutCopy(before.Rows, counted, compared, asked)
		result.kept, result.added = filter(before.Rows, not(arrivedFrom(from))), filter(counted, arrivedFrom(from))
	default:
		differing = difference(before.Rows, counted)
		lost := filter(Without(before.Rows, counted), func(row *rowrules.Row) bool {
			return row.ArrivalDate >= compared && row.ArrivalDate < followed && !r.isEdited(row, all)
		})
		back := r.returned(lost, before.Rows, counted)
		if len(back) > 0 && r.showsPast() {
			result.refusal = ErrHistoryLoss
		}
		result.kept = append(filter(before.Rows, not(arrivedFrom(compared))), Without(lost, back)...)
		result.added = filter(counted, arrivedFrom(compared))
	}
	for _, row := range filter(differing, arrivedFrom(followed)) {
		result.givesUpFrom = min(result.givesUpFrom, row.ArrivalDate)
	}
	if after.Redefined && !run.leavesExpired {
		result.givesUpFrom = min(result.givesUpFrom, r.date(before.Cutoff))
	}
	return result
}

// passesForOverwritten reports whether a lost version has a successor, and no tie on the dates that a run is sure to see.
func (r *Rules) passesForOverwritten(lost *rowrules.Row, source []*rowrules.Row, seenFrom contract.Day) bool {
	ofKey := filter(source, func(row *rowrules.Row) bool { return row.Key == lost.Key })
	if r.c.Time.Arrival != "" {
		return lost.ArrivalDate < seenFrom && len(ofKey) > 0 && newest(ofKey).After(lost.Arrival)
	}
	return lost.Valid() && slices.ContainsFunc(ofKey, func(row *rowrules.Row) bool { return r.ByRank(row, lost) > 0 }) &&
		!slices.ContainsFunc(ofKey, func(row *rowrules.Row) bool { return r.ByRank(row, lost) == 0 && row.ArrivalDate >= seenFrom })
}

// isEdited reports whether the source has a row in a stored one's place, input or not: one of its
// arrival and, if it is ranked, of its key and sequence.
func (r *Rules) isEdited(stored *rowrules.Row, all []*rowrules.Row) bool {
	return slices.ContainsFunc(withPrevious(all), func(row *rowrules.Row) bool {
		differs := func(f *contract.Field) bool { return typed.Compare(r.Value(row, f), r.Value(stored, f)) != 0 }
		return row.Arrived && row.Arrival.Equal(stored.Arrival) &&
			(!r.isRanked(stored) || !slices.ContainsFunc(slices.Concat(r.c.Grain.Key, r.c.Delivery.Sequence), differs))
	})
}

// returned lists the lost rows whose keys have come back under new stamps, and the quarantined ones of their dates.
func (r *Rules) returned(lost, stored, source []*rowrules.Row) []*rowrules.Row {
	if r.showsPast() && r.c.Delivery.RedeliveryWithin == 0 {
		return nil
	}
	sameKey := func(a, b *rowrules.Row) bool {
		return a.Valid() && b.Valid() && r.Group(a, r.c.Grain.Key) == r.Group(b, r.c.Grain.Key)
	}
	unread := filter(source, func(row *rowrules.Row) bool {
		return !slices.ContainsFunc(stored, func(old *rowrules.Row) bool { return sameKey(old, row) && old.Arrival.Equal(row.Arrival) })
	})
	back := filter(lost, func(old *rowrules.Row) bool {
		return slices.ContainsFunc(unread, func(row *rowrules.Row) bool { return sameKey(old, row) })
	})
	return append(back, filter(lost, func(old *rowrules.Row) bool {
		return !old.Valid() && slices.ContainsFunc(back, func(row *rowrules.Row) bool { return row.ArrivalDate == old.ArrivalDate })
	})...)
}

// losesLargeShare reports whether more than ten keys have left a mutable source, and more than a third of the rows that it still has.
func (r *Rules) losesLargeShare(in *Intake, vanished, source, all []*rowrules.Row) bool {
	gone := len(filter(vanished, func(old *rowrules.Row) bool {
		return !slices.ContainsFunc(source, func(row *rowrules.Row) bool { return row.Key == old.Key })
	}))
	return r.c.Source.Mutable && gone > 10 && 3*gone > len(filter(all, arrivedFrom(max(in.unexpiredFrom, in.firstDate))))
}

// firstHealedWithoutCopy returns the date after the last one that has fewer rows than were read, or else the first that is compared.
func (r *Rules) firstHealedWithoutCopy(stored, source []*rowrules.Row, compared, asked contract.Day) contract.Day {
	surplus := map[contract.Day]int{}
	for _, row := range stored {
		surplus[row.ArrivalDate]--
	}
	for _, row := range source {
		surplus[row.ArrivalDate]++
	}
	for date, rows := range surplus {
		if rows < 0 && date < asked {
			compared = max(compared, date+1)
		}
	}
	return compared
}

// pastRead is how far back a run has read. Where it found a change, or came under another contract, it may have gone further.
type pastRead struct {
	on, from  contract.Day
	isFurther bool
}

func (r *Rules) noteRead(before, after *Intake, asked contract.Day) {
	read := pastRead{on: r.date(after.Cutoff), from: asked}
	if before != nil {
		after.reads = slices.Clone(before.reads)
		changed := filter(difference(before.Rows, after.Rows), not(arrivedFrom(asked)))
		for _, row := range Without(changed, before.Rows) {
			if !slices.ContainsFunc(changed, func(old *rowrules.Row) bool { return old != row && old.Arrival.Equal(row.Arrival) }) {
				read.from = min(read.from, row.ArrivalDate)
			}
		}
		read.isFurther = len(changed) > 0 || after.Redefined
	}
	after.reads = append(after.reads, read)
}
