package simulate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/cost"
)

// Breakdown is what the generated files are billed for, at the priced volume.
type Breakdown struct {
	Statements        []StatementCost `json:"statements"`
	TestBytesPerNight float64         `json:"test_bytes_per_night"`
	IdleRunBytes      float64         `json:"idle_run_bytes"`
	StoredBytes       float64         `json:"stored_bytes"`
	SampleRows        int             `json:"sample_rows"`
}

// StatementCost is the mean bill of one step of one model.
type StatementCost struct {
	Node          string  `json:"model"`
	Step          string  `json:"step"`
	BytesPerNight float64 `json:"bytes_per_night"`
}

// billGenerated builds every model on the night before the billed nights, and then
// runs those nights. The last one also runs the tests. It is then repeated, to
// bill a run that finds nothing new.
func (a *arrivals) billGenerated(ctx context.Context, c *contract.Contract, files map[string]string, s sample, p Pricing) (Cost, Breakdown, error) {
	meter, err := cost.Open(files, cost.Source{Name: c.Source.Name, Table: c.Source.Table, PartitionColumn: c.Time.Arrival})
	if err != nil {
		return Cost{}, Breakdown{}, err
	}
	defer meter.Close()
	var (
		t, scale                 = newSampleRun(meter, c, s), newScaler(c, s, p.DailyRows/a.rowsPerDay())
		billed, last             = a.billedNights(), len(s.nights) - 1
		b                        = Breakdown{SampleRows: len(s.rows)}
		rowsRead, total, storage float64
	)
	for n := range billed + 2 {
		tonight := s.nights[min(last-billed+n, last)]
		if err := t.run(ctx, tonight, n == 0, n == billed); err != nil {
			return Cost{}, Breakdown{}, err
		}
		if n == billed-billed/2 { // the night on which history has its priced length
			tables, err := meter.Stored(ctx)
			if err != nil {
				return Cost{}, Breakdown{}, err
			}
			b.StoredBytes, storage = scale.storage(tables, tonight.today, p)
		}
		for _, statement := range meter.Take() {
			switch rows, bytes := scale.statement(statement); {
			case statement.Test:
				b.TestBytesPerNight += bytes
			case n > billed:
				b.IdleRunBytes += bytes
			case n > 0:
				b.add(statement, bytes/float64(billed))
				rowsRead, total = rowsRead+rows/float64(billed), total+bytes/float64(billed)
			}
		}
	}
	slices.SortStableFunc(b.Statements, func(x, y StatementCost) int { return cmp.Compare(y.BytesPerNight, x.BytesPerNight) })
	bill := p.cost(int(rowsRead*float64(len(a.nights))), total)
	bill.StorageDollarsPerMonth = storage
	return bill, b, nil
}

func (b *Breakdown) add(s cost.Statement, bytes float64) {
	i := slices.IndexFunc(b.Statements, func(known StatementCost) bool { return known.Node == s.Node && known.Step == s.Step })
	if i < 0 {
		i, b.Statements = len(b.Statements), append(b.Statements, StatementCost{Node: s.Node, Step: s.Step})
	}
	b.Statements[i].BytesPerNight += bytes
}

// scaler turns sizes that were measured on the sample into those of the priced table.
type scaler struct {
	source string
	// totals are the tables whose size does not depend on the number of rows.
	totals []string
	// local and utc give the weight of a row by its date of arrival in each zone.
	// The source is partitioned in UTC, and the models in the contract's zone.
	local, utc map[contract.Day]float64
	recent     float64 // the weight of a row in a table without partitions
	volume     float64 // priced rows for each row of the workload
}

func newScaler(c *contract.Contract, s sample, volume float64) scaler {
	mart := c.Models[0]
	return scaler{
		source: c.Source.Table,
		totals: []string{c.Relations[contract.Ledger].Name, mart.Name, mart.PartialsName()},
		local:  s.weights(c.Time.Zone), utc: s.weights(time.UTC),
		recent: s.rows[len(s.rows)-1].weight, volume: volume,
	}
}

// partition returns the workload's rows and the priced bytes of a table's partition.
func (s scaler) partition(table string, p cost.Partition) (rows, bytes float64) {
	weights := s.local
	if table == s.source {
		weights = s.utc
	}
	weight, grows := weights[p.Day]
	if p.Day == cost.NoDay {
		weight, grows = s.recent, true
	}
	if !grows || slices.Contains(s.totals, table) {
		return 0, float64(p.Bytes)
	}
	return float64(p.Rows) * weight, float64(p.Bytes) * weight * s.volume
}

// statement returns the workload's rows that a statement reads, and the bytes billed for it.
func (s scaler) statement(statement cost.Statement) (rows, bytes float64) {
	if statement.IsFree() {
		return 0, 0
	}
	tables := make([]float64, len(statement.Reads))
	for i, read := range statement.Reads {
		for _, p := range read.Partitions {
			partitionRows, partitionBytes := s.partition(read.Table, p)
			rows, tables[i] = rows+partitionRows, tables[i]+partitionBytes
		}
	}
	return rows, cost.Billed(tables...)
}

// storage returns the priced size of the tables, and the dollars a month to keep
// them. A partition is taken to have last changed on its own date.
func (s scaler) storage(tables []cost.Read, today contract.Day, prices Pricing) (bytes, dollars float64) {
	for _, table := range tables {
		for _, p := range table.Partitions {
			_, size := s.partition(table.Table, p)
			price := prices.StorageDollarsPerGiB
			if p.Day != cost.NoDay && today-p.Day > longTermStorageDays {
				price /= 2
			}
			bytes, dollars = bytes+size, dollars+size/bytesPerGiB*price
		}
	}
	return bytes, dollars
}
