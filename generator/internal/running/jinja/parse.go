package jinja

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// A statement appends to out, and says how control leaves it.
type statement func(s *scope, out *[]byte) flow

type flow int

const (
	onward flow = iota
	broke
	continued
	returned
)

// Parse reads a template. The name is used in errors, which are diag.Lists.
func Parse(name, source string) (template *Template, err error) {
	c := &compiler{at: diag.Pos{File: name, Line: 1}}
	defer (&run{at: &c.at}).catch(&err)
	if len(source) > maxSourceBytes {
		fail("the file is larger than %d MB", maxSourceBytes>>20)
	}
	c.segments = lex(source, &c.at)
	c.tokens = []token{{}}
	body, _ := c.block()
	return &Template{body: body, macros: c.macros}, nil
}

// compiler turns a file's segments into closures.
type compiler struct {
	segments   []segment // those that are still to be read
	tokens     []token   // the rest of the tag being read
	at         diag.Pos
	macros     []*Macro
	openMacros []*Macro // the macros and call blocks that enclose the tag being read
	nesting    int
	loops      int // that enclose the tag being read, within its macro
}

// nest counts one more level, and returns the count to go back to.
func (c *compiler) nest() int {
	if c.nesting++; c.nesting > maxNesting {
		fail("nested more than %d deep", maxNesting)
	}
	return c.nesting - 1
}

func (c *compiler) unnest(to int) { c.nesting = to }

// part is literal text, or a compiled tag.
type part struct {
	text string
	at   *diag.Pos
	run  statement
}

// block compiles up to one of the named tags, and returns which one it was.
// That tag's arguments are read next. With no names it compiles the whole file.
func (c *compiler) block(ends ...string) (statement, string) {
	c.endTag()
	opened := c.at
	var parts []part
	for len(c.segments) > 0 {
		next := c.segments[0]
		c.segments = c.segments[1:]
		if next.text != "" {
			parts = append(parts, part{text: next.text})
		}
		if next.tokens == nil {
			continue
		}
		c.tokens, c.at.Line = next.tokens, next.tokens[0].line
		name := c.name()
		if slices.Contains(ends, name) {
			return sequence(parts), name
		}
		at, depth := c.at, c.nest()
		parts = append(parts, part{at: &at, run: c.tag(name)})
		c.endTag()
		c.unnest(depth)
	}
	if len(ends) > 0 {
		c.at = opened
		fail("this block is never closed with %s", ends[len(ends)-1])
	}
	return sequence(parts), ""
}

func sequence(parts []part) statement {
	return func(s *scope, out *[]byte) flow {
		s.step(1 + len(parts))
		for i := range parts {
			part := &parts[i]
			if part.run == nil {
				s.write(out, part.text)
				continue
			}
			s.at = part.at
			if left := part.run(s, out); left != onward {
				return left
			}
		}
		return onward
	}
}

func (c *compiler) current() token { return c.tokens[0] }

// pop takes the current token, which must not be the end of the tag.
func (c *compiler) pop() token {
	taken := c.tokens[0]
	c.tokens = c.tokens[1:]
	return taken
}

func (c *compiler) sees(text string) bool { return c.current().is(text) }

func (c *compiler) seesPair(first, second string) bool {
	return c.sees(first) && c.tokens[1].is(second)
}

func (c *compiler) accept(text string) bool {
	if !c.sees(text) {
		return false
	}
	c.pop()
	return true
}

func (c *compiler) expect(text string) {
	if !c.accept(text) {
		c.unexpected("'" + text + "'")
	}
}

func (c *compiler) name() string {
	if c.current().kind != nameToken {
		c.unexpected("a name")
	}
	return c.pop().text
}

func (c *compiler) endTag() {
	if c.current().kind != endOfTag {
		c.unexpected("the end of the tag")
	}
}

func (c *compiler) unexpected(wanted string) {
	found := c.current()
	c.at.Line = found.line
	switch found.kind {
	case endOfTag:
		fail("expected %s before the end of the tag", wanted)
	case stringToken:
		fail("expected %s, not a string", wanted)
	default:
		fail("expected %s, not '%s'", wanted, found.text)
	}
}

// commaSeparated reads items up to closer, allowing a trailing comma.
func (c *compiler) commaSeparated(closer string, item func()) {
	for !c.accept(closer) {
		item()
		if !c.sees(closer) {
			c.expect(",")
		}
	}
}
