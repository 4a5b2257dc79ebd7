package jinja

import "slices"

// Func is a function that a template can call.
type Func func(Call) any

// Callable is an Object that can also be called.
type Callable interface {
	Object
	Call(Call) any
}

// Call is the arguments of a call. Its methods that fail do not return: they
// end the rendering, with an error at the calling line.
type Call struct {
	run      *run
	callee   string
	values   []any    // by position, and then one for each keyword
	keywords []string // shared between calls
}

func invoke(callee any, call Call) any {
	switch callee := callee.(type) {
	case *Macro:
		return callee.callOrRecall(call)
	case Func:
		return callee(call)
	case Callable:
		return callee.Call(call)
	}
	fail("%s is %s, which cannot be called", call.callee, kind(callee))
	return nil
}

// Fail ends the rendering.
func (Call) Fail(format string, args ...any) { fail(format, args...) }

// Varies says that this call may answer differently another time, or has an effect.
// Only the functions of a name that Memoizer.Constant vouches for need to say so.
func (c Call) Varies() { c.run.variations++ }

// Text returns a value as a template prints it.
func (c Call) Text(value any) string {
	text := c.run.text(value)
	c.run.scan(text)
	return text
}

// Keep counts a text that the callee will store towards the limit on memory.
func (c Call) Keep(text string) string {
	c.run.reserve(len(text) + 64)
	return text
}

// Positional returns the arguments that have no name.
func (c Call) Positional() []any { return c.values[:len(c.values)-len(c.keywords)] }

// Keywords returns the arguments that have a name.
func (c Call) Keywords() *Dict {
	dict := NewDict()
	for i, value := range c.values[len(c.Positional()):] {
		dict.Set(c.keywords[i], value)
	}
	return dict
}

func (c *Call) addKeyword(keyword string, value any) {
	c.run.step(len(c.keywords))
	if slices.Contains(c.keywords, keyword) {
		fail("the argument %s is given twice", keyword)
	}
	c.keywords, c.values = append(slices.Clip(c.keywords), keyword), append(slices.Clip(c.values), value)
}

// addKeywords adds the operand of ** to the call.
func (c *Call) addKeywords(operand any) {
	dict, ok := operand.(*Dict)
	if !ok {
		fail("** takes a dictionary, not %s", kind(operand))
	}
	for _, key := range dict.keys {
		keyword, ok := key.(string)
		if !ok {
			fail("the name of an argument cannot be %s", kind(key))
		}
		c.addKeyword(keyword, dict.at(key))
	}
}

func (c Call) lookup(position int, name string) (any, bool) {
	positional := len(c.values) - len(c.keywords)
	if position < positional {
		return c.values[position], true
	}
	if at := slices.Index(c.keywords, name); at >= 0 {
		return c.values[positional+at], true
	}
	return nil, false
}

func (c Call) check(parameters []string) {
	positional := len(c.Positional())
	if positional > len(parameters) {
		fail("%s takes at most %d arguments here, not %d", c.callee, len(parameters), positional)
	}
	for _, keyword := range c.keywords {
		if !slices.Contains(parameters[positional:], keyword) {
			fail("%s takes no further argument named %s", c.callee, keyword)
		}
	}
}

// Args is a call whose arguments have been matched with parameters.
type Args struct {
	call       Call
	parameters []string
}

// Bind fails if the call has an argument that is not among the parameters.
func (c Call) Bind(parameters ...string) Args {
	c.check(parameters)
	return Args{c, parameters}
}

// Lookup returns the argument for a parameter, by its position.
func (a Args) Lookup(position int) (any, bool) {
	return a.call.lookup(position, a.parameters[position])
}

// Or returns an optional argument.
func (a Args) Or(position int, fallback any) any {
	if value, ok := a.Lookup(position); ok {
		return value
	}
	return fallback
}

// Any returns a required argument.
func (a Args) Any(position int) any {
	value, ok := a.Lookup(position)
	if !ok {
		fail("%s needs its argument %s", a.call.callee, a.parameters[position])
	}
	return value
}

// Arg returns an argument of one type. With a fallback it is optional.
func Arg[T any](a Args, position int, fallback ...T) T {
	if _, given := a.Lookup(position); !given && len(fallback) > 0 {
		return fallback[0]
	}
	value := a.Any(position)
	typed, ok := value.(T)
	if !ok {
		fail("%s cannot take %s as %s", a.call.callee, kind(value), a.parameters[position])
	}
	return typed
}

var functions = map[string]any{
	"range": Func(rangeOf),
	"dict": Func(func(call Call) any {
		dict := NewDict()
		update(dict, call)
		return dict
	}),
	"namespace": Func(func(call Call) any {
		call.check(call.keywords)
		space := namespace{}
		for i, name := range call.keywords {
			space[name] = call.values[i]
		}
		return space
	}),
}

func rangeOf(call Call) any {
	args := call.Bind("start", "stop", "step")
	start, stop, step := int64(0), Arg[int64](args, 0), Arg[int64](args, 2, 1)
	if len(call.values) > 1 {
		start, stop = stop, Arg[int64](args, 1)
	}
	list := NewList()
	for i := start; step >= 0 && i < stop || step <= 0 && i > stop; i = integerArithmetic("+", i, step) {
		if len(list.Items) == maxRange {
			fail("stopped a runaway template: a range may have at most %d items", maxRange)
		}
		list.Items = append(list.Items, i)
	}
	call.run.step(len(list.Items))
	return list
}

// Invoke calls a macro with no arguments, within the same rendering.
func (c Call) Invoke(macro *Macro) any { return invoke(macro, Call{run: c.run}) }
