package generate

import (
	"fmt"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/contract"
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

// FirstStored is the first arrival date whose rows can bear on a recent day.
func (r reconciliation) FirstStored() string {
	within := r.p.Delivery.RedeliveryWithin
	if within == 0 || r.m.IsRunning() || len(r.owned()) > 0 {
		return "window.floor"
	}
	return fmt.Sprint("window.first_day - ", r.p.DaysAhead()+datesSpanned(within, r.p.Time.Zone))
}

func (r reconciliation) UpdatedJoin() string {
	return joinOn("stored", "updated_keys", r.p.KeyColumns())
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
	if r.m.IsRunning() {
		first = "_day is not null"
	}
	return allOf(append([]string{first}, clauses(r.m.Where)...)...)
}

func (r reconciliation) ExpectedItems() []string {
	if !r.m.HasMeasures() {
		return r.p.RowItems()
	}
	return append(columnsOf(r.m.By), mapped(r.m.Measures, func(measure *contract.Measure) string {
		return as(r.expected(measure), column(measure.Name).SQL())
	})...)
}

func (r reconciliation) expected(measure *contract.Measure) string {
	f, tests := measure.Field, r.m.counted(measure)
	value := plain("1")
	if f != nil {
		value = column(f.Name)
	}
	count := applied("count", when(value.SQL(), tests...))
	sum := func() string {
		return applied("sum", when(signed(cast(value, sumType(f)).SQL(), measure.NegateWhen), tests...))
	}
	switch measure.Agg {
	case contract.Count:
		if len(measure.NegateWhen) > 0 {
			negated := applied("count", when(value.SQL(), slices.Concat(tests, clauses(measure.NegateWhen))...))
			return count + "\n- 2 * " + negated
		}
		return count
	case contract.CountDistinct:
		return applied("count", "distinct "+when(value.SQL(), tests...))
	case contract.Sum:
		return applied("coalesce", sum(), "0")
	case contract.Avg:
		average := "{{ tidemark_average(\n" + indent(argumentOf(sum())+",\n"+argumentOf(count)) + "\n) }}"
		return castSQL(when(average, count+" > 0"), "decimal")
	}
	if f.Type == contract.String {
		value = call("sortable", value.Arg())
	}
	return applied(string(measure.Agg), when(value.SQL(), tests...))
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
