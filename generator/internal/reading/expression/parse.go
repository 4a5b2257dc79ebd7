package expression

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

const (
	maxBytes = 20_000
	// maxDepth is how deep operations may nest. Each level is a macro call inside
	// another, and dbt's Jinja parses those by recursion.
	maxDepth = 24
	// maxBrackets leaves room for the brackets of the canonical text.
	maxBrackets = 2 * maxDepth

	splitHint = "move a part of it into a computed field of its own"
)

// Parse reads and type-checks an expression.
func Parse(text string, scope Scope) (*Node, *Error) {
	tree, err := read(text, scope)
	if err != nil {
		return nil, err
	}
	if err := check(tree, scope); err != nil {
		return nil, err
	}
	return tree, nil
}

// Names returns the names that text uses, before their types are known. It is nil
// if the text does not parse.
func Names(text string) []string {
	tree, err := read(text, Scope{})
	if err != nil {
		return nil
	}
	return tree.Names()
}

func refuse(offset int, hint, format string, args ...any) *Error {
	return &Error{Offset: offset, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// read gives the tree of a text, in which only literals have types.
func read(text string, scope Scope) (*Node, *Error) {
	switch {
	case strings.TrimSpace(text) == "":
		return nil, refuse(0, "write one such as qty * price", "the expression is empty")
	case len(text) > maxBytes:
		return nil, refuse(0, "put a long list of values into a lookup", "the expression is longer than %d bytes", maxBytes)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return nil, refuse(0, "", "the expression has a NUL character or is not UTF-8")
	}
	words, problem := scan(text)
	if problem != nil {
		return nil, problem
	}
	parsed, err := grammar().ParseString("", text)
	if err != nil {
		offset := 0
		if located, ok := errors.AsType[participle.Error](err); ok {
			offset = located.Position().Offset
		}
		return nil, syntaxError(words, offset)
	}
	b := builder{zone: scope.Zone}
	tree := b.disjunction(parsed)
	if b.err != nil {
		return nil, b.err
	}
	if deepest := tree.below(maxDepth); deepest != nil {
		return nil, tooDeep(deepest.Offset)
	}
	return tree, nil
}

func tooDeep(offset int) *Error {
	return refuse(offset, splitHint, "the expression has more than %d operations inside one another", maxDepth)
}

// below returns an operation that lies under that many others, or nil.
func (n *Node) below(levels int) *Node {
	if levels == 0 && len(n.Args) > 0 {
		return n
	}
	for _, arg := range n.Args {
		if found := arg.below(levels - 1); found != nil {
			return found
		}
	}
	return nil
}

// scan splits a text into tokens, the last of which is the end. It refuses
// brackets so deep that the parser should not follow.
func scan(text string) ([]lexer.Token, *Error) {
	words, err := grammar().Lex("", strings.NewReader(text))
	if err != nil {
		return nil, refuse(0, "", "%v", err)
	}
	depth := 0
	for _, token := range words {
		switch token.Value {
		case "(", "case":
			depth++
		case ")", "end":
			depth--
		}
		if depth > maxBrackets {
			return nil, tooDeep(token.Pos.Offset)
		}
	}
	return words, nil
}
