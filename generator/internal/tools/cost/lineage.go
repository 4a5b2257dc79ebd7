package cost

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
)

// analysis finds the scans of one statement. As on BigQuery, a view or a CTE is
// expanded wherever it is named.
type analysis struct {
	meter *Meter
	ctx   context.Context
	scans []*scan
	err   error
}

// field is a column of a table, a subquery or a result.
type field struct {
	owner, name string
	from        []scannedColumn // what it is computed from
	partitionOf []*scan         // scans whose partition column this is, unchanged, so that a filter on it prunes them
}

type scannedColumn struct {
	scan   *scan
	column string
}

func (f field) need() {
	for _, source := range f.from {
		source.scan.needed[source.column] = true
	}
}

type fields []field

func (list fields) needAll() {
	for _, f := range list {
		f.need()
	}
}

// scope is what a query can refer to, from the innermost query outwards.
type scope struct {
	outer  *scope
	fields fields
	cte    tree // with its name under "key"
}

func (n *scope) with(list fields) *scope { return &scope{outer: n, fields: list} }

// find resolves a column reference, or the struct that it is a member of.
func (n *scope) find(path []string) (found fields) {
	for ; n != nil && found == nil; n = n.outer {
		if found = n.fields.find(path); found == nil && len(path) > 1 {
			found = n.fields.find(path[:1])
		}
	}
	return found
}

func (list fields) find(path []string) (found fields) {
	for _, f := range list {
		if len(path) == 1 && f.name == path[0] || len(path) > 1 && f.owner == path[0] && f.name == path[1] {
			found = append(found, f)
		}
	}
	return found
}

func (a *analysis) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *analysis) query(node tree, visible *scope) (result fields) {
	for _, cte := range node.at("cte_map").list("map") {
		visible = &scope{outer: visible, cte: cte}
	}
	switch node.text("type") {
	case "SELECT_NODE":
		result, visible = a.selection(node, visible)
	case "SET_OPERATION_NODE":
		result = a.union(node, visible)
	default:
		a.fail(fmt.Errorf("a %s is not supported", node.text("type")))
	}
	for _, modifier := range node.list("modifiers") {
		a.compute(modifier, visible.with(result)).need()
		for _, order := range modifier.list("orders") {
			needByPosition(order.at("expression"), result)
		}
		switch modifier.text("type") {
		case "DISTINCT_MODIFIER":
			result.needAll()
		case "ORDER_MODIFIER":
		default:
			for i := range result {
				result[i].partitionOf = nil
			}
		}
	}
	return result
}

func needByPosition(expression tree, result fields) {
	if position, err := strconv.Atoi(expression.at("literal").text("text")); err == nil && position >= 1 && position <= len(result) {
		result[position-1].need()
	}
}

func (a *analysis) union(node tree, visible *scope) (result fields) {
	for i, branch := range node.list("children") {
		list := a.query(branch, visible)
		if i == 0 {
			result = list
			continue
		}
		if len(list) != len(result) || node.text("setop_type") == "UNION_BY_NAME" {
			a.fail(fmt.Errorf("cannot match the columns of a union"))
			return result
		}
		for at, f := range list {
			result[at].from = slices.Concat(result[at].from, f.from)
			result[at].partitionOf = slices.Concat(result[at].partitionOf, f.partitionOf)
		}
	}
	if node["setop_all"] == false || node.text("setop_type") != "UNION" {
		result.needAll()
	}
	return result
}

// selection also returns the names that the query's own order by can see.
func (a *analysis) selection(node tree, outer *scope) (result fields, visible *scope) {
	firstScan := len(a.scans)
	inputs := a.from(node.at("from_table"), outer)
	prune(node.at("where_clause"), inputs, a.scans[firstScan:])
	visible = outer.with(inputs)
	for _, item := range node.list("select_list") {
		if item.text("class") == "STAR" {
			result = append(result, a.star(item, inputs, visible)...)
			continue
		}
		f := a.compute(item, outer.with(result).with(inputs))
		if path := item.names("column_names"); path != nil {
			f.name = path[len(path)-1]
			if same := inputs.find(path); len(same) == 1 {
				f.partitionOf = same[0].partitionOf
			}
		}
		if alias := item.name("alias"); alias != "" {
			f.name = alias
		}
		result = append(result, f)
	}
	for _, clause := range []string{"where_clause", "group_expressions", "having", "qualify"} {
		a.compute(node[clause], outer.with(result).with(inputs)).need()
	}
	for _, key := range node.list("group_expressions") {
		needByPosition(key, result)
	}
	if node.text("aggregate_handling") != "STANDARD_HANDLING" {
		result.needAll()
	}
	stopAtWindows([]any{node["select_list"], node["qualify"]}, inputs, result)
	return result, visible
}

// stopAtWindows keeps later filters from removing rows that a window looks at.
func stopAtWindows(clauses any, inputs, result fields) {
	walk(clauses, func(node tree) bool {
		if node.text("class") != "WINDOW" {
			return node.text("class") != "SUBQUERY"
		}
		var kept []*scan
		for _, key := range node.list("partitions") {
			for _, f := range inputs.find(key.names("column_names")) {
				kept = append(kept, f.partitionOf...)
			}
		}
		for i, f := range result {
			result[i].partitionOf = slices.DeleteFunc(slices.Clone(f.partitionOf), func(s *scan) bool { return !slices.Contains(kept, s) })
		}
		return true
	})
}

func (a *analysis) star(item tree, inputs fields, visible *scope) (result fields) {
	owner := item.name("relation_name")
	for _, f := range inputs {
		if owner != "" && f.owner != owner || slices.Contains(item.names("exclude_list"), f.name) {
			continue
		}
		for _, replacement := range item.list("replace_list") {
			if replacement.name("key") == f.name {
				f = field{name: f.name, from: a.compute(replacement["value"], visible).from}
			}
		}
		result = append(result, f)
	}
	return result
}

// compute returns the field that an expression makes.
func (a *analysis) compute(expression any, visible *scope) (result field) {
	take := func(list fields) {
		for _, f := range list {
			for _, source := range f.from {
				if !slices.Contains(result.from, source) {
					result.from = append(result.from, source)
				}
			}
		}
	}
	walk(expression, func(node tree) bool {
		switch node.text("class") {
		case "COLUMN_REF":
			// A name that is not found is a lambda's, or DuckDB is about to refuse it.
			take(visible.find(node.names("column_names")))
		case "STAR":
			take(visible.fields)
		case "SUBQUERY":
			if selected := a.query(node.at("subquery", "node"), visible); node.text("subquery_type") != "EXISTS" {
				take(selected)
			}
			take(fields{a.compute(node["child"], visible)})
		default:
			return true
		}
		return false
	})
	return result
}

func (a *analysis) from(node tree, visible *scope) (list fields) {
	owner := node.name("table_name")
	switch node.text("type") {
	case "EMPTY":
	case "JOIN":
		return a.join(node, visible)
	case "BASE_TABLE":
		list = a.named(node, visible)
	case "SUBQUERY":
		list = a.query(node.at("subquery", "node"), visible)
	case "TABLE_FUNCTION", "EXPRESSION_LIST":
		a.compute(node, visible).need()
	default:
		a.fail(fmt.Errorf("reading from a %s is not supported", node.text("type")))
	}
	if alias := node.name("alias"); alias != "" {
		owner = alias
	}
	for i := range list {
		list[i].owner = owner
	}
	return renamed(list, node.names("column_name_alias"))
}

func renamed(list fields, aliases []string) fields {
	for i := range min(len(list), len(aliases)) {
		list[i].name = aliases[i]
	}
	return list
}

func (a *analysis) join(node tree, visible *scope) fields {
	left := a.from(node.at("left"), visible)
	right := a.from(node.at("right"), visible.with(left))
	both := slices.Concat(left, right)
	a.compute(node["condition"], visible.with(both)).need()
	for _, name := range node.names("using_columns") {
		both.find([]string{name}).needAll()
	}
	switch node.text("join_type") {
	case "INNER":
		prune(node.at("condition"), both, nil)
	case "LEFT":
		prune(node.at("condition"), right, nil)
	}
	if node.text("ref_type") == "NATURAL" {
		both.needAll()
	}
	return both
}

// named expands a CTE or a view, or scans a table.
func (a *analysis) named(node tree, visible *scope) (list fields) {
	name, path := node.name("table_name"), node.at("qualified_name").names("path")
	for n := visible; n != nil && len(path) == 1; n = n.outer {
		if n.cte.name("key") == name {
			return renamed(a.query(n.cte.at("value", "query_node"), n.outer), n.cte.at("value").names("aliases"))
		}
	}
	if sql, isView := a.meter.views[name]; isView {
		view, err := a.meter.parse(a.ctx, sql)
		a.fail(err)
		return a.query(view, nil)
	}
	for i, part := range path {
		path[i] = embedded.Quoted(part)
	}
	t, err := a.meter.table(a.ctx, node.text("table_name"), strings.Join(path, "."))
	if err != nil {
		a.fail(err)
		return nil
	}
	s := &scan{table: t, needed: map[string]bool{}}
	a.scans = append(a.scans, s)
	for _, column := range t.columns {
		f := field{name: column.Name, from: []scannedColumn{{s, column.Name}}}
		if column.Name == t.partition {
			f.partitionOf = []*scan{s}
		}
		list = append(list, f)
	}
	return list
}
