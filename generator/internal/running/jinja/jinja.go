// Package jinja runs the part of Jinja2 that dbt files use.
//
// It is written here because the Jinja libraries for Go differ from Python's
// without saying so (floor division, escapes, precedence, mutation), and cannot
// stop a template that runs for ever.
//
// Whatever is not supported is an error, and so is any use of an undefined name.
package jinja

import (
	"errors"
	"fmt"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// Limits stop a runaway template. They are far above what a model needs.
const (
	maxSourceBytes = 8 << 20
	maxNesting     = 1000       // of brackets, operators and blocks in the source
	maxCallDepth   = 100        // of macros, and of lists within lists
	maxSteps       = 10_000_000 // tags, loop turns and list items in one rendering
	maxTextBytes   = 128 << 20  // all the text that one rendering builds
	maxRange       = 100_000    // as in Jinja's sandbox, which dbt uses
)

// Template is a parsed file. It never changes, so goroutines may share it.
type Template struct {
	body   statement
	macros []*Macro
}

// Macros returns the macros that the file defines.
func (t *Template) Macros() []*Macro { return t.macros }

// Render runs the template. Names that it does not set come from globals.
// An error is a diag.List with the line at fault.
func (t *Template) Render(globals Object) (text string, err error) {
	r := &run{globals: globals}
	r.memoizer, _ = globals.(Memoizer)
	defer r.catch(&err)
	var out []byte
	if t.body(&scope{run: r}, &out) == returned {
		fail("return() is outside a macro")
	}
	return string(out), nil
}

// run is the state of one rendering.
type run struct {
	globals Object
	at      *diag.Pos
	result  any // the argument of return(), until its macro has been left
	steps   int
	bytes   int
	depth   int

	memoizer   Memoizer // the globals, if they are one
	variations int      // counts the uses of globals that are not constant
}

// failure carries an error up to Parse or Render, past any depth of closures.
type failure struct{ err error }

func fail(format string, args ...any) {
	panic(failure{fmt.Errorf(format, args...)})
}

func (r *run) catch(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case failure:
		var placed diag.List
		if errors.As(recovered.err, &placed) || r.at == nil {
			*err = recovered.err
			return
		}
		*err = diag.List{{Pos: *r.at, Severity: diag.Error, Rule: "jinja", Message: recovered.err.Error()}}
	default:
		panic(recovered)
	}
}

func (r *run) step(count int) {
	if r.steps += count; r.steps > maxSteps {
		fail("stopped a runaway template after %d steps", maxSteps)
	}
}

// reserve is called before text is built, so that too much is never allocated.
func (r *run) reserve(bytes int) {
	if r.bytes += bytes; r.bytes > maxTextBytes {
		fail("stopped a runaway template that built more than %d MB of text", maxTextBytes>>20)
	}
}

func (r *run) write(out *[]byte, text string) {
	r.reserve(len(text))
	*out = append(*out, text...)
}

func (r *run) enter() {
	if r.depth++; r.depth > maxCallDepth {
		fail("stopped a runaway template that nests more than %d macro calls or lists", maxCallDepth)
	}
}

func (r *run) leave() { r.depth-- }

// scope holds the variables of a file, a macro call or one turn of a loop.
type scope struct {
	*run
	parent    *scope
	variables []variable
}

type variable struct {
	name  string
	value any
}

func (s *scope) child() *scope { return &scope{run: s.run, parent: s} }

func (s *scope) set(name string, value any) {
	for i := range s.variables {
		if s.variables[i].name == name {
			s.variables[i].value = value
			return
		}
	}
	s.variables = append(s.variables, variable{name, value})
}

func (s *scope) get(name string) any {
	for inner := s; inner != nil; inner = inner.parent {
		for i := range inner.variables {
			if inner.variables[i].name == name {
				return inner.variables[i].value
			}
		}
	}
	if value, ok := s.globals.Attr(name); ok {
		if _, isMacro := value.(*Macro); !isMacro && s.memoizer != nil && !s.memoizer.Constant(name) {
			s.variations++
		}
		return value
	}
	if function, ok := functions[name]; ok {
		return function
	}
	return undefined(name)
}
