package analyzer

import (
	"cmp"
	"math"
	"slices"
	"time"

	gsql "github.com/goccy/go-googlesql"
)

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// span is an inclusive range of microseconds since 1970. A date is its midnight.
type span struct{ first, last int64 }

// spans are the values, apart from null, that a filter lets a column have.
type spans []span

var everything = spans{{math.MinInt64, math.MaxInt64}}

func (a spans) intersect(b spans) spans {
	both := spans{}
	for _, x := range a {
		for _, y := range b {
			if s := (span{max(x.first, y.first), min(x.last, y.last)}); s.first <= s.last {
				both = append(both, s)
			}
		}
	}
	return both
}

// limit gives the values that a condition lets each column have.
type limit func(column) spans

func unlimited(column) spans { return everything }

func only(limited column, values spans) limit {
	return func(c column) spans {
		if c == limited {
			return values
		}
		return everything
	}
}

func (a limit) and(b limit) limit { return func(c column) spans { return a(c).intersect(b(c)) } }
func (a limit) or(b limit) limit  { return func(c column) spans { return slices.Concat(a(c), b(c)) } }

func nothing(column) spans { return nil }

// limitOf understands only what BigQuery is documented to prune by: the bare
// column against constants. Anything else, a subquery above all, limits nothing.
func limitOf(condition gsql.ResolvedExprNode) limit {
	if literal, ok := condition.(*gsql.ResolvedLiteral); ok && must(must(literal.Value()).GetSQLLiteral()) == "false" {
		return nothing
	}
	call, ok := condition.(*gsql.ResolvedFunctionCall)
	if !ok {
		return unlimited
	}
	operator, arguments := must(must(call.Function()).Name()), must(call.ArgumentList())
	if combine, ok := map[string]func(a, b limit) limit{"$and": limit.and, "$or": limit.or}[operator]; ok {
		all := limitOf(arguments[0])
		for _, argument := range arguments[1:] {
			all = combine(all, limitOf(argument))
		}
		return all
	}
	if len(arguments) == 0 {
		return unlimited
	}
	// dbt's merge lists the days that it replaces, or has them in a variable: those that its script has just built.
	if c, ok := dateOf(arguments[0]); ok && operator == "$in" {
		return only(c, compared(operator, arguments[1:]))
	} else if ok && operator == "$in_array" {
		if _, isVariable := arguments[1].(*gsql.ResolvedConstant); isVariable {
			return only(c, nil)
		}
	}
	if c, ok := bare(arguments[0]); ok {
		return only(c, compared(operator, arguments[1:]))
	}
	return unlimited
}

// dateOf finds the column in `date(column)`, which is how dbt names a partition.
func dateOf(expression gsql.ResolvedExprNode) (column, bool) {
	call, ok := expression.(*gsql.ResolvedFunctionCall)
	if !ok || must(must(call.Function()).Name()) != "date" || len(must(call.ArgumentList())) != 1 {
		return 0, false
	}
	return bare(must(call.ArgumentList())[0])
}

func compared(operator string, operands []gsql.ResolvedExprNode) spans {
	var values spans
	for _, operand := range operands {
		value, ok := constant(operand)
		if !ok {
			return everything
		}
		values = append(values, value)
	}
	switch operator {
	case "$equal", "$in", "$is_null":
		return values
	case "$between":
		return spans{{values[0].first, values[1].last}}
	case "$greater_or_equal":
		return spans{{values[0].first, math.MaxInt64}}
	case "$greater":
		return spans{{values[0].last + 1, math.MaxInt64}}
	case "$less_or_equal":
		return spans{{math.MinInt64, values[0].last}}
	case "$less":
		return spans{{math.MinInt64, values[0].first - 1}}
	}
	return everything
}

// constant reads a date, datetime or timestamp literal. The analyzer has folded casts.
func constant(expression gsql.ResolvedExprNode) (span, bool) {
	literal, ok := expression.(*gsql.ResolvedLiteral)
	if !ok {
		return span{}, false
	}
	value := must(literal.Value())
	switch kind := must(value.TypeKind()); {
	case must(value.IsNull()):
	case kind == gsql.TypeKindTypeDate:
		midnight := int64(must(value.DateValue())) * microsPerDay
		return span{midnight, midnight + microsPerDay - 1}, true
	case kind == gsql.TypeKindTypeTimestamp:
		instant := must(value.ToUnixMicros())
		return span{instant, instant}, true
	case kind == gsql.TypeKindTypeDatetime:
		instant := must(time.Parse(time.DateTime, must(must(value.DatetimeValue()).DebugString()))).UnixMicro()
		return span{instant, instant}, true
	}
	return span{}, false
}

// Scan is one read of a table, through whatever views and subqueries.
type Scan struct {
	Table     string   // without its project and dataset
	Partition string   // the partition column; "" if it has none
	Columns   []string // those that are read, and so billed
	values    spans
}

// Filtered reports whether constants rule out some partitions, which is what
// require_partition_filter asks for.
func (s Scan) Filtered() bool { return !slices.Contains(s.values, everything[0]) }

// Reads reports whether the scan may read a partition from first to last.
func (s Scan) Reads(first, last time.Time) bool {
	return len(s.values.intersect(spans{{first.UnixMicro(), last.UnixMicro()}})) > 0
}

// Length returns how much of the time from first to last the scan may read.
func (s Scan) Length(first, last time.Time) time.Duration {
	read := s.values.intersect(spans{{first.UnixMicro(), last.UnixMicro()}})
	slices.SortFunc(read, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	micros, reached := int64(0), first.UnixMicro()
	for _, part := range read {
		micros += max(0, part.last+1-max(part.first, reached))
		reached = max(reached, part.last+1)
	}
	return time.Duration(micros) * time.Microsecond
}
