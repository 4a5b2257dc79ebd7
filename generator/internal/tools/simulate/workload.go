// Package simulate replays late and repeated rows against the usual ways of
// maintaining daily totals, and reports how wrong and how costly each one is.
package simulate

import (
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

const (
	day  = 24 * time.Hour
	week = 7 // nights

	// A bill needs a first build and one whole week after it.
	minNights = 1 + week
	maxNights = 20 * 366
)

// Row is one delivery of an event. Times are microseconds since 1970.
type Row struct {
	Key            int32 // copies of one event share it; keys count up from zero
	Event, Arrival int64
}

// Workload is the rows that a simulation replays, in any order.
type Workload struct {
	Description string
	Zone        *time.Location
	Rows        []Row
	Keys        int
	// There is one run a night, from the date after Start.
	Start  contract.Day
	Nights int
	// Error is judged on the days from JudgeFrom to JudgeTo, both inclusive.
	JudgeFrom, JudgeTo contract.Day
	Notes              []string
}

func (w *Workload) dayOf(micros int64) contract.Day {
	return contract.DayOf(time.UnixMicro(micros).In(w.Zone))
}

func (w *Workload) judges(d contract.Day) bool { return w.JudgeFrom <= d && d <= w.JudgeTo }

// runTimes returns when each night's run starts, given the time on the clock.
func (w *Workload) runTimes(clock time.Duration) []int64 {
	times := make([]int64, w.Nights)
	for i := range times {
		year, month, date := (w.Start + contract.Day(i+1)).UTC().Date()
		times[i] = time.Date(year, month, date, 0, int(clock/time.Minute), 0, 0, w.Zone).UnixMicro()
	}
	return times
}
