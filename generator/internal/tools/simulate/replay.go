package simulate

import (
	"maps"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// work is what one run of a strategy read, in rows of the workload.
type work struct {
	searched   int  // new rows, read to find the days that they touch
	recomputed int  // rows of the days that it wrote
	rebuilt    bool // those were all the rows that there are
}

// replay runs a strategy night after night.
func (a *arrivals) replay(s strategy) (Accuracy, []work) {
	var (
		b         = newBooks()
		source    = map[contract.Day]tally{}
		log       = make([]work, len(a.nights))
		runsWrong int
	)
	for n, tonight := range a.nights {
		fresh := map[contract.Day]tally{}
		for k, rows := range tonight.rows {
			d, t := s.place(k, rows)
			source[d] = source[d].plus(t)
			if !k.repeat {
				b.arrive(k.day, rows)
			}
			if !s.eventWatermark || !k.behind {
				fresh[d] = fresh[d].plus(t)
			}
		}

		reach, fixed := s.reach(n, len(a.nights))
		log[n].rebuilt = fixed && reach == everything
		candidates, from := fresh, source
		switch {
		case fixed:
			candidates = source
		case s.overwrites:
			from = fresh
		default:
			for _, t := range fresh {
				log[n].searched += t.rows()
			}
		}
		for _, d := range daysWithin(candidates, tonight.today, reach) {
			t := from[d]
			log[n].recomputed += t.rows()
			if !s.keepsRepeats {
				t.repeats = 0
			}
			b.write(d, t)
		}
		if len(b.wrong) > 0 {
			runsWrong++
		}
	}
	result := b.accuracy(a.Workload, s.running)
	result.Runs, result.RunsWrong = len(a.nights), runsWrong
	return result, log
}

// place returns the day on which the strategy counts some rows, and as what.
func (s strategy) place(k kind, rows int) (contract.Day, tally) {
	d := k.day
	if s.utcDays {
		d = k.utcDay
	}
	switch {
	case k.repeat:
		return d, tally{repeats: rows}
	case d != k.day:
		return d, tally{misplaced: rows}
	}
	return d, tally{own: rows}
}

// reach returns how many days back run n looks, and whether it recomputes them
// all. The last run is a weekly one, which shows those strategies at their best.
func (s strategy) reach(n, nights int) (days int, fixed bool) {
	switch {
	case n == 0:
		return everything, true
	case s.weekly > 0 && (nights-1-n)%week == 0:
		return s.weekly, true
	}
	return s.lookback, s.fixed
}

// daysWithin lists the candidates that are at most reach days before today.
func daysWithin(candidates map[contract.Day]tally, today contract.Day, reach int) []contract.Day {
	return slices.DeleteFunc(slices.Collect(maps.Keys(candidates)), func(d contract.Day) bool {
		return int(today-d) > reach
	})
}
