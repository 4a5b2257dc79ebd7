package jinja

import "slices"

func (c *compiler) tag(name string) statement {
	switch name {
	case "print", "do":
		return c.evaluateTag(name == "print")
	case "set":
		return c.setTag()
	case "if":
		return c.ifTag()
	case "for":
		return c.forTag()
	case "macro":
		return c.macroTag()
	case "call":
		return c.callTag()
	case "break", "continue":
		if c.loops == 0 {
			fail("%s is outside a loop", name)
		}
		left := map[string]flow{"break": broke, "continue": continued}[name]
		return func(*scope, *[]byte) flow { return left }
	}
	fail("the tag '%s' is misplaced, or not supported", name)
	return nil
}

func (c *compiler) evaluateTag(prints bool) statement {
	if c.seesPair("return", "(") {
		if open := c.openMacros; len(open) > 0 && open[len(open)-1].Name == callerName {
			fail("return() is not supported in a call block")
		}
		c.expect("return")
		c.expect("(")
		value := c.expression()
		c.expect(")")
		return func(s *scope, _ *[]byte) flow {
			s.result = value(s)
			return returned
		}
	}
	value := c.tuple(c.expression)
	return func(s *scope, out *[]byte) flow {
		if result := value(s); prints {
			s.write(out, s.text(result))
		}
		return onward
	}
}

func (c *compiler) setTag() statement {
	assign := c.assignment()
	if c.accept("=") {
		value := c.tuple(c.expression)
		return func(s *scope, _ *[]byte) flow {
			assign(s, value(s))
			return onward
		}
	}
	// The block's text reaches its filters under a name that no file can spell.
	const captured = "captured text"
	value := func(s *scope) any { return s.get(captured) }
	for c.accept("|") {
		value = c.filter(value)
	}
	body, _ := c.block("endset")
	return func(s *scope, _ *[]byte) flow {
		var text []byte
		inner := s.child()
		if left := body(inner, &text); left != onward {
			return left
		}
		inner.set(captured, string(text))
		assign(s, value(inner))
		return onward
	}
}

// assignment reads a name, several names, or a namespace's attribute.
func (c *compiler) assignment() func(*scope, any) {
	if c.accept("(") {
		defer c.unnest(c.nest())
		assign := c.assignment()
		c.expect(")")
		return assign
	}
	names := []string{c.name()}
	if c.accept(".") {
		attribute := c.name()
		return func(s *scope, value any) {
			space, ok := s.get(names[0]).(namespace)
			if !ok {
				fail("cannot set an attribute of %s, which is not a namespace", names[0])
			}
			space[attribute] = value
		}
	}
	for c.accept(",") {
		names = append(names, c.name())
	}
	if len(names) == 1 {
		return func(s *scope, value any) { s.set(names[0], value) }
	}
	return func(s *scope, value any) {
		items := s.items(value)
		if len(items) != len(names) {
			fail("cannot unpack %d values into %d names", len(items), len(names))
		}
		for i, name := range names {
			s.set(name, items[i])
		}
	}
}

func (c *compiler) ifTag() statement {
	at := c.at
	condition := c.or()
	then, end := c.block("elif", "else", "endif")
	otherwise := nothing
	switch end {
	case "elif":
		c.nest()
		otherwise = c.ifTag()
	case "else":
		otherwise, _ = c.block("endif")
	}
	return func(s *scope, out *[]byte) flow {
		if s.at = &at; Truth(condition(s)) {
			return then(s, out)
		}
		return otherwise(s, out)
	}
}

var nothing statement = func(*scope, *[]byte) flow { return onward }

func (c *compiler) forTag() statement {
	assign := c.assignment()
	c.expect("in")
	source := c.tuple(c.or)
	var condition expression
	if c.accept("if") {
		condition = c.expression()
	}
	c.loops++
	body, end := c.block("else", "endfor")
	c.loops--
	otherwise := nothing
	if end == "else" {
		otherwise, _ = c.block("endfor")
	}
	return func(s *scope, out *[]byte) flow {
		items := s.items(source(s))
		inner := s.child()
		if condition != nil {
			items = slices.DeleteFunc(slices.Clone(items), func(item any) bool {
				assign(inner, item)
				return !Truth(condition(inner))
			})
		}
		if len(items) == 0 {
			return otherwise(s.child(), out)
		}
		state := &loop{items: items}
		for ; state.index < len(items); state.index++ {
			inner.variables = append(inner.variables[:0], variable{"loop", state})
			assign(inner, items[state.index])
			if left := body(inner, out); left == returned {
				return returned
			} else if left == broke {
				break
			}
		}
		return onward
	}
}

type loop struct {
	items []any
	index int
}

func (l *loop) Attr(name string) (any, bool) {
	last := len(l.items) - 1
	switch {
	case name == "index":
		return int64(l.index + 1), true
	case name == "index0":
		return int64(l.index), true
	case name == "revindex":
		return int64(last - l.index + 1), true
	case name == "first":
		return l.index == 0, true
	case name == "last":
		return l.index == last, true
	case name == "length":
		return int64(len(l.items)), true
	case name == "previtem" && l.index > 0:
		return l.items[l.index-1], true
	case name == "nextitem" && l.index < last:
		return l.items[l.index+1], true
	}
	return nil, false
}
