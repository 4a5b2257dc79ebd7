package contract

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// These types tell show how to write a value whose own type does not say.
type (
	dayCount int
	inOrder  []*Field
	verbatim string
)

// show writes a key's value on one line, to compare it and to print it.
// Different values never get one text, and a key that is not set gets none.
// Fingerprints hold these texts, so those of their keys must never change.
func (s Successors) show(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return quoted(value)
	case time.Duration:
		return FormatDuration(value)
	case dayCount:
		return either(value == RecheckAll, "all", fmt.Sprintf("%dd", value))
	case *time.Location:
		return either(value == nil, "", value.String())
	case *Field:
		return s.Name(value)
	case *Model:
		if value == nil {
			return ""
		}
		return value.Name
	case *Expr:
		if value == nil {
			return ""
		}
		return value.Tree.String()
	case []Match:
		return set(mapped(value, func(m Match) string { return s.Name(m.Field) + ": " + quoted(m.Column) }))
	case Origin:
		return showOrigin(value)
	case Condition:
		return s.showCondition(value)
	case []string:
		return set(mapped(value, quoted))
	case []Day:
		return set(mapped(value, Day.String))
	case []*Field:
		return set(mapped(value, s.Name))
	case inOrder:
		names := strings.Join(mapped(value, s.Name), ", ")
		return either(len(value) > 1, "["+names+"]", names)
	case []Value:
		return set(valueTexts(value))
	case []AgainstMeasure:
		return set(mapped(value, func(m AgainstMeasure) string { return m.Measure.Name + ": " + quoted(m.Column) }))
	}
	return FormatValue(value)
}

var plainWord = regexp.MustCompile(`^[\p{L}_][\p{L}\p{N}_-]*$`)

func quoted(text string) string {
	if text == "" || text != "null" && plainWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// set shows texts whose order means nothing.
func set(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return "[" + strings.Join(slices.Compact(slices.Sorted(slices.Values(texts))), ", ") + "]"
}

func valueTexts(values []Value) []string {
	return mapped(values, func(value Value) string {
		if text, ok := value.(string); ok {
			return quoted(text)
		}
		return FormatValue(value)
	})
}

func showOrigin(origin Origin) string {
	origin.Path = mapped(origin.Path, quoted)
	return either(origin.InPayload, "payload key ", "column ") + origin.Dotted()
}

func (s Successors) showCondition(condition Condition) string {
	if len(condition) == 0 {
		return ""
	}
	clauses := mapped(condition, func(clause Clause) string {
		if clause.Expr != nil {
			return s.show(clause.Expr)
		}
		values := set(valueTexts(clause.Values))
		return s.Name(clause.Field) + ": " + either(clause.Not, "{not: "+values+"}", values)
	})
	slices.Sort(clauses)
	return "{" + strings.Join(clauses, ", ") + "}"
}

func (a *Against) toleranceText() verbatim {
	return verbatim(either(a.Relative, a.Tolerance.Shift(2).String()+"%", a.Tolerance.String()))
}

func either[T any](condition bool, ifSo, otherwise T) T {
	if condition {
		return ifSo
	}
	return otherwise
}
