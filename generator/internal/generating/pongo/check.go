package pongo

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// To pongo2 a name that does not exist is empty, or false. So every tag is checked
// against the Go types before any is run, whichever branch it is in. A macro is
// checked with the types that it is called with.

// scope has the type of each variable.
type scope map[string]reflect.Type

type checker struct {
	files    sources
	macros   map[string][]tag // each from its macro tag to its endmacro
	calls    map[string]bool  // the macros that were checked, each with its arguments' types
	reached  map[tag]bool
	problems []error
}

func check(files sources, inputs map[string]Input) error {
	c := checker{files: files, macros: map[string][]tag{}, calls: map[string]bool{}, reached: map[tag]bool{}}
	var all []tag
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all = append(all, files[name].tags...)
	}
	for i, t := range all {
		if t.name == "macro" {
			name, _, _ := strings.Cut(t.arguments, "(")
			if c.macros[name] != nil {
				c.report(t, "there is another macro named %s", name)
			}
			c.macros[name] = all[i : i+1+slices.IndexFunc(all[i:], func(t tag) bool { return t.name == "endmacro" })]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if _, found := files[name]; !found {
			return fmt.Errorf("no template is named %s", name)
		}
		c.walk(files[name].tags, scope{inputs[name].Name: inputs[name].Type})
	}
	if i := slices.IndexFunc(all, func(t tag) bool { return !c.reached[t] }); i >= 0 && c.problems == nil {
		c.report(all[i], "no template with an input leads here, so this cannot be checked")
	}
	return errors.Join(c.problems...)
}

func (c *checker) report(at tag, format string, arguments ...any) {
	c.problems = append(c.problems, fmt.Errorf("%s:%d: %s", at.file, at.line, fmt.Sprintf(format, arguments...)))
}

// walk checks tags that pongo2 has parsed, so their blocks are known to be closed.
// A variable is known until the end of the block that sets it.
func (c *checker) walk(tags []tag, variables scope) {
	var outer []scope
	for _, t := range tags {
		c.reached[t] = true
		switch t.name {
		case "if", "for", "with":
			outer, variables = append(outer, variables), maps.Clone(variables)
		case "elif", "else":
			variables = maps.Clone(outer[len(outer)-1])
		case "endif", "endfor", "endwith":
			outer, variables = outer[:len(outer)-1], outer[len(outer)-1]
		}
		e := expression{checker: c, at: t, variables: variables, tokens: tokenPattern.FindAllString(t.arguments, -1)}
		switch t.name {
		case "print":
			e.printable(e.value())
		case "if", "elif":
			e.condition(e.value())
		case "for":
			name, _ := e.next(), e.next()
			variables[name], variables["forloop"] = e.element(e.value()), loopType
		case "set", "with":
			name, _ := e.next(), e.next()
			variables[name] = e.value()
		case "include":
			c.walk(c.files[strings.Trim(e.next(), `"`)].tags, maps.Clone(variables))
		case "macro", "endmacro", "else", "endif", "endfor", "endwith":
			continue
		default:
			e.fail("the tag %s cannot be checked", t.name)
		}
		if len(e.tokens) > 0 {
			e.fail("%s cannot be checked", strings.Join(e.tokens, " "))
		}
	}
}

// callMacro checks a macro's body, once for each list of types.
func (e *expression) callMacro(name string, arguments []reflect.Type) {
	body := e.macros[name]
	parameters := strings.FieldsFunc(body[0].arguments, func(r rune) bool { return strings.ContainsRune("(), ", r) })[1:]
	if len(arguments) != len(parameters) {
		e.fail("%s is called with %d arguments", body[0].arguments, len(arguments))
	} else if call := fmt.Sprint(name, arguments); !e.calls[call] {
		e.calls[call] = true
		variables := scope{}
		for i, parameter := range parameters {
			variables[parameter] = arguments[i]
		}
		e.walk(body, variables)
	}
}
