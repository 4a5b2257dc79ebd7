package expression

// maxPrintedSize keeps an expression's SQL to some hundreds of kilobytes. BigQuery
// takes one megabyte in a statement.
const maxPrintedSize = 5000

// printedSize estimates how many nodes the SQL has for the value, and for the
// tests that come before it to find an overflow. SQL cannot name a value inside an
// expression, so some operations repeat an operand, and nesting those multiplies.
func (n *Node) printedSize() (value, checks int) {
	value = 1
	checkedTests := 0
	for i, arg := range n.Args {
		argValue, argChecks := arg.printedSize()
		value, checks = value+n.copiesOf(i)*argValue, checks+argChecks
		if argChecks > 0 && !n.isResult(i) {
			checkedTests++
		}
	}
	switch n.Op {
	case Add, Subtract, Negate, Abs, Round:
		checks += value
	case Multiply, Divide:
		checks += 2 * value
	case Case, CaseOf, Coalesce:
		if checks > 0 {
			checks += (checkedTests + 1) * value
		}
	}
	// Saturating keeps the counts from overflowing.
	return min(value, maxPrintedSize+1), min(checks, maxPrintedSize+1)
}

// copiesOf is how often the i-th operand is repeated, by tidemark or by a
// warehouse that rewrites the operation as a case.
func (n *Node) copiesOf(i int) int {
	switch {
	case n.Op == StartOfHour:
		return 3
	case n.Op == CaseOf && i == 0:
		return len(n.Args)/2 - 1
	case n.Op == Least, n.Op == Greatest, n.Op == Divide && i == 1, i == 0 && (n.Op == NullIf || n.Op == Between):
		return 2
	case n.Op == Year, n.Op == Month, n.Op == Day, n.Op == DayOfWeek, n.Op == DateOf:
		return 2
	}
	return 1
}
