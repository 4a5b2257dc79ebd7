package generate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// term is a piece of SQL that can also be passed to a macro: either plain SQL,
// or a Jinja expression that gives SQL.
type term struct {
	text    string
	isJinja bool
}

func plain(sql string) term { return term{text: sql} }

// call is a call of tidemark_<macro> with Jinja expressions as its arguments.
func call(macro string, arguments ...string) term {
	text := "tidemark_" + macro + "(" + strings.Join(arguments, ", ") + ")"
	return term{text: text, isJinja: true}
}

// SQL is the term as it stands in a model.
func (t term) SQL() string {
	if t.isJinja {
		return "{{ " + t.text + " }}"
	}
	return t.text
}

// Arg is the term as an argument of a macro.
func (t term) Arg() string {
	if t.isJinja {
		return t.text
	}
	return jinjaString(t.text)
}

func cast(value term, to string) term { return call("cast", value.Arg(), jinjaString(to)) }

func castSQL(sql, to string) string {
	typeName := call("type", jinjaString(to)).SQL()
	if line := "cast(" + sql + " as " + typeName + ")"; fitsLine(line) {
		return line
	}
	return "cast(\n" + indent(sql+"\nas "+typeName) + "\n)"
}

var (
	plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	plainText = regexp.MustCompile(`^[\pL\pN _.:/@+*,=()-]*$`)
)

// column is a column's name, quoted only where some warehouse needs it.
func column(name string) term {
	if plainName.MatchString(name) && !reservedWords[name] {
		return plain(name)
	}
	return call("quote", jinjaString(name))
}

func columnsOf(fields []*contract.Field) []string {
	return mapped(fields, func(f *contract.Field) string { return column(f.Name).SQL() })
}

// jinjaString quotes text so that Jinja reads it back unchanged, on one line
// and with no delimiter in it that another reader of the file could act on.
func jinjaString(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	var b strings.Builder
	b.WriteRune(quote)
	previous := rune(0)
	for _, r := range text {
		delimits := previous == '{' && strings.ContainsRune("{%#", r) || r == '}' && strings.ContainsRune("}%#", previous)
		switch {
		case r == '\\':
			b.WriteString(`\\`)
		case r > 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\U%08x`, r)
		case r == quote || delimits || !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		previous = r
	}
	b.WriteRune(quote)
	return b.String()
}

func jinjaList(texts []string) string {
	return "[" + strings.Join(mapped(texts, jinjaString), ", ") + "]"
}

func textLiteral(text string) term {
	if plainText.MatchString(text) && !strings.Contains(text, "*/") && !strings.Contains(text, "/*") {
		return plain("'" + text + "'")
	}
	return call("text", jinjaString(text))
}

func literal(value contract.Value) string {
	switch v := value.(type) {
	case string:
		return textLiteral(v).SQL()
	case decimal.Decimal:
		// BigQuery reads a number with a point as a float.
		if v.IsInteger() {
			return v.String()
		}
		return cast(textLiteral(v.String()), "decimal").SQL()
	case float64:
		return cast(textLiteral(strconv.FormatFloat(v, 'g', -1, 64)), "float").SQL()
	case contract.Day:
		return "date '" + v.String() + "'"
	case time.Time:
		return call("timestamp", jinjaString(v.UTC().Format("2006-01-02 15:04:05.000000"))).SQL()
	}
	return fmt.Sprint(value)
}

// clauses gives one SQL test for each clause of a condition. A test that does
// not hold is false or null.
func clauses(condition contract.Condition) []string {
	return mapped(condition, func(clause contract.Clause) string {
		name := column(clause.Field.Name).SQL()
		var values []string
		for _, value := range clause.Values {
			if value != nil {
				values = append(values, literal(value))
			}
		}
		listsNull := len(values) < len(clause.Values)
		switch {
		case len(values) == 0 && clause.Not:
			return name + " is not null"
		case len(values) == 0:
			return name + " is null"
		case listsNull == clause.Not:
			return among(name, values, clause.Not)
		}
		return anyOf(name+" is null", among(name, values, clause.Not))
	})
}

func among(name string, values []string, not bool) string {
	equals, in := " = ", " in ("
	if not {
		equals, in = " != ", " not in ("
	}
	if len(values) == 1 {
		return name + equals + values[0]
	}
	if line := name + in + strings.Join(values, ", ") + ")"; fitsLine(line) {
		return line
	}
	return name + in + "\n" + indent(strings.Join(values, ",\n")) + "\n)"
}

// argumentOf turns SQL, with any Jinja calls in it, into one Jinja expression.
func argumentOf(sql string) string {
	var parts []string
	for sql != "" {
		before, rest, found := strings.Cut(sql, "{{ ")
		if before != "" {
			parts = append(parts, jinjaString(oneLine.ReplaceAllString(before, " ")))
		}
		if !found {
			break
		}
		var expression string
		expression, sql, _ = strings.Cut(rest, " }}")
		parts = append(parts, expression)
	}
	return strings.Join(parts, " ~ ")
}

var oneLine = regexp.MustCompile(`\n *`)
