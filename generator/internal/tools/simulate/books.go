package simulate

import (
	"maps"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// tally is the rows that are counted on one day.
type tally struct {
	own       int // first copies of that day's events
	misplaced int // first copies of another day's events
	repeats   int
}

func (t tally) plus(other tally) tally {
	return tally{t.own + other.own, t.misplaced + other.misplaced, t.repeats + other.repeats}
}

func (t tally) rows() int { return t.own + t.misplaced + t.repeats }

// books holds a strategy's table beside the truth: the events of each day that
// have arrived. A day is wrong unless it counts exactly those, once each.
type books struct {
	table map[contract.Day]tally
	truth map[contract.Day]int
	wrong map[contract.Day]bool
}

func newBooks() *books {
	return &books{map[contract.Day]tally{}, map[contract.Day]int{}, map[contract.Day]bool{}}
}

func (b *books) arrive(d contract.Day, events int) {
	b.truth[d] += events
	b.compare(d)
}

func (b *books) write(d contract.Day, t tally) {
	b.table[d] = t
	b.compare(d)
}

func (b *books) compare(d contract.Day) {
	if b.table[d] == (tally{own: b.truth[d]}) {
		delete(b.wrong, d)
	} else {
		b.wrong[d] = true
	}
}

// Accuracy is how far a table is from the truth, on the judged days after the
// last run. Errors are fractions of the true number of events.
type Accuracy struct {
	Days      int `json:"days"`
	DaysWrong int `json:"days_wrong"`
	Runs      int `json:"runs"`
	// RunsWrong counts the runs after which any day, judged or not, was wrong.
	RunsWrong  int     `json:"runs_with_a_wrong_day"`
	TotalError float64 `json:"total_error"`
	// WrongDay is the share of the counted events that sit on another day than theirs.
	WrongDay float64 `json:"share_on_wrong_day"`
	// Miscounted adds up the events missing from their day and the repeats
	// counted. Unlike in TotalError, they cannot cancel out.
	Miscounted float64    `json:"miscounted"`
	ByDay      []DayError `json:"error_by_day"`
}

// DayError is the error in one day's figure.
type DayError struct {
	Day   string  `json:"day"`
	Error float64 `json:"error"`
}

func (b *books) accuracy(w *Workload, running bool) Accuracy {
	var (
		result   Accuracy
		counted  tally
		events   int
		anyWrong bool
	)
	days := slices.AppendSeq(slices.Collect(maps.Keys(b.truth)), maps.Keys(b.table))
	slices.Sort(days)
	for _, d := range slices.Compact(days) {
		if !w.judges(d) {
			continue
		}
		counted, events, anyWrong = counted.plus(b.table[d]), events+b.truth[d], anyWrong || b.wrong[d]
		if b.truth[d] == 0 {
			continue
		}
		got, want, wrong := b.table[d].rows(), b.truth[d], b.wrong[d]
		if running {
			got, want, wrong = counted.rows(), events, anyWrong
		}
		result.Days++
		if wrong {
			result.DaysWrong++
		}
		result.ByDay = append(result.ByDay, DayError{d.String(), share(got-want, want)})
	}
	result.TotalError = share(counted.rows()-events, events)
	result.WrongDay = share(counted.misplaced, counted.own+counted.misplaced)
	result.Miscounted = share(events-counted.own+counted.repeats, events)
	return result
}

func share(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
