package pongo

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"unicode"
)

// pongo2 keeps its syntax tree to itself, so the check reads each expression again.
var tokenPattern = regexp.MustCompile(`"[^"]*"|\w+|[=!<>]=|\S`)

// expression works out the type of a tag's value. A nil type follows from a problem
// that has been reported, and leads to no further report.
type expression struct {
	*checker
	at        tag
	variables scope
	tokens    []string
}

func (e *expression) fail(format string, arguments ...any) reflect.Type {
	e.report(e.at, format, arguments...)
	return nil
}

func (e *expression) next() (token string) {
	if len(e.tokens) > 0 {
		token, e.tokens = e.tokens[0], e.tokens[1:]
	}
	return token
}

func (e *expression) take(tokens ...string) bool {
	return len(e.tokens) > 0 && slices.Contains(tokens, e.tokens[0]) && e.next() != ""
}

func (e *expression) value() reflect.Type {
	t := e.comparison()
	if e.take("and", "or") {
		e.condition(t)
		return e.condition(e.value())
	}
	return t
}

func (e *expression) comparison() reflect.Type {
	left := e.operand()
	if !e.take("==", "!=") {
		return left
	}
	if right := e.operand(); left != nil && right != nil && left != right {
		e.fail("a %s never equals a %s; compare it through the filter string", left, right)
	}
	return boolType
}

func (e *expression) operand() reflect.Type {
	if e.take("not") {
		return e.condition(e.operand())
	}
	t := e.primary()
	for e.take("|") {
		t = e.filtered(t, e.next())
		if e.take(":") {
			e.primary()
		}
	}
	if e.take("+", "-") {
		e.operand()
	}
	return t
}

func (e *expression) filtered(t reflect.Type, name string) reflect.Type {
	filter, known := signatures[name]
	switch {
	case !known:
		return e.fail("the filter %s has no signature", name)
	case t != nil && !t.AssignableTo(filter.takes) && pointee(t) != filter.takes:
		return e.fail("the filter %s takes a %s, not a %s", name, filter.takes, t)
	case filter.gives == nil:
		return t
	}
	return filter.gives
}

func (e *expression) primary() reflect.Type {
	name := e.next()
	t, isVariable := e.variables[name]
	switch {
	case isVariable:
	case name == "(":
		defer e.take(")")
		return e.value()
	case name != "" && name[0] == '"':
		return stringType
	case isNumber(name):
		return intType
	case e.macros[name] != nil:
		e.callMacro(name, e.arguments())
		return stringType
	default:
		e.arguments()
		e.fail("no variable or macro is named %s", name)
	}
	for e.take(".") {
		name := e.next()
		t = e.member(t, name, e.arguments())
	}
	return t
}

func (e *expression) arguments() (types []reflect.Type) {
	if e.take("(") {
		for len(e.tokens) > 0 && !e.take(")") {
			types = append(types, e.value())
			e.take(",")
		}
	}
	return types
}

// member looks as pongo2 does: for a method, and then for a field or an item.
func (e *expression) member(of reflect.Type, name string, arguments []reflect.Type) reflect.Type {
	if of == nil || isNumber(name) {
		return e.element(of)
	}
	if method, found := of.MethodByName(name); found && method.Type.NumOut() > 0 {
		parameters := slices.Collect(method.Type.Ins())
		if of.Kind() != reflect.Interface {
			parameters = parameters[1:] // the receiver
		}
		if !slices.Equal(parameters, arguments) && !slices.Contains(arguments, nil) {
			return e.fail("%s takes %v, not %v", name, parameters, arguments)
		}
		return method.Type.Out(0)
	}
	if holder := pointee(of); holder.Kind() == reflect.Struct && arguments == nil {
		if field, found := holder.FieldByName(name); found && field.IsExported() {
			return field.Type
		}
	}
	return e.fail("%s has no %s", of, name)
}

func (e *expression) element(list reflect.Type) reflect.Type {
	switch {
	case list == nil:
		return nil
	case list.Kind() != reflect.Slice: // a map would come in a random order
		return e.fail("a %s is no list", list)
	}
	return list.Elem()
}

func (e *expression) condition(t reflect.Type) reflect.Type {
	if t != nil && t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Struct {
		e.fail("a %s is false when it points to zero; test it with the filter given", t)
	}
	return boolType
}

// printable refuses what pongo2 would print as True, as 1.500000 or as the name of its type.
func (e *expression) printable(t reflect.Type) {
	if t == nil || t.Implements(reflect.TypeFor[fmt.Stringer]()) {
		return
	}
	if !slices.Contains([]reflect.Kind{reflect.String, reflect.Int, reflect.Int64}, pointee(t).Kind()) {
		e.fail("a %s cannot be printed", t)
	}
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func isNumber(token string) bool { return token != "" && unicode.IsDigit(rune(token[0])) }
