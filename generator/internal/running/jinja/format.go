package jinja

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	// percentField is %(key)flags width .precision type.
	percentField = regexp.MustCompile(`(?s)%(?:\((\w+)\))?([-0]*)(\d{0,6})(?:\.(\d{1,2}))?(.?)`)
	// braceField is {name!conversion:specification}, a doubled brace or a stray one.
	braceField = regexp.MustCompile(`\{\{|\}\}|\{([\w.]*)(?:!([rs]))?(?::([^{}]*))?\}|[{}]`)
	// braceSpecification is fill align zero width .precision type.
	braceSpecification = regexp.MustCompile(`^(?:(.)?([<>]))?(0?)(\d{0,6})(?:\.(\d{1,2}))?([sdxf]?)$`)
)

// percent is Python's `layout % operand`.
func (r *run) percent(layout string, operand any) string {
	values := []any{operand}
	if tuple, ok := operand.(*List); ok && tuple.tuple {
		values = tuple.Items
	}
	text := r.substitute(percentField, layout, func(field []string) string {
		key, flags, width, precision, verb := field[1], field[2], field[3], field[4], field[5]
		var value any
		switch {
		case field[0] == "%%":
			return "%"
		case key != "":
			dict, ok := operand.(*Dict)
			if ok {
				value, ok = dict.Get(key)
			}
			if !ok {
				fail("the format %q needs a dictionary with the key %s", layout, key)
			}
		case len(values) == 0:
			fail("not enough arguments for the format %q", layout)
		default:
			value, values = values[0], values[1:]
		}
		if number, ok := value.(float64); ok && verb == "d" {
			value = toInt(number, Call{run: r})
		}
		text, left := r.formatted(value, verb, precision), strings.Contains(flags, "-")
		if strings.Contains(flags, "0") && !left && verb != "s" && verb != "r" {
			return zeroFilled(text, width)
		}
		return padded(text, width, " ", left)
	})
	// Python lets a dictionary or a list go unused, since either could be a mapping.
	if list, ok := operand.(*List); len(values) > 0 && !isA[*Dict](operand) && (!ok || list.tuple) {
		fail("too many arguments for the format %q", layout)
	}
	return text
}

func formatFilter(layout string, call Call) any {
	if len(call.keywords) == 0 {
		return call.run.percent(layout, NewTuple(call.values...))
	}
	call.check(call.keywords)
	return call.run.percent(layout, call.Keywords())
}

// formatMethod is Python's str.format.
func formatMethod(layout string, call Call) any {
	r, next, numbered := call.run, 0, false
	return r.substitute(braceField, layout, func(field []string) string {
		if field[0] == "{{" || field[0] == "}}" {
			return field[0][:1]
		}
		specification := braceSpecification.FindStringSubmatch(field[3])
		if len(field[0]) == 1 || specification == nil {
			fail("the format %q is not supported", layout)
		}
		path, arguments := field[1], any(NewList(call.Positional()...))
		switch {
		case path == "":
			path, next = strconv.Itoa(next), next+1
		case path[0] <= '9':
			numbered = true
		default:
			arguments = call.Keywords()
		}
		if numbered && next > 0 {
			fail("the format %q numbers only some of its fields", layout)
		}
		value := mustExist(r.member(arguments, path))
		if field[2] != "" {
			value = r.formatted(value, field[2], "")
		}
		fill, align, zero, width := specification[1], specification[2], specification[3], specification[4]
		precision, verb, isText := specification[5], specification[6], isA[string](value)
		if field[3] != "" && !isText && (!isA[int64](value) && !isA[float64](value) || verb == "s" || verb == "" && precision != "") {
			fail("cannot format %s as %q", kind(value), field[3])
		}
		text := r.formatted(value, cmp.Or(verb, "s"), precision)
		if zero != "" && align == "" && !isText {
			return zeroFilled(text, width)
		}
		return padded(text, width, cmp.Or(fill, zero, " "), align == "<" || align == "" && isText)
	})
}

// substitute replaces each match of a pattern, given the match and its groups.
func (r *run) substitute(pattern *regexp.Regexp, text string, replacement func(groups []string) string) string {
	r.reserve(len(text))
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		r.step(8)
		replaced := replacement(pattern.FindStringSubmatch(match))
		r.reserve(len(replaced))
		return replaced
	})
}

// formatted converts a value as the letter at the end of a format's field says.
func (r *run) formatted(value any, verb, precision string) string {
	if precision != "" {
		precision = "." + precision
	}
	integer, isInteger := asInt(value)
	number, isNumber := asFloat(value)
	switch {
	case verb == "s":
		return fmt.Sprintf("%"+precision+"s", r.text(value))
	case verb == "r":
		return fmt.Sprintf("%"+precision+"s", r.repr(value))
	case (verb == "d" || verb == "x") && isInteger && precision == "":
		return fmt.Sprintf("%"+verb, integer)
	case verb == "f" && isNumber:
		return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%"+precision+"f", number), "+"))
	}
	fail("cannot format %s as %q", kind(value), precision+verb)
	return ""
}

func padded(text, width, fill string, alignLeft bool) string {
	columns, _ := strconv.Atoi(width) // digits, or empty for no padding
	padding := strings.Repeat(fill, max(0, columns-utf8.RuneCountInString(text)))
	if alignLeft {
		return text + padding
	}
	return padding + text
}

func zeroFilled(number, width string) string {
	filled := padded(number, width, "0", false)
	if strings.HasPrefix(number, "-") {
		return "-" + strings.Replace(filled, "-", "", 1)
	}
	return filled
}
