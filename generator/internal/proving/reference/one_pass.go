package reference

import (
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// shareCopyFindings divides the findings about copies between their own tests and
// c_conservation. A test of copies must report those among the newest rows: from the
// date before the cutoff's and, for repeats, redelivery_within before that. With no copy
// of the rows none is newest. For an older one, either test may fire, and one of them must.
func (b *Rebuild) shareCopyFindings(s TestInputs, predictions map[string]Prediction) {
	c := b.c
	if !c.ConservationChecksCopies() || !s.IsLarge && c.Delivery.RedeliveryWithin == 0 {
		return
	}
	conservation := predictions[c.Name+"_conservation"]
	share := func(name string, from contract.Day, finds func(newest *Rebuild) bool) {
		if c.Source.NoCopy {
			from = b.CutoffDate() + 1
		}
		newest, test := *b, predictions[name]
		newest.Rows, newest.Accepted = filter(b.Rows, arrivedFrom(from)), filter(b.Accepted, arrivedFrom(from))
		// Which of the two reports a key depends on the other dates that conservation happens to read.
		conservation.MayFire = conservation.MayFire || test.Fires && b.hasRecentCopyBefore(from)
		if test.Fires && !finds(&newest) {
			test.OrElse = c.Name + "_conservation"
			// Conservation reads the source, which lacks a copy that a loader has overwritten.
			left := *b
			left.Rows = Without(b.Rows, Without(b.Rows, s.Source))
			if b.keepsVersions() && !finds(&left) {
				test.Fires, test.MayFire = false, true
			}
		}
		predictions[name] = test
	}
	yesterday := b.CutoffDate() - 1
	share(c.Name+"_differing_copies", yesterday, func(newest *Rebuild) bool { return newest.differingCopies().Fires })
	share(c.Name+"_repeats", yesterday-contract.Day(c.Delivery.RedeliveryWithin/(24*time.Hour)),
		func(newest *Rebuild) bool { return newest.repeats(filter(newest.Accepted, b.recent)) })
	// Conservation reads no old copy, so a recent one stands for its day. That key does count twice, though the first time is old.
	if standIns, _ := b.deduplicate(filter(b.Rows, b.recent)); c.Delivery.SameDay && b.repeats(standIns) {
		conservation.MayFire = true
	}
	predictions[c.Name+"_conservation"] = conservation
}

// hasRecentCopyBefore reports whether a key with several valid rows has a recent one before a date.
func (b *Rebuild) hasRecentCopyBefore(date contract.Day) bool {
	for _, copies := range b.groupsBy(filter(b.Rows, (*rowrules.Row).Valid), b.c.Grain.Key) {
		if len(copies) > 1 && len(filter(copies, func(row *rowrules.Row) bool { return b.recent(row) && row.ArrivalDate < date })) > 0 {
			return true
		}
	}
	return false
}

// leavesDriftToConservation reports whether a model's reconciliation may add up its
// partials and not read the source. It must read a source whose count of rows is off.
func (b *Rebuild) leavesDriftToConservation(m *contract.Model, s TestInputs) bool {
	return b.c.ConservationChecksPartials(m) && (s.IsLarge || !b.replaces()) && (b.keepsVersions() || !b.countDiffers(s.Intake, s.Source))
}
