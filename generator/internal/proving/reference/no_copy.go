package reference

import (
	"math"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// afterDeployment returns a run as it goes where source.copy is false under the
// intake's contract or under this one. Turning the copy off or on reads every date
// again, and so does a change that totals alone cannot follow. Such a run is refused
// if the source has fewer rows than were read on a date that it would otherwise keep.
func (r *Rules) afterDeployment(before, after *Intake, source []*rowrules.Row, run Run) (Run, error) {
	if before == nil || !r.readsAllAgain(before.rules.c, run) {
		return run, nil
	}
	today, first := r.date(after.Cutoff), beforeAnyArrival
	replacedFrom := min(before.rules.date(before.Cutoff), today)
	if run.RereadDays != nil {
		replacedFrom = min(replacedFrom, today-contract.Day(*run.RereadDays))
	}
	if run.RecentDays != nil && run.FullRefresh {
		first = today - contract.Day(*run.RecentDays)
	}
	lost := map[contract.Day]int{}
	for _, row := range before.Rows {
		lost[r.dateOf(row)]++
	}
	for _, row := range filter(Input(source), arrivedFrom(beforeAnyArrival)) {
		lost[row.ArrivalDate]--
	}
	for date, rows := range lost {
		if rows > 0 && date >= first && date < replacedFrom && !run.AllowHistoryLoss {
			return run, ErrHistoryLoss
		}
	}
	all := math.MaxInt32 / 2
	run.RereadDays = &all
	return run, nil
}

// readsAllAgain reports whether an intake of an older contract has to be read again as a whole.
func (r *Rules) readsAllAgain(older *contract.Contract, run Run) bool {
	hadCopy, hasCopy := !older.Source.NoCopy, !r.c.Source.NoCopy
	switch {
	case run.FullRefresh:
		return hadCopy && !hasCopy
	case hadCopy || hasCopy:
		return hadCopy != hasCopy
	}
	return run.Redefined || older.IntakeFingerprint() != r.c.IntakeFingerprint() || slices.ContainsFunc(r.c.Models, func(m *contract.Model) bool {
		return len(m.Where) > 0 && !slices.ContainsFunc(older.Models, func(known *contract.Model) bool {
			return len(known.Where) > 0 && known.Where.Fingerprint() == m.Where.Fingerprint()
		})
	})
}

// LacksCopyToKeep reports whether source.retention would have an intake keep rows of which it has only totals.
func (r *Rules) LacksCopyToKeep(in *Intake) bool {
	return in != nil && in.rules.c.Source.NoCopy && r.c.Source.Retention > 0
}
