package reference

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// derivation works out the computed and looked-up fields of one valid row, each
// when it is first needed.
type derivation struct {
	*Rules
	row   *rowrules.Row
	known map[*contract.Field]contract.Value
	// overflowed is the first expression that overflowed. Its value then counts as null.
	overflowed *contract.Expr
}

func (r *Rules) derive(row *rowrules.Row) *derivation { return &derivation{Rules: r, row: row} }

// Value returns a row's value of a field of any kind.
func (r *Rules) Value(row *rowrules.Row, f *contract.Field) contract.Value {
	return r.derive(row).value(f)
}

// Meets reports whether a condition holds for a row.
func (r *Rules) Meets(row *rowrules.Row, condition contract.Condition) bool {
	return r.derive(row).meets(condition)
}

func (d *derivation) value(f *contract.Field) contract.Value {
	switch {
	case f == contract.DayField:
		return d.row.Day
	case !f.IsDerived():
		return d.row.Values[slices.Index(d.c.Fields, f)]
	case d.known == nil:
		d.known = map[*contract.Field]contract.Value{}
	}
	value, isKnown := d.known[f]
	if isKnown {
		return value
	}
	if f.Expr != nil {
		value = d.evaluate(f.Expr)
	} else if found, _ := d.match(f.Lookup); found != nil {
		value = found.values[slices.Index(f.Lookup.Fields, f)]
	}
	d.known[f] = value
	return value
}

func (d *derivation) values(fields []*contract.Field) (values []contract.Value) {
	for _, f := range fields {
		values = append(values, d.value(f))
	}
	return values
}

func (d *derivation) evaluate(e *contract.Expr) contract.Value {
	value, err := Evaluate(e.Tree, d.c.Time.Zone, func(name string) contract.Value {
		return d.value(e.Fields[slices.IndexFunc(e.Fields, func(f *contract.Field) bool { return f.Name == name })])
	})
	if err != nil && d.overflowed == nil {
		d.overflowed = e
	}
	return value
}

func (d *derivation) meets(condition contract.Condition) bool {
	for _, clause := range condition {
		if clause.Expr != nil && d.evaluate(clause.Expr) != true ||
			clause.Expr == nil && rowrules.IsAmong(d.value(clause.Field), clause.Values) == clause.Not {
			return false
		}
	}
	return true
}

// MayOverflow reports whether any expression over fields overflows for one of
// the valid rows. A run may then stop, whether or not a model needs that value.
func (r *Rules) MayOverflow(rows []*rowrules.Row) bool {
	var conditions []contract.Condition
	for _, m := range r.c.Models {
		conditions = append(conditions, m.Where)
		for _, measure := range m.Measures {
			conditions = append(conditions, measure.Where, measure.NegateWhen)
		}
	}
	return slices.ContainsFunc(withPrevious(filter(rows, (*rowrules.Row).Valid)), func(row *rowrules.Row) bool {
		d := r.derive(row)
		d.values(r.c.Computed)
		for _, condition := range conditions {
			d.meets(condition)
		}
		return d.overflowed != nil
	})
}

// InputRows returns the published rows as a select of kind sql sees them: the
// fields, the arrival, _day, and the computed and looked-up fields.
func (b *Rebuild) InputRows() Table {
	more := append([]*contract.Field{contract.DayField}, b.c.Derived()...)
	table := Table{Columns: b.rowColumns(fieldColumns(more)...)}
	for _, row := range live(b.Published) {
		table.Rows = append(table.Rows, b.rowValues(row, b.derive(row).values(more)...))
	}
	return table
}
