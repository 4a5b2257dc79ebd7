package simulate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

const (
	sampleNights      = 30  // the generated files run on this many of the last nights
	sampleRowsPerDay  = 500 // at least, where the workload has them
	historyRowsPerDay = 12
)

// sample is a small version of the table that is being priced, which is too large
// to run. It touches the same days each night and has as many days of history.
// Each row has a weight that scales it back up.
type sample struct {
	rows   []sampleRow // by arrival
	nights []night     // the first of them builds everything
	// start is the first day of the workload itself. Earlier rows are made up, to
	// give the table its priced length, and are not judged.
	start contract.Day
}

type sampleRow struct {
	Row
	values []target.Row // as the source of each of the subject's members holds it
	repeat bool
	weight float64 // how many of the workload's rows it stands for
}

func (a *arrivals) sample(historyDays int) sample {
	s := sample{nights: a.nights[max(len(a.nights)-sampleNights, 0):], start: math.MinInt32}
	// The table grows during the billed nights, so give it the priced length half way through them.
	oldest := min(a.nights[len(a.nights)-1-a.billedNights()/2].today-contract.Day(historyDays), s.nights[0].today-1)
	nightOf := func(row Row) int {
		n, _ := slices.BinarySearchFunc(a.nights, row.Arrival, func(n night, arrival int64) int { return cmp.Compare(n.at, arrival) })
		return n
	}

	since := oldest.Start(a.Zone).UnixMicro()
	chosen := a.sampleKeys(since, nightOf)
	all, taken := make([]float64, len(a.nights)+1), make([]float64, len(a.nights)+1)
	for i, row := range a.Rows {
		n, first := nightOf(row), a.Rows[a.first[row.Key]]
		all[n]++
		if chosen[row.Key] && n < len(a.nights) {
			taken[n]++
			row.Event = first.Event
			s.rows = append(s.rows, sampleRow{Row: row, repeat: a.isRepeat(i), weight: 1})
		}
	}
	for i, row := range s.rows {
		// An older row is there only because it has a copy within the priced history.
		if n := nightOf(row.Row); row.Arrival >= since {
			s.rows[i].weight = all[n] / taken[n]
		}
	}

	// The made-up rows repeat as often as the workload's do, since repeats are stored even with no copy.
	key, repeatShare, repeatsDue := int32(a.Keys), 1-float64(a.Keys)/float64(len(a.Rows)), 0.0
	for date := oldest; date < a.Start; date++ {
		s.start = a.Start
		for i := range int64(historyRowsPerDay) {
			arrival := date.Start(a.Zone).Add(time.Duration(2*i) * time.Hour).UnixMicro()
			row := sampleRow{Row: Row{key, arrival - i*day.Microseconds(), arrival}, weight: a.rowsPerDay() / historyRowsPerDay}
			if repeatsDue += repeatShare; repeatsDue >= 1 && i > 0 {
				row, repeatsDue = s.rows[len(s.rows)-1], repeatsDue-1
				row.repeat, row.Arrival = true, row.Arrival+1
			}
			s.rows = append(s.rows, row)
			key++
		}
	}
	slices.SortStableFunc(s.rows, func(x, y sampleRow) int { return cmp.Compare(x.Arrival, y.Arrival) })
	return s
}

// sampleKeys takes keys at even steps. It adds one wherever a night would
// otherwise leave a day untouched, since the rare late rows are the costly ones.
func (a *arrivals) sampleKeys(since int64, nightOf func(Row) int) []bool {
	type touch struct {
		night  int
		day    contract.Day
		repeat bool
	}
	step := max(int32(a.rowsPerDay()/sampleRowsPerDay), 1)
	chosen, covered := make([]bool, a.Keys), map[touch]bool{}
	for i, row := range a.Rows {
		t := touch{nightOf(row), a.dayOf(row.Event), a.isRepeat(i)}
		if row.Arrival >= since && (row.Key%step == 0 || !covered[t]) {
			chosen[row.Key], covered[t] = true, true
		}
	}
	return chosen
}

// weights returns what a row of each partition stands for on average, where
// partitions are the dates of arrival in a zone.
func (s sample) weights(zone *time.Location) map[contract.Day]float64 {
	weights, rows := map[contract.Day]float64{}, map[contract.Day]float64{}
	for _, row := range s.rows {
		date := contract.DayOf(time.UnixMicro(row.Arrival).In(zone))
		rows[date]++
		weights[date] += (row.weight - weights[date]) / rows[date]
	}
	return weights
}
