package generate

import (
	"fmt"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// reconciliation plans a model's reconciliation test. It reads values as the
// intake does, and from there takes a route of its own: one pass over the
// source's rows, with no verdicts, versions or partial totals.
type reconciliation struct {
	p *plan
	m model
}

// owned are the `per` fields that the model's measures use.
func (r reconciliation) owned() []field {
	return slices.DeleteFunc(r.p.perFields(), func(f field) bool {
		return !slices.ContainsFunc(r.m.Measures, func(measure *contract.Measure) bool { return measure.Field == f.Field })
	})
}

// OpensFromPartials is true where a running total starts from stored totals.
func (r reconciliation) OpensFromPartials() bool { return r.m.IsRunning() && r.m.HasPartials() }

func (r reconciliation) readsAllDays() bool { return r.m.IsRunning() && !r.OpensFromPartials() }

func (r reconciliation) ToDateFrom() string {
	if r.OpensFromPartials() {
		return "day_parts"
	}
	return "input_rows"
}

// FirstStored is the first arrival date whose rows can bear on a recent day.
func (r reconciliation) FirstStored() string {
	within := r.p.Delivery.RedeliveryWithin
	if within == 0 || r.readsAllDays() || len(r.owned()) > 0 {
		return "window.floor"
	}
	return fmt.Sprint("window.first_day - ", r.p.DaysAhead()+datesSpanned(within, r.p.Time.Zone))
}

func (r reconciliation) UpdatedJoin() string {
	return joinOn("intake", "updated_keys", r.p.KeyColumns())
}

func (r reconciliation) Columns() []string {
	columns := append([]string{"_arrival_date", "_arrived_at", "_day"}, columnsOf(r.p.Fields)...)
	if r.p.Source.Mutable {
		columns = append(columns, "_reasons")
	}
	return columns
}

func (r reconciliation) BestFirst() []string { return r.p.bestFirst() }

// Published keeps the winners, but for delete markers and quarantined versions,
// which have no day.
func (r reconciliation) Published() string {
	wins := "_copy_number = 1"
	if within := r.p.RedeliveryMicros(); within > 0 {
		wins = anyOf("_since_last_copy is null", fmt.Sprint("_since_last_copy > ", within))
	}
	return wins + "\nand _day is not null"
}

func (r reconciliation) PublishedItems() []string {
	items := []string{"*"}
	for _, f := range r.owned() {
		tests := mapped(columnsOf(f.Per), func(name string) string { return name + " is null" })
		tests = append(tests, over("row_number()", columnsOf(f.Per), r.p.arrivalOrder())+" = 1")
		items = append(items, as(anyOf(tests...), f.step("owns").SQL()))
	}
	return items
}

func (r reconciliation) InScope() string {
	first := "_day >= {{ tidemark_date(window.first_day) }}"
	switch {
	case r.readsAllDays():
		first = "_day is not null"
	case r.OpensFromPartials():
		// A recent arrival of an old day is in every later total.
		first = anyOf(first, "_arrival_date >= {{ tidemark_date(first_read) }}")
	}
	return allOf(append([]string{first}, clauses(r.m.Where)...)...)
}

func (r reconciliation) ExpectedItems() []string {
	if !r.m.HasMeasures() {
		return r.p.RowItems()
	}
	items := columnsOf(r.m.By)
	for i, measure := range r.m.Measures {
		name := column(measure.Name)
		sum, count := averageParts(measure, i)
		var value string
		switch {
		case measure.Agg == contract.Avg && r.OpensFromPartials():
			value = average("sum("+sum+")", "sum("+count+")")
		case measure.Agg == contract.Avg:
			value = average(r.aggregate(measure, contract.Sum), r.aggregate(measure, contract.Count))
		case !r.OpensFromPartials():
			value = r.aggregate(measure, measure.Agg)
		case measure.Agg == contract.Min || measure.Agg == contract.Max:
			value = extreme(measure, name, nil)
		default:
			value = "coalesce(sum(" + name.SQL() + "), 0)"
		}
		items = append(items, as(value, name.SQL()))
	}
	return items
}

// ExpectedParts are a day's totals in the columns that the partials have.
func (r reconciliation) ExpectedParts() []string {
	var items []string
	for i, measure := range r.m.Measures {
		if sum, count := averageParts(measure, i); measure.Agg == contract.Avg {
			items = append(items, as(r.aggregate(measure, contract.Sum), sum), as(r.aggregate(measure, contract.Count), count))
		} else {
			items = append(items, as(r.aggregate(measure, measure.Agg), column(measure.Name).SQL()))
		}
	}
	return items
}

func average(sum, count string) string {
	quotient := "{{ tidemark_average(\n" + indent(argumentOf(sum)+",\n"+argumentOf(count)) + "\n) }}"
	return castSQL(when(quotient, count+" > 0"), "decimal")
}

func extreme(measure *contract.Measure, value term, tests []string) string {
	if measure.Field.Type == contract.String {
		value = call("sortable", value.Arg())
	}
	return applied(string(measure.Agg), when(value.SQL(), tests...))
}

// aggregate applies any function but an average to the measure's rows.
func (r reconciliation) aggregate(measure *contract.Measure, function contract.Agg) string {
	f, tests := measure.Field, r.m.counted(measure)
	value := plain("1")
	if f != nil {
		value = column(f.Name)
	}
	switch function {
	case contract.Count:
		count := applied("count", when(value.SQL(), tests...))
		if f == nil && len(tests) == 0 {
			count = "count(*)"
		}
		if len(measure.NegateWhen) > 0 {
			negated := applied("count", when(value.SQL(), slices.Concat(tests, clauses(measure.NegateWhen))...))
			return count + "\n- 2 * " + negated
		}
		return count
	case contract.CountDistinct:
		return applied("count", "distinct "+when(value.SQL(), tests...))
	case contract.Sum:
		sum := applied("sum", when(signed(cast(value, sumType(f)).SQL(), measure.NegateWhen), tests...))
		return applied("coalesce", sum, "0")
	}
	return extreme(measure, value, tests)
}

// Compared are the model's columns beside its day.
func (r reconciliation) Compared() []string {
	if !r.m.HasMeasures() {
		return r.p.RowColumns()
	}
	return append(columnsOf(r.m.By), mapped(r.m.Measures, func(measure *contract.Measure) string {
		return column(measure.Name).SQL()
	})...)
}

func (r reconciliation) ComparedGroupBy() string { return positions(1 + len(r.Compared())) }
