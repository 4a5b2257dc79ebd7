package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/cost"
	"github.com/tidemark-dev/tidemark/generator/internal/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/target"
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

func (a *arrivals) addGenerated(ctx context.Context, report *Report, o Options) error {
	c, err := a.standIn(o.Contract)
	if err != nil {
		return err
	}
	files, err := filesOf(c)
	if err != nil {
		return err
	}
	outcome, breakdown, err := a.runGenerated(ctx, c, files, o)
	if errors.Is(err, embedded.ErrNeedsFullBuild) {
		report.Notes = append(report.Notes, "tidemark's own row is left out: this build has no DuckDB to run the generated files on.")
		return nil
	} else if err != nil {
		return err
	}
	report.Strategies, report.Tidemark = append(report.Strategies, outcome), &breakdown
	report.Notes = append(report.Notes,
		fmt.Sprintf("tidemark's row is an estimate: its files ran %d times on DuckDB over a sample of %s rows, and their statements were billed by BigQuery's rules and scaled up.",
			outcome.Runs, grouped(breakdown.SampleRows)),
		describeStandIn(c, o.Contract))
	if outcome.RunsWrong == 0 {
		report.Recommendation.advise("What tidemark generates needs no lookback: it was exact after every run, for an estimated %s a month.", dollars(outcome.DollarsPerMonth))
	} else {
		report.Recommendation.advise("What tidemark generates was wrong after %d of %d runs: see whether repeats come later than redelivery_within.", outcome.RunsWrong, outcome.Runs)
	}
	return nil
}

// trial is the generated files, running night after night on a sample.
type trial struct {
	*cost.Meter
	c      *contract.Contract
	zone   *time.Location
	sample sample
	loaded int // the sample's rows that are in the source
	books  *books
	// amounts is the true sum of each day, beside the counts in the books.
	amounts map[contract.Day]int64
}

func (a *arrivals) runGenerated(ctx context.Context, c *contract.Contract, files map[string]string, o Options) (Outcome, Breakdown, error) {
	meter, err := cost.Open(files, cost.Source{Name: c.Source.Name, Table: c.Source.Table, PartitionColumn: c.Time.Arrival})
	if err != nil {
		return Outcome{}, Breakdown{}, err
	}
	defer meter.Close()
	t := &trial{Meter: meter, c: c, zone: a.Zone, sample: a.sample(o.HistoryDays), books: newBooks(), amounts: map[contract.Day]int64{}}
	nights, runsWrong := t.sample.nights, 0
	statements := make([][]cost.Statement, len(nights)+1)
	// One more run at the time of the last finds nothing new.
	for n, tonight := range append(slices.Clone(nights), nights[len(nights)-1]) {
		o.Progress("running the generated files", share(n, len(nights)+1))
		if err := t.run(ctx, tonight, n == 0, n == len(nights)-1); err != nil {
			return Outcome{}, Breakdown{}, err
		}
		statements[n] = t.Take()
		if err := t.check(ctx); err != nil {
			return Outcome{}, Breakdown{}, err
		}
		if len(t.books.wrong) > 0 && n < len(nights) {
			runsWrong++
		}
	}
	judged := *a.Workload
	judged.JudgeFrom = max(judged.JudgeFrom, t.sample.start)
	outcome := Outcome{ID: "tidemark", Name: "tidemark", Family: Generated, Estimate: true, Accuracy: t.books.accuracy(&judged, false)}
	outcome.Runs, outcome.RunsWrong = len(nights), runsWrong
	var breakdown Breakdown
	outcome.Cost, breakdown = a.billStatements(statements, t.scaler(o.DailyRows/a.rowsPerDay()), o.Pricing)
	breakdown.SampleRows = len(t.sample.rows)
	return outcome, breakdown, nil
}

// run starts time.safety after the night's time, so that it counts the same rows
// as the hand-written strategies do.
func (t *trial) run(ctx context.Context, tonight night, first, tests bool) error {
	input := target.Input{Source: t.c.Source.Name, Name: t.c.Source.Table, Columns: couponColumns}
	for ; t.loaded < len(t.sample.rows) && t.sample.rows[t.loaded].Arrival <= tonight.at; t.loaded++ {
		row := t.sample.rows[t.loaded]
		input.Rows = append(input.Rows, row.coupon())
		if !row.repeat {
			d := contract.DayOf(time.UnixMicro(row.Event).In(t.zone))
			t.books.arrive(d, 1)
			t.amounts[d] += row.amount()
		}
	}
	load := t.Append
	if first {
		load = t.Load
	}
	if err := load(ctx, input); err != nil {
		return err
	}
	now := time.UnixMicro(tonight.at).Add(t.c.Time.Safety).UTC().Format(time.RFC3339)
	result, err := t.Run(ctx, target.Invocation{Vars: map[string]any{"tidemark_now": now}, Tests: tests})
	if failed := slices.Sorted(maps.Keys(result.Errors)); err == nil && len(failed) > 0 {
		return fmt.Errorf("at %s, %s failed: %s", now, failed[0], result.Errors[failed[0]])
	}
	return err
}

// check enters what the model holds into the books.
func (t *trial) check(ctx context.Context) error {
	mart := t.c.Models[0]
	rows, err := t.Read(ctx, mart.Name, []target.Column{{Name: mart.Day, Type: "date"}, {Name: "redemptions", Type: "integer"}, {Name: "discount_yen", Type: "decimal"}})
	if err != nil {
		return err
	}
	counts, amounts := map[contract.Day]int{}, map[contract.Day]int64{}
	for d := range t.books.table {
		counts[d] = 0
	}
	for _, row := range rows {
		date, isDate := row[0].(time.Time)
		count, isCount := row[1].(int64)
		amount, isAmount := row[2].(decimal.Decimal)
		if !isDate || !isCount || !isAmount {
			return fmt.Errorf("%s has a row with a null: %v", mart.Name, row)
		}
		counts[contract.DayOf(date)] += int(count)
		amounts[contract.DayOf(date)] += amount.IntPart()
	}
	for d, count := range counts {
		own := min(count, t.books.truth[d])
		if count == t.books.truth[d] && amounts[d] != t.amounts[d] {
			own-- // the right number of rows, but at least one of them is not right
		}
		t.books.write(d, tally{own: own, repeats: count - own})
	}
	return nil
}

// scaler returns the workload's rows and the priced bytes of a statement.
type scaler func(cost.Statement) (rows, bytes float64)

func (t *trial) scaler(volume float64) scaler {
	mart := t.c.Models[0]
	// Any other table is taken to grow with the rows.
	totals := []string{t.c.Relations[contract.Ledger].Name, mart.Name, mart.PartialsName()}
	local, utc := t.sample.weights(t.zone), t.sample.weights(time.UTC)
	recent := t.sample.rows[len(t.sample.rows)-1].weight
	return func(s cost.Statement) (rows, bytes float64) {
		tables := make([]float64, len(s.Reads))
		for i, read := range s.Reads {
			weights := local
			if read.Table == t.c.Source.Table {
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

// billStatements takes the statements of each run, and then those of an idle one.
func (a *arrivals) billStatements(runs [][]cost.Statement, scale scaler, p Pricing) (Cost, Breakdown) {
	var (
		b               Breakdown
		rowsRead, total float64
		nights          = len(runs) - 1
	)
	for n, statements := range runs {
		for _, s := range statements {
			rows, bytes := scale(s)
			switch {
			case s.Test:
				b.TestBytesPerNight += bytes
			case n == nights:
				b.IdleRunBytes += bytes
			case n >= nights-a.billedNights():
				b.add(s, bytes/float64(a.billedNights()))
				total += bytes / float64(a.billedNights())
				fallthrough
			case n > 0: // the first build reads made-up history
				rowsRead += rows
			}
		}
	}
	slices.SortStableFunc(b.Statements, func(x, y StatementCost) int { return cmp.Compare(y.BytesPerNight, x.BytesPerNight) })
	return p.cost(int(rowsRead/float64(nights-1)*float64(len(a.nights))), total), b
}

func (b *Breakdown) add(s cost.Statement, bytes float64) {
	i := slices.IndexFunc(b.Statements, func(known StatementCost) bool { return known.Node == s.Node && known.Step == s.Step })
	if i < 0 {
		i, b.Statements = len(b.Statements), append(b.Statements, StatementCost{Node: s.Node, Step: s.Step})
	}
	b.Statements[i].BytesPerNight += bytes
}
