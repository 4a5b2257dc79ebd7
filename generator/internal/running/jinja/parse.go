package jinja

import (
	"errors"
	"strings"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"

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
	settings := config.New()
	stream := tokens.LexAll(c.prepare(source), settings)
	c.document = parser.NewParser(name, stream, settings, nil, c)
	parsed, err := c.document.Parse()
	c.check(err)
	return &Template{body: sequence(parsed.Nodes), macros: c.macros}, nil
}

// compiler turns gonja's tokens into closures, which keep none of them alive.
type compiler struct {
	document *parser.Parser
	args     *parser.Parser // the rest of the tag being read
	at       diag.Pos
	literals []string
	macros   []*Macro
	// openMacros are the macros and call blocks that enclose the tag being read.
	openMacros []*Macro
	nesting    int
	loops      int // that enclose the tag being read, within its macro
}

// check reports an error of gonja's lexer or parser.
func (c *compiler) check(err error) {
	if stream := c.document.Stream(); stream.IsError() {
		if err == nil {
			c.at.Line = 0
		}
		fail("%s", stream.Current().Val)
	}
	var syntax *parser.SyntaxError
	if errors.As(err, &syntax) {
		fail("%s", syntax.Message)
	} else if err != nil {
		fail("%w", err)
	}
}

// tag is a compiled tag in the shape that gonja's tree holds.
type tag struct {
	at  *diag.Pos
	run statement
}

func (t tag) Position() *tokens.Token { return &tokens.Token{Line: t.at.Line} }
func (t tag) String() string          { return t.at.String() }

// Get gives gonja the parser of a tag.
func (c *compiler) Get(name string) (parser.ControlStructureParser, bool) {
	c.moveTo(c.document.Current())
	return func(_, args *parser.Parser) (nodes.ControlStructure, error) {
		at := c.at
		c.args = args
		defer c.unnest(c.nest())
		compiled := c.tag(name)
		c.endTag()
		return tag{&at, compiled}, nil
	}, true
}

func (c *compiler) moveTo(token *tokens.Token) {
	if token.Line > 0 {
		c.at.Line = token.Line
	}
}

// nest counts one more level, and returns the count to go back to.
func (c *compiler) nest() int {
	if c.nesting++; c.nesting > maxNesting {
		fail("nested more than %d deep", maxNesting)
	}
	return c.nesting - 1
}

func (c *compiler) unnest(to int) { c.nesting = to }

// block compiles up to one of the named tags, and returns which one it was.
// That tag's arguments are read next.
func (c *compiler) block(ends ...string) (statement, string) {
	c.endTag()
	opened := c.at
	wrapper, args, err := c.document.WrapUntil(ends...)
	if err != nil && c.document.Stream().EOF() {
		c.at = opened
		fail("this block is never closed with %s", ends[len(ends)-1])
	}
	c.check(err)
	c.args = args
	return sequence(wrapper.Nodes), wrapper.EndTag
}

func sequence(parsed []nodes.Node) statement {
	type part struct {
		text string
		tag
	}
	var parts []part
	for _, node := range parsed {
		switch node := node.(type) {
		case *nodes.Data:
			text := node.Data.Val
			if node.Trim.Left {
				text = strings.TrimLeftFunc(text, isSpace)
			}
			if node.Trim.Right {
				text = strings.TrimRightFunc(text, isSpace)
			}
			if text != "" {
				parts = append(parts, part{text: text})
			}
		case *nodes.ControlStructureBlock:
			parts = append(parts, part{tag: node.ControlStructure.(tag)})
		}
	}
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

// Tokens are matched by their text: the lexer types a keyword by what follows it.

func spelled(token *tokens.Token, text string) bool {
	return token != nil && token.Val == text && token.Type != tokens.String
}

func (c *compiler) sees(text string) bool { return spelled(c.args.Current(), text) }

func (c *compiler) seesPair(first, second string) bool {
	return c.sees(first) && spelled(c.args.Peek(), second)
}

func (c *compiler) accept(text string) bool {
	if !c.sees(text) {
		return false
	}
	c.args.Consume()
	return true
}

func (c *compiler) expect(text string) {
	if !c.accept(text) {
		c.unexpected("'" + text + "'")
	}
}

func (c *compiler) name() string {
	if c.args.Current(tokens.Name) == nil {
		c.unexpected("a name")
	}
	return c.args.Pop().Val
}

func (c *compiler) endTag() {
	if !c.args.End() {
		c.unexpected("the end of the tag")
	}
}

func (c *compiler) unexpected(wanted string) {
	token := c.args.Current()
	c.moveTo(token)
	switch token.Type {
	case tokens.EOF:
		fail("expected %s before the end of the tag", wanted)
	case tokens.String:
		fail("expected %s, not a string", wanted)
	default:
		fail("expected %s, not '%s'", wanted, token.Val)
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
