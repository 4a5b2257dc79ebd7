package reference

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// beforeAnyArrival is a date before any arrival.
const beforeAnyArrival contract.Day = math.MinInt32

// ErrHistoryLoss is the refusal of a run that would lose expired rows.
var ErrHistoryLoss = errors.New("the run would lose rows that the source has expired")

// Run is what decides which rows of the source a run reads.
type Run struct {
	Now              time.Time
	FullRefresh      bool
	RereadDays       *int
	RecentDays       *int
	AllowHistoryLoss bool
}

// Intake is the rows that the runs so far have read. While the source keeps
// its promise, those are all of its rows up to the cutoff.
type Intake struct {
	Rows   []*Row
	Cutoff time.Time
	// firstDate is the first arrival date under tidemark_recent_days.
	firstDate contract.Day
}

// Read returns the intake after a run. Before the first, it is nil. A source
// row must be the same *Row from one run to the next.
func (r *Rules) Read(before *Intake, source []*Row, run Run) (*Intake, error) {
	var stored []*Row
	if before != nil {
		stored = before.Rows
	}
	if run.FullRefresh {
		before = nil
	}
	after := &Intake{Cutoff: truncate(run.Now.Add(-r.c.Time.Safety)), firstDate: beforeAnyArrival}
	if before != nil && before.Cutoff.After(after.Cutoff) {
		after.Cutoff = before.Cutoff
	}
	switch {
	case run.RecentDays == nil:
	case before == nil:
		after.firstDate = r.date(after.Cutoff) - contract.Day(*run.RecentDays)
	default:
		after.firstDate = before.firstDate
	}
	source = after.within(source)

	start := beforeAnyArrival
	switch {
	case before == nil, after.firstDate != before.firstDate, r.c.Source.Mutable && run.RereadDays != nil:
	case r.c.Source.Mutable:
		watermark := r.watermark(before)
		after.Rows = slices.Concat(stored, filter(source, func(row *Row) bool { return row.Arrival.After(watermark) }))
		return after, nil
	default:
		start = r.start(before, after, source, run)
	}
	replaced := func(row *Row) bool { return row.ArrivalDate >= start }
	expired := func(row *Row) bool { return row.ArrivalDate < r.firstUnexpiredDate(after.Cutoff) }
	if slices.ContainsFunc(filter(stored, replaced), expired) && !run.AllowHistoryLoss {
		return nil, ErrHistoryLoss
	}
	after.Rows = append(slices.DeleteFunc(slices.Clone(stored), replaced), filter(source, replaced)...)
	return after, nil
}

func (in *Intake) within(rows []*Row) []*Row {
	return filter(rows, func(row *Row) bool {
		return row.Arrived && !row.Arrival.After(in.Cutoff) && row.ArrivalDate >= in.firstDate
	})
}

// watermark returns the time up to which the source has been read. A model is only
// as fresh as its last build, so there that is its latest row and not the cutoff.
func (r *Rules) watermark(in *Intake) time.Time {
	if r.c.Source.Ref == "" {
		return in.Cutoff
	}
	var latest time.Time
	for _, row := range in.Rows {
		if row.Arrival.After(latest) {
			latest = row.Arrival
		}
	}
	return latest
}

// start returns the first arrival date that a run replaces.
func (r *Rules) start(before, after *Intake, source []*Row, run Run) contract.Day {
	usual, today := r.date(before.Cutoff), r.date(after.Cutoff)
	live := r.firstUnexpiredDate(after.Cutoff)
	start := r.date(r.watermark(before))
	if run.RereadDays != nil {
		start = min(start, today-contract.Day(*run.RereadDays))
	}
	for _, row := range difference(before.Rows, source) {
		if r.c.Time.Recheck > 0 && row.ArrivalDate >= max(live, today-contract.Day(r.c.Time.Recheck)) {
			start = min(start, row.ArrivalDate)
		}
	}
	return min(usual, max(start, live))
}

// firstUnexpiredDate returns the first arrival date that has not expired by the run of a cutoff.
func (r *Rules) firstUnexpiredDate(cutoff time.Time) contract.Day {
	if r.c.Source.Retention == 0 {
		return beforeAnyArrival
	}
	return r.date(cutoff.Add(r.c.Time.Safety-r.c.Source.Retention)) + 1
}

func (r *Rules) date(t time.Time) contract.Day { return DateIn(t, r.c.Time.Zone) }

// Without returns the rows that are not among others.
func Without(rows, others []*Row) []*Row {
	among := make(map[*Row]bool, len(others))
	for _, row := range others {
		among[row] = true
	}
	return filter(rows, func(row *Row) bool { return !among[row] })
}

// difference returns the rows that only one of the lists has.
func difference(a, b []*Row) []*Row { return append(Without(a, b), Without(b, a)...) }
