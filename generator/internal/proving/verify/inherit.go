package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// inheritances is what a playback knows of the relations that its models inherit from.
// They are made up: no scenario has their rows.
type inheritances struct {
	// selectColumns holds the columns of each select, which only a database can tell.
	selectColumns map[*contract.Model][]target.Column
	// inherited holds the rows that each model must show before its own, by its name.
	inherited map[string]reference.Table
	// disinherited holds the models that a deployment has left with fewer inherited days.
	disinherited map[string]bool
	// against holds the other system's rows, which may be those of such a relation.
	against [][]contract.Value
}

func (p *playback) columnsOf(m *contract.Model) []target.Column {
	if m.Kind == contract.SQL {
		return p.selectColumns[m]
	}
	return p.rules.Columns(m)
}

// loadOtherRelations loads the relation of reconcile.against, and those that models inherit from.
func (p *playback) loadOtherRelations(ctx context.Context) error {
	earlier, heirs := p.inherited, map[string][]*contract.Model{}
	p.inherited, p.disinherited, p.against = map[string]reference.Table{}, map[string]bool{}, p.s.Against
	for _, m := range p.c.Models {
		if m.Inherit != nil && p.columnsOf(m) != nil {
			name := strings.Join(m.Inherit.Names(), ".")
			heirs[name] = append(heirs[name], m)
		}
		p.disinherited[m.Name] = slices.ContainsFunc(earlier[m.Name].Rows, func(row []contract.Value) bool { return !m.Inherits(row[0].(contract.Day)) })
	}
	inputs := map[string]target.Input{}
	if against := p.c.Reconcile.Against; against != nil {
		input := p.s.AgainstInput(against)
		inputs[strings.TrimPrefix(input.Source+"."+input.Name, ".")] = input
	}
	for name, models := range heirs {
		inputs[name] = p.oldMart(ctx, models, inputs[name])
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if err := p.t.Load(ctx, inputs[name]); err != nil {
			return fmt.Errorf("loading %s: %w", name, err)
		}
	}
	return nil
}

// oldMart makes up the relation of some models. Like a user's copy it has the days that their tables
// have, and one more on each side of the limit. If it is also that of reconcile.against,
// compared has the scenario's rows, and keeps those that no model inherits.
func (p *playback) oldMart(ctx context.Context, heirs []*contract.Model, compared target.Input) target.Input {
	first, isCompared := heirs[0].Inherit, compared.Name != ""
	input := target.Input{Source: first.Source, Name: first.Ref + first.Table, Columns: slices.Clone(compared.Columns)}
	isInherited := func(day contract.Day) bool {
		return slices.ContainsFunc(heirs, func(m *contract.Model) bool { return m.Inherits(day) })
	}
	days := map[contract.Day]bool{}
	for _, m := range heirs {
		for _, column := range p.columnsOf(m) {
			if !slices.Contains(columnNames(input.Columns), column.Name) {
				input.Columns = append(input.Columns, column)
			}
		}
		last, _ := reference.PeriodOf(m, m.Inherit.Before-1)
		days[last], days[m.Inherit.Before] = true, true
		// Before the first build there is no table to read.
		stored, _ := p.t.Read(ctx, m.Name, p.columnsOf(m)[:1])
		for _, row := range stored {
			if day, ok := row[0].(time.Time); ok && m.Inherits(contract.DayOf(day)) {
				days[contract.DayOf(day)] = true
			}
		}
	}
	maps.DeleteFunc(days, func(day contract.Day, _ bool) bool { return isCompared && !isInherited(day) })
	input.Rows = madeUpRows(input.Columns, days, func(contract.Day) bool { return true })
	if isCompared {
		for _, row := range compared.Rows {
			if !isInherited(contract.DayOf(row[0].(time.Time))) {
				input.Rows = append(input.Rows, slices.Concat(row, make(target.Row, len(input.Columns)-len(row))))
			}
		}
		p.against = nil
		for _, row := range input.Rows {
			p.against = append(p.against, slices.Concat([]contract.Value{contract.DayOf(row[0].(time.Time))}, row[1:len(compared.Columns)]))
		}
	}
	for _, m := range heirs {
		p.inherited[m.Name] = p.normalised(reference.Table{Columns: p.columnsOf(m), Rows: madeUpRows(p.columnsOf(m), days, m.Inherits)})
	}
	return input
}

// madeUpRows has a row for each of the days that are kept. A value depends only on
// its day and its column's name, and is the same number in a column of any type.
func madeUpRows(columns []target.Column, days map[contract.Day]bool, keep func(contract.Day) bool) (rows []target.Row) {
	for _, day := range slices.Sorted(maps.Keys(days)) {
		if !keep(day) {
			continue
		}
		var row target.Row
		for _, column := range columns {
			n := int64(day.UTC().Day()+len(column.Name)) % 9
			row = append(row, map[target.Type]any{
				"string": fmt.Sprint(n), "integer": n, "decimal": decimal.NewFromInt(n), "float": float64(n), "boolean": n%2 == 0,
				"date": day.UTC(), "timestamp": day.UTC(), "datetime": day.UTC(),
			}[column.Type])
		}
		rows = append(rows, row)
	}
	return rows
}

// withoutInherited holds a model's inherited days to their relation, and returns its other rows.
// It compares the columns that both have.
func (p *playback) withoutInherited(m *contract.Model, rows []target.Row) (own []target.Row, err error) {
	want := p.inherited[m.Name]
	if len(rows) > 0 {
		want.Columns = want.Columns[:min(len(want.Columns), len(rows[0]))]
	}
	got := reference.Table{Columns: want.Columns}
	for _, row := range rows {
		if day, ok := row[0].(contract.Day); ok && m.Inherits(day) {
			got.Rows = append(got.Rows, row)
		} else {
			own = append(own, row)
		}
	}
	if mismatch := p.differ(m.Name, want, got); mismatch != nil {
		mismatch.Problem = "differs in the days that it inherits"
		return nil, mismatch
	}
	return own, nil
}

// fetchOwn reads some columns of a relation, without any days that it inherits.
func (p *playback) fetchOwn(ctx context.Context, name string, columns []target.Column) (reference.Table, error) {
	m := p.c.Model(name)
	if m == nil || m.Inherit == nil {
		return p.fetch(ctx, name, columns)
	}
	table, err := p.fetch(ctx, name, append([]target.Column{{Name: m.Day, Type: "date"}}, columns...))
	own := reference.Table{Columns: columns}
	for _, row := range table.Rows {
		if day, ok := row[0].(contract.Day); !ok || !m.Inherits(day) {
			own.Rows = append(own.Rows, row[1:])
		}
	}
	return own, err
}

// stoppedForInherited reports whether a model rightly refused to drop days that it had inherited.
func (p *playback) stoppedForInherited(model string) bool {
	return p.disinherited[model] && strings.Contains(p.result.Errors[model], scenario.AllowHistoryLoss)
}
