package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// selectHistory is what is known of a kind: sql model.
type selectHistory struct {
	*oracle
	versions   map[contract.Day]string
	recomputed []contract.Day // by the latest run
	// builtFrom describes each input's rows as of the last comparison. It is nil if
	// the model has been written since.
	builtFrom []selected
}

func (g *inputPlaybacks) checkSelect(ctx context.Context, h *selectHistory) error {
	m := h.m
	if err := g.checkErrors(m); err != nil {
		return err
	}
	isBuilt := slices.Contains(g.result.Built, m.StoredName())
	if h.recomputed = nil; isBuilt || slices.Contains(g.run.FailHooks, m.StoredName()) {
		if err := g.readVersions(ctx, h); err != nil && isBuilt {
			return err
		}
	}
	published := g.published(m)
	if published == nil || !isBuilt || !slices.Contains(g.result.Built, m.Name) {
		if len(g.result.Errors)+len(g.run.Select)+len(g.run.Fail)+len(g.run.FailHooks) == 0 && !g.run.Empty {
			return &Mismatch{Subject: m.Name, Problem: "was not built, or not after its inputs"}
		}
		if len(h.recomputed) > 0 || isBuilt {
			h.builtFrom = nil
		}
		return nil
	}
	var inputs []reference.Table
	for _, b := range published {
		inputs = append(inputs, inputTable(b))
	}
	if err := h.load(ctx, inputs, g.run.At); err != nil {
		return err
	}
	for _, check := range []func(context.Context, *selectHistory) error{g.checkRows, g.checkRecomputed, g.checkDays, g.checkReconciliation} {
		if err := check(ctx, h); err != nil {
			return err
		}
	}
	return nil
}

// earliestHold returns the first arrival date that any of a model's inputs keeps back, or nil.
func (g *inputPlaybacks) earliestHold(m *contract.Model) (hold *contract.Day) {
	for _, input := range m.Inputs {
		if own := g.playbacks[input.Name].want.Hold; own != nil && (hold == nil || *own < *hold) {
			hold = own
		}
	}
	return hold
}

// published returns each input as it stood before that date, or nil if it is not known what one holds.
func (g *inputPlaybacks) published(m *contract.Model) (rebuilds []*reference.Rebuild) {
	for _, input := range m.Inputs {
		p := g.playbacks[input.Name]
		if p.want == nil || !p.current[p.name(contract.Ledger)] || len(p.c.Lookups) > 0 && len(g.run.Select) > 0 {
			return nil
		}
	}
	hold := g.earliestHold(m)
	for _, input := range m.Inputs {
		b := g.playbacks[input.Name].want
		if hold != nil {
			b = b.Rebuild(slices.DeleteFunc(slices.Clone(b.Rows), func(row *rowrules.Row) bool { return row.ArrivalDate >= *hold }), b.Cutoff)
		}
		rebuilds = append(rebuilds, b)
	}
	return rebuilds
}

func (g *inputPlaybacks) read(ctx context.Context, name string, columns []target.Column) ([]target.Row, error) {
	table, err := g.playbacks[g.c.Name].fetch(ctx, name, columns)
	return table.Rows, err
}

func (g *inputPlaybacks) readVersions(ctx context.Context, h *selectHistory) error {
	rows, err := g.read(ctx, h.m.StoredName(), []target.Column{h.columns[0], {Name: "_version", Type: "string"}})
	before := h.versions
	h.versions = map[contract.Day]string{}
	for _, row := range rows {
		day, _ := row[0].(contract.Day)
		version, _ := row[1].(string)
		if version != "" || !h.m.Inherits(day) {
			h.versions[day] = max(h.versions[day], version)
		}
	}
	for _, day := range daysOfEither(before, h.versions) {
		if before[day] != h.versions[day] {
			h.recomputed = append(h.recomputed, day)
		}
	}
	return err
}

func daysOfEither[T any](a, b map[contract.Day]T) []contract.Day {
	days := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(days)
	return slices.Compact(days)
}

// checkRows compares the model with its select over all history. Where they differ, the
// select itself is the likelier culprit, so it is examined first.
func (g *inputPlaybacks) checkRows(ctx context.Context, h *selectHistory) error {
	want, err := h.run(ctx, nil)
	if err != nil {
		return err
	}
	rows, err := g.read(ctx, h.m.Name, h.columns)
	if err != nil {
		return err
	}
	if rows, err = g.playbacks[g.c.Name].withoutInherited(h.m, rows); err != nil {
		return err
	}
	got := h.byDay(rows)
	for _, day := range daysOfEither(want, got) {
		if slices.Equal(want[day], got[day]) || day != noDay && h.m.Inherits(day) {
			continue
		}
		mismatch := &Mismatch{Subject: h.m.Name, Problem: differs, Day: &day, Want: without(want[day], got[day]), Got: without(got[day], want[day])}
		if day == noDay {
			mismatch.Day = nil
		}
		if mismatch.InSelect, err = h.findFault(ctx, g.c, want); err != nil {
			return err
		}
		if mismatch.InSelect == nil && h.readsClock(ctx, want, g.run.At) {
			d := diag.Errorf(diag.Pos{File: g.c.SelectPath(h.m)}, "unstable-select", "the select of %s depends on the time at which it runs", h.m.Name).
				WithHint("a day is recomputed only when its rows change, so compare with the clock in a view downstream")
			mismatch.InSelect = &d
		}
		return mismatch
	}
	return nil
}

// readsClock reports whether the select gives other rows in other years.
func (o *oracle) readsClock(ctx context.Context, want selected, now time.Time) bool {
	return slices.ContainsFunc([]int{-3, 3}, func(years int) bool {
		if o.load(ctx, o.inputs, now.AddDate(years, 1, 1)) != nil {
			return false
		}
		got, err := o.run(ctx, nil)
		return err == nil && !maps.EqualFunc(want, got, slices.Equal)
	})
}

// describeDays spells an input's rows by day, with a note that tells states apart where the rows cannot.
func describeDays(input reference.Table, note func(row []contract.Value) string) selected {
	days, at := selected{}, dayColumn(input)
	for _, row := range input.Rows {
		day := row[at].(contract.Day)
		days[day] = append(days[day], fmt.Sprint(row, note(row)))
	}
	for _, lines := range days {
		slices.Sort(lines)
	}
	return days
}

func differingDays(a, b selected) []contract.Day {
	return slices.DeleteFunc(daysOfEither(a, b), func(day contract.Day) bool { return slices.Equal(a[day], b[day]) })
}

// checkRecomputed holds a run to the days that a changed row reaches, and to those that the vars ask for.
func (g *inputPlaybacks) checkRecomputed(_ context.Context, h *selectHistory) error {
	before := h.builtFrom
	h.builtFrom = nil
	for i, input := range h.m.Inputs {
		p := g.playbacks[input.Name]
		lookups := fmt.Sprint(p.s.LookupInputs(p.c, p.clock))
		// The owners of `per` amounts are recomputed whenever a hold moves.
		holds := ""
		if p.c.Replaceable() && slices.ContainsFunc(p.c.Fields, func(f *contract.Field) bool { return len(f.Per) > 0 }) {
			holds = fmt.Sprint(g.earliestHold(h.m), p.want.Hold)
		}
		h.builtFrom = append(h.builtFrom, describeDays(h.inputs[i], func(row []contract.Value) string {
			// A null may stand for no match, or for a match with a null in it.
			if slices.Contains(row[dayColumn(h.inputs[i]):], nil) {
				return holds + lookups
			}
			return holds
		}))
	}
	var changed [][]contract.Day
	for i := range before {
		changed = append(changed, differingDays(before[i], h.builtFrom[i]))
	}
	for _, day := range daysOfEither(h.versions, nil) {
		if rebuilds(g.run, h.m, day) && !slices.Contains(h.recomputed, day) {
			return &Mismatch{Subject: h.m.Name, Day: &day, Problem: "was not recomputed as the vars ask"}
		}
	}
	for _, day := range h.recomputed {
		if before != nil && !g.run.FullRefresh && !rebuilds(g.run, h.m, day) && !reachesAny(h.m, day, changed) {
			return &Mismatch{Subject: h.m.Name, Day: &day, Problem: "was recomputed though no row within its reach changed"}
		}
	}
	return nil
}

// reachesAny reports whether a day of the result depends on any of some days of each input.
func reachesAny(m *contract.Model, day contract.Day, days [][]contract.Day) bool {
	for i, input := range m.Inputs {
		if slices.ContainsFunc(days[i], reachOf(input, day).has) {
			return true
		}
	}
	return false
}

// checkDays compares the model's rows of c_days.
func (g *inputPlaybacks) checkDays(ctx context.Context, h *selectHistory) error {
	p := g.playbacks[g.c.Name]
	name := p.name(contract.Days)
	if !p.built(name) {
		return nil
	}
	var accepted []reference.Table
	var held [][]contract.Day
	for i, published := range g.published(h.m) {
		b := g.playbacks[h.m.Inputs[i].Name].want
		accepted = append(accepted, inputTable(withoutHold(b)))
		asRead := func(b *reference.Rebuild) selected {
			return describeDays(b.InputRows(), func([]contract.Value) string { return "" })
		}
		held = append(held, differingDays(asRead(withoutHold(b)), asRead(published)))
	}
	want := reference.Table{Columns: daysColumns}
	for _, day := range daysOfEither(daysInReach(h.m, accepted), daysInReach(h.m, h.inputs)) {
		if h.m.Inherits(day) {
			continue
		}
		isHeld := reachesAny(h.m, day, held)
		isYoung := slices.ContainsFunc(h.m.Inputs, func(input contract.Input) bool {
			return reachOf(input, day).last > g.playbacks[input.Name].want.LastFinalDay()
		})
		want.Rows = append(want.Rows, []contract.Value{h.m.Name, day, false, isHeld, !isHeld && !isYoung})
	}
	got, err := p.fetch(ctx, name, daysColumns)
	if err != nil {
		return err
	}
	got.Rows = slices.DeleteFunc(got.Rows, func(row []contract.Value) bool { return row[0] != h.m.Name })
	if mismatch := p.differ(name, want, got); mismatch != nil {
		return mismatch
	}
	return nil
}

// checkReconciliation holds the model's test to passing, since the model is right.
func (g *inputPlaybacks) checkReconciliation(_ context.Context, h *selectHistory) error {
	name := h.m.Name + "_reconciliation"
	if !g.run.Invocation().Tests || len(g.result.Errors) > 0 {
		return nil
	}
	at := slices.IndexFunc(g.result.Tests, func(test target.TestResult) bool { return strings.HasPrefix(test.Name, name) })
	if at < 0 {
		return &Mismatch{Subject: name, Problem: "did not run"}
	} else if messages := g.result.Tests[at].Messages; len(messages) > 0 {
		return &Mismatch{Subject: name, Problem: "fired for no reason", Want: []string{"a pass"}, Got: messages}
	}
	return nil
}

// expectSelected compares the model with the scenario's own rows, which take the types of the select's columns.
func (g *inputPlaybacks) expectSelected(ctx context.Context, h *selectHistory) error {
	expected, given := g.run.Expect.Selected[h.m.Name]
	if !given {
		return nil
	}
	columns, want, err := h.typed(expected, g.c.Time.Zone)
	if err != nil {
		return err
	}
	own, err := g.playbacks[g.c.Name].fetchOwn(ctx, h.m.Name, columns)
	if err != nil {
		return err
	}
	var got []string
	for _, row := range own.Rows {
		got = append(got, spellRow(columns, row))
	}
	if slices.Sort(got); !slices.Equal(want, got) {
		return &Mismatch{Subject: h.m.Name, Problem: differs, Want: without(want, got), Got: without(got, want)}
	}
	return nil
}

func (o *oracle) typed(expected scenario.SelectedRows, zone *time.Location) (columns []target.Column, lines []string, err error) {
	invalid := func(hint, format string, args ...any) error {
		return diag.List{diag.Errorf(expected.Pos, "invalid-scenario", format, args...).WithHint(hint)}
	}
	for _, name := range expected.Columns {
		at := slices.IndexFunc(o.columns, func(column target.Column) bool { return strings.EqualFold(column.Name, name) })
		if at < 0 {
			return nil, nil, invalid(diag.Suggest(name, columnNames(o.columns)), "%s has no column %s that can be compared", o.m.Name, diag.Quote(name))
		}
		columns = append(columns, o.columns[at])
	}
	if columns == nil {
		columns = o.columns
	}
	for _, cells := range expected.Rows {
		row := make([]contract.Value, len(cells))
		for i, text := range cells {
			if text == nil {
				continue
			}
			if row[i], err = scenario.ReadValue(columns[i], *text, zone); err != nil {
				return nil, nil, invalid("", "in %s, %v", o.m.Name, err)
			}
		}
		lines = append(lines, spellRow(columns, row))
	}
	slices.Sort(lines)
	return columns, lines, nil
}
