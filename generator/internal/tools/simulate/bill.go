package simulate

import "github.com/tidemark-dev/tidemark/generator/internal/tools/cost"

// The bytes that BigQuery counts for the columns of one row. With a second
// short id, which no model here reads, they come to 82.
const (
	keyBytes    = 2 + 36
	timeBytes   = 8
	idBytes     = 2 + 8
	amountBytes = 8
)

const (
	bytesPerGiB    = 1 << 30
	bytesPerTiB    = 1 << 40
	nightsPerMonth = 365.0 / 12

	// BigQuery halves the price of storing a partition that has not changed for this long.
	longTermStorageDays = 90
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
}

func (c Cost) totalPerMonth() float64 { return c.DollarsPerMonth + c.StorageDollarsPerMonth }

// Pricing scales a workload to the table whose bill is wanted.
type Pricing struct {
	DailyRows            float64 `json:"daily_rows"`
	HistoryDays          int     `json:"history_days"`
	DollarsPerTiB        float64 `json:"dollars_per_tib"`
	StorageDollarsPerGiB float64 `json:"storage_dollars_per_gib_month"`
}

func (p Pricing) cost(rowsRead int, bytesPerNight float64) Cost {
	return Cost{RowsRead: rowsRead, BytesPerNight: bytesPerNight, DollarsPerMonth: p.perMonth(bytesPerNight)}
}

func (p Pricing) perMonth(bytesPerNight float64) float64 {
	return bytesPerNight * nightsPerMonth / bytesPerTiB * p.DollarsPerTiB
}

// billedNights is how many of the last runs the mean cost is taken over. They are
// whole weeks, so that weekly runs count fairly. They come from the second half of
// the workload, because on the first nights no row can be very late yet.
func (a *arrivals) billedNights() int {
	return min(max(len(a.nights)/2/week, 1), 4) * week
}

// bill prices a hand-written strategy generously: it pays for exactly the rows
// that it needs, as if the source were partitioned by both arrival and event
// day, and for no column that it can do without.
func (a *arrivals) bill(s strategy, log []runReads, p Pricing) Cost {
	rowsRead := 0
	for _, w := range log {
		rowsRead += w.searched + w.recomputed
	}
	rowBytes := float64(timeBytes + idBytes + amountBytes)
	if !s.keepsRepeats {
		rowBytes += keyBytes + timeBytes
	}
	// Daily totals are far below the minimum that is billed for a table.
	const totals = 0
	scale, bytes := p.DailyRows/a.rowsPerDay(), 0.0
	for _, w := range log[len(log)-a.billedNights():] {
		if w.rebuilt {
			bytes += cost.Billed(p.DailyRows * float64(p.HistoryDays) * rowBytes)
			continue
		}
		if w.searched > 0 {
			bytes += cost.Billed(float64(w.searched)*scale*2*timeBytes, totals)
		}
		build, merge := cost.Billed(float64(w.recomputed)*scale*rowBytes), cost.Billed(totals, totals)
		bytes += build + merge
	}
	bytes /= float64(a.billedNights())
	if s.running {
		bytes += cost.Billed(totals)
	}
	return p.cost(rowsRead, bytes)
}
