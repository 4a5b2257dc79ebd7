package scenario

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// ForRun returns the rows that a run finds in the source. The clock is the time
// of the latest run so far, since a run with an earlier time takes no rows back.
func (s *Source) ForRun(run Run, clock time.Time) []*rowrules.Row {
	switch {
	case run.SourceEmpty:
		return nil
	case !run.RefBuilt.IsZero():
		return s.At(run.RefBuilt)
	}
	return s.At(clock)
}

// Pruning follows a source that drops its oldest rows. They stay gone, whatever
// a later contract says of its retention.
type Pruning struct{ before time.Time }

// Covers reports whether the source has pruned a row by now.
func (p *Pruning) Covers(row *rowrules.Row) bool {
	return row.Arrived && !row.Arrival.IsZero() && row.Arrival.Before(p.before)
}

// Leaves returns those of a run's rows that the source has not pruned by then.
func (p *Pruning) Leaves(c *contract.Contract, run Run, clock time.Time, rows []*rowrules.Row) []*rowrules.Row {
	if run.PrunedBefore.After(p.before) {
		p.before = run.PrunedBefore
	}
	rows = slices.DeleteFunc(rows, p.Covers)
	if expired := cmp.Or(run.RefBuilt, clock).Add(-c.Source.Retention); c.Source.Retention > 0 && expired.After(p.before) {
		p.before = expired
	}
	return rows
}

// Promise follows a source from run to run, and knows whether it has kept its
// promise: that each row can be read within time.safety of its arrival stamp, and
// is not erased afterwards. It looks at the source alone, never at what was read.
type Promise struct {
	source *Source
	asOf   time.Time
	broken bool
}

// Promise starts following the source.
// A model with no arrival column promises nothing: no row tells when it was built.
func (s *Source) Promise() *Promise {
	return &Promise{source: s, broken: s.c.Source.Ref != "" && s.c.Time.Arrival == ""}
}

// Kept reports whether the source has kept its promise up to and including a run.
func (p *Promise) Kept(run Run, clock time.Time) bool {
	asOf := clock
	if !run.RefBuilt.IsZero() {
		asOf = run.RefBuilt
	}
	p.broken = p.broken || run.SourceEmpty || !run.PrunedBefore.IsZero() || asOf.Before(p.asOf)
	p.asOf = asOf
	c := p.source.c
	for i, row := range p.source.rows {
		judged := p.source.judged[i]
		erased := !row.Erased.IsZero() && !row.Erased.After(clock)
		scheduled := !row.Readable.IsZero() && !judged.Arrival.IsZero() && !judged.Arrival.After(clock)
		stamp := judged.Arrival
		if scheduled && (c.Time.ArrivalIsDate || c.Time.Arrival == "") {
			stamp = (judged.ArrivalDate + 1).Start(c.Time.Zone).Add(-time.Microsecond)
		}
		late := scheduled && row.Readable.After(stamp.Add(c.Time.Safety))
		// The latest stamp in a model is all that tells when it was built, so there a stamp must not be ahead either.
		early := scheduled && c.Source.Ref != "" && row.Readable.Before(judged.Arrival)
		p.broken = p.broken || erased || late || early
	}
	return !p.broken
}
