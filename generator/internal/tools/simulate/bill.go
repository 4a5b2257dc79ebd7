package simulate

import "github.com/tidemark-dev/tidemark/generator/internal/tools/cost"

const (
	bytesPerGiB    = 1 << 30
	bytesPerTiB    = 1 << 40
	nightsPerMonth = 365.0 / 12

	// BigQuery halves the price of storing a partition that has not changed for this long.
	longTermStorageDays = 90

	// A hand-written strategy's tests recompute this many days from the source.
	reconciledDays = 14
)

// Cost is what a strategy reads, and what that would be billed.
type Cost struct {
	// RowsRead is over all runs, at the workload's own volume.
	RowsRead int `json:"rows_read"`
	// BytesPerNight is the mean of the billed nights, at the priced volume and history.
	BytesPerNight float64 `json:"bytes_per_night"`
	// DollarsPerMonth is for the queries alone.
	DollarsPerMonth float64 `json:"dollars_per_month"`
	// StorageDollarsPerMonth is zero for a hand-written strategy, which stores only its totals.
	StorageDollarsPerMonth float64 `json:"storage_dollars_per_month"`
	// TestDollarsPerMonth is for tidemark's routine tests, or a hand-written reconciliation.
	TestDollarsPerMonth float64 `json:"test_dollars_per_month"`
}

func (c Cost) withoutTests() float64 { return c.DollarsPerMonth + c.StorageDollarsPerMonth }
func (c Cost) withTests() float64    { return c.withoutTests() + c.TestDollarsPerMonth }

// Pricing scales a workload to the table whose bill is wanted.
type Pricing struct {
	DailyRows            float64 `json:"daily_rows"`
	HistoryDays          int     `json:"history_days"`
	DollarsPerTiB        float64 `json:"dollars_per_tib"`
	StorageDollarsPerGiB float64 `json:"storage_dollars_per_gib_month"`
	TestsPerWeek         int     `json:"tests_per_week"`
}

func (p Pricing) cost(rowsRead int, bytesPerNight, bytesPerTestRun float64) Cost {
	return Cost{
		RowsRead: rowsRead, BytesPerNight: bytesPerNight, DollarsPerMonth: p.perMonth(bytesPerNight),
		TestDollarsPerMonth: p.perMonth(bytesPerTestRun * float64(p.TestsPerWeek) / week),
	}
}

func (p Pricing) perMonth(bytesPerNight float64) float64 {
	return bytesPerNight * nightsPerMonth / bytesPerTiB * p.DollarsPerTiB
}

// billedNights is how many of the last nights the mean cost is taken over. They are
// whole weeks, so that weekly runs count fairly. They come from the second half of
// the workload, because on the first nights no row can be very late yet.
func (a *arrivals) billedNights() int {
	return min(max(a.Nights/2/week, 1), 4) * week
}

// bill prices a hand-written strategy generously: it pays for exactly the rows
// that it needs, as if the source were partitioned by both arrival and event
// day, and for no column that it can do without.
func (a *arrivals) bill(s strategy, log []runReads, p Pricing) Cost {
	rowsRead := 0
	for _, w := range log {
		rowsRead += w.searched + w.recomputed
	}
	rowBytes := a.sizes.deduplicated
	if s.keepsRepeats {
		rowBytes = a.sizes.totals
	}
	// Daily totals are far below the minimum that is billed for a table.
	const totals = 0
	scale, bytes := p.DailyRows/a.rowsPerDay(), 0.0
	for _, w := range log[len(log)-a.billedNights()*a.runsPerDay:] {
		if w.rebuilt {
			bytes += cost.Billed(p.DailyRows * float64(p.HistoryDays) * rowBytes)
			continue
		}
		if w.searched > 0 {
			bytes += cost.Billed(float64(w.searched)*scale*a.sizes.search, totals)
		}
		build, merge := cost.Billed(float64(w.recomputed)*scale*rowBytes), cost.Billed(totals, totals)
		bytes += build + merge
	}
	bytes /= float64(a.billedNights())
	if s.running {
		bytes += cost.Billed(totals) * float64(a.runsPerDay)
	}
	reconciliation := cost.Billed(p.DailyRows*float64(min(reconciledDays, p.HistoryDays))*a.sizes.deduplicated, totals)
	if s.fixed && s.lookback == allHistory {
		reconciliation = 0 // a rebuild has nothing to be reconciled with
	}
	return p.cost(rowsRead, bytes, reconciliation)
}
