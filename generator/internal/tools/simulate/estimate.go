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
	SampleRows        int             `json:"sample_rows"`
}

// StatementCost is the mean bill of one step of one model.
type StatementCost struct {
	Node          string  `json:"model"`
	Step          string  `json:"step"`
	BytesPerNight float64 `json:"bytes_per_night"`
}

// billGenerated builds everything on the night before the billed ones. It then
// runs those, the last with the tests, and that one again with nothing new.
func (a *arrivals) billGenerated(ctx context.Context, c *contract.Contract, files map[string]string, s sample, p Pricing) (Cost, Breakdown, error) {
	meter, err := cost.Open(files, cost.Source{Name: c.Source.Name, Table: c.Source.Table, PartitionColumn: c.Time.Arrival})
	if err != nil {
		return Cost{}, Breakdown{}, err
	}
	defer meter.Close()
	var (
		t, scale        = newTrial(meter, c, s), newScaler(c, s, p.DailyRows/a.rowsPerDay())
		billed, last    = a.billedNights(), len(s.nights) - 1
		b               = Breakdown{SampleRows: len(s.rows)}
		rowsRead, total float64
	)
	for n := range billed + 2 {
		if err := t.run(ctx, s.nights[min(last-billed+n, last)], n == 0, n == billed); err != nil {
			return Cost{}, Breakdown{}, err
		}
		for _, statement := range meter.Take() {
			switch rows, bytes := scale(statement); {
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
	return p.cost(int(rowsRead*float64(len(a.nights))), total), b, nil
}

func (b *Breakdown) add(s cost.Statement, bytes float64) {
	i := slices.IndexFunc(b.Statements, func(known StatementCost) bool { return known.Node == s.Node && known.Step == s.Step })
	if i < 0 {
		i, b.Statements = len(b.Statements), append(b.Statements, StatementCost{Node: s.Node, Step: s.Step})
	}
	b.Statements[i].BytesPerNight += bytes
}

// scaler returns the workload's rows and the priced bytes of a statement.
type scaler func(cost.Statement) (rows, bytes float64)

func newScaler(c *contract.Contract, s sample, volume float64) scaler {
	mart := c.Models[0]
	// Any other table is taken to grow with the rows.
	totals := []string{c.Relations[contract.Ledger].Name, mart.Name, mart.PartialsName()}
	local, utc := s.weights(c.Time.Zone), s.weights(time.UTC)
	recent := s.rows[len(s.rows)-1].weight
	return func(statement cost.Statement) (rows, bytes float64) {
		tables := make([]float64, len(statement.Reads))
		for i, read := range statement.Reads {
			weights := local
			if read.Table == c.Source.Table {
				weights = utc
			}
			for _, p := range read.Partitions {
				weight, grows := weights[p.Day]
				if p.Day == cost.NoDay {
					weight, grows = recent, true
				}
				if grows && !slices.Contains(totals, read.Table) {
					rows += float64(p.Rows) * weight
					tables[i] += float64(p.Bytes) * weight * volume
				} else {
					tables[i] += float64(p.Bytes)
				}
			}
		}
		return rows, cost.Billed(tables...)
	}
}
