package verify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// oracle says what a kind: sql model should hold. It runs the user's select, and
// nothing that was generated, over the evaluator's rows in a database of its own.
type oracle struct {
	m  *contract.Model
	db target.Scratch
	// inputs holds the rows of each input, in the model's order.
	inputs []reference.Table
	// columns lists the select's columns that can be compared, with the day first.
	columns []target.Column
	// uncompared lists its other columns, as ones that hold only nulls.
	uncompared []target.Column
}

// comparedAs gives DuckDB's types the type that they are read as. Exact numbers are all
// decimals, since warehouses differ in the type of a sum. Lists and structs are not compared.
var comparedAs = map[target.Type]target.Type{
	"TINYINT": "decimal", "SMALLINT": "decimal", "INTEGER": "decimal", "BIGINT": "decimal", "HUGEINT": "decimal",
	"UTINYINT": "decimal", "USMALLINT": "decimal", "UINTEGER": "decimal", "UBIGINT": "decimal", "DECIMAL": "decimal",
	"FLOAT": "float", "DOUBLE": "float", "BOOLEAN": "boolean", "VARCHAR": "string",
	"DATE": "date", "TIMESTAMP": "datetime", "TIMESTAMPTZ": "timestamp",
}

// UnreadableSelect is DuckDB's refusal of a select, before it has been given any row.
type UnreadableSelect struct{ error }

// WrongColumns says why a model cannot be made of a select's columns.
type WrongColumns string

func (w WrongColumns) Error() string { return string(w) }

// ScratchOpener opens the oracle's database. It is passed in, so that the tests of
// other warehouses need not link DuckDB.
type ScratchOpener func() (target.Scratch, error)

// CheckSelect runs a select over inputs with no rows. Its error may be an
// UnreadableSelect or a WrongColumns.
func CheckSelect(ctx context.Context, m *contract.Model, open ScratchOpener) error {
	o, err := openOracle(ctx, m, open)
	if err != nil {
		return err
	}
	return o.db.Close()
}

func openOracle(ctx context.Context, m *contract.Model, open ScratchOpener) (*oracle, error) {
	db, err := open()
	if err != nil {
		return nil, err
	}
	o := &oracle{m: m, db: db}
	if err := o.describe(ctx); err != nil {
		_ = db.Close()
		return nil, err
	}
	return o, nil
}

func (o *oracle) describe(ctx context.Context) error {
	var empty []reference.Table
	for _, input := range o.m.Inputs {
		empty = append(empty, inputTable(reference.New(input.Contract).Rebuild(nil, time.Time{})))
	}
	if err := o.load(ctx, empty, time.Now()); err != nil {
		return err
	}
	returned, err := o.db.Exec(ctx, o.sql("*", nil)+" limit 0")
	if err != nil {
		return UnreadableSelect{err}
	}
	var names []string
	for _, found := range returned {
		column := target.Column{Name: found.Name, Type: comparedAs[found.Type]}
		switch names = append(names, found.Name); {
		case strings.EqualFold(found.Name, "_version"):
			return WrongColumns("the select returns a column _version, which is the name of one of tidemark's own")
		case strings.EqualFold(found.Name, o.m.Day) && column.Type != "date":
			return WrongColumns(fmt.Sprintf("the select's column %s is of type %s, and the day must be a date", found.Name, found.Type))
		case strings.EqualFold(found.Name, o.m.Day):
			o.columns = slices.Insert(o.columns, 0, column)
		case column.Type != "":
			o.columns = append(o.columns, column)
		default:
			o.uncompared = append(o.uncompared, target.Column{Name: found.Name, Type: "json"})
		}
	}
	if len(o.columns) == 0 || !strings.EqualFold(o.columns[0].Name, o.m.Day) {
		return WrongColumns(fmt.Sprintf("the select returns no column %s, which must hold each row's day; it returns %s", o.m.Day, strings.Join(names, ", ")))
	}
	return nil
}

// inputTable returns the published rows as a select sees them.
func inputTable(b *reference.Rebuild) reference.Table {
	table, staged := b.InputRows(), b.Staging(b.Published)
	for i, column := range staged.Columns {
		if !slices.Contains(columnNames(table.Columns), column.Name) {
			table.Columns = append(table.Columns, column)
			for j, row := range staged.Rows {
				table.Rows[j] = append(table.Rows[j], row[i])
			}
		}
	}
	return table
}

func dayColumn(input reference.Table) int { return slices.Index(columnNames(input.Columns), "_day") }

func (o *oracle) load(ctx context.Context, inputs []reference.Table, now time.Time) error {
	o.inputs = inputs
	for i, table := range inputs {
		input := target.Input{Name: fmt.Sprint("_input_", i), Columns: table.Columns}
		for _, row := range table.Rows {
			values := slices.Clone(row)
			for j, value := range values {
				if day, ok := value.(contract.Day); ok {
					values[j] = day.UTC()
				}
			}
			input.Rows = append(input.Rows, values)
		}
		if err := o.db.Load(ctx, input); err != nil {
			return err
		}
	}
	return o.db.SetClock(ctx, now)
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// span is the days from first to last.
type span struct{ first, last contract.Day }

func (s span) has(day contract.Day) bool { return s.first <= day && day <= s.last }

// reachOf returns the days of an input that a day of the result depends on.
func reachOf(input contract.Input, day contract.Day) span {
	return span{day - contract.Day(input.Before), day + contract.Day(input.After)}
}

// sql returns the select over each input's rows within a span, or over all of them.
func (o *oracle) sql(columns string, spans []span) string {
	var steps []string
	for i, input := range o.m.Inputs {
		var items []string
		for _, column := range o.inputs[i].Columns {
			// An input is loaded with wider decimals than a contract has.
			if item := quoted(column.Name); column.Type == "decimal" {
				items = append(items, "cast("+item+" as decimal(38, 9)) as "+item)
			} else {
				items = append(items, item)
			}
		}
		where := "true"
		if spans != nil {
			where = fmt.Sprintf("_day - date '1970-01-01' between %d and %d", spans[i].first, spans[i].last)
		}
		steps = append(steps, fmt.Sprintf("%s as (select %s from _input_%d where %s)", quoted(input.Name), strings.Join(items, ", "), i, where))
	}
	// The select starts on the first line, so that DuckDB's line numbers are those of its file.
	return fmt.Sprintf("with %s select %s from (%s\n)", strings.Join(steps, ", "), columns, o.m.Select)
}

// selected is a select's rows, spelt and sorted, by their day.
type selected map[contract.Day][]string

// noDay stands for the day of a row that has a null there.
const noDay = contract.Day(-1 << 30)

func (o *oracle) run(ctx context.Context, spans []span) (selected, error) {
	var items []string
	for _, column := range o.columns {
		items = append(items, quoted(column.Name))
	}
	if _, err := o.db.Exec(ctx, "create or replace table _result as "+o.sql(strings.Join(items, ", "), spans)); err != nil {
		return nil, fmt.Errorf("the select of %s fails on these rows: %w", o.m.Name, err)
	}
	rows, err := o.db.Read(ctx, "_result", o.columns)
	return o.byDay(rows), err
}

func (o *oracle) byDay(rows []target.Row) selected {
	days := selected{}
	for _, row := range rows {
		day, hasDay := normal(o.columns[0], row[0]).(contract.Day)
		if !hasDay {
			day = noDay
		}
		days[day] = append(days[day], spellRow(o.columns, row))
	}
	for _, lines := range days {
		slices.Sort(lines)
	}
	return days
}

// spellRow keeps nine digits of a float, whose last ones depend on the order in which rows are added up.
func spellRow(columns []target.Column, row []contract.Value) string {
	cells := make([]string, len(columns))
	for i, column := range columns {
		if number, isFloat := row[i].(float64); isFloat {
			cells[i] = column.Name + "=" + strconv.FormatFloat(number+0, 'g', 9, 64)
		} else {
			cells[i] = column.Name + "=" + spell(normal(column, row[i]))
		}
	}
	return strings.Join(cells, " ")
}
