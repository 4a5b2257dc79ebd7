package jinja

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// ToJSON is dbt's tojson(), which writes as Python's json.dumps does.
func ToJSON(call Call) any {
	args := call.Bind("value", "default", "sort_keys")
	return call.run.json(args.Any(0), Truth(args.Or(2, false)))
}

func (r *run) json(value any, sortKeys bool) string {
	inner := func(item any) string { return r.json(item, sortKeys) }
	switch value := value.(type) {
	case nil:
		return "null"
	case bool, int64, float64:
		return strings.ToLower(r.repr(value))
	case string:
		r.reserve(6 * len(value))
		return jsonString(value)
	case *List:
		return "[" + r.joined(value.Items, ", ", inner) + "]"
	case *Dict:
		keys := value.keys
		if sortKeys {
			keys = slices.SortedFunc(slices.Values(keys), r.order)
		}
		return "{" + r.joined(keys, ", ", func(key any) string {
			name := inner(key)
			if !isA[string](key) {
				name = jsonString(name)
			}
			return name + ": " + inner(value.at(key))
		}) + "}"
	}
	fail("cannot write %s as JSON", kind(value))
	return ""
}

func jsonString(text string) string {
	out := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(text)) {
		if at := strings.IndexRune("\"\\\n\r\t\b\f", rune(unit)); at >= 0 {
			out = append(out, '\\', `"\nrtbf`[at])
		} else if unit < ' ' || unit > '~' {
			out = fmt.Appendf(out, `\u%04x`, unit)
		} else {
			out = append(out, byte(unit))
		}
	}
	return string(append(out, '"'))
}

// FromJSON is dbt's fromjson(), which gives its default for text that is not JSON.
func FromJSON(call Call) any {
	args := call.Bind("string", "default")
	text := Arg[string](args, 0)
	call.run.step(len(text))
	if !json.Valid([]byte(text)) {
		return args.Or(1, nil)
	}
	return call.run.fromJSON(gjson.Parse(text))
}

// fromJSON reads a value of valid JSON, keeping the order of its keys.
func (r *run) fromJSON(value gjson.Result) any {
	switch value.Type {
	case gjson.JSON:
		r.scan(value.Raw)
		var items []any
		value.ForEach(func(key, item gjson.Result) bool {
			if value.IsObject() {
				items = append(items, key.Str)
			}
			items = append(items, r.fromJSON(item))
			return true
		})
		if value.IsObject() {
			return NewDict(items...)
		}
		return NewList(items...)
	case gjson.Number:
		var number any
		var err error
		if strings.ContainsAny(value.Raw, ".eE") {
			number, err = strconv.ParseFloat(value.Raw, 64)
		} else {
			number, err = strconv.ParseInt(value.Raw, 10, 64)
		}
		if err != nil {
			fail("%s does not fit in 64 bits", value.Raw)
		}
		return number
	}
	return value.Value()
}
