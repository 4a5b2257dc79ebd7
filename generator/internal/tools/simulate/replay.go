package simulate

import (
	"maps"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// runReads is what one run of a strategy read, in rows of the workload.
type runReads struct {
	searched   int  // new rows, read to find the days that they touch
	recomputed int  // rows of the days that it wrote
	rebuilt    bool // those were all the rows that there are
}

// replay runs a strategy night after night.
func (a *arrivals) replay(s strategy) (Accuracy, []runReads) {
	var (
		compared  = newComparison()
		source    = map[contract.Day]dayCount{}
		log       = make([]runReads, len(a.nights))
		runsWrong int
	)
	for n, tonight := range a.nights {
		newRows := map[contract.Day]dayCount{}
		for k, rows := range tonight.rows {
			d, t := s.place(k, rows)
			source[d] = source[d].plus(t)
			if !k.repeat {
				compared.addArrivals(k.day, rows)
			}
			if !s.eventWatermark || !k.behindWatermark {
				newRows[d] = newRows[d].plus(t)
			}
		}

		window, fixed := s.window(n, len(a.nights), a.runsPerDay)
		log[n].rebuilt = fixed && window == allHistory
		candidates, from := newRows, source
		switch {
		case fixed:
			candidates = source
		case s.overwrites:
			from = newRows
		default:
			for _, t := range newRows {
				log[n].searched += t.rows()
			}
		}
		for _, d := range daysWithin(candidates, tonight.today, window) {
			t := from[d]
			log[n].recomputed += t.rows()
			if !s.keepsRepeats {
				t.repeats = 0
			}
			compared.writeDay(d, t)
		}
		if len(compared.wrong) > 0 {
			runsWrong++
		}
	}
	result := compared.accuracy(a.Workload, s.running)
	result.Runs, result.RunsWrong = len(a.nights), runsWrong
	return result, log
}

// place returns the day on which the strategy counts some rows, and as what.
func (s strategy) place(k rowClass, rows int) (contract.Day, dayCount) {
	d := k.day
	if s.utcDays {
		d = k.utcDay
	}
	switch {
	case k.repeat:
		return d, dayCount{repeats: rows}
	case d != k.day:
		return d, dayCount{misplaced: rows}
	}
	return d, dayCount{correct: rows}
}

// window returns how many days back run n looks, and whether it recomputes them
// all. The last run is a weekly one, which shows those strategies at their best.
func (s strategy) window(n, runs, runsPerDay int) (days int, fixed bool) {
	switch {
	case n == 0:
		return allHistory, true
	case s.weekly > 0 && (runs-1-n)%(week*runsPerDay) == 0:
		return s.weekly, true
	}
	return s.lookback, s.fixed
}

// daysWithin lists the candidates that are at most window days before today.
func daysWithin(candidates map[contract.Day]dayCount, today contract.Day, window int) []contract.Day {
	return slices.DeleteFunc(slices.Collect(maps.Keys(candidates)), func(d contract.Day) bool {
		return int(today-d) > window
	})
}
