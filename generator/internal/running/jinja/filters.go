package jinja

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type filter func(value any, call Call) any

var filters = map[string]filter{
	"string":     plain(func(r *run, value any) any { return r.text(value) }),
	"list":       plain(func(r *run, value any) any { return NewList(slices.Clone(r.items(value))...) }),
	"length":     plain(length),
	"count":      plain(length),
	"first":      plain(func(r *run, value any) any { return end(r, value, 0) }),
	"last":       plain(func(r *run, value any) any { return end(r, value, -1) }),
	"reverse":    plain(func(r *run, value any) any { return r.slice(value, nil, nil, int64(-1)) }),
	"abs":        plain(absolute),
	"sum":        plain(sum),
	"unique":     plain(unique),
	"min":        plain(func(r *run, value any) any { return extreme(r, value, slices.MinFunc) }),
	"max":        plain(func(r *run, value any) any { return extreme(r, value, slices.MaxFunc) }),
	"lower":      onText(stringMethods["lower"]),
	"upper":      onText(stringMethods["upper"]),
	"trim":       onText(stringMethods["strip"]),
	"replace":    onText(replace),
	"indent":     onText(indent),
	"int":        toInt,
	"float":      toFloat,
	"round":      round,
	"sort":       sorted,
	"dictsort":   dictsort,
	"format":     onText(formatFilter),
	"default":    orDefault,
	"select":     selector(false, true),
	"reject":     selector(false, false),
	"selectattr": selector(true, true),
	"rejectattr": selector(true, false),
	"join": func(value any, call Call) any {
		args, r := call.Bind("d", "attribute"), call.run
		show := r.text
		if path := args.Or(1, nil); path != nil {
			show = func(item any) string { return r.text(mustExist(r.member(item, path))) }
		}
		return r.joined(r.items(value), Arg(args, 0, ""), show)
	},
}

// map applies other filters, so it cannot be in their table's initializer.
func init() { filters["map"] = mapped }

func plain(apply func(*run, any) any) filter {
	return func(value any, call Call) any {
		call.Bind()
		return apply(call.run, value)
	}
}

func onText(apply func(string, Call) any) filter {
	return func(value any, call Call) any { return apply(call.run.text(value), call) }
}

func length(r *run, value any) any {
	switch value := value.(type) {
	case string:
		r.scan(value)
		return int64(utf8.RuneCountInString(value))
	case *List:
		return int64(len(value.Items))
	}
	return int64(len(r.items(value)))
}

func end(r *run, value any, index int64) any {
	if dict, ok := value.(*Dict); ok {
		value = NewList(dict.keys...)
	}
	if item, ok := r.item(value, index); ok {
		return item
	}
	return undefined("an item of an empty list")
}

func absolute(r *run, value any) any {
	if r.order(value, int64(0)) < 0 {
		return r.arithmetic("-", int64(0), value)
	}
	return value
}

func sum(r *run, value any) any {
	var total any = int64(0)
	for _, item := range r.items(value) {
		total = r.arithmetic("+", total, item)
	}
	return total
}

// folded is how Jinja's filters compare strings: without regard to case.
func folded(value any) any {
	if text, ok := value.(string); ok {
		return strings.ToLower(text)
	}
	return value
}

func unique(r *run, value any) any {
	seen, list := map[any]bool{}, NewList()
	for _, item := range r.items(value) {
		if key := hashable(folded(item)); !seen[key] {
			seen[key] = true
			list.Items = append(list.Items, item)
		}
	}
	return list
}

func extreme(r *run, value any, pick func([]any, func(a, b any) int) any) any {
	items := r.items(value)
	if len(items) == 0 {
		return undefined("an item of an empty list")
	}
	return pick(items, func(a, b any) int { return r.order(folded(a), folded(b)) })
}

func sorted(value any, call Call) any {
	args, r := call.Bind("reverse", "case_sensitive", "attribute"), call.run
	reverse, exact, path := Truth(args.Or(0, false)), Truth(args.Or(1, false)), args.Or(2, nil)
	key := func(item any) any {
		if path != nil {
			item = mustExist(r.member(item, path))
		}
		if exact {
			return item
		}
		return folded(item)
	}
	items := slices.Clone(r.items(value))
	slices.SortStableFunc(items, func(a, b any) int {
		if reverse {
			a, b = b, a
		}
		return r.order(key(a), key(b))
	})
	return NewList(items...)
}

func dictsort(value any, call Call) any {
	args := call.Bind("case_sensitive", "by", "reverse")
	dict, isDict := value.(*Dict)
	position := slices.Index([]string{"key", "value"}, Arg(args, 1, "key"))
	if !isDict || position < 0 {
		fail("dictsort sorts a dictionary, by key or by value")
	}
	pairs := dictMethods["items"](dict, Call{run: call.run})
	return sorted(pairs, Call{run: call.run, values: []any{args.Or(2, false), args.Or(0, false), int64(position)}})
}

// member follows the attribute argument of a filter: an index, or dotted names.
func (r *run) member(owner, path any) any {
	keys := []any{path}
	if dotted, ok := path.(string); ok && strings.ContainsAny(dotted, ".0123456789") {
		keys = nil
		for name := range strings.SplitSeq(dotted, ".") {
			if index, err := strconv.ParseInt(name, 10, 64); err == nil {
				keys = append(keys, index)
			} else {
				keys = append(keys, name)
			}
		}
	}
	for _, key := range keys {
		var ok bool
		if owner, ok = r.item(owner, key); !ok {
			return undefined("the attribute " + r.text(path))
		}
	}
	return owner
}

func mapped(value any, call Call) any {
	var apply func(any) any
	if len(call.Positional()) == 0 {
		args := call.Bind("attribute", "default")
		path, fallback := args.Any(0), args.Or(1, nil)
		apply = func(item any) any {
			if found := call.run.member(item, path); fallback == nil || !isA[undefined](found) {
				return found
			}
			return fallback
		}
	} else {
		call.callee, call.values = call.Text(call.values[0]), call.values[1:]
		inner, ok := filters[call.callee]
		if !ok {
			fail("the filter '%s' is not supported", call.callee)
		}
		apply = func(item any) any { return inner(item, call) }
	}
	list := NewList()
	for _, item := range call.run.items(value) {
		list.Items = append(list.Items, mustExist(apply(item)))
	}
	return list
}

func selector(byAttribute, keeps bool) filter {
	return func(value any, call Call) any {
		subject := func(item any) any { return item }
		if byAttribute {
			if len(call.Positional()) == 0 {
				fail("%s needs an attribute", call.callee)
			}
			path := call.values[0]
			subject, call.values = func(item any) any { return call.run.member(item, path) }, call.values[1:]
		}
		holds := func(value any, _ Call) bool { return Truth(value) }
		if len(call.Positional()) > 0 {
			call.callee, call.values = call.Text(call.values[0]), call.values[1:]
			if holds = tests[call.callee]; holds == nil {
				fail("the test '%s' is not supported", call.callee)
			}
		}
		return NewList(slices.DeleteFunc(slices.Clone(call.run.items(value)), func(item any) bool {
			if item = subject(item); !strings.HasSuffix(call.callee, "defined") {
				mustExist(item)
			}
			return holds(item, call) != keeps
		})...)
	}
}

func orDefault(value any, call Call) any {
	args := call.Bind("default_value", "boolean")
	if _, missing := value.(undefined); missing || Truth(args.Or(1, false)) && !Truth(value) {
		return args.Or(0, "")
	}
	return value
}

func toInt(value any, call Call) any {
	fallback := call.Bind("default").Or(0, int64(0))
	if text, ok := value.(string); ok {
		text = strings.TrimFunc(text, isSpace)
		integer, err := strconv.ParseInt(text, 10, 64)
		if err == nil {
			return integer
		} else if errors.Is(err, strconv.ErrRange) {
			fail("%s does not fit in 64 bits", text)
		}
		if value, err = strconv.ParseFloat(text, 64); err != nil {
			return fallback
		}
	}
	if integer, ok := asInt(value); ok {
		return integer
	}
	number, ok := value.(float64)
	if !ok || math.IsNaN(number) {
		return fallback
	}
	if math.Abs(number) >= math.MaxInt64 {
		fail("%v does not fit in 64 bits", number)
	}
	return int64(number)
}

func toFloat(value any, call Call) any {
	fallback := call.Bind("default").Or(0, 0.0)
	if text, ok := value.(string); ok {
		if number, err := strconv.ParseFloat(strings.TrimFunc(text, isSpace), 64); err == nil {
			return number
		}
	} else if number, ok := asFloat(value); ok {
		return number
	}
	return fallback
}

func round(value any, call Call) any {
	args := call.Bind("precision", "method")
	places, how := Arg[int64](args, 0, 0), Arg(args, 1, "common")
	number, ok := asFloat(value)
	if !ok || places < 0 || places > 20 {
		fail("round takes a number, and 0 to 20 places")
	}
	scale := math.Pow10(int(places))
	switch how {
	case "floor":
		return math.Floor(number*scale) / scale
	case "ceil":
		return math.Ceil(number*scale) / scale
	case "common":
	default:
		fail("round has no method %s", how)
	}
	if integer, ok := asInt(value); ok {
		return integer
	}
	// Python rounds the exact binary value half to even, and so does FormatFloat.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'f', int(places), 64), 64)
	return rounded
}

func indent(text string, call Call) any {
	args := call.Bind("width", "first", "blank")
	margin, ok := args.Or(0, nil).(string)
	if !ok {
		margin = call.run.arithmetic("*", " ", Arg[int64](args, 0, 4)).(string)
	}
	// Python ends a line at each of these, and Jinja writes them all as \n.
	text = strings.Map(func(char rune) rune {
		if char > '\n' && char <= '\r' || char >= 0x1c && char <= 0x1e || char == 0x85 || char == 0x2028 || char == 0x2029 {
			return '\n'
		}
		return char
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	var out []byte
	if Truth(args.Or(1, false)) {
		call.run.write(&out, margin)
	}
	blank, first := Truth(args.Or(2, false)), true
	for line := range strings.SplitSeq(text, "\n") {
		if !first {
			call.run.write(&out, "\n")
			if line != "" || blank {
				call.run.write(&out, margin)
			}
		}
		call.run.write(&out, line)
		first = false
	}
	return string(out)
}
