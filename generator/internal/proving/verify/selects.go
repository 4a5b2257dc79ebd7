package verify

import (
	"context"
	"errors"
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
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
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
	// keys has the run that last wrote each key of a select by key, and keysFrom is builtFrom for those.
	keys, keysFrom map[string]string
	// source gave the inputs of the latest comparison, and isCurrent says that there was one in this run.
	source    inputSource
	isCurrent bool
	filled    span // the calendar of that comparison
}

func (g *inputPlaybacks) checkSelect(ctx context.Context, h *selectHistory) error {
	m := h.m
	if err := g.checkErrors(m); err != nil {
		return err
	}
	isBuilt := slices.Contains(g.result.Built, m.StoredName())
	if h.recomputed, h.isCurrent = nil, false; m.Key == nil && (isBuilt || slices.Contains(g.run.FailHooks, m.StoredName())) {
		if err := g.readVersions(ctx, h); err != nil && isBuilt {
			return err
		}
	}
	if !g.knowsInputs(m) || !isBuilt || !slices.Contains(g.result.Built, m.Name) {
		if len(g.result.Errors)+len(g.run.Select)+len(g.run.Fail)+len(g.run.FailHooks) == 0 && !g.run.Empty {
			return &Mismatch{Subject: m.Name, Problem: "was not built, or not after its inputs"}
		}
		if len(h.recomputed) > 0 || isBuilt || m.Key != nil {
			h.builtFrom, h.keysFrom = nil, nil
		}
		return nil
	}
	var failed error
	h.isCurrent, h.source = true, func(reader *contract.Model, input contract.Input) (reference.Table, contract.Day) {
		table, err := g.inputRows(ctx, reader, input)
		failed = errors.Join(failed, err)
		b := g.playbacks[input.Roots()[0].Name].want
		return table, b.DayOf(b.Cutoff)
	}
	if err := errors.Join(h.load(ctx, h.source, g.run.At), failed); err != nil {
		return err
	}
	checks := []func(context.Context, *selectHistory) error{g.checkRows, g.checkRecomputed, g.checkDays, g.checkReconciliation}
	if m.Key != nil {
		checks = []func(context.Context, *selectHistory) error{g.checkRows, g.checkKeys, g.checkReconciliation}
	}
	for _, check := range checks {
		if err := check(ctx, h); err != nil {
			return err
		}
	}
	return nil
}

// knowsInputs reports whether each input has been compared in this run.
func (g *inputPlaybacks) knowsInputs(m *contract.Model) bool {
	return !slices.ContainsFunc(m.Inputs, func(input contract.Input) bool {
		if input.IsSelect() {
			return !g.selectNamed(input.Name).isCurrent
		}
		p := g.playbacks[input.Contract.Name]
		return p.want == nil || !p.current[p.name(contract.Ledger)] || len(p.c.Lookups) > 0 && len(g.run.Select) > 0 || input.IsModel && !p.current[input.Name]
	})
}

func (g *inputPlaybacks) selectNamed(name string) *selectHistory {
	return g.selects[slices.IndexFunc(g.selects, func(h *selectHistory) bool { return h.m.Name == name })]
}

// inputRows gives a contract's published rows. A model that may have inherited or deferred days is
// read as it stands, which has just been held to the rules.
func (g *inputPlaybacks) inputRows(ctx context.Context, reader *contract.Model, input contract.Input) (reference.Table, error) {
	switch p := g.playbacks[input.Contract.Name]; {
	case !input.IsModel:
		return inputTable(g.published(reader, input)), nil
	case !input.IsSelect():
		return p.fetch(ctx, input.Name, p.rules.Columns(input.Model))
	case input.Model.Inherit != nil:
		return p.fetch(ctx, input.Name, g.selectNamed(input.Name).columns)
	}
	return reference.Table{}, nil
}

// earliestHold returns the first arrival date that any of a model's contracts keeps back, or nil.
func (g *inputPlaybacks) earliestHold(m *contract.Model) (hold *contract.Day) {
	for _, input := range m.Inputs {
		if input.IsModel {
			continue
		}
		if own := g.playbacks[input.Name].want.Hold; own != nil && (hold == nil || *own < *hold) {
			hold = own
		}
	}
	return hold
}

// published returns a contract as it stood before that date.
func (g *inputPlaybacks) published(m *contract.Model, input contract.Input) *reference.Rebuild {
	b := g.playbacks[input.Name].want
	if hold := g.earliestHold(m); hold != nil {
		return withoutHold(b.Rebuild(slices.DeleteFunc(slices.Clone(b.Rows), func(row *rowrules.Row) bool { return row.ArrivalDate >= *hold }), b.Cutoff))
	}
	return b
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
	if rows, err = g.playbacks[h.c.Name].withoutInherited(h.m, rows); err != nil {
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
		if mismatch.InSelect, err = h.findFault(ctx, want); err != nil {
			return err
		}
		if mismatch.InSelect == nil && h.readsClock(ctx, h.source, want, g.run.At) {
			d := diag.Errorf(diag.Pos{File: h.c.SelectPath(h.m)}, "unstable-select", "the select of %s depends on the time at which it runs", h.m.Name).
				WithHint("a day is recomputed only when its rows change, so compare with the clock in a view downstream")
			mismatch.InSelect = &d
		}
		return mismatch
	}
	return nil
}

// readsClock reports whether the select gives other rows in other years.
func (o *oracle) readsClock(ctx context.Context, source inputSource, want selected, now time.Time) bool {
	return slices.ContainsFunc([]int{-3, 3}, func(years int) bool {
		if o.load(ctx, source, now.AddDate(years, 1, 1)) != nil {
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

// noteOf returns what tells the states of an input's row apart, where its values cannot.
func (g *inputPlaybacks) noteOf(h *selectHistory, i int) func(row []contract.Value) string {
	input := h.m.Inputs[i]
	if input.IsModel {
		// A model passes on whatever it has written again, and a select all that it has recomputed.
		written := fmt.Sprint(g.runs)
		if input.Model.HasMeasures() {
			written = ""
		} else if !input.IsSelect() && len(g.playbacks[input.Contract.Name].c.Lookups) == 0 && isPlain(g.run) && !g.run.FullRefresh {
			written = fmt.Sprint(g.playbacks[input.Contract.Name].days[input.Model].versions)
		}
		return func([]contract.Value) string { return written }
	}
	p := g.playbacks[input.Name]
	lookups, holds := fmt.Sprint(p.s.LookupInputs(p.c, p.clock)), ""
	// The owners of `per` amounts are recomputed whenever a hold moves.
	if p.c.Replaceable() && slices.ContainsFunc(p.c.Fields, func(f *contract.Field) bool { return len(f.Per) > 0 }) {
		holds = fmt.Sprint(g.earliestHold(h.m), p.want.Hold)
	}
	// A copy that ties in every field may take a row's place, with another raw text and so another checksum.
	ties := map[contract.Value]int{}
	for _, row := range p.want.Duplicates {
		if slices.ContainsFunc(p.want.Published, func(won *rowrules.Row) bool { return won.Key == row.Key && p.rules.ByVersion(won, row) == 0 }) {
			ties[row.Day]++
		}
	}
	return func(row []contract.Value) string {
		derived := row[dayColumn(h.inputs[i]):]
		// A null may stand for no match, or for a match with a null in it.
		if slices.Contains(derived, nil) {
			return fmt.Sprint(ties[derived[0]], holds, lookups)
		}
		return fmt.Sprint(ties[derived[0]], holds)
	}
}

// checkKeys holds a run to the keys that have a changed row.
func (g *inputPlaybacks) checkKeys(ctx context.Context, h *selectHistory) error {
	// A null shares its version with 0 and with an empty text.
	spellKey := func(values []contract.Value) (key string) {
		for _, value := range values {
			if value != nil && (len(values) > 1 || typed.Text(value) != "0") {
				key += typed.Text(value)
			}
			key += "|"
		}
		return key
	}
	var columns []target.Column
	for _, key := range h.m.Key {
		columns = append(columns, h.column(key.Name))
	}
	rows, err := g.read(ctx, h.m.StoredName(), append(columns, target.Column{Name: "_row_key", Type: "integer"}, target.Column{Name: "_built", Type: "integer"}))
	keys, before, from := h.keys, h.keysFrom, map[string][]string{}
	h.keys, h.keysFrom = map[string]string{}, map[string]string{}
	for _, row := range rows {
		if row[len(columns)] != nil {
			h.keys[spellKey(row[:len(columns)])] = fmt.Sprint(row[len(columns)+1])
		}
	}
	for i, input := range h.m.Inputs {
		note, names := g.noteOf(h, i), columnNames(h.inputs[i].Columns)
		for _, row := range h.inputs[i].Rows {
			var key []contract.Value
			for _, name := range h.m.KeyOf(input) {
				key = append(key, row[max(0, slices.Index(names, name))])
			}
			from[spellKey(key)] = append(from[spellKey(key)], fmt.Sprint(i, row, note(row)))
		}
	}
	for key, lines := range from {
		slices.Sort(lines)
		h.keysFrom[key] = strings.Join(lines, "\n")
	}
	for key, built := range h.keys {
		if before != nil && isPlain(g.run) && !g.run.FullRefresh && keys[key] != built && before[key] == h.keysFrom[key] {
			return &Mismatch{Subject: h.m.Name, Problem: "recomputed a key though none of its rows changed", Got: []string{key}}
		}
	}
	return err
}

// checkRecomputed holds a run to the days that a changed row reaches, and to those that the vars ask for.
func (g *inputPlaybacks) checkRecomputed(_ context.Context, h *selectHistory) error {
	before, wasFilled := h.builtFrom, h.filled
	h.builtFrom, h.filled = nil, h.calendar
	for i := range h.m.Inputs {
		h.builtFrom = append(h.builtFrom, describeDays(h.inputs[i], g.noteOf(h, i)))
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
		isFilled := h.m.Fill && (wasFilled.has(day) != h.filled.has(day) || h.m.IsWhole() && wasFilled != h.filled)
		isAsked := g.run.FullRefresh || rebuilds(g.run, h.m, day) || h.m.IsWhole() && !isPlain(g.run) || migrates(g.t, h.c, h.m)
		if before != nil && !isFilled && !isAsked && !reachesAny(h.m, day, changed) {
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
	if h.c != g.c || !p.built(name) {
		return nil
	}
	var accepted []reference.Table
	var held [][]contract.Day
	for i, input := range h.m.Inputs {
		if input.IsModel {
			isHeld := func(root *contract.Contract) bool { return g.playbacks[root.Name].want.Hold != nil }
			if accepted, held = append(accepted, h.inputs[i]), append(held, nil); slices.ContainsFunc(input.Roots(), isHeld) {
				held[i] = daysOf(h.inputs[i])
			}
			continue
		}
		b := g.playbacks[input.Name].want
		accepted = append(accepted, inputTable(withoutHold(b)))
		asRead := func(b *reference.Rebuild) selected {
			return describeDays(b.InputRows(), func([]contract.Value) string { return "" })
		}
		held = append(held, differingDays(asRead(withoutHold(b)), asRead(g.published(h.m, input))))
	}
	want, tracked := reference.Table{Columns: daysColumns}, h.daysInReach(h.inputs)
	if h.m.IsWhole() {
		returned, err := h.run(ctx, nil)
		if err != nil {
			return err
		}
		for day := range returned {
			tracked[day] = true
		}
	}
	for _, day := range daysOfEither(h.daysInReach(accepted), tracked) {
		if h.m.Inherits(day) {
			continue
		}
		isHeld := reachesAny(h.m, day, held)
		isYoung := slices.ContainsFunc(h.m.Inputs, func(input contract.Input) bool {
			return slices.ContainsFunc(input.Roots(), func(root *contract.Contract) bool {
				return reachOf(input, day).last > g.playbacks[root.Name].want.LastFinalDay()
			})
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
	if h.c != g.c || !g.run.Invocation().Tests || len(g.result.Errors) > 0 {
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
