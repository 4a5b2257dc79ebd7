package analyzer

import (
	"fmt"
	"maps"
	"slices"

	gsql "github.com/goccy/go-googlesql"
)

// column is the analyzer's number for a column, unique within a statement.
type column int32

// demand is what the rest of a query asks of a step's rows. It moves down to
// the tables as an optimizer's filters and column pruning do.
type demand struct {
	used  map[column]bool
	limit limit
}

// step is a part of a query, in plain Go so that it outlives the analysis.
type step func(demand) []Scan

// named is a step of a with clause.
type named struct {
	step    step
	columns []column
}

type planner struct {
	relations map[string]*relation
	with      map[string]named
}

func id(c *gsql.ResolvedColumn) column { return column(must(c.ColumnId())) }

func ids(columns []*gsql.ResolvedColumn) []column {
	numbers := make([]column, len(columns))
	for i, c := range columns {
		numbers[i] = id(c)
	}
	return numbers
}

func columnsOf(scan gsql.ResolvedScanNode) []column { return ids(must(scan.MutableColumnList())) }

func bare(expression gsql.ResolvedExprNode) (column, bool) {
	if reference, ok := expression.(*gsql.ResolvedColumnRef); ok {
		return id(must(reference.Column())), true
	}
	return 0, false
}

func (d demand) using(columns ...column) demand {
	d.used = maps.Collect(maps.All(d.used))
	for _, c := range columns {
		d.used[c] = true
	}
	return d
}

// renamed restates the demand for a step whose columns are inner.
func (d demand) renamed(outer, inner []column) demand {
	below := demand{used: map[column]bool{}}
	for i, c := range outer {
		below.used[inner[i]] = below.used[inner[i]] || d.used[c]
	}
	below.limit = func(c column) spans {
		if i := slices.Index(inner, c); i >= 0 {
			return d.limit(outer[i])
		}
		return everything
	}
	return below
}

// expression is what evaluating a node takes: columns, and its subqueries' scans.
type expression struct {
	columns []column
	scans   []Scan
}

func (p planner) expression(node gsql.ResolvedNode) expression {
	var e expression
	var visit func(gsql.ResolvedNode)
	visit = func(node gsql.ResolvedNode) {
		switch node := node.(type) {
		case nil, *gsql.ResolvedLiteral:
		case *gsql.ResolvedColumnRef:
			e.columns = append(e.columns, id(must(node.Column())))
		case gsql.ResolvedScanNode:
			e.scans = append(e.scans, p.whole(node)...)
		default:
			for _, child := range must(node.GetChildNodes()) {
				visit(child)
			}
		}
	}
	visit(node)
	return e
}

// whole returns the scans of a query of which every row and column is wanted.
func (p planner) whole(query gsql.ResolvedScanNode) []Scan {
	return p.step(query)(demand{limit: unlimited}.using(columnsOf(query)...))
}

func (p planner) step(scan gsql.ResolvedScanNode) step {
	switch node := scan.(type) {
	case nil, *gsql.ResolvedSingleRowScan:
		return func(demand) []Scan { return nil }
	case *gsql.ResolvedTableScan:
		return p.table(node)
	case *gsql.ResolvedFilterScan:
		return p.filter(p.step(must(node.InputScan())), must(node.FilterExpr()))
	case *gsql.ResolvedProjectScan:
		return p.project(p.step(must(node.InputScan())), must(node.ExprList()), false)
	case *gsql.ResolvedAggregateScan:
		input := p.step(must(node.InputScan()))
		for _, aggregate := range must(node.AggregateList()) {
			input = p.project(input, []*gsql.ResolvedComputedColumn{aggregate.(*gsql.ResolvedComputedColumn)}, false)
		}
		return p.project(input, must(node.GroupByList()), true)
	case *gsql.ResolvedAnalyticScan:
		return p.window(node)
	case *gsql.ResolvedJoinScan:
		return p.join(node)
	case *gsql.ResolvedSetOperationScan:
		return p.union(node)
	case *gsql.ResolvedWithScan:
		inner := planner{p.relations, maps.Clone(p.with)}
		for _, entry := range must(node.WithEntryList()) {
			query := must(entry.WithSubquery())
			inner.with[must(entry.WithQueryName())] = named{inner.step(query), columnsOf(query)}
		}
		return inner.step(must(node.Query()))
	case *gsql.ResolvedWithRefScan:
		entry, outer := p.with[must(node.WithQueryName())], columnsOf(node)
		return func(d demand) []Scan { return entry.step(d.renamed(outer, entry.columns)) }
	case *gsql.ResolvedArrayScan:
		input := p.needing(p.step(must(node.InputScan())), must(node.JoinExpr()))
		return p.needing(input, must(node.ArrayExprList())[0])
	case *gsql.ResolvedOrderByScan:
		input := p.step(must(node.InputScan()))
		for _, item := range must(node.OrderByItemList()) {
			input = p.needing(input, item)
		}
		return input
	case *gsql.ResolvedLimitOffsetScan:
		return keeping(p.step(must(node.InputScan())), nil)
	}
	panic(failure{fmt.Errorf("a %s is not understood", must(scan.NodeKindString()))})
}

func (p planner) table(node *gsql.ResolvedTableScan) step {
	r := p.relations[must(must(node.Table()).Name())]
	var names []string
	var outer, inner []column
	for _, c := range must(node.ColumnList()) {
		name := must(c.Name())
		names, outer, inner = append(names, name), append(outer, id(c)), append(inner, r.outputs[name])
	}
	return func(d demand) []Scan {
		if r.view != nil {
			return r.view(d.renamed(outer, inner))
		}
		scan := Scan{Table: r.path[len(r.path)-1], Partition: r.partition, values: d.limit(-1)}
		for i, name := range names {
			if d.used[outer[i]] {
				scan.Columns = append(scan.Columns, name)
			}
			if name == r.partition {
				scan.values = scan.values.intersect(d.limit(outer[i]))
			}
		}
		return []Scan{scan}
	}
}

// needing evaluates the node on each row of the input.
func (p planner) needing(input step, node gsql.ResolvedNode) step {
	e := p.expression(node)
	return func(d demand) []Scan { return append(input(d.using(e.columns...)), e.scans...) }
}

func (p planner) filter(input step, condition gsql.ResolvedExprNode) step {
	return p.needing(limited(input, limitOf(condition)), condition)
}

func limited(input step, l limit) step {
	return func(d demand) []Scan { return input(demand{d.used, d.limit.and(l)}) }
}

// keeping lets limits through only on the given columns.
func keeping(input step, columns []column) step {
	return func(d demand) []Scan { return input(demand{d.used, d.renamed(columns, columns).limit}) }
}

// project computes columns, where they are used. A limit passes through a new
// name for a column, and not through any function of it.
func (p planner) project(input step, computed []*gsql.ResolvedComputedColumn, always bool) step {
	var outputs, aliases, originals []column
	var expressions []expression
	for _, c := range computed {
		output, value := id(must(c.Column())), must(c.Expr())
		outputs, expressions = append(outputs, output), append(expressions, p.expression(value))
		if original, ok := bare(value); ok {
			aliases, originals = append(aliases, output), append(originals, original)
		}
	}
	return func(d demand) []Scan {
		below := demand{d.used, d.limit.and(d.renamed(aliases, originals).limit)}.using()
		var scans []Scan
		for i, e := range expressions {
			if always || d.used[outputs[i]] {
				for _, c := range e.columns {
					below.used[c] = true
				}
				scans = append(scans, e.scans...)
			}
		}
		return append(input(below), scans...)
	}
}

// window lets a limit through only on a column that every window is partitioned by.
func (p planner) window(node *gsql.ResolvedAnalyticScan) step {
	input := p.step(must(node.InputScan()))
	for _, group := range must(node.FunctionGroupList()) {
		var keys []column
		if partitioning := must(group.PartitionBy()); partitioning != nil {
			keys = p.expression(partitioning).columns
		}
		input = keeping(p.needing(input, group), keys)
	}
	return input
}

// join limits by its condition only a side whose unmatched rows are dropped.
func (p planner) join(node *gsql.ResolvedJoinScan) step {
	kind, condition := must(node.JoinType()), must(node.JoinExpr())
	side := func(scan gsql.ResolvedScanNode, preservedBy gsql.ResolvedJoinScanEnums_JoinType) step {
		input := p.step(scan)
		switch kind {
		case gsql.ResolvedJoinScanEnums_JoinTypeInner:
			return limited(input, limitOf(condition))
		case gsql.ResolvedJoinScanEnums_JoinTypeFull:
			return keeping(input, nil)
		case preservedBy:
			return input
		default:
			return keeping(limited(input, limitOf(condition)), nil)
		}
	}
	left := side(must(node.LeftScan()), gsql.ResolvedJoinScanEnums_JoinTypeLeft)
	right := side(must(node.RightScan()), gsql.ResolvedJoinScanEnums_JoinTypeRight)
	return p.needing(func(d demand) []Scan { return append(left(d), right(d)...) }, condition)
}

func (p planner) union(node *gsql.ResolvedSetOperationScan) step {
	outer := columnsOf(node)
	comparesRows := must(node.OpType()) != gsql.ResolvedSetOperationScanEnums_SetOperationTypeUnionAll
	var items []named
	for _, item := range must(node.InputItemList()) {
		items = append(items, named{p.step(must(item.Scan())), ids(must(item.OutputColumnList()))})
	}
	return func(d demand) []Scan {
		if comparesRows {
			d = d.using(outer...)
		}
		var scans []Scan
		for _, item := range items {
			scans = append(scans, item.step(d.renamed(outer, item.columns))...)
		}
		return scans
	}
}

// change returns the scans of a delete or update, which rewrites whole rows.
func (p planner) change(table *gsql.ResolvedTableScan, condition gsql.ResolvedExprNode) []Scan {
	return p.filter(p.step(table), condition)(demand{limit: unlimited}.using(columnsOf(table)...))
}

// merge reads its target where the join or a clause on unmatched rows asks.
func (p planner) merge(node *gsql.ResolvedMergeStmt) []Scan {
	target := must(node.TableScan())
	scans := append(p.whole(must(node.FromScan())), p.change(target, must(node.MergeExpr()))...)
	for _, clause := range must(node.WhenClauseList()) {
		if must(clause.MatchType()) == gsql.ResolvedMergeWhenEnums_MatchTypeNotMatchedBySource {
			scans = append(scans, p.change(target, must(clause.MatchExpr()))...)
		}
	}
	return scans
}
