package generate

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/expression"
)

// This file prints a contract's expressions. A short comparison of columns and
// constants stays plain SQL. Anything else becomes a call of tidemark_expression,
// whose macros write each warehouse's SQL and the tests for an overflow.

const (
	// longestInline is the most that is put on a line which holds other SQL too.
	longestInline = 44
	treeWidth     = 68
)

// ExpressionSQL gives one operand of SQL, of the expression's type, in which each name
// is a column. Its lines are indented as if the first started at the margin.
func ExpressionSQL(e *contract.Expr) string {
	p := expressionPrinter{e}
	if sql, ok := p.plainCondition(e.Tree); ok && len(sql) <= longestInline {
		return sql
	}
	text := jinjaString(strings.Join(strings.Fields(e.Text), " "))
	rest := jinjaString(string(e.Tree.Type)) + ","
	tree := p.tree(e.Tree)
	arguments := text + ",\n" + rest + "\n" + tree.wrapped(treeWidth)
	if len(rest+tree.line()) < treeWidth {
		arguments = text + ",\n" + rest + " " + tree.line()
	}
	return "{{ tidemark_expression(\n    " + strings.ReplaceAll(arguments, "\n", "\n    ") + "\n) }}"
}

// jinjaTree is the argument of tidemark_term: Jinja that gives SQL, or a list of an
// operation and its operands.
type jinjaTree struct {
	head     string
	operands []jinjaTree
}

func leaf(sql quoted) jinjaTree { return jinjaTree{head: sql.Jinja()} }

func operation[Name ~string](name Name, operands ...jinjaTree) jinjaTree {
	return jinjaTree{head: jinjaString(string(name)), operands: operands}
}

func (t jinjaTree) line() string {
	if t.operands == nil {
		return t.head
	}
	return "[" + t.head + ", " + strings.Join(mapped(t.operands, jinjaTree.line), ", ") + "]"
}

// wrapped fills lines with the operands of a list that is too wide for one.
func (t jinjaTree) wrapped(width int) string {
	if line := t.line(); len(line) <= width || t.operands == nil {
		return line
	}
	lines := []string{"[" + t.head}
	for _, operand := range t.operands {
		text, last := operand.wrapped(width-4), &lines[len(lines)-1]
		if len(lines) > 1 && !strings.Contains(*last+text, "\n") && len(*last+", "+text) <= width-4 {
			*last += ", " + text
		} else {
			lines = append(lines, text)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, ",\n"), "\n", "\n    ") + "]"
}

type expressionPrinter struct{ expr *contract.Expr }

// isUnbounded reports whether a name is a decimal that no rule keeps within the
// digits of an expression: a total, or a column of a lookup.
func (p expressionPrinter) isUnbounded(n *expression.Node) bool {
	return n.Type == expression.Decimal && !slices.ContainsFunc(p.expr.Fields, func(f *contract.Field) bool {
		return f.Name == n.Name && f.Lookup == nil
	})
}

// atom gives a column or a literal that is safe to use as it is, with no cast and no brackets.
func (p expressionPrinter) atom(n *expression.Node) (quoted, bool) {
	if n.Op == expression.Column {
		return column(n.Name), !p.isUnbounded(n)
	}
	switch value := n.Value.(type) {
	case nil:
		return quoted{text: "null"}, n.Op == expression.Literal
	case decimal.Decimal:
		// BigQuery reads a number with a point as a float, so this is text for a cast.
		return quoted{text: "'" + value.String() + "'"}, false
	case time.Time:
		if n.Type == expression.Date {
			return literal(contract.DayOf(value)), true
		}
	}
	return literal(n.Value), true
}

// plainCondition gives a test of a column that every warehouse reads alike.
func (p expressionPrinter) plainCondition(n *expression.Node) (string, bool) {
	not := ""
	if n.Op == expression.Not {
		not, n = "not ", n.Args[0]
	}
	if len(n.Args) == 0 || n.Args[0].Op != expression.Column || ordersText(n) {
		return "", false
	}
	var operands []string
	for _, arg := range n.Args {
		sql, ok := p.atom(arg)
		if !ok || sql.IsJinja {
			return "", false
		}
		operands = append(operands, sql.text)
	}
	switch subject := operands[0]; n.Op {
	case expression.IsNull:
		return subject + " is " + not + "null", true
	case expression.In:
		return subject + " " + not + "in (" + strings.Join(operands[1:], ", ") + ")", true
	case expression.Between:
		return subject + " " + not + "between " + operands[1] + " and " + operands[2], true
	case expression.Equal, expression.NotEqual, expression.Less, expression.LessOrEqual, expression.Greater, expression.GreaterOrEqual:
		return subject + " " + string(n.Op) + " " + operands[1], not == ""
	}
	return "", false
}

// ordersText reports whether a database's collation could change the result.
func ordersText(n *expression.Node) bool {
	switch n.Op {
	case expression.Less, expression.LessOrEqual, expression.Greater, expression.GreaterOrEqual,
		expression.Between, expression.Least, expression.Greatest:
		return n.Args[0].Type == expression.String
	}
	return false
}

func (p expressionPrinter) tree(n *expression.Node) jinjaTree {
	if sql, ok := p.plainCondition(n); ok && len(sql) <= longestInline {
		return leaf(quoted{text: "(" + sql + ")"})
	}
	if len(n.Args) == 0 {
		sql, isAtom := p.atom(n)
		switch {
		case isAtom:
			return leaf(sql)
		case n.Op == expression.Column:
			return operation("unbounded", leaf(sql))
		}
		return operation(n.Type, leaf(sql))
	}

	operands := mapped(n.Args, p.tree)
	zone := leaf(quoted{text: p.expr.Zone.String()})
	switch op := n.Op; op {
	case expression.Negate:
		return arithmetic(expression.Subtract, n.Type, leaf(quoted{text: "0"}), operands[0])
	case expression.Add, expression.Subtract, expression.Multiply, expression.Divide, expression.Abs, expression.Round:
		return arithmetic(op, n.Type, operands...)
	case expression.CaseOf:
		return operation("case of", operands...)
	case expression.Concat:
		for i, arg := range n.Args {
			switch arg.Type {
			case expression.Integer:
				operands[i] = operation(expression.String, operands[i])
			case expression.Date:
				operands[i] = operation("date text", operands[i])
			}
		}
	case expression.Hour, expression.Minute, expression.StartOfHour:
		operands = append(operands, zone)
	case expression.Year, expression.Month, expression.Day, expression.DayOfWeek, expression.DateOf:
		if n.Args[0].Type == expression.Timestamp {
			operands[0] = operation("local date", operands[0], zone)
		}
		if op == expression.DateOf {
			return operands[0]
		}
	}
	if !ordersText(n) {
		return operation(n.Op, operands...)
	}
	ordered := operation(n.Op, mapped(operands, func(text jinjaTree) jinjaTree { return operation("by bytes", text) })...)
	if n.Type == expression.String {
		return operation("uncollated", ordered)
	}
	return ordered
}

func arithmetic(op expression.Op, result expression.Type, operands ...jinjaTree) jinjaTree {
	switch {
	case result == expression.Decimal:
		return operation(op, operands...)
	case op == expression.Round:
		return operands[0]
	}
	return operation("integer "+op, operands...)
}
