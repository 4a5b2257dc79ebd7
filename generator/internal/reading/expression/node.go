// Package expression parses and type-checks the small part of SQL that a
// contract may hold, such as round(qty * price, 2). It only builds the tree:
// package generate prints it as SQL, and package reference evaluates it.
package expression

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Type is the type of a value, in the words of a contract's fields.
type Type string

// The types that an expression can use and have.
const (
	String    Type = "string"
	Integer   Type = "integer"
	Decimal   Type = "decimal"
	Float     Type = "float"
	Boolean   Type = "boolean"
	Date      Type = "date"
	Timestamp Type = "timestamp"
)

// Op is what a node does. Fingerprints hold these words, so they never change.
type Op string

// The operations. Args are the operands in the order in which they are written.
const (
	Column  Op = "column"
	Literal Op = "literal"

	Add      Op = "+"
	Subtract Op = "-"
	Multiply Op = "*"
	Divide   Op = "/"
	Negate   Op = "negate"
	Abs      Op = "abs"
	Round    Op = "round" // the number, and a literal number of places

	Equal          Op = "="
	NotEqual       Op = "!="
	Less           Op = "<"
	LessOrEqual    Op = "<="
	Greater        Op = ">"
	GreaterOrEqual Op = ">="
	In             Op = "in"      // the subject, and then the list
	Between        Op = "between" // the subject, the lowest and the highest
	IsNull         Op = "is_null"
	And            Op = "and"
	Or             Op = "or"
	Not            Op = "not" // also of not in, not between and is not null

	Case     Op = "case"    // pairs of a condition and its result, and then the else
	CaseOf   Op = "case_of" // the subject, pairs of a value and its result, and then the else
	Coalesce Op = "coalesce"
	NullIf   Op = "nullif"
	Least    Op = "least"
	Greatest Op = "greatest"

	Concat Op = "||"
	Lower  Op = "lower"
	Upper  Op = "upper"
	Trim   Op = "trim"
	Length Op = "length"
	Substr Op = "substr" // the text, a literal start and perhaps a literal length

	Year        Op = "year"
	Month       Op = "month"
	Day         Op = "day"
	DayOfWeek   Op = "day_of_week"
	Hour        Op = "hour"
	Minute      Op = "minute"
	DateOf      Op = "date"
	StartOfHour Op = "start_of_hour" // date_trunc('hour', time)
)

// Node is an expression, or a part of one. Where operands must be of one type,
// integers may still stand beside decimals.
type Node struct {
	Op   Op
	Type Type
	Args []*Node
	// Name is a Column's.
	Name string
	// Value is a Literal's: nil, or by Type a string, int64, decimal.Decimal,
	// float64, bool or time.Time in UTC. A date is its midnight.
	Value any
	// Offset is the byte of the text that an error about this node points to.
	Offset int
}

// Scope is what an expression may use.
type Scope struct {
	// Types has the type of each name. Names match exactly.
	Types map[string]Type
	// Zone is the zone of a timestamp literal that has no offset. Nil is UTC.
	Zone *time.Location
}

// Error says why a text is not an expression.
type Error struct {
	// Offset counts bytes into the text.
	Offset        int
	Message, Hint string
}

func (e *Error) Error() string { return e.Message }

// Names returns the distinct names that n uses, in order of appearance.
func (n *Node) Names() []string {
	if n.Op == Column {
		return []string{n.Name}
	}
	var names []string
	for _, arg := range n.Args {
		for _, name := range arg.Names() {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// String returns a canonical text, which is the same however the expression was
// spaced, capitalised or bracketed. Fingerprints hold it, so it never changes.
// It parses to the same tree.
func (n *Node) String() string {
	args := make([]string, len(n.Args))
	for i, arg := range n.Args {
		args[i] = arg.String()
	}
	switch n.Op {
	case Column:
		return `"` + strings.ReplaceAll(n.Name, `"`, `""`) + `"`
	case Literal:
		return n.literalText()
	case Add, Subtract, Multiply, Divide, Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, And, Or, Concat:
		return "(" + strings.Join(args, " "+string(n.Op)+" ") + ")"
	case Negate:
		return "-(" + args[0] + ")"
	case Not:
		return "(not " + args[0] + ")"
	case IsNull:
		return "(" + args[0] + " is null)"
	case In:
		return "(" + args[0] + " in (" + strings.Join(args[1:], ", ") + "))"
	case Between:
		return "(" + args[0] + " between " + args[1] + " and " + args[2] + ")"
	case StartOfHour:
		return "date_trunc('hour', " + args[0] + ")"
	case Case, CaseOf:
		words := []string{"case"}
		if n.Op == CaseOf {
			words, args = append(words, args[0]), args[1:]
		}
		for ; len(args) > 1; args = args[2:] {
			words = append(words, "when", args[0], "then", args[1])
		}
		return strings.Join(append(words, "else", args[0], "end"), " ")
	}
	return string(n.Op) + "(" + strings.Join(args, ", ") + ")"
}

func (n *Node) literalText() string {
	switch value := n.Value.(type) {
	case string:
		return "'" + strings.ReplaceAll(value, "'", "''") + "'"
	case int64:
		return strconv.FormatInt(value, 10)
	case decimal.Decimal:
		return withPoint(value.String())
	case float64:
		return withPoint(strconv.FormatFloat(value, 'f', -1, 64))
	case bool:
		return strconv.FormatBool(value)
	case time.Time:
		if n.Type == Date {
			return "date '" + value.Format(time.DateOnly) + "'"
		}
		return "timestamp '" + value.Format(time.RFC3339Nano) + "'"
	}
	return "null"
}

// withPoint keeps a whole decimal apart from an integer.
func withPoint(number string) string {
	if strings.Contains(number, ".") {
		return number
	}
	return number + ".0"
}
