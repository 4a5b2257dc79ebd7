package jinja

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// Macro is a macro's definition. As a value it can be called.
type Macro struct {
	Name       string
	At         diag.Pos
	parameters []string
	defaults   []expression // nil where a parameter has none
	body       statement
	enclosing  *scope // of a macro that the running file defined for itself

	// As in Jinja, a macro accepts extra arguments, or the body of a call block,
	// only if it mentions varargs, kwargs or caller.
	takesVarargs, takesKwargs, takesCaller bool
}

// callerName is the name under which a macro sees the body of a call block.
const callerName = "caller"

func (c *compiler) macroTag() statement {
	macro := &Macro{At: c.at, Name: c.name()}
	c.expect("(")
	c.parameters(macro)
	c.macroBody(macro, "endmacro")
	c.macros = append(c.macros, macro)
	return func(s *scope, _ *[]byte) flow {
		s.set(macro.Name, macro.within(s))
		return onward
	}
}

// callTag compiles {% call m() %}, which hands its body to m as the macro "caller".
func (c *compiler) callTag() statement {
	body := &Macro{At: c.at, Name: callerName}
	if c.accept("(") {
		c.parameters(body)
	}
	name := c.name()
	callee := defined(c.variable(name))
	c.expect("(")
	arguments := c.arguments(name, true)
	c.macroBody(body, "endcall")
	return func(s *scope, out *[]byte) flow {
		call := arguments(s)
		call.addKeyword(callerName, body.within(s))
		s.write(out, s.text(invoke(callee(s), call)))
		return onward
	}
}

func (c *compiler) parameters(macro *Macro) {
	c.commaSeparated(")", func() {
		macro.parameters = append(macro.parameters, c.name())
		var fallback expression
		if c.accept("=") {
			fallback = c.expression()
		} else if count := len(macro.defaults); count > 0 && macro.defaults[count-1] != nil {
			fail("a parameter without a default follows one with a default")
		}
		macro.defaults = append(macro.defaults, fallback)
	})
}

func (c *compiler) macroBody(macro *Macro, end string) {
	loops, outer := c.loops, c.openMacros
	c.loops, c.openMacros = 0, append(c.openMacros, macro)
	macro.body, _ = c.block(end)
	c.loops, c.openMacros = loops, outer
}

// noteMention is called for each variable that the macro's body reads.
func (m *Macro) noteMention(name string) {
	if !slices.Contains(m.parameters, name) {
		m.takesVarargs = m.takesVarargs || name == "varargs"
		m.takesKwargs = m.takesKwargs || name == "kwargs"
		m.takesCaller = m.takesCaller || name == callerName
	}
}

// within returns a copy of the macro that sees the variables of a scope.
func (m *Macro) within(s *scope) *Macro {
	local := *m
	local.enclosing = s
	return &local
}

func (m *Macro) call(call Call) any {
	r := call.run
	r.enter()
	s := &scope{run: r, parent: m.enclosing, variables: make([]variable, 0, len(m.parameters)+2)}
	if m.takesVarargs || m.takesKwargs || m.takesCaller {
		call = m.bindExtras(s, call)
	}
	call.check(m.parameters)
	for i, name := range m.parameters {
		value, given := call.lookup(i, name)
		if !given && m.defaults[i] != nil {
			value = m.defaults[i](s)
		} else if !given {
			value = undefined(name)
		}
		s.variables = append(s.variables, variable{name, value})
	}
	at := r.at
	var out []byte
	left := m.body(s, &out)
	r.at = at
	r.leave()
	if left == returned {
		return r.result
	}
	return string(out)
}

// bindExtras sets varargs, kwargs and caller, and returns the rest of the call.
func (m *Macro) bindExtras(s *scope, call Call) Call {
	positional := call.Positional()
	named := min(len(positional), len(m.parameters))
	if m.takesVarargs {
		s.set("varargs", NewTuple(positional[named:]...))
		positional = positional[:named]
	}
	kwargs := NewDict()
	if m.takesKwargs {
		s.set("kwargs", kwargs)
	}
	if m.takesCaller {
		s.set(callerName, undefined(callerName))
	}
	rest := Call{run: call.run, callee: call.callee, values: positional}
	for i, value := range call.values[len(call.Positional()):] {
		switch keyword := call.keywords[i]; {
		case m.takesCaller && keyword == callerName:
			s.set(callerName, value)
		case m.takesKwargs && !slices.Contains(m.parameters[named:], keyword):
			kwargs.Set(keyword, value)
		default:
			rest.addKeyword(keyword, value)
		}
	}
	return rest
}
