package verify

import (
	"context"
	"maps"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// dayHistory is what is known of a model of days.
type dayHistory struct {
	// since indexes the oldest rebuild that a deferred day can date from.
	since int
	// builtFrom is the rebuild that the model was last compared with. It is nil
	// if the model has been written since, and then the rest is out of date.
	builtFrom *reference.Rebuild
	table     reference.Table
	versions  map[contract.Day]string
	lookback  *int // nil: the last build could defer nothing
	// differing holds the days that were deferred, and stale those that c_days lists.
	differing, stale, recomputed []contract.Day
	// isForeign says that the intake behind its days has been dropped since.
	isForeign bool
}

func (p *playback) checkDayModel(ctx context.Context, m *contract.Model) error {
	before := p.days[m]
	if !p.comparable(m.Name) || m.From != nil && p.batches[m.From].pinned {
		if p.written(m.Name) {
			p.days[m] = &dayHistory{}
		}
		return nil
	}
	after := &dayHistory{since: p.latest, builtFrom: p.want, lookback: p.lookback(m, before)}
	if after.lookback != nil {
		after.since = before.since
	}
	if err := p.readDays(ctx, m, after); err != nil {
		return err
	}
	p.days[m] = after
	want, overflowed := p.want.ModelOrOverflow(m)
	if overflowed != nil {
		return &Mismatch{Subject: m.Name, Problem: "did not stop, though an expression overflows", Want: []string{"an error that names " + overflowed.Text}}
	}
	after.differing = reference.DifferingDays(p.normalised(want), after.table)
	for _, day := range after.differing {
		if !p.wasDeferred(m, day) {
			mismatch := p.differ(m.Name, ofDay(want, day), ofDay(after.table, day))
			if mismatch == nil {
				mismatch = &Mismatch{Subject: m.Name, Problem: "has a row with no day"}
			}
			mismatch.Day = &day
			return mismatch
		}
	}
	if err := p.checkForeignDays(m, before, after); err != nil {
		return err
	}
	return p.checkRecomputed(m, before, after)
}

// checkForeignDays holds a model to keeping the days that another intake built, from before this one's first arrival.
func (p *playback) checkForeignDays(m *contract.Model, before, after *dayHistory) error {
	if before == nil || !before.isForeign || p.run.Vars[scenario.AllowHistoryLoss] == true || p.run.Vars[scenario.RecentDays] != nil {
		return nil
	}
	for _, day := range daysOfEither(before.versions, nil) {
		isCovered := func(row *rowrules.Row) bool { return row.ArrivalDate <= day || row.Valid() && row.Day == day }
		if after.versions[day] == "" && !slices.ContainsFunc(p.want.Rows, isCovered) {
			return &Mismatch{Subject: m.Name, Day: &day, Problem: "did not stop, and lost a day that another intake had built"}
		}
	}
	return nil
}

func (p *playback) normalised(table reference.Table) reference.Table {
	for _, row := range table.Rows {
		for i, column := range table.Columns {
			row[i] = normal(column, row[i])
		}
	}
	return table
}

// lookback returns the lookback under which this run may defer days, if any.
func (p *playback) lookback(m *contract.Model, before *dayHistory) *int {
	empty := before == nil || before.builtFrom != nil && len(before.table.Rows) == 0
	if empty || p.run.FullRefresh || !p.rules.CanDefer(m) || p.run.Vars[scenario.RereadDays] != nil {
		return nil
	}
	if days := scenario.Var[int](p.run.Vars, scenario.LookbackDays); days != nil {
		return days
	}
	return m.Lookback
}

func (p *playback) readDays(ctx context.Context, m *contract.Model, h *dayHistory) error {
	columns := p.rules.Columns(m)
	table, err := p.fetch(ctx, m.Name, append(slices.Clip(columns), target.Column{Name: "_version", Type: "string"}))
	if err == nil {
		table.Rows, err = p.withoutInherited(m, table.Rows)
	}
	h.table, h.versions = reference.Table{Columns: columns}, map[contract.Day]string{}
	for _, row := range table.Rows {
		day, _ := row[0].(contract.Day)
		version, _ := row[len(columns)].(string)
		h.table.Rows, h.versions[day] = append(h.table.Rows, row[:len(columns)]), max(h.versions[day], version)
	}
	return err
}

func ofDay(table reference.Table, day contract.Day) reference.Table {
	table.Rows = slices.DeleteFunc(slices.Clone(table.Rows), func(row []contract.Value) bool {
		own, _ := row[0].(contract.Day)
		return own != day
	})
	return table
}

// rebuilds reports whether the run's vars ask for a day of a model to be recomputed.
func rebuilds(run scenario.Run, m *contract.Model, day contract.Day) bool {
	first, last := reference.PeriodOf(m, day)
	from, to := scenario.Var[contract.Day](run.Vars, scenario.RebuildFrom), scenario.Var[contract.Day](run.Vars, scenario.RebuildTo)
	return (from != nil || to != nil) && (from == nil || last >= *from) && (to == nil || first <= *to)
}

// wasDeferred reports whether a day stands as some earlier rebuild had it, and
// nothing has happened to it since that the rules do not allow to wait.
func (p *playback) wasDeferred(m *contract.Model, day contract.Day) bool {
	h := p.days[m]
	if h.lookback == nil || p.built(m.Name) && rebuilds(p.run, m, day) {
		return false
	}
	for _, earlier := range slices.Backward(p.rebuilds[h.since:]) {
		if p.want.MayDefer(m, day, earlier, *h.lookback) &&
			p.differ(m.Name, ofDay(earlier.Model(m), day), ofDay(h.table, day)) == nil {
			return true
		}
	}
	return false
}

// checkRecomputed holds a run to the days that it was told to rebuild, and an
// ordinary one to leaving alone each day for which nothing has changed.
func (p *playback) checkRecomputed(m *contract.Model, before, after *dayHistory) error {
	if before == nil {
		before = &dayHistory{}
	}
	days := slices.AppendSeq(slices.Collect(maps.Keys(before.versions)), maps.Keys(after.versions))
	slices.Sort(days)
	mayChange := func(contract.Day) bool { return true }
	if before.builtFrom != nil && before.builtFrom.ComesFrom(p.rules) && before.lookback == nil && !p.run.FullRefresh && isPlain(p.run) && !migrates(p.t, p.c, m) {
		// A date that is read again for the first time since a deployment gets other checksums.
		if !p.deployed || !pastChanged(before.builtFrom, p.want) {
			mayChange = p.want.ChangedDays(m, before.builtFrom)
		}
	}
	for _, day := range slices.Compact(days) {
		changed := before.versions[day] != after.versions[day]
		switch {
		case changed && !mayChange(day):
			return &Mismatch{Subject: m.Name, Day: &day, Problem: "was recomputed though none of its rows changed"}
		case changed:
			after.recomputed = append(after.recomputed, day)
		case rebuilds(p.run, m, day):
			return &Mismatch{Subject: m.Name, Day: &day, Problem: "was not recomputed as the vars ask"}
		}
	}
	return nil
}

// isPlain reports whether a run has no var that asks for more work.
func isPlain(run scenario.Run) bool {
	return len(run.Vars) == 0 || len(run.Vars) == 1 && run.Vars[scenario.AuditRows] != nil
}

// migrates reports whether this run is the first after an upgrade, which builds a history or a select again in a new layout,
// and reads the source again for what delete markers did not keep.
func migrates(t target.Target, c *contract.Contract, m *contract.Model) bool {
	upgraded, isUpgraded := t.(interface{ WasJustUpgraded() bool })
	return isUpgraded && upgraded.WasJustUpgraded() && (m.Kind == contract.History || m.Kind == contract.SQL ||
		slices.ContainsFunc(c.Fields, func(f *contract.Field) bool { return f.EndsVersions }))
}

var daysColumns = []target.Column{
	{Name: "model_name", Type: "string"}, {Name: "day", Type: "date"},
	{Name: "is_stale", Type: "boolean"}, {Name: "is_held", Type: "boolean"}, {Name: "is_final", Type: "boolean"},
}

// dayModelsCompared reports whether every day model has been compared with the present rebuild.
func (p *playback) dayModelsCompared() bool {
	return !slices.ContainsFunc(p.evaluatedModels(), func(m *contract.Model) bool {
		return m.Kind != contract.Batch && (p.days[m] == nil || p.days[m].builtFrom == nil || !p.current[m.Name])
	})
}

// checkDays compares c_days. A deferred day is stale even where its late rows
// happen to change no figure.
func (p *playback) checkDays(ctx context.Context) error {
	name := p.name(contract.Days)
	if !p.comparable(name) || !p.dayModelsCompared() {
		return nil
	}
	got, err := p.fetch(ctx, name, daysColumns)
	if err != nil {
		return err
	}
	got.Rows = slices.DeleteFunc(got.Rows, func(row []contract.Value) bool {
		return slices.ContainsFunc(p.c.ModelsOfKind(contract.SQL), func(m *contract.Model) bool { return row[0] == m.Name })
	})
	want := reference.Table{Columns: daysColumns}
	for m, h := range p.days {
		held, listed := p.want.Days(m), flagged(got, m.Name, "is_stale")
		for day := range h.versions {
			if _, ok := held[day]; !ok {
				held[day] = false
			}
		}
		h.stale = nil
		for day, isHeld := range held {
			stale := slices.Contains(h.differing, day) || slices.Contains(listed, day) && p.wasDeferred(m, day)
			if stale {
				h.stale = append(h.stale, day)
			}
			want.Rows = append(want.Rows, []contract.Value{m.Name, day, stale, isHeld, !stale && !isHeld && p.want.IsOldEnough(m, day)})
		}
	}
	if mismatch := p.differ(name, want, got); mismatch != nil {
		return mismatch
	}
	return nil
}

// flagged returns, in order, the days of a model for which a column of c_days is true.
func flagged(table reference.Table, model, flag string) (days []contract.Day) {
	at := slices.Index(columnNames(daysColumns), flag)
	for _, row := range table.Rows {
		if day, ok := row[1].(contract.Day); ok && row[0] == model && row[at] == true {
			days = append(days, day)
		}
	}
	slices.Sort(days)
	return days
}

func columnNames(columns []target.Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}
