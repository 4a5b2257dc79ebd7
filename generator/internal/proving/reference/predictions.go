package reference

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Prediction is what the rules say of one generated test. The zero Prediction is a test
// that must pass.
type Prediction struct {
	// Fires means that the test must return rows, and Names what they must mention.
	Fires bool
	Names []string
	// MayFire means that the rules allow it to fire as well as to pass.
	MayFire bool
}

func (a *Prediction) name(subject any) {
	a.Fires = true
	if text := Text(subject); !slices.Contains(a.Names, text) {
		a.Names = append(a.Names, text)
	}
}

// TestInputs is what the tests look at after a complete run.
type TestInputs struct {
	Now     time.Time
	Intake  *Intake
	Source  []*Row
	Columns []string // of the source
	// Models holds each day model as it stands, and Stale its stale days.
	Models map[*contract.Model]Table
	Stale  map[*contract.Model][]contract.Day
	// Against holds the other system's rows: a day, then each measure.
	Against     [][]contract.Value
	FullHistory bool
}

// PredictTests predicts each generated test, by name. The rebuild is that of the
// inputs's intake.
func (b *Rebuild) PredictTests(s TestInputs) map[string]Prediction {
	c := b.c
	var stale, hold, grain, times Prediction
	if b.Hold != nil {
		hold.name(*b.Hold)
	}
	for _, days := range s.Stale {
		for _, day := range days {
			stale.name(day)
		}
	}
	grain.Fires = slices.ContainsFunc(b.GrainBreaks, func(row *Row) bool {
		return !slices.Contains(c.OnViolation.Waived, row.ArrivalDate)
	})
	times.Fires = slices.ContainsFunc(s.Source, func(row *Row) bool {
		return !row.Arrived || row.Arrival.After(s.Now.Add(c.Time.Safety))
	})
	drift := b.drift(s)
	predictions := map[string]Prediction{
		c.Name + "_conservation":     b.conservation(s, drift),
		c.Name + "_arrival_times":    times,
		c.Name + "_unknown_fields":   b.unknownFields(s),
		c.Name + "_differing_copies": b.differingCopies(),
		c.Name + "_stale_days":       stale,
		c.Name + "_final_days":       b.finalDays(),
		c.Name + "_hold":             hold,
		c.Name + "_grain":            grain,
		c.Name + "_repeats":          {Fires: repeats(filter(b.Accepted, b.recent))},
		c.Name + "_repeats_history":  {Fires: s.FullHistory && repeats(b.Accepted)},
		c.Name + "_lateness":         b.lateness(),
		c.Name + "_silence":          b.silence(),
		c.Name + "_against":          b.against(s),
	}
	for m := range s.Models {
		predictions[m.Name+"_reconciliation"] = b.reconciliation(m, s, drift)
	}
	return predictions
}

func (b *Rebuild) firstRecentDate() contract.Day {
	return b.CutoffDate() - contract.Day(b.c.Reconcile.Days)
}

func (b *Rebuild) recent(row *Row) bool { return row.ArrivalDate >= b.firstRecentDate() }

// drift returns the rows by which the source broke its promise: those that
// were not read though they count, and those that were read and then erased.
func (b *Rebuild) drift(s TestInputs) []*Row {
	source := s.Intake.within(s.Source)
	erased := filter(Without(b.Rows, source), func(row *Row) bool {
		return !b.c.Source.Mutable || row.Key == "" || !slices.ContainsFunc(s.Source, func(update *Row) bool {
			return update.Key == row.Key && update.Arrival.After(row.Arrival)
		})
	})
	live := b.firstUnexpiredDate(b.Cutoff)
	return filter(append(erased, Without(source, b.Rows)...), func(row *Row) bool { return row.ArrivalDate >= live })
}

func (b *Rebuild) conservation(s TestInputs, drift []*Row) (test Prediction) {
	content := func(rows []*Row, date contract.Day) (texts []string) {
		for _, row := range filter(rows, func(row *Row) bool { return row.ArrivalDate == date }) {
			texts = append(texts, identity(b.rowValues(row, strings.Join(row.Reasons, ","))...))
		}
		slices.Sort(texts)
		return texts
	}
	for _, row := range filter(drift, b.recent) {
		test.MayFire = true
		if date := row.ArrivalDate; !b.c.Source.Mutable && !slices.Equal(content(b.Rows, date), content(s.Intake.within(s.Source), date)) {
			test.name(date)
		}
	}
	return test
}

func (b *Rebuild) reconciliation(m *contract.Model, s TestInputs, drift []*Row) (test Prediction) {
	c, truth := b.c, b
	if len(drift) > 0 {
		// The test sees a window of the source, under the stored hold. Only
		// within those bounds do the rules say what it makes of a broken promise.
		truth = b.Rebuild(s.Intake.within(s.Source), b.Cutoff)
		test.MayFire = true
		if c.Source.Mutable || c.Source.Retention > 0 || b.Hold != nil || truth.Hold != nil || len(filter(drift, b.recent)) < len(drift) {
			return test
		}
	}
	// A day's rows may arrive up to max_ahead before it, on a date that has expired.
	firstComplete := b.firstUnexpiredDate(b.Cutoff.Add(c.Time.MaxAhead)) + 1
	for _, day := range DifferingDays(s.Models[m], b.Model(m, truth.Published)) {
		switch {
		case day < b.firstRecentDate(), c.Reconcile.Severity == "error" && slices.Contains(s.Stale[m], day):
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
			surplus[row{day, identity(values...)}] += 1 - 2*i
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

func (b *Rebuild) unknownFields(s TestInputs) (test Prediction) {
	if b.c.Source.Payload == "" {
		columns := Raw{}
		for _, name := range s.Columns {
			columns[name] = nil
		}
		for _, name := range b.UnknownNames(columns) {
			test.name(name)
		}
		return test
	}
	// A row that only the source or only the intake has may count or not.
	unsettled := difference(b.Rows, s.Source)
	for _, row := range filter(slices.Concat(b.Rows, s.Source), b.recent) {
		for _, name := range b.UnknownNames(row.Raw) {
			test.MayFire = true
			if !slices.Contains(unsettled, row) {
				test.name(name)
			}
		}
	}
	return test
}

func (b *Rebuild) copies() [][]*Row {
	return groups(filter(b.Rows, (*Row).Valid), func(row *Row) string { return row.Key })
}

func (b *Rebuild) differingCopies() (test Prediction) {
	unranked := func(x, y *Row) bool {
		if sequence := b.c.Delivery.Sequence; sequence != nil {
			return !slices.ContainsFunc(sequence, func(f *contract.Field) bool { return Compare(b.Value(x, f), b.Value(y, f)) != 0 })
		}
		return !b.replaces() || x.Arrival.Equal(y.Arrival)
	}
	for _, copies := range b.copies() {
		for i, x := range copies {
			for _, y := range copies[:i] {
				if unranked(x, y) && b.ByFields(x, y) != 0 {
					test.MayFire = test.MayFire || slices.ContainsFunc(copies, b.recent)
					test.Fires = test.Fires || b.recent(x) && b.recent(y)
				}
			}
		}
	}
	return test
}

func (b *Rebuild) finalDays() (test Prediction) {
	// changes reports whether the arrival of cause changed the day of row after it was final.
	changes := func(cause, row *Row) bool {
		return b.recent(cause) && !row.Delete && int(cause.ArrivalDate-row.Day) > b.c.Time.FinalAfter
	}
	versions := map[string][]*Row{}
	for _, row := range b.Rows {
		if b.replaces() && row.Key != "" {
			versions[row.Key] = append(versions[row.Key], row)
		}
	}
	for _, row := range b.Accepted {
		if changes(row, row) {
			test.name(row.Day)
		}
		// With only two versions it is plain that one day lost a row.
		if pair := versions[row.Key]; len(pair) == 2 {
			if lost := Without(pair, []*Row{row})[0]; lost.Valid() && lost.ArrivalDate < row.ArrivalDate && changes(row, lost) {
				test.name(lost.Day)
			}
		}
	}
	for _, rows := range versions {
		for _, row := range filter(rows, (*Row).Valid) {
			test.MayFire = test.MayFire || slices.ContainsFunc(rows, func(cause *Row) bool { return changes(cause, row) })
		}
	}
	return test
}

func repeats(accepted []*Row) bool {
	return len(groups(accepted, func(row *Row) string { return row.Key })) < len(accepted)
}

func (b *Rebuild) lateness() (test Prediction) {
	for _, row := range filter(live(b.Accepted), b.recent) {
		// Far more than any promise, and far less than overflows a Duration.
		const century = 36500
		lateness := time.Duration(min(century, row.ArrivalDate-row.Day-1)) * 24 * time.Hour
		if event, ok := b.Value(row, b.c.Time.Event).(time.Time); ok {
			lateness = row.Arrival.Sub(event)
		}
		if promise := b.c.Time.LateWithin; promise > 0 && lateness > promise {
			test.name(row.ArrivalDate)
		}
	}
	return test
}

func (b *Rebuild) silence() Prediction {
	since := b.Cutoff.Add(-b.c.Time.MaxSilence)
	switch {
	case b.c.Time.MaxSilence == 0:
		return Prediction{}
	case len(b.Rows) == 0:
		return Prediction{Fires: true}
	}
	last := newest(b.Rows)
	return Prediction{Fires: last.Before(since), MayFire: last.Equal(since)}
}

// AgainstRows returns our side of reconcile.against: a day, then each measure.
func (r *Rules) AgainstRows(published []*Row) [][]contract.Value {
	against := r.c.Reconcile.Against
	byDay := &contract.Model{Kind: contract.Daily, Where: against.Model.Where}
	for _, pair := range against.Measures {
		byDay.Measures = append(byDay.Measures, pair.Measure)
	}
	rows := r.totals(byDay, live(published))
	for _, row := range rows {
		for i := 1; i < len(row); i++ {
			row[i] = amount(row[i])
		}
	}
	return rows
}

func (b *Rebuild) against(s TestInputs) (test Prediction) {
	against := b.c.Reconcile.Against
	if against == nil {
		return test
	}
	figure := func(rows [][]contract.Value, day contract.Day, at int) (sum decimal.Decimal) {
		for _, row := range rows {
			if row[0] == day {
				sum = sum.Add(amount(row[at]))
			}
		}
		return sum
	}
	ours, held := b.AgainstRows(b.Published), b.Days(against.Model)
	for age := range b.c.Reconcile.Days {
		day := b.LastFinalDay() - contract.Day(age)
		if held[day] || slices.Contains(s.Stale[against.Model], day) {
			continue
		}
		for i := range against.Measures {
			theirs, allowed := figure(s.Against, day, i+1), against.Tolerance
			if against.Relative {
				allowed = allowed.Mul(theirs.Abs())
			}
			if figure(ours, day, i+1).Sub(theirs).Abs().GreaterThan(allowed) {
				if s.Intake.firstDate == beforeAnyArrival {
					test.name(day)
				}
				test.MayFire = true
			}
		}
	}
	return test
}
