package reference

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// beforeAnyArrival is a date before any arrival.
const beforeAnyArrival contract.Day = math.MinInt32

// The reasons for which the rules refuse a run, unless it allows the loss.
var (
	ErrHistoryLoss = errors.New("the run would lose rows that the source has expired")
	ErrEmptySource = errors.New("the source has lost all its unexpired rows")
)

// Run is what decides which rows of the source a run reads.
type Run struct {
	Now              time.Time
	FullRefresh      bool
	RereadDays       *int
	RecentDays       *int
	AllowHistoryLoss bool
	// JudgesAgain says that the run takes every unexpired date from the source, and judges the others again.
	JudgesAgain bool
	// Redefined says that the intake claims to come from another definition.
	Redefined bool
	// PromiseKept says that so far every row of the source could be read within
	// time.safety of its arrival, and that none was erased.
	PromiseKept bool
	// MissesPartlyPruned says that an intake with no copy has not noticed the pruning of a part of its first date. Totals may hide it.
	MissesPartlyPruned bool
	// MissesTie says that a lost version passes for overwritten, since the run has not seen the tied row in its place:
	// a large source's audit has not got there, or with no arrival that row is on a date before the recheck.
	MissesTie bool
	// KeepsMarkers says that a catch-up has not judged the stored rows again, which is its own choice. As in any
	// other run, the marker of a previous key then outlasts a row that was edited away.
	KeepsMarkers bool
	// KeptRemoved lists the dates among RemovedDates that still have the values of removed fields.
	KeptRemoved []contract.Day

	// leavesExpired holds for a full refresh under a changed contract, even after an outage.
	leavesExpired bool
}

// Intake is the rows that the runs so far have read.
type Intake struct {
	Rows   []*rowrules.Row
	Cutoff time.Time
	// Redefined says that the latest run found the rows of another definition.
	Redefined bool
	// rules are those of the contract under which the rows were judged.
	rules *Rules
	// firstDate is the first arrival date under tidemark_recent_days.
	firstDate contract.Day
	// unexpiredFrom is the first arrival date that the source has not expired.
	unexpiredFrom contract.Day
	// maskedTo has the last arrival date on which a field, or under its column's name the
	// payload, stays masked for a sensitive field that it held and that was removed.
	maskedTo map[string]contract.Day
	reads    []pastRead
	// replaced holds the rows that did not stand before the latest run, which so had no reason to miss them in the source.
	replaced []*rowrules.Row
	// removed holds, by the number of a row that the source had at a change, what was stored of it until then.
	removed map[int]*rowrules.Stored
	// asOf keeps the rows that AsOf has moved to a cutoff's date, so that each is the
	// same *Row whenever it is read on that date. The intakes of a scenario share it.
	asOf map[rowOnDate]*rowrules.Row
}

type rowOnDate struct {
	row  *rowrules.Row
	date contract.Day
}

// Read returns the intake after a run. Before the first, it is nil. A source
// row must be the same *Row from one run to the next.
//
// While the source keeps its promise, the answer is simply the source up to the
// cutoff. Where a run resumes matters only for expired dates, and for what a run
// misses of a source that broke its promise.
func (r *Rules) Read(before *Intake, source []*rowrules.Row, run Run) (*Intake, error) {
	after := &Intake{Cutoff: typed.Truncate(run.Now.Add(-r.c.Time.Safety)), rules: r, firstDate: beforeAnyArrival, asOf: map[rowOnDate]*rowrules.Row{}, removed: map[int]*rowrules.Stored{}}
	if before != nil && !run.FullRefresh && before.Cutoff.After(after.Cutoff) {
		after.Cutoff = before.Cutoff
	}
	if before != nil {
		after.asOf, after.maskedTo = before.asOf, r.maskedTo(before, r.date(after.Cutoff))
		maps.Copy(after.removed, before.removed)
		after.Redefined = run.JudgesAgain || run.Redefined || before.rules != r && before.rules.c.IntakeFingerprint() != r.c.IntakeFingerprint()
	}
	hasJustExpired := r.expire(before, after, source, run)
	unexpired := after.isUnexpired
	run, err := r.afterDeployment(before, after, source, run)
	if err != nil {
		return nil, err
	}
	var stored []*rowrules.Row
	lastPruned, isPruned := beforeAnyArrival, false
	if before != nil {
		lastPruned, isPruned = r.pruned(before, after, source)
		if run.MissesPartlyPruned && before.rules.c.Source.NoCopy && !slices.ContainsFunc(before.Rows, func(row *rowrules.Row) bool { return row.ArrivalDate < lastPruned && row.Valid() }) &&
			slices.ContainsFunc(source, func(row *rowrules.Row) bool { return row.Arrived && row.ArrivalDate == lastPruned }) {
			isPruned = false
		}
		if before.rules != r || run.JudgesAgain {
			var losesValue bool
			if before, losesValue = r.adopt(before, after, source, run); losesValue && !run.AllowHistoryLoss {
				return nil, ErrHistoryLoss
			}
		}
		stored = before.Rows
	}
	run.leavesExpired = after.Redefined && run.FullRefresh
	if r.refreshKeepsVersions(after, stored, source, run) || hasJustExpired && run.FullRefresh && !after.Redefined {
		all := math.MaxInt32 / 2
		if run.FullRefresh, run.RereadDays = false, &all; before.Cutoff.After(after.Cutoff) {
			after.Cutoff = before.Cutoff
		}
	}
	if run.FullRefresh {
		before = nil
	}
	switch {
	case run.RecentDays == nil:
	case before == nil:
		after.firstDate = r.date(after.Cutoff) - contract.Day(*run.RecentDays)
	default:
		after.firstDate = before.firstDate
	}
	// A row that is not input still shows that the table was not emptied.
	emptied := !slices.ContainsFunc(source, unexpired)
	if emptied && slices.ContainsFunc(filter(stored, not(isFound)), unexpired) && !run.AllowHistoryLoss {
		return nil, ErrEmptySource
	}

	unprunedFrom := beforeAnyArrival
	if isPruned {
		unprunedFrom = lastPruned + 1
	}
	read := r.resume(before, after, source, run, unprunedFrom)
	if read.refusal != nil && !run.AllowHistoryLoss {
		return nil, read.refusal
	}
	source = r.input(after, source)
	kept, added := read.kept, read.added
	if expired := filter(stored, not(unexpired)); run.FullRefresh && after.Redefined && len(expired) > 0 && !run.AllowHistoryLoss {
		kept, added = expired, filter(added, unexpired)
	}
	// A marker that gives way to its key's return was never a row of the source.
	givenUp := Without(filter(stored, not(isFound)), kept)
	if r.keepsVersions() && !run.leavesExpired { // an expired key would pass for one that has vanished
		givenUp = append(givenUp, filter(filter(stored, not(isFound)), arrivedFrom(read.givesUpFrom))...)
	}
	replacesPruned := isPruned && slices.ContainsFunc(filter(stored, not(isFound)), func(row *rowrules.Row) bool {
		return read.givesUpFrom <= row.ArrivalDate && row.ArrivalDate <= lastPruned
	})
	if (slices.ContainsFunc(givenUp, not(unexpired)) || replacesPruned) && !run.AllowHistoryLoss {
		return nil, ErrHistoryLoss
	}
	if run.PromiseKept {
		// Only what the source no longer has can come from earlier runs: expired
		// dates, and overwritten versions.
		if !r.keepsVersions() {
			kept = filter(kept, not(unexpired))
		}
		kept = slices.Concat(kept, Without(filter(added, not(unexpired)), kept))
		added = filter(after.within(r.unflipped(stored, source)), unexpired)
	}
	after.Rows = slices.Concat(kept, Without(added, kept))
	if r.keepsVersions() && len(Without(stored, after.Rows)) > 0 {
		_, after.replaced = r.deduplicate(stored)
	}
	r.noteRead(before, after, read.asked)
	return after, nil
}

// refreshKeepsVersions reports whether a full refresh keeps the table, and reads all dates again: for the
// versions that a model shows, or for the expired dates after a change.
func (r *Rules) refreshKeepsVersions(after *Intake, stored, source []*rowrules.Row, run Run) bool {
	return run.FullRefresh && !run.AllowHistoryLoss && r.keepsVersions() && len(stored) > 0 &&
		(after.Redefined && slices.ContainsFunc(stored, not(after.isUnexpired)) ||
			r.showsPast() && r.lacksRows(filter(stored, after.isUnexpired), Input(source)))
}

// input returns the source's rows that meet source.where, as a run with the
// intake's cutoff reads them.
func (r *Rules) input(in *Intake, source []*rowrules.Row) []*rowrules.Row {
	rows := Input(source)
	for i, row := range rows {
		rows[i] = r.asOf(in, row)
	}
	return rows
}

// asOf is AsOf for the intake's cutoff, and returns the same *Row every time.
func (r *Rules) asOf(in *Intake, row *rowrules.Row) *rowrules.Row {
	if r.c.Time.Arrival != "" {
		return row
	}
	key := rowOnDate{row, r.date(in.Cutoff)}
	if in.asOf[key] == nil {
		in.asOf[key] = r.AsOf(row, key.date)
	}
	return in.asOf[key]
}

func arrivedFrom(date contract.Day) func(*rowrules.Row) bool {
	return func(row *rowrules.Row) bool { return row.Arrived && row.ArrivalDate >= date }
}

func not(is func(*rowrules.Row) bool) func(*rowrules.Row) bool {
	return func(row *rowrules.Row) bool { return !is(row) }
}

// within returns the rows that count under the intake's cutoff.
func (in *Intake) within(rows []*rowrules.Row) []*rowrules.Row {
	return filter(rows, func(row *rowrules.Row) bool {
		return row.Arrived && !row.Arrival.After(in.Cutoff) && row.ArrivalDate >= in.firstDate
	})
}

// WithoutDates returns the intake after the rows of some arrival dates were erased from it.
func (in *Intake) WithoutDates(from, to contract.Day) *Intake {
	rest := *in
	rest.Rows = filter(in.Rows, func(row *rowrules.Row) bool { return row.ArrivalDate < from || row.ArrivalDate > to })
	return &rest
}

// watermark returns the time up to which the source is known to have been read
// in full. A model is only as fresh as its last build. That was no earlier than
// its latest row arrived, and rows up to time.safety older may have missed it.
func (r *Rules) watermark(in *Intake) time.Time {
	read := filter(in.Rows, not(isFound))
	switch {
	case r.c.Source.Ref == "":
		return in.Cutoff
	case len(read) == 0:
		return time.Time{}
	}
	return newest(read).Add(-r.c.Time.Safety)
}

// firstReadDate returns the first arrival date that a run reads again, whatever time.recheck finds.
func (r *Rules) firstReadDate(before, after *Intake, run Run) contract.Day {
	usual, today := r.date(before.Cutoff), r.date(after.Cutoff)
	unexpired := after.unexpiredFrom
	start := r.date(r.watermark(before))
	if run.JudgesAgain || after.firstDate != before.firstDate {
		start = unexpired
	}
	if run.RereadDays != nil {
		start = min(start, today-contract.Day(*run.RereadDays))
	}
	if run.leavesExpired {
		return unexpired
	}
	return min(usual, max(start, unexpired))
}

func (r *Rules) date(t time.Time) contract.Day { return typed.DateIn(t, r.c.Time.Zone) }

// Without returns the rows that are not among others.
func Without(rows, others []*rowrules.Row) []*rowrules.Row {
	among := make(map[*rowrules.Row]bool, len(others))
	for _, row := range others {
		among[row] = true
	}
	return filter(rows, func(row *rowrules.Row) bool { return !among[row] })
}

// difference returns the rows that only one of the lists has.
func difference(a, b []*rowrules.Row) []*rowrules.Row { return append(Without(a, b), Without(b, a)...) }
