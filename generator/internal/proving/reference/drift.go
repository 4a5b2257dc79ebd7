package reference

import (
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// Drift returns the rows of unexpired dates in which an intake and its source
// differ: those that were not read though they count, and those that were read
// and then erased. A source that keeps its promise leaves none.
func (r *Rules) Drift(in *Intake, source []*rowrules.Row) []*rowrules.Row {
	source = r.input(in, source)
	counted := in.within(source)
	erased := filter(Without(in.Rows, counted), func(row *rowrules.Row) bool { return !r.c.Source.Mutable || !isOverwritten(row, source) })
	return filter(append(erased, Without(counted, in.Rows)...), in.isUnexpired)
}

// isOverwritten reports whether the source has a later version of a row's key.
func isOverwritten(row *rowrules.Row, source []*rowrules.Row) bool {
	return row.Key != "" && slices.ContainsFunc(source, func(update *rowrules.Row) bool {
		return update.Key == row.Key && update.Arrived && update.Arrival.After(row.Arrival)
	})
}

// differingDates returns the dates of the drift on which the intake surely has
// another count or checksum than the source. A row that was swapped for an
// identical one is drift, but changes neither.
func (b *Rebuild) differingDates(in *Intake, source, drift []*rowrules.Row) (dates []contract.Day) {
	content := func(rows []*rowrules.Row, date contract.Day) (texts []string) {
		for _, row := range filter(rows, func(row *rowrules.Row) bool { return row.ArrivalDate == date }) {
			texts = append(texts, typed.Identity(b.rowValues(row, strings.Join(row.Reasons, ","))...))
		}
		slices.Sort(texts)
		return texts
	}
	counted := in.within(source)
	for _, row := range drift {
		dates = append(dates, row.ArrivalDate)
	}
	slices.Sort(dates)
	return slices.DeleteFunc(slices.Compact(dates), func(date contract.Day) bool {
		stored, found := content(b.Rows, date), content(counted, date)
		if b.c.Source.Mutable {
			// The intake also holds overwritten versions, so only a row that it lacks is a difference.
			return !slices.ContainsFunc(found, func(text string) bool { return !slices.Contains(stored, text) })
		}
		return slices.Equal(stored, found)
	})
}

func (b *Rebuild) conservation(s TestInputs, drift []*rowrules.Row) (test Prediction) {
	differing := b.differingDates(s.Intake, s.Source, drift)
	oldest, hasRows := b.oldestUnexpiredDate(s.Intake)
	test.Repairs = map[contract.Day]int{}
	for _, date := range differing {
		if date < b.firstRecentDate() && !b.c.Source.Mutable && (!hasRows || date != oldest) {
			continue
		}
		test.name(date)
		from := date
		if hasRows && date <= b.firstRecentDate() {
			from = min(date, oldest)
		}
		if !b.c.Source.Mutable { // there any reread is of everything
			test.Repairs[date] = int(b.CutoffDate() - from)
		}
	}
	test.MayFire = len(drift) > 0 || slices.ContainsFunc(s.Source, b.isUnstampedAndOld)
	test.Fires = test.Fires || b.seesOldDrift(s.Intake, s.Source, differing)
	return test
}

// isUnstampedAndOld reports whether a row has no arrival, and is in a partition before
// the recent ones. No test reads it there, so the count of all rows takes it for a missed one.
func (b *Rebuild) isUnstampedAndOld(row *rowrules.Row) bool {
	partition := b.c.Source.Partition
	if partition == nil || row.Arrived {
		return false
	}
	at, isSet := row.Raw[partition.Column].(time.Time)
	return isSet && at.Before(b.firstRecentDate().Start(b.c.Time.Zone))
}

// NoticedDrift returns the drift that c_conservation must notice, and its repair mend.
func (b *Rebuild) NoticedDrift(in *Intake, source []*rowrules.Row) []*rowrules.Row {
	source = b.input(in, source)
	drift := b.Drift(in, source)
	differing := b.differingDates(in, source, drift)
	if b.seesOldDrift(in, source, differing) || slices.Contains(differing, b.firstRecentDate()) {
		return drift
	}
	return filter(drift, func(row *rowrules.Row) bool { return b.recent(row) && slices.Contains(differing, row.ArrivalDate) })
}

// seesOldDrift reports whether c_conservation must notice drift without regard to
// its age, and so print a repair that rereads all history.
func (b *Rebuild) seesOldDrift(in *Intake, source []*rowrules.Row, differing []contract.Day) bool {
	if b.c.Source.Mutable {
		return len(differing) > 0 || slices.ContainsFunc(b.Rows, func(row *rowrules.Row) bool {
			return row.Key != "" && in.isUnexpired(row) && !slices.ContainsFunc(source, func(other *rowrules.Row) bool { return other.Key == row.Key })
		})
	}
	oldest, hasRows := b.oldestUnexpiredDate(in)
	return b.countDiffers(in, source) || hasRows && oldest < b.firstRecentDate() && slices.Contains(differing, oldest)
}

// countDiffers reports whether the tests count the source's unexpired rows, and find another number than was read.
func (b *Rebuild) countDiffers(in *Intake, source []*rowrules.Row) bool {
	unexpired := in.isUnexpired
	counts := in.firstDate == beforeAnyArrival && b.c.Time.Arrival != "" && len(b.c.Source.Where) == 0 && b.c.Source.PayloadWhere == nil
	return counts && len(filter(b.Rows, unexpired)) != len(filter(in.within(source), unexpired))
}

func (b *Rebuild) oldestUnexpiredDate(in *Intake) (date contract.Day, hasRows bool) {
	stored := filter(b.Rows, in.isUnexpired)
	if len(stored) == 0 {
		return 0, false
	}
	return slices.MinFunc(stored, b.ByArrival).ArrivalDate, true
}

func (b *Rebuild) conservationHistory(s TestInputs, drift []*rowrules.Row) (test Prediction) {
	if !s.FullHistory {
		return test
	}
	for _, date := range b.differingDates(s.Intake, s.Source, drift) {
		test.name(date)
	}
	test.MayFire = len(drift) > 0
	return test
}

func (b *Rebuild) reconciliation(m *contract.Model, s TestInputs, drift []*rowrules.Row) (test Prediction) {
	c, truth := b.c, b
	if len(drift) > 0 {
		// The test sees a window of the source, under the stored hold. Only
		// within those bounds do the rules say what it makes of a broken promise.
		truth = b.Rebuild(s.Intake.within(s.Source), b.Cutoff)
		test.MayFire = true
		if c.Source.Mutable || s.Intake.unexpiredFrom > beforeAnyArrival || b.Hold != nil || truth.Hold != nil || len(filter(drift, b.recent)) < len(drift) ||
			b.leavesDriftToConservation(m, s) {
			return test
		}
	}
	// A day's rows may arrive up to max_ahead before it, on a date that has expired.
	firstComplete := max(b.declaredUnexpired(b.Cutoff.Add(c.Time.MaxAhead)), s.Intake.unexpiredFrom+contract.Day(c.Time.MaxAhead.Hours()/24)) + 1
	firstRecent, _ := PeriodOf(m, b.firstRecentDate())
	for _, day := range DifferingDays(s.Models[m], truth.Model(m)) {
		switch {
		case day < firstRecent, c.Reconcile.Severity == "error" && slices.Contains(s.Stale[m], day):
		case day < firstComplete:
			test.MayFire = true
		default:
			test.name(day)
		}
	}
	return test
}

// DifferingDays returns, in order, the days on which two tables of a day model differ.
func DifferingDays(a, b Table) (days []contract.Day) {
	type row struct {
		day    contract.Day
		values string
	}
	surplus := map[row]int{}
	for i, table := range []Table{a, b} {
		for _, values := range table.Rows {
			day, _ := values[0].(contract.Day)
			surplus[row{day, typed.Identity(values...)}] += 1 - 2*i
		}
	}
	for row, count := range surplus {
		if count != 0 {
			days = append(days, row.day)
		}
	}
	slices.Sort(days)
	return slices.Compact(days)
}

// WithoutOverwritten returns an intake less the versions of some dates that a mutable source
// has overwritten. Once the intake has lost them, nothing can bring them back.
func (r *Rules) WithoutOverwritten(in *Intake, source []*rowrules.Row, from, to contract.Day) *Intake {
	rest, input := *in, r.input(in, source)
	rest.Rows = filter(in.Rows, func(row *rowrules.Row) bool {
		return row.ArrivalDate < from || row.ArrivalDate > to || !isOverwritten(row, input)
	})
	return &rest
}

// Rereads returns what an intake becomes if it is read again from each date on
// which it has drifted. A run that recovers from a mishap may read that much.
func (r *Rules) Rereads(in *Intake, source []*rowrules.Row) (rereads []*Intake) {
	if r.c.Source.Mutable {
		return nil // a reread would lose versions
	}
	source = r.input(in, source)
	seen := map[contract.Day]bool{}
	for _, row := range r.Drift(in, source) {
		if replaced := arrivedFrom(row.ArrivalDate); !seen[row.ArrivalDate] {
			reread := *in
			reread.Rows = slices.Concat(filter(in.Rows, not(replaced)), filter(in.within(source), replaced))
			rereads, seen[row.ArrivalDate] = append(rereads, &reread), true
		}
	}
	return rereads
}
