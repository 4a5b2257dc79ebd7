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

// This file quotes a contract's names and values, so that its text stays text.

// quoted is a name or a value in SQL. It is plain SQL where every warehouse
// spells it alike, and otherwise a Jinja expression that gives the SQL.
type quoted struct {
	text    string
	IsJinja bool
}

func byMacro(macro string, arguments ...string) quoted {
	return quoted{text: macro + "(" + strings.Join(mapped(arguments, jinjaString), ", ") + ")", IsJinja: true}
}

// String gives it as it stands within SQL.
func (q quoted) String() string {
	if q.IsJinja {
		return "{{ " + q.text + " }}"
	}
	return q.text
}

// Jinja gives it as an argument of a macro.
func (q quoted) Jinja() string {
	if q.IsJinja {
		return q.text
	}
	return jinjaString(q.text)
}

var (
	plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	plainText = regexp.MustCompile(`^[\pL\pN _.:/@+*,=()-]*$`)
)

// column is a column's name, quoted only where some warehouse needs it.
func column(name string) quoted {
	if plainName.MatchString(name) && !reservedWords[name] {
		return quoted{text: name}
	}
	return byMacro("tidemark_quote", name)
}

// sourceColumn leaves BigQuery's pseudo-columns as they are always written.
func sourceColumn(name string) quoted {
	if name == "_PARTITIONTIME" || name == "_PARTITIONDATE" {
		return quoted{text: name}
	}
	return column(name)
}

// handleOf names a field or measure within bookkeeping columns, which are never quoted.
func handleOf(name string, index int) string {
	const longest = 40 // leaves room for prefixes within Postgres's 63 bytes
	if plainName.MatchString(name) && len(name) <= longest {
		return name
	}
	return strconv.Itoa(index + 1)
}

func literal(value contract.Value) quoted {
	switch v := value.(type) {
	case string:
		if plainText.MatchString(v) && !strings.Contains(v, "*/") && !strings.Contains(v, "/*") {
			return quoted{text: "'" + v + "'"}
		}
		return byMacro("tidemark_text", v)
	case decimal.Decimal:
		// BigQuery reads a number with a point as a float.
		if !v.IsInteger() {
			return byMacro("tidemark_cast", "'"+v.String()+"'", "decimal")
		}
	case float64:
		return byMacro("tidemark_cast", "'"+strconv.FormatFloat(v, 'g', -1, 64)+"'", "float")
	case contract.Day:
		return quoted{text: "date '" + v.String() + "'"}
	case time.Time:
		return byMacro("tidemark_timestamp", v.UTC().Format("2006-01-02 15:04:05.000000"))
	}
	return quoted{text: fmt.Sprint(value)}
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

// jinjaSteps writes the steps of a path as a list of names and of array indexes.
func jinjaSteps(steps []any) string {
	return "[" + strings.Join(mapped(steps, func(step any) string {
		if name, ok := step.(string); ok {
			return jinjaString(name)
		}
		return fmt.Sprint(step)
	}), ", ") + "]"
}
