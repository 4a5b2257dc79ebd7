package generate

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// part is a column that is carried from rows to totals. A measure is one part,
// except an average, which is a sum and a count until the very end.
type part struct {
	name     string
	value    string // what one row adds
	function string // sum, min, max or, for a distinct count, count
	sqlType  string // of a sum or a count
	isText   bool
	isFloat  bool
}

func sumType(f *contract.Field) string {
	if f.Type == contract.Decimal {
		return "decimal"
	}
	return "whole"
}

// counted lists the tests for a row to count in a measure.
func (m model) counted(measure *contract.Measure) []string {
	tests := clauses(measure.Where)
	if f := measure.Field; f != nil && len(f.Per) > 0 {
		tests = append(tests, m.p.field(f).step("owns").SQL())
	}
	return tests
}

// Only unary minus keeps a decimal's scale on Spark.
func signed(value string, negateWhen contract.Condition) string {
	if len(negateWhen) == 0 {
		return value
	}
	return whenElse("-"+value, value, clauses(negateWhen)...)
}

func averageParts(measure *contract.Measure, index int) (sum, count string) {
	handle := handleOf(measure.Name, index)
	return "_sum_" + handle, "_count_" + handle
}

func (m model) parts() []part {
	var parts []part
	for i, measure := range m.Measures {
		f, tests := measure.Field, m.counted(measure)
		count := func(name string) part {
			counts := tests
			if f != nil {
				counts = append(slices.Clone(tests), column(f.Name).SQL()+" is not null")
			}
			return part{name: name, value: whenElse(signed("1", measure.NegateWhen), "0", counts...), function: "sum", sqlType: "integer"}
		}
		sum := func(name string) part {
			value := signed(cast(column(f.Name), sumType(f)).SQL(), measure.NegateWhen)
			return part{name: name, value: when(value, tests...), function: "sum", sqlType: sumType(f)}
		}
		name := column(measure.Name).SQL()
		switch measure.Agg {
		case contract.Count:
			parts = append(parts, count(name))
		case contract.Sum:
			parts = append(parts, sum(name))
		case contract.Avg:
			sumName, countName := averageParts(measure, i)
			parts = append(parts, sum(sumName), count(countName))
		case contract.CountDistinct:
			value := when(column(f.Name).SQL(), tests...)
			parts = append(parts, part{name: name, value: value, function: "count", sqlType: "integer", isFloat: f.Type == contract.Float})
		default:
			value := when(column(f.Name).SQL(), tests...)
			parts = append(parts, part{name: name, value: value, function: string(measure.Agg), isText: f.Type == contract.String})
		}
	}
	return parts
}

// aggregate adds a part up. Distinct values have by then become ones and zeros
// in a running model.
func (m model) aggregate(p part) string {
	switch {
	case p.function == "count" && m.IsRunning():
		return "sum(" + p.name + ")"
	case p.function == "count":
		return "count(distinct " + p.name + ")"
	case p.isText:
		return p.function + "(" + call("sortable", argumentOf(p.name)).SQL() + ")"
	}
	return p.function + "(" + p.name + ")"
}

func (m model) GroupColumns() []string { return append([]string{"_day"}, columnsOf(m.By)...) }

func (m model) GroupBy() string { return positions(1 + len(m.By)) }

func (m model) PartialsGroupBy() string { return positions(2 + len(m.By)) }

func (m model) RowItems() []string {
	return mapped(m.parts(), func(p part) string { return as(p.value, p.name) })
}

func (m model) TotalItems() []string {
	return mapped(m.parts(), func(p part) string {
		if p.sqlType == "" {
			return as(m.aggregate(p), p.name)
		}
		return as(castSQL(m.aggregate(p), p.sqlType), p.name)
	})
}

func (m model) PartColumns() []string {
	return mapped(m.parts(), func(p part) string { return p.name })
}

func (m model) MarkerItems() []string { return nulls(append(m.GroupColumns(), m.PartColumns()...)) }

// FirstSeenItems is empty unless a running model counts distinct values.
func (m model) FirstSeenItems() []string {
	parts := m.parts()
	if !m.IsRunning() || !slices.ContainsFunc(parts, func(p part) bool { return p.function == "count" }) {
		return nil
	}
	return mapped(parts, func(p part) string {
		if p.function != "count" {
			return p.name
		}
		value := p.name
		if p.isFloat {
			value = castSQL(value, "string") // BigQuery cannot partition a window by a float
		}
		isFirst := over("row_number()", append(columnsOf(m.By), value), []string{"_day"}) + " = 1"
		return as(whenElse("1", "0", p.name+" is not null", isFirst), p.name)
	})
}

func (m model) RunningItems() []string {
	return mapped(m.parts(), func(p part) string {
		return as(over(m.aggregate(p), columnsOf(m.By), []string{"_day"}), p.name)
	})
}

// Totals is the step that holds the finished totals.
func (m model) Totals() string {
	if m.IsRunning() {
		return "running_totals"
	}
	return "day_totals"
}

func (m model) ResultItems() []string {
	items := columnsOf(m.By)
	for i, measure := range m.Measures {
		name := column(measure.Name)
		value := name.SQL()
		switch measure.Agg {
		case contract.Count, contract.CountDistinct:
			value = cast(name, "integer").SQL()
		case contract.Sum:
			value = castSQL("coalesce("+value+", 0)", sumType(measure.Field))
		case contract.Avg:
			sum, count := averageParts(measure, i)
			value = castSQL(when(call("average", jinjaString(sum), jinjaString(count)).SQL(), count+" > 0"), "decimal")
		}
		items = append(items, as(value, name.SQL()))
	}
	return items
}
