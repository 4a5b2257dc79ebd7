package verify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// publications is what a model with revisions has been seen to publish, run by run.
type publications struct {
	columns  []target.Column
	versions map[contract.Day][]publication
	// closed has the rows of each closed day. Any other day up to closedTo was closed with none, unless it waits.
	closed      map[contract.Day][][]contract.Value
	waits       map[contract.Day]bool
	closedTo    *contract.Day
	finalBefore *contract.Day
	// isUnsure says that a run has written the model unseen, or that its contract has changed. From then on only
	// its latest versions are known, and that what was there before stays.
	isUnsure            bool
	stored, storedClose []string
}

type publication struct {
	rows       [][]contract.Value
	at, cutoff time.Time
	wasFinal   bool
}

var revisionColumns = []target.Column{{Name: "_published_at", Type: "timestamp"}, {Name: "_superseded_at", Type: "timestamp"}}

func (p *playback) checkAllRevisions(ctx context.Context) error {
	for _, m := range p.evaluatedModels() {
		if err := p.checkRevisions(ctx, m, p.rules.Columns(m), p.comparable(m.Name) && p.want != nil, []*reference.Rebuild{p.want}); err != nil {
			return err
		}
	}
	return nil
}

// checkRevisions holds a model's revisions and closed periods to what it has published, which has been held to the rules.
func (p *playback) checkRevisions(ctx context.Context, m *contract.Model, columns []target.Column, isCompared bool, inputs []*reference.Rebuild) error {
	if !m.Revisions {
		return nil
	}
	// An earlier revision may be from before a number became an integer.
	if columns = slices.Clone(columns); p.deployed {
		for i := range columns {
			if columns[i].Type == "integer" {
				columns[i].Type = "decimal"
			}
		}
	}
	h, names := p.published[m.Name], m.RevisionNames()
	if h == nil {
		h = &publications{versions: map[contract.Day][]publication{}, closed: map[contract.Day][][]contract.Value{}, waits: map[contract.Day]bool{}}
		p.published[m.Name] = h
	}
	isSeen := isCompared && !slices.ContainsFunc(append(names[1:], p.name(contract.Days)), func(name string) bool { return !p.built(name) })
	h.isUnsure = h.isUnsure || p.deployed || p.wasDamaged || p.run.Vars[scenario.RecentDays] != nil ||
		!isSeen && (p.written(m.Name) || p.written(m.StoredName()))
	if !isSeen {
		return nil
	} else if !slices.Equal(columnNames(h.columns), columnNames(columns)) || p.catchingUp || p.run.Deploy != nil {
		h.columns, h.stored, h.storedClose = columns, nil, nil
	}
	shown, err := p.fetch(ctx, m.Name, columns)
	if err != nil {
		return err
	}
	revisions, err := p.fetch(ctx, names[1], slices.Concat(columns, revisionColumns))
	if err != nil {
		return err
	}
	latest, all := reference.Table{Columns: columns}, reference.Table{Columns: revisions.Columns[:len(columns)+1]}
	for _, row := range revisions.Rows {
		if all.Rows = append(all.Rows, row); row[len(columns)+1] == nil {
			latest.Rows = append(latest.Rows, row)
		}
	}
	if mismatch := p.differ(names[1], shown, latest); mismatch != nil {
		return mismatch
	}
	p.notePublished(h, m, shown, inputs)
	if err := p.holdToPast(h, names[1], &h.stored, all, h.revisions(revisions.Columns), revisions); err != nil || m.Close == nil {
		return err
	}
	days, err := p.fetch(ctx, p.name(contract.Days), daysColumns)
	if err != nil {
		return err
	}
	h.close(m, shown, slices.Concat(flagged(days, m.Name, "is_held"), flagged(days, m.Name, "is_stale")), inputs)
	closed, err := p.fetch(ctx, names[2], columns)
	if err != nil {
		return err
	}
	return p.holdToPast(h, names[2], &h.storedClose, closed, slices.Concat(slices.Collect(maps.Values(h.closed))...), closed)
}

// holdToPast checks that a view has kept its earlier rows, and has exactly the wanted ones if those are known.
func (p *playback) holdToPast(h *publications, name string, stored *[]string, lasting reference.Table, want [][]contract.Value, got reference.Table) error {
	lost := without(*stored, p.lines(name, lasting))
	if *stored = p.lines(name, lasting); len(lost) > 0 {
		return &Mismatch{Subject: name, Problem: "has lost rows", Want: lost}
	} else if h.isUnsure {
		return nil // the wanted rows may even have other columns
	} else if mismatch := p.differ(name, reference.Table{Columns: got.Columns, Rows: want}, got); mismatch != nil {
		return mismatch
	}
	return nil
}

// notePublished adds a version to each day whose rows differ from its last.
func (p *playback) notePublished(h *publications, m *contract.Model, shown reference.Table, inputs []*reference.Rebuild) {
	for _, row := range shown.Rows {
		if day := row[0].(contract.Day); h.versions[day] == nil {
			h.versions[day] = []publication{{}}
		}
	}
	for day, versions := range h.versions {
		now, last := ofDay(shown, day), reference.Table{Columns: shown.Columns, Rows: versions[len(versions)-1].rows}
		if _, end := reference.PeriodOf(m, day); !h.isUnsure && p.differ(m.Name, last, now) != nil {
			h.versions[day] = append(versions, publication{now.Rows, p.run.At, inputs[0].Cutoff, h.finalBefore != nil && end < *h.finalBefore})
		}
	}
	h.finalBefore = new(inputs[0].LastFinalDay() + 1)
}

func (h *publications) revisions(columns []target.Column) (rows [][]contract.Value) {
	for _, versions := range h.versions {
		for i, version := range versions {
			times := []contract.Value{version.at.UTC(), nil}
			if i+1 < len(versions) {
				times[1] = versions[i+1].at.UTC()
			}
			for _, row := range version.rows {
				rows = append(rows, slices.Concat(row[:min(len(row), len(columns)-len(times))], times))
			}
		}
	}
	return rows
}

// close keeps the rows of each period whose close is over, unless it is held or stale.
func (h *publications) close(m *contract.Model, shown reference.Table, unready []contract.Day, inputs []*reference.Rebuild) {
	today := slices.MinFunc(inputs, func(a, b *reference.Rebuild) int { return a.Cutoff.Compare(b.Cutoff) }).CutoffDate()
	closesTo := today - contract.Day(*m.Close) - 1
	for _, day := range slices.Concat(slices.Collect(maps.Keys(h.versions)), slices.Collect(maps.Keys(h.waits)), unready) {
		_, end := reference.PeriodOf(m, day)
		if _, isClosed := h.closed[day]; isClosed || end > closesTo || h.closedTo != nil && end <= *h.closedTo && !h.waits[day] {
			continue
		}
		if h.waits[day] = slices.Contains(unready, day); !h.waits[day] {
			h.closed[day] = ofDay(shown, day).Rows
		}
	}
	if h.closedTo == nil || closesTo > *h.closedTo {
		h.closedTo = &closesTo
	}
}

// baselines gives each model with revisions as it stood before the recent changes to its final days.
func (p *playback) baselines() map[*contract.Model]*reference.Table {
	all := map[*contract.Model]*reference.Table{}
	since := p.want.Cutoff.Add(-time.Duration(p.c.Reconcile.Days+1) * 24 * time.Hour)
	for _, m := range p.evaluatedModels() {
		h := p.published[m.Name]
		if !m.Revisions || h == nil || h.isUnsure {
			continue
		}
		all[m] = &reference.Table{Columns: h.columns}
		for _, versions := range h.versions {
			for versions[len(versions)-1].wasFinal && versions[len(versions)-1].cutoff.After(since) {
				versions = versions[:len(versions)-1]
			}
			all[m].Rows = append(all[m].Rows, versions[len(versions)-1].rows...)
		}
	}
	return all
}

func (g *inputPlaybacks) checkRevisions(ctx context.Context, h *selectHistory) error {
	if h.c != g.c {
		return nil
	}
	var inputs []*reference.Rebuild
	for _, root := range (contract.Input{Name: h.m.Name, IsModel: true, Contract: h.c, Model: h.m}).Roots() {
		inputs = append(inputs, g.playbacks[root.Name].want)
	}
	whole := *g.playbacks[g.c.Name]
	whole.result = g.result
	return whole.checkRevisions(ctx, h.m, h.columns, h.isCurrent, inputs)
}
