package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

func (a *arrivals) addGenerated(ctx context.Context, report *Report, o Options) error {
	c, err := a.billedContract(o.Contract)
	if err != nil {
		return err
	}
	files, err := filesOf(c)
	if err != nil {
		return err
	}
	// Billing a run takes as long as the run, and only the last nights are billed,
	// so those are run a second time, on another core.
	var (
		s         = a.sample(o.HistoryDays)
		outcome   = Outcome{ID: "tidemark", Name: "tidemark", Family: Generated, Estimate: true}
		breakdown Breakdown
		billErr   error
		billing   sync.WaitGroup
	)
	billing.Go(func() { outcome.Cost, breakdown, billErr = a.billGenerated(ctx, c, files, s, o.Pricing) })
	outcome.Accuracy, err = a.judgeGenerated(ctx, c, files, s, o.Progress)
	billing.Wait()
	if err = cmp.Or(err, billErr); errors.Is(err, embedded.ErrNeedsFullBuild) {
		report.Notes = append(report.Notes, "tidemark's own row is left out: this build has no DuckDB to run the generated files on.")
		return nil
	} else if err != nil {
		return err
	}
	report.Strategies, report.Tidemark = append(report.Strategies, outcome), &breakdown
	report.Notes = append(report.Notes,
		fmt.Sprintf("tidemark's row is an estimate: its files ran %d times on DuckDB over a sample of %s rows, and their statements were billed by BigQuery's rules and scaled up.",
			outcome.Runs, grouped(breakdown.SampleRows)),
		describeBilledContract(c, o.Contract))
	if outcome.RunsWrong == 0 {
		report.Recommendation.advise("What tidemark generates needs no lookback: it was exact after every run, for an estimated %s a month: "+
			"%s of queries, and %s to store its copy of the rows. Running its tests every night adds %s.",
			dollars(outcome.totalPerMonth()), dollars(outcome.DollarsPerMonth), dollars(outcome.StorageDollarsPerMonth), dollars(o.perMonth(breakdown.TestBytesPerNight)))
	} else {
		report.Recommendation.advise("What tidemark generates was wrong after %d of %d runs: see whether repeats come later than redelivery_within.", outcome.RunsWrong, outcome.Runs)
	}
	return nil
}

// judgeGenerated compares the model with the truth after each of the sample's nights.
func (a *arrivals) judgeGenerated(ctx context.Context, c *contract.Contract, files map[string]string, s sample, progress func(string, float64)) (Accuracy, error) {
	db, err := embedded.Open(files, embedded.Autocommit())
	if err != nil {
		return Accuracy{}, err
	}
	defer db.Close()
	t, runsWrong := newSampleRun(db, c, s), 0
	for n, tonight := range s.nights {
		progress("running the generated files", share(n, len(s.nights)))
		if err := t.run(ctx, tonight, n == 0, false); err != nil {
			return Accuracy{}, err
		}
		if err := t.check(ctx); err != nil {
			return Accuracy{}, err
		}
		if len(t.counts.wrong) > 0 {
			runsWrong++
		}
	}
	judged := *a.Workload
	judged.JudgeFrom = max(judged.JudgeFrom, s.start)
	result := t.counts.accuracy(&judged, false)
	result.Runs, result.RunsWrong = len(s.nights), runsWrong
	return result, nil
}

// sampleRun runs the generated files on a sample, night after night.
type sampleRun struct {
	embedded.Target
	c       *contract.Contract
	sample  sample
	loaded  int // the sample's rows that are in the source
	counts  *comparison
	amounts map[contract.Day]int64 // the true sum of each day
}

func newSampleRun(db embedded.Target, c *contract.Contract, s sample) *sampleRun {
	return &sampleRun{Target: db, c: c, sample: s, counts: newComparison(), amounts: map[contract.Day]int64{}}
}

// run starts time.safety after the night's time, so that it counts the same rows
// as the hand-written strategies do.
func (t *sampleRun) run(ctx context.Context, tonight night, first, tests bool) error {
	input := target.Input{Source: t.c.Source.Name, Name: t.c.Source.Table, Columns: couponColumns}
	for ; t.loaded < len(t.sample.rows) && t.sample.rows[t.loaded].Arrival <= tonight.at; t.loaded++ {
		row := t.sample.rows[t.loaded]
		input.Rows = append(input.Rows, row.coupon())
		if !row.repeat {
			d := contract.DayOf(time.UnixMicro(row.Event).In(t.c.Time.Zone))
			t.counts.addArrivals(d, 1)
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

// check compares each day of the model with the true count and sum.
func (t *sampleRun) check(ctx context.Context) error {
	mart := t.c.Models[0]
	rows, err := t.Read(ctx, mart.Name, []target.Column{{Name: mart.Day, Type: "date"}, {Name: "redemptions", Type: "integer"}, {Name: "discount_yen", Type: "decimal"}})
	if err != nil {
		return err
	}
	counts, amounts := map[contract.Day]int{}, map[contract.Day]int64{}
	for d := range t.counts.table {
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
		correct := min(count, t.counts.truth[d])
		if count == t.counts.truth[d] && amounts[d] != t.amounts[d] {
			correct-- // the right number of rows, but at least one of them is not right
		}
		t.counts.writeDay(d, dayCount{correct: correct, repeats: count - correct})
	}
	return nil
}
