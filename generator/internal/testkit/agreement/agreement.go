// Package agreement tests that a warehouse and the reference evaluator give the same
// results for expressions. It makes a table of awkward values and dbt models that
// work out expressions over it, and compares what those models hold.
package agreement

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/expression"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

const (
	// CountVariable names the environment variable that sets how many random expressions are tried.
	CountVariable = "TIDEMARK_EXPRESSIONS"

	randomRows   = 40
	perModel     = 30
	modelOpening = "{{ config(materialized='table') }}\n"
	// The casts give the columns the types that they have in generated models.
	fromOperands = `
from (
    select
        id, i, j, a, b, p, f, d, ts, {{ tidemark_cast('x', 'decimal') }} as x, {{ tidemark_cast('y', 'decimal') }} as y,
        {{ tidemark_cast('z', 'decimal') }} as {{ tidemark_quote('order') }}, {{ tidemark_wide('total') }} as total
    from {{ source('probes', 'operands') }}
) as operands
`
	// overflowsMacro takes the place of tidemark_expression, so that one statement
	// shows each row that would stop it.
	overflowsMacro = `{% macro would_overflow(text, type, tree) -%}
    coalesce({{ tidemark_any(tidemark_term(tree).overflows) }}, false)
{%- endmacro %}
`
)

var placeholder = regexp.MustCompile(`<[a-z]+>`)

// fields are the table's columns. total is like a measure's sum of integers, and
// has a lookup so that the generator does not take it to be small.
var fields = []*contract.Field{
	{Name: "i", Type: contract.Integer}, {Name: "j", Type: contract.Integer},
	{Name: "x", Type: contract.Decimal}, {Name: "y", Type: contract.Decimal}, {Name: "order", Type: contract.Decimal},
	{Name: "total", Type: contract.Decimal, Lookup: &contract.Lookup{}},
	{Name: "a", Type: contract.String}, {Name: "b", Type: contract.String}, {Name: "p", Type: contract.Boolean},
	{Name: "f", Type: contract.Float}, {Name: "d", Type: contract.Date}, {Name: "ts", Type: contract.Timestamp},
}

// fixedExpressions are tried in every run, because chance would seldom write them.
var fixedExpressions = []string{
	"x * y", "x / y", "i * j", "total / i", "round(i * x * y, 2) + x", "abs(i) - - j", "round(x * 10 + 0.000000009, 8)", "i > 2", "0", "'web'",
	"nullif(0, 0)", "2000000000 + 2000000000", "case when length(a) < 0 then 9223372036854775807 * 9223372036854775807 * 10 else i end",
	"case when i > 3037000499 or i < -3037000499 then 0 when i * i > 5 then 1 end", "coalesce(x, i * j)",
	"lower(a) || upper(b) || length(a) || trim(b) || substr(a, 2, 2)", "least(a, b) < 'a'",
	"x / y * 0.5 / i + (j + 1) * 0.1",
	"hour(ts) * 100 + minute(ts)", "date_trunc('hour', ts)", "date(ts) || day_of_week(ts)",
}

// fixedPairs are values of x and y. Their product or quotient is a tie, is just short
// of one so that rounding twice would show, or is next to the limit.
var fixedPairs = [][2]string{
	{"0.000000001", "0.499999999"}, {"-0.000000001", "0.5"}, {"0.000000001", "2.000000001"}, {"-0.000000001", "2"},
	{"999999999999999999.999999999", "10"}, {"1000000000", "10000000000"}, {"999999999999999999.999999999", "0.1"},
	{"10000000000", "0.000000001"}, {"999999999999999999.999999999", "0.000000001"}, {"99999999999999999.999999999", "66.666666667"},
	{"499999999999999999.999999999", "999999999999999999.999999999"}, {"0.4", "800000000.000000001"},
}

// Trial is a table and expressions to work out over it.
type Trial struct {
	rows   []target.Row // an id, and then a value for each of fields
	checks []check
}

type check struct{ *contract.Expr }

// New makes a trial of the fixed expressions, and of count random ones unless CountVariable says otherwise.
func New(seed uint64, count int) (*Trial, error) {
	if text := os.Getenv(CountVariable); text != "" {
		var err error
		if count, err = strconv.Atoi(text); err != nil {
			return nil, fmt.Errorf("%s: %w", CountVariable, err)
		}
	}
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	t := &Trial{}
	for id := range randomRows + len(fixedPairs) {
		t.rows = append(t.rows, d.row(id))
	}
	texts := slices.Clone(fixedExpressions)
	for range count {
		texts = append(texts, d.expression(pick(d, append(orderedTypes, expression.Boolean, expression.Boolean, expression.Boolean)), 1+d.IntN(3)))
	}
	for i, text := range texts {
		name := zones[0]
		if i >= len(fixedExpressions) {
			name = pick(d, zones)
		}
		c, err := newCheck(text, name)
		if err != nil {
			return nil, err
		}
		t.checks = append(t.checks, c)
	}
	return t, nil
}

func newCheck(text, zoneName string) (check, error) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return check{}, err
	}
	scope := expression.Scope{Zone: zone, Types: map[string]expression.Type{}}
	for _, f := range fields {
		scope.Types[f.Name] = expression.Type(f.Type)
	}
	tree, problem := expression.Parse(text, scope)
	if problem != nil {
		return check{}, fmt.Errorf("%s: %w", text, problem)
	}
	return check{&contract.Expr{Text: text, Tree: tree, Zone: zone, Fields: fields}}, nil
}

func (d dice) row(id int) target.Row {
	row := target.Row{int64(id)}
	for _, f := range fields {
		value := d.value(expression.Type(f.Type))
		switch {
		case id < len(fixedPairs) && (f.Name == "x" || f.Name == "y"):
			value = decimal.RequireFromString(fixedPairs[id][strings.Index("xy", f.Name)])
		case d.IntN(7) == 0:
			value = nil
		case f.Name == "total":
			value = decimal.NewFromInt(d.value(expression.Integer).(int64)).Mul(decimal.NewFromInt(2))
		}
		row = append(row, value)
	}
	return row
}

// Input is the table, which is the source probes.operands.
func (t *Trial) Input() target.Input {
	input := target.Input{Source: "probes", Name: "operands", Rows: t.rows, Columns: []target.Column{{Name: "id", Type: "integer"}}}
	for _, f := range fields {
		input.Columns = append(input.Columns, target.Column{Name: strings.Replace(f.Name, "order", "z", 1), Type: target.Type(f.Type)})
	}
	return input
}

// want is the evaluator's result for a row, with a date as its midnight.
func (c check) want(row target.Row) (value any, overflows bool) {
	value, err := reference.Evaluate(c.Tree, c.Zone, func(name string) contract.Value {
		i := slices.IndexFunc(fields, func(f *contract.Field) bool { return f.Name == name })
		if midnight, ok := row[i+1].(time.Time); ok && fields[i].Type == contract.Date {
			return contract.DayOf(midnight)
		}
		return row[i+1]
	})
	if day, ok := value.(contract.Day); ok {
		value = day.UTC()
	}
	return value, err != nil
}

// stopping are expressions that overflow on some row, in models that must therefore
// fail. A warehouse that only quotes the statement does not show the second as it is here.
var stopping = []string{"x * y", "'it''s ' || i * j", "x / y > 0"}

func modelName(batch int) string    { return "expressions_" + strconv.Itoa(batch) }
func stoppingName(index int) string { return "overflow_" + strconv.Itoa(index) }

// Files gives the trial's models and a macro of its own. They call tidemark's shared macros.
func (t *Trial) Files() (map[string]string, error) {
	files := map[string]string{"macros/would_overflow.sql": overflowsMacro}
	for batch, checks := range slices.Collect(slices.Chunk(t.checks, perModel)) {
		columns := []string{"id"}
		for i, c := range checks {
			sql, overflows := generate.ExpressionSQL(c.Expr), "false"
			if strings.HasPrefix(sql, "{{") {
				overflows = strings.Replace(sql, "tidemark_expression(", "would_overflow(", 1)
			}
			// The rows that overflow take another branch, which shows too that this stops nothing.
			skipped := []string{"-1"}
			for id, row := range t.rows {
				if _, overflows := c.want(row); overflows {
					skipped = append(skipped, strconv.Itoa(id))
				}
			}
			columns = append(columns, fmt.Sprintf("case when id not in (%s) then %s end as value%d,\n%s as overflows%[3]d",
				strings.Join(skipped, ", "), sql, i, overflows))
		}
		files["models/"+modelName(batch)+".sql"] = modelOpening + "select " + strings.Join(columns, ",\n") + fromOperands
	}
	for i, text := range stopping {
		c, err := newCheck(text, "UTC")
		if err != nil {
			return nil, err
		}
		sql := generate.ExpressionSQL(c.Expr)
		query := "select " + sql + " as result" + fromOperands
		if c.Tree.Type == expression.Boolean {
			query = "select id" + fromOperands + "where " + sql
		}
		files["models/"+stoppingName(i)+".sql"] = modelOpening + query
	}
	return files, nil
}

// Report is what a comparison found.
type Report struct {
	Differences                            []string
	Expressions, Results, Nulls, Overflows int
}

func (r Report) String() string {
	return fmt.Sprintf("%d expressions gave %d results, of which %d are null and %d overflow", r.Expressions, r.Results, r.Nulls, r.Overflows)
}

func (r *Report) differ(format string, args ...any) {
	r.Differences = append(r.Differences, fmt.Sprintf(format, args...))
}

// Compare holds the models that a run has built to the evaluator's results.
func (t *Trial) Compare(ctx context.Context, db target.Target, run target.Result) (Report, error) {
	report := Report{Expressions: len(t.checks)}
	for i, text := range stopping {
		if message := run.Errors[stoppingName(i)]; !strings.Contains(message, "overflow in the expression "+text) {
			report.differ("%s must stop its model with a message that names it, and the message is %q", text, message)
		}
	}
	for batch, checks := range slices.Collect(slices.Chunk(t.checks, perModel)) {
		if message, failed := run.Errors[modelName(batch)]; failed {
			report.differ("%s failed: %.1500s", modelName(batch), message)
			continue
		}
		columns := []target.Column{{Name: "id", Type: "integer"}}
		for i, c := range checks {
			columns = append(columns, target.Column{Name: "value" + strconv.Itoa(i), Type: target.Type(c.Tree.Type)},
				target.Column{Name: "overflows" + strconv.Itoa(i), Type: "boolean"})
		}
		rows, err := db.Read(ctx, modelName(batch), columns)
		if err != nil {
			return report, err
		}
		if len(rows) != len(t.rows) {
			report.differ("%s has %d rows, want %d", modelName(batch), len(rows), len(t.rows))
		}
		for i, c := range checks {
			for _, row := range rows {
				if !report.agrees(c, t.rows[row[0].(int64)], row[1+2*i], row[2+2*i]) {
					break
				}
			}
		}
	}
	return report, nil
}

func (r *Report) agrees(c check, input target.Row, got, gotOverflow any) bool {
	want, overflows := c.want(input)
	r.Results++
	if overflows {
		r.Overflows++
	} else if want == nil {
		r.Nulls++
	}
	if gotOverflow == overflows && (got == nil) == (want == nil) && typed.Text(got) == typed.Text(want) {
		return true
	}
	var values []string
	for i, f := range fields {
		if slices.Contains(c.Tree.Names(), f.Name) {
			values = append(values, fmt.Sprintf("%s=%+q", f.Name, fmt.Sprint(input[i+1])))
		}
	}
	r.differ("%s in %s with %s: got %+q and overflow %v, want %+q and overflow %v",
		c.Text, c.Zone, values, fmt.Sprint(got), gotOverflow, fmt.Sprint(want), overflows)
	return false
}
