package simulate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/cost"
)

// Breakdown is what the generated files are billed for, at the priced volume.
type Breakdown struct {
	Statements       []StatementCost `json:"statements"`
	StatementsPerRun int             `json:"statements_per_run"`
	// Tests are the routine ones, and Audits those of all history, each for one run of it.
	Tests             []StatementCost `json:"tests"`
	Audits            []StatementCost `json:"audits"`
	TestBytesPerNight float64         `json:"test_bytes_per_night"`
	IdleRunBytes      float64         `json:"idle_run_bytes"`
	StoredBytes       float64         `json:"stored_bytes"`
	SampleRows        int             `json:"sample_rows"`

	growing []string // the tables of selects whose size follows the number of rows
}

// StatementCost is the mean bill of one step of one model, or the bill of one test.
type StatementCost struct {
	Node          string  `json:"model"`
	Step          string  `json:"step"`
	BytesPerNight float64 `json:"bytes_per_night"`
}

// testStep stands for all the statements of a test.
const testStep = "test"

func sum(costs []StatementCost) (bytes float64) {
	for _, c := range costs {
		bytes += c.BytesPerNight
	}
	return bytes
}

// add keeps the costs in order, with the greatest first.
func add(costs []StatementCost, node, step string, bytes float64) []StatementCost {
	i := slices.IndexFunc(costs, func(known StatementCost) bool { return known.Node == node && known.Step == step })
	if i < 0 {
		i, costs = len(costs), append(costs, StatementCost{Node: node, Step: step})
	}
	costs[i].BytesPerNight += bytes
	slices.SortStableFunc(costs, func(x, y StatementCost) int { return cmp.Compare(y.BytesPerNight, x.BytesPerNight) })
	return costs
}

// billGenerated builds every model on the night before the billed nights, and then
// runs those nights. With several runs a day it bills only the last day, which then
// has all its runs. The last run is repeated with the tests, to bill them and a run
// that finds nothing new.
func (a *arrivals) billGenerated(ctx context.Context, priced subject, s sample, o Options) (Cost, Breakdown, error) {
	files, theirs, err := priced.files()
	if err != nil {
		return Cost{}, Breakdown{}, err
	}
	var sources []cost.Source
	for _, member := range priced.members() {
		sources = append(sources, member.source())
	}
	meter, err := cost.Open(files, sources...)
	if err != nil {
		return Cost{}, Breakdown{}, err
	}
	defer meter.Close()
	for _, lookup := range priced.lookups() {
		if lookup.Source == "" && slices.Contains(meter.Models(), lookup.Name) {
			continue
		}
		if err := meter.Load(ctx, lookup); err != nil {
			return Cost{}, Breakdown{}, err
		}
	}
	take := func() []cost.Statement {
		return slices.DeleteFunc(meter.Take(), func(statement cost.Statement) bool { return theirs[statement.Node] })
	}
	var (
		t, scale          = newSampleRun(meter, priced, s), newScaler(priced, s, o.DailyRows/a.rowsPerDay())
		billed            = a.billedNights()
		nights            = s.nights[len(s.nights)-1-billed:]
		b                 = Breakdown{SampleRows: len(s.rows)}
		rowsRead, storage float64
	)
	for n, tonight := range nights {
		times, weight := []int64{tonight.at}, 1/float64(billed)
		if o.RunsPerDay > 1 && n == billed {
			times, weight = spread(nights[n-1].at, tonight.at, o.RunsPerDay), 1
		} else if o.RunsPerDay > 1 || n == 0 {
			weight = 0
		}
		for _, at := range times {
			if err := t.run(ctx, at, false); err != nil {
				return Cost{}, Breakdown{}, err
			}
			statements := take()
			b.StatementsPerRun = len(statements)
			for _, statement := range statements {
				if rows, bytes := scale.statement(statement); weight > 0 {
					b.Statements, rowsRead = add(b.Statements, statement.Node, statement.Step, bytes*weight), rowsRead+rows*weight
				}
			}
		}
		isPriced := n == billed-billed/2 // the night on which history has its priced length
		if n > 0 && !isPriced {
			continue
		}
		tables, err := meter.Stored(ctx)
		if err != nil {
			return Cost{}, Breakdown{}, err
		}
		if tables = slices.DeleteFunc(tables, func(table cost.Read) bool { return theirs[table.Table] }); isPriced {
			b.StoredBytes, storage = scale.storage(tables, tonight.today, o.Pricing)
		} else {
			b.growing = scale.sortSelects(priced.Contract, tables, t.loaded)
		}
	}
	if err := t.run(ctx, nights[billed].at, true); err != nil {
		return Cost{}, Breakdown{}, err
	}
	b.addIdleRun(take(), scale)
	bill := o.cost(int(rowsRead*float64(a.Nights)), sum(b.Statements), b.TestBytesPerNight)
	bill.StorageDollarsPerMonth = storage
	return bill, b, nil
}

func (b *Breakdown) addIdleRun(statements []cost.Statement, scale scaler) {
	for _, statement := range statements {
		switch _, bytes := scale.statement(statement); {
		case !statement.Test:
			b.IdleRunBytes += bytes
		case strings.HasSuffix(statement.Node, "_history"):
			b.Audits = add(b.Audits, statement.Node, testStep, bytes)
		default:
			b.Tests = add(b.Tests, statement.Node, testStep, bytes)
		}
	}
	b.TestBytesPerNight = sum(b.Tests)
}

// scaler turns sizes that were measured on the sample into those of the priced table.
type scaler struct {
	// weights gives, for each table whose size follows the number of rows, the weight of a
	// row by its partition. The others hold totals or lookups, and are as large as they were measured.
	weights      map[string]map[contract.Day]float64
	local        map[contract.Day]float64 // the weights by date of arrival in the contract's zone
	batches      []string                 // the tables that hold only the rows of the last run
	recent, mean float64                  // the weight of the last row, and of all rows on average
	volume       float64                  // priced rows for each row of the workload
}

func newScaler(priced subject, s sample, volume float64) scaler {
	scale := scaler{
		weights: map[string]map[contract.Day]float64{}, local: s.weights(priced.Time.Zone),
		recent: s.rows[len(s.rows)-1].weight, volume: volume,
	}
	for _, member := range priced.members() {
		source := member.source().Table
		scale.weights[source], scale.weights[member.Relations[contract.Intake].Name] = s.weights(time.UTC), scale.local
		if member.Time.ArrivalIsDate && member.Source.Partition == nil {
			scale.weights[source] = scale.local
		}
	}
	for _, row := range s.rows {
		scale.mean += row.weight / float64(len(s.rows))
	}
	for _, m := range priced.Models {
		switch m.Kind {
		case contract.Batch:
			scale.batches = append(scale.batches, m.Name)
		case contract.Current, contract.History:
			scale.weights[m.Name] = scale.local
		}
	}
	return scale
}

// sortSelects scales, and returns, the tables of the selects that gave at least one
// row for every four of the source. Made-up rows fall into few groups, so totals give far fewer.
func (s scaler) sortSelects(c *contract.Contract, tables []cost.Read, sourceRows int) (growing []string) {
	for _, table := range tables {
		rows := 0
		for _, p := range table.Partitions {
			rows += int(p.Rows) - 1 // one holds the day's version
		}
		isSelect := func(m *contract.Model) bool { return m.StoredName() == table.Table }
		if slices.ContainsFunc(c.ModelsOfKind(contract.SQL), isSelect) && 4*rows >= sourceRows {
			s.weights[table.Table], growing = s.local, append(growing, table.Table)
		}
	}
	return growing
}

// partition returns the workload's rows and the priced bytes of a table's partition.
func (s scaler) partition(table string, p cost.Partition) (rows, bytes float64) {
	weights, isScaled := s.weights[table]
	weight, grows := weights[p.Day]
	fixed := float64(p.FixedBytes)
	switch {
	case slices.Contains(s.batches, table):
		weight, grows, fixed = s.recent, true, 0
	case p.Day == cost.NoDay:
		weight, grows = s.mean, isScaled
	}
	if !grows {
		return 0, float64(p.Bytes)
	}
	return float64(p.Rows) * weight, (float64(p.Bytes)-fixed)*weight*s.volume + fixed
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
