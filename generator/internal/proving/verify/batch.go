package verify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// batchHistory is what is known of a batch model. Rows are as lines spells them.
type batchHistory struct {
	pinned, hadConsumers bool
	// isMarked says that each consumer stores the batch's mark. One that had nothing to write does not, and gets those rows again.
	isMarked bool
	// missedRefresh says that the intake has been built anew since the batch was written.
	missedRefresh bool
	// published is all that the batch could hold when it was last compared, and
	// rows what it held. Both are nil if it has been written since.
	published, rows []string
	builtFrom       *reference.Rebuild
	// has holds the rows that each consumer may have. A batch with no consumers
	// has one with an empty name, which takes each batch as it is built.
	has map[string][]string
}

func (p *playback) batchLines(m *contract.Model, rows []*rowrules.Row) []string {
	return p.lines(m.Name, p.rules.Batch(m, rows))
}

// pinnedRows returns the rows that the run's vars pin a batch to, and whether they do.
func (p *playback) pinnedRows(want *reference.Rebuild) ([]*rowrules.Row, bool) {
	day := scenario.Var[contract.Day](p.run.Vars, scenario.BatchDate)
	from, to := scenario.Var[time.Time](p.run.Vars, scenario.BatchFrom), scenario.Var[time.Time](p.run.Vars, scenario.BatchTo)
	switch {
	case day == nil && (from == nil || to == nil):
		return nil, false
	case want == nil:
		return nil, true
	case day != nil:
		return want.OfDay(*day), true
	}
	return want.Between(*from, *to), true
}

// isPinnedBadly reports whether the run's vars name something other than one day, or one span of time.
func (p *playback) isPinnedBadly() bool {
	from, to := scenario.Var[time.Time](p.run.Vars, scenario.BatchFrom), scenario.Var[time.Time](p.run.Vars, scenario.BatchTo)
	return (from != nil || to != nil) && (from == nil || to == nil || !from.Before(*to) || p.run.Vars[scenario.BatchDate] != nil)
}

func (p *playback) checkBatch(ctx context.Context, m *contract.Model) error {
	if p.built(m.Name) && p.isPinnedBadly() {
		return &Mismatch{Subject: m.Name, Problem: "did not stop, though its vars do not pin it"}
	}
	h := p.batches[m]
	if h == nil {
		h = &batchHistory{has: map[string][]string{}}
		p.batches[m] = h
	}
	consumers := m.Consumers
	if len(consumers) == 0 {
		consumers = []string{""}
		// A batch whose last consumer was removed goes on from its own rows.
		if h.hadConsumers {
			h.has[""] = p.everPublished(m, nil)
		}
	}
	h.hadConsumers = len(m.Consumers) > 0
	h.missedRefresh = h.missedRefresh || p.run.FullRefresh && p.written(p.name(contract.Intake))
	if p.written(m.Name) {
		for _, consumer := range consumers {
			// A consumer that is refreshed with the batch starts again from nothing.
			if p.run.FullRefresh && (consumer == "" || p.built(consumer)) {
				h.has[consumer] = nil
			}
		}
		before := *h
		pinnedRows, pinned := p.pinnedRows(p.want)
		h.pinned, h.published, h.rows, h.missedRefresh = pinned, nil, nil, false
		var err error
		switch {
		case !p.comparable(m.Name):
		case pinned:
			err = p.compare(ctx, m.Name, p.rules.Batch(m, pinnedRows))
		default:
			err = p.checkDelta(ctx, m, consumers, before)
		}
		if err != nil {
			return err
		}
	}
	for _, consumer := range consumers {
		switch {
		case !p.written(consumer) && (consumer != "" || !p.written(m.Name)):
		case h.published != nil && p.run.FullRefresh && p.built(consumer) && !p.written(m.Name) && p.c.Model(consumer) == nil:
			// A hand-written consumer that is refreshed alone has only the last batch.
			h.has[consumer] = h.rows
		case h.published != nil && (consumer == "" || p.built(consumer)):
			h.has[consumer] = h.published
		default:
			// The batch is not known, so the consumer may have any row that was ever published.
			h.has[consumer] = p.everPublished(m, h.has[consumer])
		}
	}
	h.isMarked = !slices.ContainsFunc(m.Consumers, func(consumer string) bool { return p.greatestMark(ctx, consumer) != p.greatestMark(ctx, m.Name) })
	return nil
}

func (p *playback) greatestMark(ctx context.Context, table string) (mark string) {
	rows, _ := p.t.Read(ctx, table, []target.Column{{Name: "_batch", Type: "string"}}) // a table that is not there has none
	for _, row := range rows {
		own, _ := row[0].(string)
		mark = max(mark, own)
	}
	return mark
}

func (p *playback) everPublished(m *contract.Model, known []string) []string {
	for _, rebuild := range p.rebuilds {
		known = slices.Concat(known, p.batchLines(m, rebuild.Published))
	}
	return slices.Sorted(slices.Values(known))
}

// checkDelta holds a batch to its promises: it has only published rows, and all
// those that a consumer lacks; and where nothing is new, it stays as it was.
func (p *playback) checkDelta(ctx context.Context, m *contract.Model, consumers []string, before batchHistory) error {
	table, err := p.fetch(ctx, m.Name, p.rules.Columns(m))
	if err != nil {
		return err
	}
	h := p.batches[m]
	h.published, h.rows = p.batchLines(m, p.want.Published), p.lines(m.Name, table)
	retractable := p.retractable(m)
	deleted := slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(retractable))...)))
	if extra := without(without(h.rows, h.published), deleted); len(extra) > 0 {
		return &Mismatch{Subject: m.Name, Problem: "has rows that are neither published nor retracted", Got: extra}
	}
	h.builtFrom = p.want
	// An intake that is built anew cannot tell which of its rows have been offered.
	upToDate := before.published != nil && !p.run.FullRefresh && !before.missedRefresh && len(p.run.Damage) == 0 && !pastChanged(before.builtFrom, p.want)
	for _, consumer := range consumers {
		if lost := without(without(h.published, h.has[consumer]), h.rows); len(lost) > 0 {
			return &Mismatch{Subject: m.Name, Problem: "lacks rows that have not been consumed", Want: lost}
		}
		if untold := p.untoldRetraction(m, retractable, before, consumer); untold != nil {
			return &Mismatch{Subject: m.Name, Problem: "does not retract a row that has been consumed", Want: untold}
		}
		upToDate = upToDate && slices.Equal(h.has[consumer], before.published)
	}
	isNew := !slices.Equal(h.published, before.published)
	if upToDate && isNew && before.isMarked && p.want.Hold == nil && before.builtFrom.Hold == nil {
		if again := without(without(h.rows, without(h.published, before.published)), deleted); len(again) > 0 {
			return &Mismatch{Subject: m.Name, Problem: "has rows that were consumed already", Got: again}
		}
	}
	// A row that came and went between two runs may be retracted, though it was never offered. A hold that
	// starts before the last cutoff takes the batch's mark back, even if it keeps back no row.
	isTakenBack := p.want.Hold != nil && upToDate && before.builtFrom.Hold == nil && *p.want.Hold <= before.builtFrom.CutoffDate()
	if upToDate && !isNew && !isTakenBack && !slices.Equal(h.rows, before.rows) && len(without(h.rows, h.published)) == 0 {
		return &Mismatch{Subject: m.Name, Problem: "changed though nothing is new", Want: without(before.rows, h.rows), Got: without(h.rows, before.rows)}
	}
	return nil
}

// retractable returns, for each key of which a batch has no published row, the rows that may come as deleted.
func (p *playback) retractable(m *contract.Model) map[string][]string {
	lines := map[string][]string{}
	for _, row := range p.want.Retracted(m) {
		table := p.rules.Batch(m, []*rowrules.Row{row})
		table.Rows[0][len(table.Columns)-1] = true
		lines[row.Key] = append(lines[row.Key], p.lines(m.Name, table)...)
		slices.Sort(lines[row.Key])
	}
	return lines
}

// untoldRetraction returns what a batch lacks for a key that has left it since its consumer took the last one.
func (p *playback) untoldRetraction(m *contract.Model, retractable map[string][]string, before batchHistory, consumer string) []string {
	if before.published == nil || p.run.FullRefresh || !slices.Equal(p.batches[m].has[consumer], before.published) || pastChanged(before.builtFrom, p.want) {
		return nil
	}
	for _, row := range p.rules.Select(m, before.builtFrom.Published) {
		isOffered := slices.ContainsFunc(p.rules.Select(m, p.want.Published), func(other *rowrules.Row) bool {
			return p.rules.Group(other, p.c.Grain.Key) == p.rules.Group(row, p.c.Grain.Key)
		})
		if lines := retractable[row.Key]; !row.Delete && !isOffered && !p.c.Delivery.SameDay && len(without(lines, p.batches[m].rows)) == len(lines) {
			return lines
		}
	}
	return nil
}

// pastChanged reports whether a reread has added or removed rows that an earlier
// batch had passed. A batch then sends rows again, even if none of those is published.
func pastChanged(before, now *reference.Rebuild) bool {
	return len(reference.Without(before.Rows, now.Rows)) > 0 ||
		slices.ContainsFunc(reference.Without(now.Rows, before.Rows), func(row *rowrules.Row) bool { return !row.Arrival.After(before.Cutoff) })
}
