package odcs

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
)

// limit returns an inclusive bound. Inward is +1 for a minimum and -1 for a
// maximum. The exclusive key is a flag in 3.0, and a bound of its own from 3.1.
func (i *importer) limit(f *field, options *node, inclusiveKey, exclusiveKey string, inward int) *node {
	if f.Type == contract.String || f.Type == contract.Boolean || f.Type == contract.JSON {
		return nil
	}
	inclusive, exclusive := get(options, inclusiveKey), get(options, exclusiveKey)
	if isExclusive, isFlag := exclusive.Plain().(bool); isFlag {
		i.take(exclusive)
		if exclusive = nil; isExclusive {
			inclusive, exclusive = nil, inclusive
		}
	}
	bound, source := i.value(f, inclusive), inclusive
	if value := i.value(f, exclusive); value != nil {
		if value = next(value, inward); value == nil {
			i.refuse(exclusive, "no value lies within it")
		} else if bound == nil || typed.Compare(value, bound) == inward {
			bound, source = value, exclusive
		}
	}
	if bound == nil {
		return nil
	}
	written := draft.Word(contract.FormatValue(bound))
	written.Pos, written.Line = source.Pos, source.Line
	return written
}

// value reads a value of the field's type, or else refuses it.
func (i *importer) value(f *field, n *node) contract.Value {
	if n == nil {
		return nil
	}
	text := i.text(n)
	value, err := contract.ParseValue(f.Type, text)
	if err == nil {
		return value
	}
	if f.Type == contract.Timestamp {
		// The standard reads a time with no offset in defaultTimezone, or else in UTC.
		zone, err := time.LoadLocation(i.text(get(f.property, "logicalTypeOptions", "defaultTimezone")))
		if value, fault := typed.ReadText(f.Type, text, zone); fault == "" && err == nil {
			return value
		}
	}
	if whole, isWhole := strings.CutSuffix(text, ".0"); isWhole && f.Type == contract.Integer {
		if value, err := contract.ParseValue(f.Type, whole); err == nil {
			return value
		}
	}
	i.refuse(n, "it is not a valid "+string(f.Type)+": "+err.Error())
	return nil
}

// next returns the nearest value of the same type, above for +1 and below for -1.
func next(value contract.Value, step int) contract.Value {
	switch v := value.(type) {
	case int64:
		if moved := v + int64(step); cmp.Compare(moved, v) == step {
			return moved
		}
	case decimal.Decimal:
		return v.Add(decimal.New(int64(step), -typed.Scale))
	case float64:
		return math.Nextafter(v, math.Inf(step))
	case contract.Day:
		return v + contract.Day(step)
	case time.Time:
		return v.Add(time.Duration(step) * time.Microsecond)
	}
	return nil
}

// values reads 3.2's enum, or the quality rule of 3.1 or 3.0.
func (i *importer) values(f *field) *node {
	says := get(f.property, "enum")
	items := i.List(says)
	if says == nil {
		says = i.strictRule(f.property, "invalidValues", "validValues")
		items = i.List(cmp.Or(get(says, "arguments", "validValues"), get(says, "validValues")))
	}
	var values []*node
	for _, item := range items {
		if item.Kind == yamldoc.Map {
			item = item.Get("value")
		}
		// Whether a value may be missing is for required to say.
		if item == nil || item.Kind == yamldoc.Null || item.Kind == yamldoc.Scalar && item.Text == "" {
			continue
		}
		value := i.value(f, item)
		if value == nil {
			return nil // a shorter list would reject rows that the document allows
		}
		values = append(values, literal(value))
	}
	if arguments := get(says, "arguments"); values != nil && get(f.property, "enum") == nil && (arguments == nil || len(arguments.Entries) == 1) {
		i.take(says)
	}
	return draft.List(values...)
}

func (i *importer) pattern(f *field, n *node) *node {
	if n == nil || f.Type != contract.String {
		return nil
	}
	pattern := *n
	pattern.Text = i.text(n)
	if inner, ok := strings.CutPrefix(pattern.Text, "^(?:"); ok && strings.HasSuffix(inner, ")$") && draft.PatternFault(inner[:len(inner)-2]) == "" {
		pattern.Text = inner[:len(inner)-2]
		return &pattern
	}
	if fault := draft.PatternFault(pattern.Text); fault != "" {
		i.refuse(n, fault)
		return nil
	}
	if !strings.HasPrefix(pattern.Text, "^") || !strings.HasSuffix(pattern.Text, "$") {
		return i.Guess(&pattern, "the whole value must match; put .* around it if a part is enough")
	}
	return &pattern
}
