package expression

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// check gives every node its type.
func check(tree *Node, scope Scope) *Error {
	if err := scope.assign(tree); err != nil {
		return err
	}
	if tree.Type == "" {
		return refuse(tree.Offset, "for a field that is always null, write nullif(0, 0) or nullif('', '')", "null alone has no type")
	}
	if value, checks := tree.printedSize(); value+checks > maxPrintedSize {
		return refuse(0, splitHint, "the SQL for this expression would be too long")
	}
	return nil
}

// assign types a node after its operands. The literal null has no type until the
// case around it gives it one.
func (s Scope) assign(n *Node) *Error {
	for i, arg := range n.Args {
		if err := s.assign(arg); err != nil {
			return err
		}
		if arg.Type == "" && !n.isResult(i) {
			return refuse(arg.Offset, "to test for null, write x is null or x is not null", "null can only follow then or else")
		}
	}
	var err *Error
	switch n.Op {
	case Literal:
	case Column:
		n.Type, err = s.typeOf(n)
	case Add, Subtract, Multiply, Divide, Negate, Abs, Round:
		n.Type, err = arithmetic(n)
	case Equal, NotEqual, In:
		n.Type = Boolean
		_, err = common(n.Args)
	case Less, LessOrEqual, Greater, GreaterOrEqual, Between:
		n.Type = Boolean
		_, err = ordered(n.Args)
	case Least, Greatest:
		n.Type, err = ordered(n.Args)
	case Coalesce, NullIf:
		n.Type, err = common(n.Args)
	case IsNull:
		n.Type = Boolean
	case And, Or, Not:
		n.Type, err = Boolean, need(n.Op, n.Args, Boolean)
	case Case, CaseOf:
		n.Type, err = branches(n)
	case Concat:
		n.Type, err = String, need(n.Op, n.Args, String, Integer, Date)
	case Lower, Upper, Trim:
		n.Type, err = String, need(n.Op, n.Args, String)
	case Length:
		n.Type, err = Integer, need(n.Op, n.Args, String)
	case Substr:
		n.Type, err = String, substr(n)
	case Year, Month, Day, DayOfWeek:
		n.Type, err = Integer, need(n.Op, n.Args, Timestamp, Date)
	case Hour, Minute:
		n.Type, err = Integer, need(n.Op, n.Args, Timestamp)
	case DateOf:
		n.Type, err = Date, need(n.Op, n.Args, Timestamp, Date)
	case StartOfHour:
		n.Type, err = Timestamp, need("date_trunc", n.Args, Timestamp)
	}
	return err
}

// isResult reports whether the i-th operand follows a then or an else.
func (n *Node) isResult(i int) bool {
	last := i == len(n.Args)-1
	return n.Op == Case && (last || i%2 == 1) || n.Op == CaseOf && (last || i > 0 && i%2 == 0)
}

func (s Scope) typeOf(column *Node) (Type, *Error) {
	t, known := s.Types[column.Name]
	switch {
	case !known && strings.HasPrefix(strings.ToLower(column.Name), "current_") && lacks(column.Name, 0) != nil:
		return "", lacks(column.Name, column.Offset)
	case !known:
		hint := suggest(column.Name, s.Types)
		if !strings.HasSuffix(hint, "?") {
			hint = strings.TrimPrefix(hint+"; text goes in single quotes", "; ")
		}
		return "", refuse(column.Offset, hint, "%q is not a name that this expression can use", column.Name)
	case !slices.Contains([]Type{String, Integer, Decimal, Float, Boolean, Date, Timestamp}, t):
		return "", refuse(column.Offset, "declare the value inside it as a field of its own",
			"%s is %s, which an expression cannot use", column.Name, t)
	}
	return t, nil
}

// describe says what a node is, as in "price is a decimal".
func describe(n *Node) string {
	subject := "this"
	switch n.Op {
	case Column:
		subject = n.Name
	case Literal:
		subject = n.literalText()
	}
	return subject + " is " + withArticle(n.Type)
}

func withArticle(t Type) string {
	if t == Integer {
		return "an integer"
	}
	return "a " + string(t)
}

// need refuses an operand that has none of the types.
func need(op Op, args []*Node, types ...Type) *Error {
	for _, arg := range args {
		if slices.Contains(types, arg.Type) {
			continue
		}
		wanted := make([]string, len(types))
		for i, t := range types {
			wanted[i] = withArticle(t)
		}
		hint := ""
		switch isNumeric := types[0] == Integer; {
		case types[0] == Boolean:
			hint = "compare it with something, as in qty > 0"
		case isNumeric && arg.Type == Float:
			hint = "warehouses round floats differently; declare the field as a decimal"
		case isNumeric && (arg.Type == Date || arg.Type == Timestamp):
			hint = dateMathHint
		case isNumeric && arg.Type == Boolean:
			hint = "write case when condition then 1 else 0 end"
		case op == Add:
			hint = "|| joins text"
		case arg.Type == String:
			hint = "declare the field with the type that you need"
		}
		if op == Negate {
			op = Subtract
		}
		return refuse(arg.Offset, hint, "%s takes %s, but %s", op, strings.Join(wanted, " or "), describe(arg))
	}
	return nil
}

// constant refuses an operand that is not a whole number, written out, in a range.
func constant(n *Node, what string, lowest, highest int64) *Error {
	if value, ok := n.Value.(int64); !ok || value < lowest || value > highest {
		return refuse(n.Offset, "warehouses disagree about other values", "%s must be written as a number from %d to %d", what, lowest, highest)
	}
	return nil
}

func arithmetic(n *Node) (Type, *Error) {
	if err := need(n.Op, n.Args, Integer, Decimal); err != nil {
		return "", err
	}
	switch n.Op {
	case Divide:
		return Decimal, nil
	case Round:
		return n.Args[0].Type, constant(n.Args[1], "the places of round", 0, decimalPlaces)
	}
	return common(n.Args)
}

func substr(n *Node) *Error {
	const longest = 1_000_000
	if err := need(n.Op, n.Args[:1], String); err != nil {
		return err
	}
	if err := constant(n.Args[1], "the start of substr", 1, longest); err != nil || len(n.Args) == 2 {
		return err
	}
	return constant(n.Args[2], "the length of substr", 1, longest)
}

func branches(n *Node) (Type, *Error) {
	var tests, results []*Node
	for i, arg := range n.Args {
		if n.isResult(i) {
			results = append(results, arg)
		} else {
			tests = append(tests, arg)
		}
	}
	err := need("when", tests, Boolean)
	if n.Op == CaseOf {
		_, err = common(tests)
	}
	if err != nil {
		return "", err
	}
	t, err := common(results)
	if err == nil && t == "" {
		err = refuse(n.Offset, "give one branch a value", "every result of this case is null, so it has no type")
	}
	return t, err
}

func ordered(args []*Node) (Type, *Error) {
	t, err := common(args)
	if t == Boolean {
		return "", refuse(args[0].Offset, "use =, and, or and not", "booleans have no order")
	}
	return t, err
}

// common returns the one type of nodes that are compared or chosen between, and
// gives it to the nulls among them. A number that is written beside a float
// becomes the nearest float.
func common(nodes []*Node) (Type, *Error) {
	if slices.ContainsFunc(nodes, func(n *Node) bool { return n.Type == Float }) {
		for _, n := range nodes {
			switch value := n.Value.(type) {
			case int64:
				n.Type, n.Value = Float, float64(value)
			case decimal.Decimal:
				n.Type, n.Value = Float, value.InexactFloat64()
			}
		}
	}
	widest := &Node{}
	for _, n := range nodes {
		switch {
		case widest.Type == "", widest.Type == Integer && n.Type == Decimal:
			widest = n
		case n.Type == "", n.Type == widest.Type, widest.Type == Decimal && n.Type == Integer:
		default:
			return "", refuse(n.Offset, mismatchHint(widest, n), "the types differ: %s, and %s", describe(widest), describe(n))
		}
	}
	for _, n := range nodes {
		if n.Type == "" {
			n.Type = widest.Type
		}
	}
	return widest.Type, nil
}

func mismatchHint(a, b *Node) string {
	between := func(x, y Type) bool { return a.Type == x && b.Type == y || a.Type == y && b.Type == x }
	switch {
	case between(Date, String):
		return "a date is written as in date '2026-05-01'"
	case between(Timestamp, String):
		return "a timestamp is written as in timestamp '2026-05-01 09:30:00'"
	case between(Date, Timestamp):
		return "date(x) gives a timestamp's date in time.zone"
	case between(Float, Integer), between(Float, Decimal):
		return "a float goes only with another float or a written number; declare the field as a decimal"
	case between(String, Integer), between(String, Decimal), between(String, Boolean):
		return "text is written in single quotes, and numbers, true and false are written without them"
	}
	return ""
}
