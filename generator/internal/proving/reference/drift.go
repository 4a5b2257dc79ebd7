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
	erased := Without(in.Rows, counted)
	if r.keepsVersions() {
		found := r.matchVersions(in.Rows, filter(source, in.isUnexpired), in.unexpiredFrom)
		erased, counted = slices.Concat(found.gone, found.vanished), in.within(r.unflipped(in.Rows, source))
	}
	return filter(append(erased, Without(counted, in.Rows)...), in.isUnexpired)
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
	counted := in.within(b.unflipped(in.Rows, source))
	for _, row := range drift {
		// To a test, a lost version that a truncate has beaten looks like one that an old version has.
		if len(b.c.Delivery.TruncateWhen) == 0 || !row.Valid() || !slices.Contains(b.Rows, row) || slices.Contains(b.Accepted, row) {
			dates = append(dates, row.ArrivalDate)
		}
	}
	slices.Sort(dates)
	return slices.DeleteFunc(slices.Compact(dates), func(date contract.Day) bool {
		// What the intake holds beside the source's rows is no difference, unless it is drift.
		return slices.Equal(content(Without(b.Rows, Without(Without(b.Rows, counted), drift)), date), content(counted, date))
	})
}

func (b *Rebuild) conservation(s TestInputs, drift []*rowrules.Row) (test Prediction) {
	differing := b.differingDates(s.Intake, s.Source, drift)
	test.Repairs = map[contract.Day]int{}
	for _, date := range differing {
		if date >= b.firstRecentDate() || b.keepsLostRow(s.Intake, drift, date) {
			test.name(date)
			test.Repairs[date] = int(b.CutoffDate() - date)
		}
	}
	// Damage on the first recent date may go on before it.
	if stored := filter(b.Rows, s.Intake.isUnexpired); len(stored) > 0 && b.isPruned() && slices.Contains(differing, b.firstRecentDate()) {
		test.Repairs[b.firstRecentDate()] = int(b.CutoffDate() - slices.MinFunc(stored, b.ByArrival).ArrivalDate)
	}
	// Drift of an old date shows only if it moves the count of all rows, which some sources cannot give.
	test.MayFire = len(drift) > 0 || slices.ContainsFunc(s.Source, b.isUnstampedAndOld)
	test.Fires = test.Fires || len(differing) > 0 && !b.isPruned() || b.countDiffers(s.Intake, s.Source)
	return test
}

// isPruned reports whether some dates of the source can be read without the others.
func (r *Rules) isPruned() bool {
	return r.c.Source.Partition != nil || r.c.Time.Arrival != "" && !r.c.Time.ArrivalAsText
}

// keepsLostRow reports whether the latest run must have found that the source has lost a row of a date that counts.
func (b *Rebuild) keepsLostRow(in *Intake, drift []*rowrules.Row, date contract.Day) bool {
	return b.c.TakesCensus() && !in.Redefined && slices.ContainsFunc(drift, func(row *rowrules.Row) bool {
		return row.ArrivalDate == date && slices.Contains(b.Accepted, row) && !slices.Contains(in.replaced, row)
	})
}

// isUnstampedAndOld reports whether a row has no arrival, and is in a partition before the
// recent ones, which are UTC days. No test reads it, so the count of all rows takes it for a missed one.
func (b *Rebuild) isUnstampedAndOld(row *rowrules.Row) bool {
	partition := b.c.Source.Partition
	if partition == nil || row.Arrived {
		return false
	}
	at, isSet := row.Raw[partition.Column].(time.Time)
	if digits, isText := row.Raw[partition.Column].(string); isText {
		at, _ = time.Parse("20060102", digits)
		isSet = true
	}
	return isSet && at.Before(b.firstRecentDate().Start(time.UTC))
}

// NoticedDrift returns the drift that c_conservation must notice, and its repair mend.
func (b *Rebuild) NoticedDrift(in *Intake, source []*rowrules.Row) []*rowrules.Row {
	source = b.input(in, source)
	drift := b.Drift(in, source)
	differing := b.differingDates(in, source, drift)
	return filter(drift, func(row *rowrules.Row) bool {
		return (b.recent(row) || b.keepsLostRow(in, drift, row.ArrivalDate)) && slices.Contains(differing, row.ArrivalDate)
	})
}

// countDiffers reports whether the tests count the source's unexpired rows, and find another number than
// was read. Under keep: latest the intake may have more, since a loader can overwrite them.
func (b *Rebuild) countDiffers(in *Intake, source []*rowrules.Row) bool {
	counts := in.firstDate == beforeAnyArrival && b.c.Time.Arrival != "" && len(b.c.Source.Where) == 0 && b.c.Source.PayloadWhere == nil && len(b.c.Delivery.PreviousKey) == 0
	surplus := len(filter(in.within(source), in.isUnexpired)) - len(filter(filter(b.Rows, not(isFound)), in.isUnexpired))
	return counts && (surplus > 0 || surplus < 0 && !b.keepsVersions())
}

func (b *Rebuild) conservationHistory(s TestInputs, drift []*rowrules.Row) (test Prediction) {
	if !s.FullHistory {
		return test
	}
	for _, date := range b.differingDates(s.Intake, s.Source, drift) {
		test.name(date)
	}
	// Rows that differ only in how a value is spelt are alike here, and have other checksums.
	test.MayFire = len(drift) > 0
	return test
}

func (b *Rebuild) reconciliation(m *contract.Model, s TestInputs, drift []*rowrules.Row) (test Prediction) {
	c, truth := b.c, b
	if len(drift) > 0 {
		// The test sees a window of the source, under the stored hold. Only
		// within those bounds do the rules say what it makes of a broken promise.
		truth = b.Rebuild(b.recomputedRows(s), b.Cutoff)
		test.MayFire = true
		if s.Intake.unexpiredFrom > beforeAnyArrival || b.Hold != nil || truth.Hold != nil || len(filter(drift, b.recent)) < len(drift) ||
			b.leavesDriftToConservation(m, s) || s.IsLarge {
			return test
		}
		// With fill, the test takes the groups that began before the recent days from what is stored.
		if m.Fill && slices.ContainsFunc(live(drift), func(row *rowrules.Row) bool { return row.Day < b.firstRecentDate() }) {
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

// recomputedRows returns what a reconciliation takes for the truth: the source's rows, and the stored versions
// that stay. It leaves out the recent ones of a key that has vanished unnoticed.
func (b *Rebuild) recomputedRows(s TestInputs) []*rowrules.Row {
	counted := s.Intake.within(b.unflipped(b.Rows, s.Source))
	if !b.keepsVersions() {
		return counted
	}
	found := b.matchVersions(b.Rows, s.Source, beforeAnyArrival)
	return append(counted, filter(Without(Without(b.Rows, counted), found.gone), func(row *rowrules.Row) bool {
		return !b.recent(row) || !slices.ContainsFunc(found.vanished, func(last *rowrules.Row) bool { return last.Key == row.Key })
	})...)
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

// WithoutOverwritten returns an intake less the rows of some dates that the source does not
// have. Once the intake has lost them, nothing can bring them back.
func (r *Rules) WithoutOverwritten(in *Intake, source []*rowrules.Row, from, to contract.Day) *Intake {
	rest := *in
	rest.Rows = Without(in.Rows, filter(Without(in.Rows, r.input(in, source)), func(row *rowrules.Row) bool {
		return row.ArrivalDate >= from && row.ArrivalDate <= to
	}))
	return &rest
}

// Rereads returns what an intake becomes if it is read again from each date on
// which it has drifted. A run that recovers from a mishap may read that much.
func (r *Rules) Rereads(in *Intake, source []*rowrules.Row) (rereads []*Intake) {
	source = r.input(in, source)
	seen := map[contract.Day]bool{}
	for _, row := range r.Drift(in, source) {
		if replaced := arrivedFrom(row.ArrivalDate); !seen[row.ArrivalDate] {
			reread, kept := *in, filter(in.Rows, not(replaced))
			if r.keepsVersions() {
				kept, _ = r.keptVersions(in, in.Rows, source, row.ArrivalDate, nil)
			}
			reread.Rows = slices.Concat(kept, Without(filter(in.within(r.unflipped(in.Rows, source)), replaced), kept))
			rereads, seen[row.ArrivalDate] = append(rereads, &reread), true
		}
	}
	return rereads
}
