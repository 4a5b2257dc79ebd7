package jinja

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

type relation func(r *run, left, right any) bool

var comparisons = map[string]relation{
	"==":     (*run).equal,
	"!=":     func(r *run, a, b any) bool { return !r.equal(a, b) },
	"<":      func(r *run, a, b any) bool { return r.order(a, b) < 0 },
	"<=":     func(r *run, a, b any) bool { return r.order(a, b) <= 0 },
	">":      func(r *run, a, b any) bool { return r.order(a, b) > 0 },
	">=":     func(r *run, a, b any) bool { return r.order(a, b) >= 0 },
	"in":     (*run).within,
	"not in": func(r *run, a, b any) bool { return !r.within(a, b) },
}

// Python's booleans are integers, and its integers mix with floats.

func asInt(value any) (int64, bool) {
	if truth, ok := value.(bool); ok {
		if truth {
			return 1, true
		}
		return 0, true
	}
	number, ok := value.(int64)
	return number, ok
}

func asFloat(value any) (float64, bool) {
	if number, ok := asInt(value); ok {
		return float64(number), true
	}
	number, ok := value.(float64)
	return number, ok
}

func both[T any](as func(any) (T, bool), left, right any) (a, b T, ok bool) {
	if a, ok = as(left); ok {
		b, ok = as(right)
	}
	return a, b, ok
}

func is[T any](value any) (T, bool) {
	typed, ok := value.(T)
	return typed, ok
}

// Operand is an Object that takes part in arithmetic and comparisons, as a date does.
// Each method reports whether it can work with the other value.
type Operand interface {
	Object
	Apply(operator string, right any) (result any, ok bool)
	Compare(other any) (order int, ok bool)
}

// scan counts reading through a text towards the limit on steps.
func (r *run) scan(text string) { r.step(len(text) / 64) }

func (r *run) equal(left, right any) bool {
	if _, _, ok := both(asFloat, left, right); ok {
		return r.order(left, right) == 0
	}
	r.enter()
	defer r.leave()
	switch a := left.(type) {
	case nil:
		return right == nil
	case string:
		r.scan(a)
		b, ok := right.(string)
		return ok && a == b
	case *List:
		b, ok := right.(*List)
		return ok && a.tuple == b.tuple && slices.EqualFunc(r.items(a), b.Items, r.equal)
	case *Dict:
		b, ok := right.(*Dict)
		return ok && len(a.keys) == len(b.keys) && !slices.ContainsFunc(r.items(a), func(key any) bool {
			value, ok := b.Get(key)
			return !ok || !r.equal(a.at(key), value)
		})
	}
	if operand, ok := left.(Operand); ok {
		order, ok := operand.Compare(right)
		return ok && order == 0
	}
	if kind(left) == kind(right) {
		fail("cannot compare %s with another", kind(left))
	}
	return false
}

func (r *run) order(left, right any) int {
	r.step(1)
	if a, b, ok := both(asInt, left, right); ok {
		return cmp.Compare(a, b)
	}
	if a, b, ok := both(asFloat, left, right); ok {
		return cmp.Compare(a, b)
	}
	if a, b, ok := both(is[string], left, right); ok {
		r.scan(a)
		return strings.Compare(a, b)
	}
	if operand, ok := left.(Operand); ok {
		if order, ok := operand.Compare(right); ok {
			return order
		}
	}
	a, b, ok := both(is[*List], left, right)
	if !ok || a.tuple != b.tuple {
		fail("cannot order %s and %s", kind(left), kind(right))
	}
	r.enter()
	defer r.leave()
	return slices.CompareFunc(a.Items, b.Items, func(x, y any) int {
		if r.equal(x, y) {
			return 0
		}
		return r.order(x, y)
	})
}

func (r *run) within(item, container any) bool {
	switch container := container.(type) {
	case string:
		part, ok := item.(string)
		if !ok {
			fail("cannot look for %s in a string", kind(item))
		}
		r.scan(container)
		return strings.Contains(container, part)
	case *Dict:
		_, ok := container.Get(item)
		return ok
	case *List:
		// A look-up is cheap for each item, and models do many in long lists of days.
		r.step(len(container.Items) / 16)
		if text, ok := item.(string); ok {
			return slices.Contains(container.Items, any(text))
		}
		if number, ok := item.(int64); ok && slices.Contains(container.Items, any(number)) {
			return true
		}
		return slices.ContainsFunc(container.Items, func(other any) bool {
			_, _, integers := both(is[int64], item, other)
			return !integers && r.equal(item, other)
		})
	}
	fail("cannot look for a value in %s", kind(container))
	return false
}

func (r *run) arithmetic(operator string, left, right any) any {
	if a, b, ok := both(asInt, left, right); ok && operator != "/" {
		return integerArithmetic(operator, a, b)
	}
	if a, b, ok := both(asFloat, left, right); ok {
		return floatArithmetic(operator, a, b)
	}
	if a, b, ok := both(is[string], left, right); ok && operator == "+" {
		r.reserve(len(a) + len(b))
		return a + b
	}
	if a, b, ok := both(is[*List], left, right); ok && operator == "+" && a.tuple == b.tuple {
		// Growing a list by one item at a time is common, and leaves only garbage.
		r.step(len(b.Items) + len(a.Items)/16)
		if len(a.Items) > maxSteps/16 {
			fail("stopped a runaway template that built a list of over %d items", maxSteps/16)
		}
		return &List{Items: slices.Concat(a.Items, b.Items), tuple: a.tuple}
	}
	if count, ok := left.(int64); ok && operator == "*" {
		left, right = right, count
	}
	if layout, ok := left.(string); ok && operator == "%" {
		return r.percent(layout, right)
	}
	if operand, ok := left.(Operand); ok {
		if result, ok := operand.Apply(operator, right); ok {
			return result
		}
	}
	if count, ok := right.(int64); ok && operator == "*" {
		times := int(min(max(count, 0), maxTextBytes+1))
		switch repeated := left.(type) {
		case string:
			r.reserve(len(repeated) * times)
			return strings.Repeat(repeated, times)
		case *List:
			r.step(len(repeated.Items) * times)
			return &List{Items: slices.Repeat(repeated.Items, times), tuple: repeated.tuple}
		}
	}
	fail("%s %s %s is not supported", kind(left), operator, kind(right))
	return nil
}

// integerArithmetic refuses to wrap, where Python would grow the number.
func integerArithmetic(operator string, a, b int64) (result int64) {
	var wrapped bool
	switch operator {
	case "+":
		result = a + b
		wrapped = (result > a) != (b > 0)
	case "-":
		result = a - b
		wrapped = (result < a) != (b > 0)
	case "*":
		result = a * b
		wrapped = a != 0 && (result/a != b || a == -1 && b == math.MinInt64)
	case "**":
		if b < 0 || b > 63 {
			fail("only the powers 0 to 63 of an integer are supported")
		}
		for result = 1; b > 0; b-- {
			result = integerArithmetic("*", result, a)
		}
	default:
		if b == 0 {
			fail("division by zero")
		}
		quotient, remainder := a/b, a%b
		if remainder != 0 && (remainder < 0) != (b < 0) {
			quotient, remainder = quotient-1, remainder+b
		}
		if operator == "%" {
			return remainder
		}
		result, wrapped = quotient, a == math.MinInt64 && b == -1
	}
	if wrapped {
		fail("%d %s %d does not fit in 64 bits", a, operator, b)
	}
	return result
}

func floatArithmetic(operator string, a, b float64) float64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "**":
		return math.Pow(a, b)
	}
	if b == 0 {
		fail("division by zero")
	}
	remainder := math.Mod(a, b)
	if remainder != 0 && (remainder < 0) != (b < 0) {
		remainder += b
	}
	switch operator {
	case "%":
		return remainder
	case "//":
		return math.Round((a - remainder) / b)
	}
	return a / b
}
