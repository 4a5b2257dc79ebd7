package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// A value is nil, a bool, int64, float64, string, *List, *Dict, Func, *Macro or
// Object. An Object prints only if it is a fmt.Stringer.

// Object is a value with attributes.
type Object interface {
	Attr(name string) (any, bool)
}

// Attrs is an Object whose attributes are fixed.
type Attrs map[string]any

// Attr implements Object.
func (a Attrs) Attr(name string) (any, bool) {
	value, ok := a[name]
	return value, ok
}

type namespace map[string]any

func (n namespace) Attr(name string) (any, bool) { return Attrs(n).Attr(name) }

// undefined stands for the missing thing that it names.
type undefined string

func mustExist(value any) any {
	if name, missing := value.(undefined); missing {
		fail("%s is undefined", string(name))
	}
	return value
}

// List is a list or a tuple.
type List struct {
	Items []any
	Attrs Attrs // of a sequence that is also an object, such as a query's result
	tuple bool
}

// NewList returns a list of the items.
func NewList(items ...any) *List { return &List{Items: items} }

// NewTuple returns a tuple of the items.
func NewTuple(items ...any) *List { return &List{Items: items, tuple: true} }

func kind(value any) string {
	switch value.(type) {
	case nil:
		return "none"
	case bool:
		return "a boolean"
	case int64:
		return "an integer"
	case float64:
		return "a float"
	case string:
		return "a string"
	case *List:
		return "a list"
	case *Dict:
		return "a dictionary"
	case Func, *Macro:
		return "a function"
	}
	return "an object"
}

// Truth says whether Python takes the value as true.
func Truth(value any) bool {
	switch value := value.(type) {
	case nil:
		return false
	case bool:
		return value
	case int64:
		return value != 0
	case float64:
		return value != 0
	case string:
		return value != ""
	case *List:
		return len(value.Items) > 0
	case *Dict:
		return len(value.keys) > 0
	}
	return true
}

// isSpace is Python's str.isspace, which also counts four separators.
func isSpace(char rune) bool { return unicode.IsSpace(char) || char >= 0x1c && char <= 0x1f }

// items returns what a loop over the value visits. Callers must not change it.
func (r *run) items(value any) (items []any) {
	switch value := value.(type) {
	case *List:
		items = value.Items
	case *Dict:
		items = value.keys
	case string:
		r.step(len(value))
		for _, char := range value {
			items = append(items, string(char))
		}
	default:
		fail("cannot loop over %s", kind(value))
	}
	r.step(len(items))
	return items
}

// text is Python's str().
func (r *run) text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case fmt.Stringer:
		return value.String()
	}
	return r.repr(value)
}

// repr is Python's repr().
func (r *run) repr(value any) string {
	switch value := value.(type) {
	case nil:
		return "None"
	case bool:
		if value {
			return "True"
		}
		return "False"
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		return floatText(value)
	case string:
		r.reserve(2 * len(value))
		return quoted(value)
	case *List:
		switch inner := r.joined(value.Items, ", ", r.repr); {
		case !value.tuple:
			return "[" + inner + "]"
		case len(value.Items) == 1:
			return "(" + inner + ",)"
		default:
			return "(" + inner + ")"
		}
	case *Dict:
		pair := func(key any) string { return r.repr(key) + ": " + r.repr(value.at(key)) }
		return "{" + r.joined(value.keys, ", ", pair) + "}"
	}
	fail("cannot print %s", kind(value))
	return ""
}

func (r *run) joined(items []any, separator string, show func(any) string) string {
	r.enter()
	r.step(len(items))
	var out []byte
	for i, item := range items {
		if i > 0 {
			r.write(&out, separator)
		}
		r.write(&out, show(item))
	}
	r.leave()
	return string(out)
}

func floatText(number float64) string {
	size := math.Abs(number)
	if math.IsInf(number, 0) || math.IsNaN(number) {
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(number), "+"))
	}
	if size >= 1e16 || size != 0 && size < 1e-4 {
		return strconv.FormatFloat(number, 'e', -1, 64)
	}
	text := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func quoted(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	out := []byte{byte(quote)}
	for _, char := range text {
		switch at := strings.IndexRune("\n\r\t", char); {
		case char == quote || char == '\\':
			out = append(out, '\\', byte(char))
		case at >= 0:
			out = append(out, '\\', "nrt"[at])
		case unicode.IsPrint(char):
			out = append(out, string(char)...)
		case char < 0x100:
			out = fmt.Appendf(out, `\x%02x`, char)
		case char < 0x10000:
			out = fmt.Appendf(out, `\u%04x`, char)
		default:
			out = fmt.Appendf(out, `\U%08x`, char)
		}
	}
	return string(append(out, byte(quote)))
}
