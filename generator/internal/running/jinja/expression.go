package jinja

import (
	"slices"
	"strconv"
	"strings"
)

// The grammar follows Jinja2's, from the loosest binding to the tightest.

type expression func(*scope) any

func constant(value any) expression { return func(*scope) any { return value } }

func evaluate(s *scope, expressions []expression) []any {
	s.step(len(expressions))
	values := make([]any, len(expressions))
	for i, item := range expressions {
		values[i] = item(s)
	}
	return values
}

// tuple reads one item, or several with commas.
func (c *compiler) tuple(item func() expression) expression {
	items := []expression{item()}
	if !c.sees(",") {
		return items[0]
	}
	for c.accept(",") && c.current().kind != endOfTag && !c.sees(")") {
		items = append(items, item())
	}
	return func(s *scope) any { return &List{Items: evaluate(s, items), tuple: true} }
}

func (c *compiler) expression() expression {
	defer c.unnest(c.nest())
	value := c.or()
	if !c.accept("if") {
		return value
	}
	condition, otherwise := c.or(), constant("")
	if c.accept("else") {
		otherwise = c.expression()
	}
	return func(s *scope) any {
		if Truth(condition(s)) {
			return value(s)
		}
		return otherwise(s)
	}
}

func (c *compiler) or() expression  { return c.logical("or", true, c.and) }
func (c *compiler) and() expression { return c.logical("and", false, c.not) }

func (c *compiler) logical(word string, stopsAt bool, operand func() expression) expression {
	result := operand()
	for c.accept(word) {
		c.nest()
		left, right := result, operand()
		result = func(s *scope) any {
			if value := left(s); Truth(value) == stopsAt {
				return value
			}
			return right(s)
		}
	}
	return result
}

func (c *compiler) not() expression {
	if !c.accept("not") {
		return c.comparison()
	}
	c.nest()
	operand := c.not()
	return func(s *scope) any { return !Truth(operand(s)) }
}

func (c *compiler) comparison() expression {
	first := c.sum()
	var relations []relation
	var operands []expression
	for {
		operator := c.current().text
		if c.seesPair("not", "in") {
			c.pop()
			operator = "not in"
		}
		holds, ok := comparisons[operator]
		if !ok || c.current().kind == stringToken {
			break
		}
		c.pop()
		relations, operands = append(relations, holds), append(operands, c.sum())
	}
	if relations == nil {
		return first
	}
	return func(s *scope) any {
		left := first(s)
		for i, holds := range relations {
			right := operands[i](s)
			if !holds(s.run, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (c *compiler) sum() expression     { return c.binary(c.concatenation, "+", "-") }
func (c *compiler) product() expression { return c.binary(c.power, "*", "/", "//", "%") }
func (c *compiler) power() expression   { return c.binary(c.filtered, "**") }

func (c *compiler) binary(operand func() expression, operators ...string) expression {
	result := operand()
	for slices.ContainsFunc(operators, c.sees) {
		c.nest()
		operator := c.pop().text
		left, right := result, operand()
		result = func(s *scope) any { return s.arithmetic(operator, left(s), right(s)) }
	}
	return result
}

func (c *compiler) concatenation() expression {
	first := c.product()
	if !c.sees("~") {
		return first
	}
	parts := []expression{first}
	for c.accept("~") {
		parts = append(parts, c.product())
	}
	return func(s *scope) any {
		var out []byte
		for _, part := range parts {
			s.write(&out, s.text(part(s)))
		}
		return string(out)
	}
}

func (c *compiler) filtered() expression {
	result := c.signed()
	for {
		switch {
		case c.accept("|"):
			result = c.filter(result)
		case c.accept("is"):
			result = c.test(result)
		default:
			return defined(result)
		}
		c.nest()
	}
}

// defined refuses an undefined value. Only the default filter and the tests of
// definedness take their operand without it.
func defined(operand expression) expression {
	return func(s *scope) any { return mustExist(operand(s)) }
}

func (c *compiler) signed() expression {
	if !c.sees("-") && !c.sees("+") {
		return c.postfix(c.primary())
	}
	c.nest()
	operator := c.pop().text
	operand := defined(c.signed())
	return func(s *scope) any { return s.arithmetic(operator, int64(0), operand(s)) }
}

func (c *compiler) filter(operand expression) expression {
	name := c.name()
	apply, ok := filters[name]
	if !ok {
		fail("the filter '%s' is not supported", name)
	}
	if name != "default" {
		operand = defined(operand)
	}
	call := c.arguments(name, c.accept("("))
	return func(s *scope) any { return apply(operand(s), call(s)) }
}

func (c *compiler) test(operand expression) expression {
	negated := c.accept("not")
	name := c.current().text
	holds, ok := tests[name]
	if !ok || c.current().kind != nameToken {
		c.unexpected("a supported test")
	}
	c.pop()
	if name != "defined" && name != "undefined" {
		operand = defined(operand)
	}
	if c.sees("if") {
		fail("dbt would read this 'if' as an argument: put the test in parentheses")
	}
	call := c.testArguments(name)
	return func(s *scope) any { return holds(operand(s), call(s)) != negated }
}

// testArguments also reads one argument without parentheses, as in `x is in list`.
func (c *compiler) testArguments(test string) func(*scope) Call {
	next := c.current()
	startsValue := next.kind != endOfTag && next.kind != symbolToken || c.sees("[") || c.sees("{")
	if !startsValue || c.sees("else") || c.sees("or") || c.sees("and") {
		return c.arguments(test, c.accept("("))
	}
	argument := defined(c.postfix(c.primary()))
	return func(s *scope) Call { return Call{run: s.run, callee: test, values: []any{argument(s)}} }
}

// arguments reads up to the closing parenthesis, if one was opened.
func (c *compiler) arguments(callee string, opened bool) func(*scope) Call {
	var values []expression
	var keywords []string
	var starred, doubleStarred expression
	argument := func() {
		switch {
		case doubleStarred != nil:
			fail("an argument follows one with **")
		case c.accept("**"):
			doubleStarred = c.expression()
		case starred == nil && c.accept("*"):
			starred = c.expression()
		case c.current().kind == nameToken && c.tokens[1].is("="):
			keyword := c.name()
			if slices.Contains(keywords, keyword) {
				fail("the argument %s is given twice", keyword)
			}
			c.expect("=")
			keywords, values = append(keywords, keyword), append(values, c.expression())
		case keywords != nil || starred != nil:
			fail("an argument without a name follows one with a name or with *")
		default:
			values = append(values, c.expression())
		}
	}
	if opened {
		c.commaSeparated(")", argument)
	}
	return func(s *scope) Call {
		call := Call{run: s.run, callee: callee, values: evaluate(s, values), keywords: keywords}
		if starred != nil {
			call.values = slices.Insert(call.values, len(call.Positional()), s.items(starred(s))...)
		}
		if doubleStarred != nil {
			call.addKeywords(doubleStarred(s))
		}
		return call
	}
}

// primary also returns the name that it read, if any, for messages.
func (c *compiler) primary() (expression, string) {
	switch next := c.current(); next.kind {
	case nameToken:
		return c.variable(c.name()), next.text
	case stringToken:
		var text strings.Builder
		for c.current().kind == stringToken {
			text.WriteString(c.pop().text)
		}
		return constant(text.String()), ""
	case numberToken:
		return constant(numberLiteral(c.pop().text)), ""
	default:
		return c.bracketed(), ""
	}
}

func (c *compiler) variable(name string) expression {
	switch name {
	case "true", "True":
		return constant(true)
	case "false", "False":
		return constant(false)
	case "none", "None":
		return constant(nil)
	case "return":
		fail("return() is supported only as a whole tag")
	}
	for _, macro := range c.openMacros {
		macro.noteMention(name)
	}
	return func(s *scope) any { return s.get(name) }
}

func numberLiteral(text string) (number any) {
	var err error
	digits, isFloat := strings.ReplaceAll(text, "_", ""), strings.ContainsAny(text, ".eE")
	if isFloat {
		number, err = strconv.ParseFloat(digits, 64)
	} else {
		number, err = strconv.ParseInt(digits, 10, 64)
	}
	if err != nil || !isFloat && digits[0] == '0' && number != int64(0) {
		fail("%s is not a decimal number within 64 bits", text)
	}
	return number
}

func (c *compiler) bracketed() expression {
	var items []expression
	switch {
	case c.accept("("):
		if c.accept(")") {
			return constant(&List{tuple: true})
		}
		inner := c.tuple(c.expression)
		c.expect(")")
		return inner
	case c.accept("["):
		c.commaSeparated("]", func() { items = append(items, c.expression()) })
		return func(s *scope) any { return &List{Items: evaluate(s, items)} }
	case c.accept("{"):
		c.commaSeparated("}", func() {
			items = append(items, c.expression())
			c.expect(":")
			items = append(items, c.expression())
		})
		return func(s *scope) any { return NewDict(evaluate(s, items)...) }
	}
	c.unexpected("a value")
	return nil
}

func (c *compiler) postfix(result expression, path string) expression {
	for {
		owner := defined(result)
		switch {
		case c.accept("."):
			name := c.name()
			path += "." + name
			missing := any(undefined(path))
			result = func(s *scope) any {
				if value, ok := attribute(owner(s), name); ok {
					return value
				}
				return missing
			}
		case c.accept("["):
			result = c.subscript(owner, path)
			path += "[...]"
		case c.accept("("):
			call := c.arguments(path, true)
			result = func(s *scope) any { return invoke(owner(s), call(s)) }
			path += "()"
		default:
			return result
		}
		c.nest()
	}
}

func (c *compiler) subscript(owner expression, path string) expression {
	bound := func() expression {
		if c.sees(":") || c.sees("]") {
			return constant(nil)
		}
		return c.expression()
	}
	start := bound()
	if c.accept("]") {
		return func(s *scope) any {
			from, key := owner(s), start(s)
			if value, ok := s.item(from, key); ok {
				return value
			}
			return undefined(path + "[" + s.repr(key) + "]")
		}
	}
	c.expect(":")
	stop, stride := bound(), constant(nil)
	if c.accept(":") {
		stride = bound()
	}
	c.expect("]")
	return func(s *scope) any { return s.slice(owner(s), start(s), stop(s), stride(s)) }
}
