package reference

import (
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// This file says which arrival dates the source has expired, declared or not.

// isUnexpired reports whether a row arrived on a date that the source should still have.
func (in *Intake) isUnexpired(row *rowrules.Row) bool { return arrivedFrom(in.unexpiredFrom)(row) }

// declaredUnexpired returns the first arrival date that source.retention leaves by the run of a cutoff.
func (r *Rules) declaredUnexpired(cutoff time.Time) contract.Day {
	if r.c.Source.Retention == 0 {
		return beforeAnyArrival
	}
	return r.date(cutoff.Add(r.c.Time.Safety-r.c.Source.Retention)) + 1
}

// expire sets the first unexpired date after a run. It never moves back, unless the
// loss is allowed and nothing stored is kept. A run under a changed contract, or one that
// judges all rows again, also takes the dates that the source has pruned for expired, and reports whether there are any.
func (r *Rules) expire(before, after *Intake, source []*rowrules.Row, run Run) (isPruned bool) {
	after.unexpiredFrom = r.declaredUnexpired(after.Cutoff)
	if before == nil || run.AllowHistoryLoss && (run.FullRefresh || r.c.Source.NoCopy) {
		return false
	}
	after.unexpiredFrom = max(after.unexpiredFrom, before.unexpiredFrom)
	older := before.rules.c
	isChanged := after.Redefined || (!run.FullRefresh || r.keepsVersions() && r.showsPast()) && older.Source.Retention != r.c.Source.Retention
	if !isChanged || older.Source.NoCopy || r.c.Source.NoCopy {
		return false
	}
	last, _ := r.pruned(before, after, source)
	if last > beforeAnyArrival {
		after.unexpiredFrom = max(after.unexpiredFrom, min(last+1, before.rules.date(before.Cutoff)))
	}
	return last > beforeAnyArrival
}

// pruned returns the last unexpired date with stored rows from before the source's earliest,
// unless the source has replaced those rows. It is not certain of one row among others
// that are there or replaced, if none has expired before, since that is what a delete looks like.
func (r *Rules) pruned(before, after *Intake, source []*rowrules.Row) (last contract.Day, isCertain bool) {
	var arrived []*rowrules.Row
	for _, row := range source {
		if row = r.asOf(after, row); row.Arrived && row.ArrivalDate < rowrules.AfterAnyCutoff {
			arrived = append(arrived, row)
		}
	}
	if len(arrived) == 0 {
		return beforeAnyArrival, false
	}
	first := slices.MinFunc(arrived, func(a, b *rowrules.Row) int { return a.Arrival.Compare(b.Arrival) })
	isGone := func(row *rowrules.Row) bool {
		return !row.Found && row.Arrival.Before(first.Arrival) && r.dateOf(row) >= after.unexpiredFrom
	}
	if !slices.ContainsFunc(before.Rows, isGone) {
		return beforeAnyArrival, false
	}
	counted, superseded := before.rules.deduplicate(before.Rows)
	if r.showsPast() && !r.keepsVersions() {
		counted = append(counted, superseded...)
	}
	counted = filter(counted, isGone)
	gone := len(counted)
	switch {
	case before.rules.c.Source.NoCopy:
	case 2*r.comeBack(before, counted, withPrevious(arrived), r.c.Fields) > gone:
		gone = 0
	case r.keepsVersions() && r.c.Delivery.SameDay:
		gone -= r.comeBack(before, counted, withPrevious(arrived), append(slices.Clone(r.c.Grain.Key), r.c.Time.Event))
	case r.keepsVersions():
		gone -= r.comeBack(before, counted, withPrevious(arrived), r.c.Grain.Key)
	}
	if gone == 0 {
		return beforeAnyArrival, false
	}
	last = beforeAnyArrival
	for _, row := range filter(before.Rows, isGone) {
		last = max(last, r.dateOf(row))
	}
	// Totals cannot show how much is gone of the date after a pruned one.
	if before.rules.c.Source.NoCopy && slices.ContainsFunc(counted, not(arrivedFrom(first.ArrivalDate))) {
		return first.ArrivalDate, true
	}
	isWholeDate := len(counted) == 1 && r.dateOf(counted[0]) < first.ArrivalDate
	return last, gone > 1 || isWholeDate || slices.ContainsFunc(before.Rows, not(after.isUnexpired))
}

// comeBack counts the stored rows whose values in some fields a row of the source has too.
func (r *Rules) comeBack(in *Intake, stored, source []*rowrules.Row, fields []*contract.Field) int {
	older := in.rules
	fields = slices.DeleteFunc(slices.Clone(fields), func(f *contract.Field) bool { return older.c.Field(f.Name) == nil })
	return len(filter(stored, func(old *rowrules.Row) bool {
		return len(fields) > 0 && slices.ContainsFunc(source, func(row *rowrules.Row) bool {
			return !slices.ContainsFunc(fields, func(f *contract.Field) bool {
				var value contract.Value
				if row.Valid() || r.keepsVersions() && slices.Contains(r.c.Grain.Key, f) {
					value = r.Value(row, f)
				}
				was := older.c.Field(f.Name)
				return typed.Identity(value) != typed.Identity(older.Value(old, was)) || value != nil && was.Type != f.Type
			})
		})
	}))
}

// dateOf returns the arrival date of a row that may have been stored under another zone.
func (r *Rules) dateOf(row *rowrules.Row) contract.Day {
	if r.c.Time.ArrivalIsDate || r.c.Time.Arrival == "" {
		return row.ArrivalDate
	}
	return r.date(row.Arrival)
}
