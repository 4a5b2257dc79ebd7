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

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

func (a *arrivals) addGenerated(ctx context.Context, report *Report, o Options) error {
	if a.runsPerDay > 1 {
		a = sortIntoNights(a.Workload, o.RunAt, 1)
	}
	outcome, breakdown, err := a.runGenerated(ctx, o)
	switch {
	case errors.Is(err, embedded.ErrNeedsFullBuild):
		report.Notes = append(report.Notes, "tidemark's own row is left out: this build has no DuckDB to run the generated files on.")
		return nil
	case errors.Is(err, errNoRows):
		report.Notes = append(report.Notes, err.Error()+".")
		return nil
	case err != nil:
		return err
	}
	rival := report.cheapestExact()
	report.Strategies, report.Tidemark = append(report.Strategies, outcome), &breakdown
	report.Notes = append(report.Notes, fmt.Sprintf(
		"tidemark's row is an estimate: its files ran on %d nights on DuckDB over a sample of %s rows, and their statements were billed by BigQuery's rules and scaled up.",
		outcome.Runs, grouped(breakdown.SampleRows)))
	if outcome.RunsWrong > 0 {
		report.Recommendation.advise("What tidemark generates was wrong after %d of %d runs: see whether rows come later than redelivery_within, recheck or partition.within allow.",
			outcome.RunsWrong, outcome.Runs)
		return nil
	}
	report.Recommendation.advise("What tidemark generates needs no lookback: it was exact after every run, for an estimated %s a month: %s of models, %s of tests and %s of storage.",
		dollars(outcome.withTests()), dollars(outcome.DollarsPerMonth), dollars(outcome.TestDollarsPerMonth), dollars(outcome.StorageDollarsPerMonth))
	report.Recommendation.advise("The cheapest hand-written strategy that was exact too is %q: %s a month, or %s with tests.",
		rival.Name, dollars(rival.withoutTests()), dollars(rival.withTests()))
	return nil
}

// cheapestExact returns the cheapest strategy that is exact however late a row comes.
func (r *Report) cheapestExact() Outcome {
	exact := slices.DeleteFunc(slices.Clone(r.Strategies), func(o Outcome) bool { return o.ID != exactModel.id && o.ID != fullRefresh.id })
	return slices.MinFunc(exact, func(x, y Outcome) int { return cmp.Compare(x.withTests(), y.withTests()) })
}

func (a *arrivals) runGenerated(ctx context.Context, o Options) (outcome Outcome, breakdown Breakdown, err error) {
	priced, err := a.subjectOf(o.Contract)
	if err != nil {
		return outcome, breakdown, err
	}
	s := a.sample(o.HistoryDays)
	for i, row := range s.rows {
		if s.rows[i].values, err = priced.row(row.Row); err != nil {
			return outcome, breakdown, err
		}
	}
	// Billing a run takes as long as the run, and only the last nights are billed,
	// so those are run a second time, on another core.
	var (
		billErr error
		billing sync.WaitGroup
	)
	outcome = Outcome{ID: "tidemark", Name: "tidemark", Family: Generated, Estimate: true}
	billing.Go(func() { outcome.Cost, breakdown, billErr = a.billGenerated(ctx, priced, s, o) })
	outcome.Accuracy, err = a.judgeGenerated(ctx, priced, s, o.Progress)
	billing.Wait()
	return outcome, breakdown, cmp.Or(err, billErr)
}

// judgeGenerated compares each day's count with the truth after each of the sample's nights.
func (a *arrivals) judgeGenerated(ctx context.Context, priced subject, s sample, progress func(string, float64)) (Accuracy, error) {
	priced.Contract = priced.counting()
	files, err := filesOf(priced.Contract)
	if err != nil {
		return Accuracy{}, err
	}
	db, err := embedded.Open(files, embedded.Autocommit())
	if err != nil {
		return Accuracy{}, err
	}
	defer db.Close()
	t, runsWrong := newSampleRun(db, priced, s), 0
	for n, tonight := range s.nights {
		progress("running the generated files", share(n, len(s.nights)))
		if err := t.run(ctx, tonight.at, false); err != nil {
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
	priced subject
	sample sample
	loaded int // the sample's rows that are in the source
	counts *comparison
}

func newSampleRun(db embedded.Target, priced subject, s sample) *sampleRun {
	return &sampleRun{Target: db, priced: priced, sample: s, counts: newComparison()}
}

// run starts time.safety after the given cutoff, so that it counts the same rows as
// the hand-written strategies do. Its tests include those of all history.
func (t *sampleRun) run(ctx context.Context, cutoff int64, tests bool) error {
	input, load := t.priced.traffic.Input(), t.Append
	if t.loaded == 0 {
		load = t.Load
	}
	for ; t.loaded < len(t.sample.rows) && t.sample.rows[t.loaded].Arrival <= cutoff; t.loaded++ {
		row := t.sample.rows[t.loaded]
		input.Rows = append(input.Rows, row.values)
		if !row.repeat {
			t.counts.addArrivals(contract.DayOf(time.UnixMicro(row.Event).In(t.priced.Time.Zone)), 1)
		}
	}
	if err := load(ctx, input); err != nil {
		return err
	}
	now := time.UnixMicro(cutoff).Add(t.priced.Time.Safety).UTC().Format(time.RFC3339Nano)
	result, err := t.Run(ctx, target.Invocation{Vars: map[string]any{"tidemark_now": now, "tidemark_full_history": tests}, Tests: tests})
	if failed := slices.Sorted(maps.Keys(result.Errors)); err == nil && len(failed) > 0 {
		return fmt.Errorf("at %s, %s failed: %s", now, failed[0], result.Errors[failed[0]])
	}
	return err
}

// check compares each day of the counting model with the true count.
func (t *sampleRun) check(ctx context.Context) error {
	mart := t.priced.Models[0]
	rows, err := t.Read(ctx, mart.Name, []target.Column{{Name: mart.Day, Type: "date"}, {Name: mart.Measures[0].Name, Type: "integer"}})
	if err != nil {
		return err
	}
	counts := map[contract.Day]int{}
	for d := range t.counts.table {
		counts[d] = 0
	}
	for _, row := range rows {
		date, isDate := row[0].(time.Time)
		count, isCount := row[1].(int64)
		if !isDate || !isCount {
			return fmt.Errorf("%s has a row with a null: %v", mart.Name, row)
		}
		counts[contract.DayOf(date)] += int(count)
	}
	for d, count := range counts {
		correct := min(count, t.counts.truth[d])
		t.counts.writeDay(d, dayCount{correct: correct, repeats: count - correct})
	}
	return nil
}
