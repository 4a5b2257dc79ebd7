package reference

import (
	"cmp"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Columns returns a model's columns. The first is its day.
func (r *Rules) Columns(m *contract.Model) []target.Column {
	columns := []target.Column{column(m.Day, contract.Date)}
	switch m.Kind {
	case contract.Current:
		return append(columns, r.rowColumns()...)
	case contract.Batch:
		return append(columns, r.rowColumns(column("_is_deleted", contract.Boolean))...)
	default:
		for _, f := range m.By {
			columns = append(columns, column(f.Name, f.Type))
		}
		for _, measure := range m.Measures {
			columns = append(columns, column(measure.Name, resultType(measure)))
		}
		return columns
	}
}

func resultType(m *contract.Measure) contract.Type {
	switch m.Agg {
	case contract.Count, contract.CountDistinct:
		return contract.Integer
	case contract.Sum, contract.Avg:
		return contract.Decimal
	default:
		return m.Field.Type
	}
}

// Select returns the rows that a model takes: those that meet its where, and
// for a batch also the delete markers.
func (r *Rules) Select(m *contract.Model, rows []*Row) []*Row {
	return filter(rows, func(row *Row) bool {
		if row.Delete {
			return m.Kind == contract.Batch
		}
		return r.Meets(row, m.Where)
	})
}

// Model returns a model built from the published rows. For a batch, pass those
// that it should hold.
func (r *Rules) Model(m *contract.Model, published []*Row) Table {
	table := Table{Columns: r.Columns(m)}
	if m.Kind == contract.Daily || m.Kind == contract.Running {
		table.Rows = r.totals(m, live(published))
		return table
	}
	for _, row := range r.Select(m, published) {
		values := append([]contract.Value{row.Day}, r.rowValues(row)...)
		if row.Delete {
			values[0] = nil
		}
		if m.Kind == contract.Batch {
			values = append(values, row.Delete)
		}
		table.Rows = append(table.Rows, values)
	}
	return table
}

func (r *Rules) totals(m *contract.Model, published []*Row) (result [][]contract.Value) {
	owners := map[*contract.Field]map[*Row]bool{}
	for _, f := range r.c.Fields {
		if len(f.Per) > 0 {
			owners[f] = r.owners(published, f)
		}
	}
	by := func(row *Row) (values []contract.Value) {
		for _, f := range m.By {
			values = append(values, r.Value(row, f))
		}
		return values
	}
	for _, rows := range groups(r.Select(m, published), func(row *Row) string { return "by " + identity(by(row)...) }) {
		slices.SortFunc(rows, func(a, b *Row) int { return cmp.Compare(a.Day, b.Day) })
		totals := make([]total, len(m.Measures))
		for i, row := range rows {
			for j, measure := range m.Measures {
				f := measure.Field
				if r.Meets(row, measure.Where) && (f == nil || len(f.Per) == 0 || owners[f][row]) {
					r.add(&totals[j], measure, row)
				}
			}
			if i+1 < len(rows) && rows[i+1].Day == row.Day {
				continue
			}
			values := append([]contract.Value{row.Day}, by(row)...)
			for j, measure := range m.Measures {
				values = append(values, totals[j].result(measure.Agg))
			}
			result = append(result, values)
			if m.Kind == contract.Daily {
				clear(totals)
			}
		}
	}
	return result
}

// total is what a measure has seen so far.
type total struct {
	count    int64
	sum      decimal.Decimal
	min, max contract.Value
	distinct map[string]bool
}

func (r *Rules) add(t *total, m *contract.Measure, row *Row) {
	sign := int64(1)
	if len(m.NegateWhen) > 0 && r.Meets(row, m.NegateWhen) {
		sign = -1
	}
	if m.Field == nil {
		t.count += sign
		return
	}
	value := r.Value(row, m.Field)
	if value == nil {
		return
	}
	if t.min == nil {
		t.min, t.max, t.distinct = value, value, map[string]bool{}
	}
	t.count += sign
	t.sum = t.sum.Add(amount(value).Mul(decimal.NewFromInt(sign)))
	t.distinct[Text(value)] = true
	if Compare(value, t.min) < 0 {
		t.min = value
	}
	if Compare(value, t.max) > 0 {
		t.max = value
	}
}

// amount returns an integer or a decimal as a decimal, and anything else as 0.
func amount(value contract.Value) decimal.Decimal {
	if n, ok := value.(int64); ok {
		return decimal.NewFromInt(n)
	}
	d, _ := value.(decimal.Decimal)
	return d
}

func (t *total) result(agg contract.Agg) contract.Value {
	switch agg {
	case contract.Count:
		return t.count
	case contract.CountDistinct:
		return int64(len(t.distinct))
	case contract.Sum:
		return t.sum
	case contract.Min:
		return t.min
	case contract.Max:
		return t.max
	default:
		if t.count == 0 {
			return nil
		}
		return t.sum.DivRound(decimal.NewFromInt(t.count), Scale)
	}
}

// OfDay returns the published rows of a batch that is pinned to a day.
func (b *Rebuild) OfDay(day contract.Day) []*Row {
	return filter(live(b.Published), func(row *Row) bool { return row.Day == day })
}

// Between returns the rows of a batch that is pinned to a span of arrivals.
func (b *Rebuild) Between(from, to time.Time) []*Row {
	published, _ := b.deduplicate(filter(b.Rows, func(row *Row) bool {
		return row.Arrival.Before(to) && (b.Hold == nil || row.ArrivalDate < *b.Hold)
	}))
	return filter(published, func(row *Row) bool { return !row.Arrival.Before(from) })
}
