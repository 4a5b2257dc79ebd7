package expression

import (
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// The grammar, from the operator that binds least to the one that binds most.
// Each choice is settled by its first token, so parsing takes linear time.

type disjunction struct {
	Terms []*conjunction `parser:"@@ ('or' @@)*"`
}

type conjunction struct {
	Terms []*negation `parser:"@@ ('and' @@)*"`
}

type negation struct {
	Pos     lexer.Position
	Nots    []string `parser:"@'not'*"`
	Subject *chain   `parser:"@@"`
	Test    *test    `parser:"@@?"`
}

type test struct {
	Pos        lexer.Position
	Comparison string         `parser:"  @('=' | '!=' | '<>' | '<' | '<=' | '>' | '>=')"`
	Other      *chain         `parser:"  @@"`
	Is         bool           `parser:"| @'is'"`
	IsNot      bool           `parser:"  @'not'? 'null'"`
	Not        bool           `parser:"| @'not'?"`
	List       []*disjunction `parser:"  ( 'in' '(' @@ (',' @@)* ')'"`
	Bounds     []*chain       `parser:"  | 'between' @@ 'and' @@ )"`
}

// chain is operands joined by ||.
type chain struct {
	Terms []*sum `parser:"@@ ('||' @@)*"`
}

type sum struct {
	First *product   `parser:"@@"`
	Rest  []*summand `parser:"@@*"`
}

type summand struct {
	Pos      lexer.Position
	Operator string   `parser:"@('+' | '-')"`
	Operand  *product `parser:"@@"`
}

type product struct {
	First *signed   `parser:"@@"`
	Rest  []*factor `parser:"@@*"`
}

type factor struct {
	Pos      lexer.Position
	Operator string  `parser:"@('*' | '/')"`
	Operand  *signed `parser:"@@"`
}

type signed struct {
	Pos     lexer.Position
	Minuses []string `parser:"@'-'*"`
	Operand *operand `parser:"@@"`
}

type operand struct {
	Pos      lexer.Position
	Number   string       `parser:"  @Number"`
	Text     string       `parser:"| @Text"`
	Constant string       `parser:"| @('true' | 'false' | 'null')"`
	Quoted   string       `parser:"| @Quoted"`
	Group    *disjunction `parser:"| '(' @@ ')'"`
	Case     *choice      `parser:"| @@"`
	Word     *word        `parser:"| @@"`
}

type choice struct {
	Subject  *disjunction `parser:"'case' @@?"`
	Branches []*branch    `parser:"@@+"`
	Else     *disjunction `parser:"('else' @@)? 'end'"`
}

type branch struct {
	When *disjunction `parser:"'when' @@"`
	Then *disjunction `parser:"'then' @@"`
}

// word is a name, a call, or a literal such as date '2026-05-01'.
type word struct {
	Name   string         `parser:"@Name"`
	Text   string         `parser:"( @Text"`
	IsCall bool           `parser:"| @'('"`
	Args   []*disjunction `parser:"  (@@ (',' @@)*)?"`
	From   *disjunction   `parser:"  ('from' @@)? ')' )?"`
}

// Whatever no rule takes is Other, so lexing never fails.
var tokenRules = []lexer.SimpleRule{
	{Name: "space", Pattern: `[\s\p{Zs}]+`},
	{Name: "Number", Pattern: `\.?[0-9][\p{L}0-9_.]*`},
	{Name: "Text", Pattern: `'(?:[^']|'')*'`},
	{Name: "Quoted", Pattern: `"(?:[^"]|"")*"`},
	{Name: "Name", Pattern: `[\p{L}_][\p{L}\p{M}\p{N}_]*`},
	{Name: "Other", Pattern: `<=|>=|<>|!=|\|\||==|&&|::|--|/\*|(?s:.)`},
}

var keywords = []string{
	"and", "between", "case", "else", "end", "false", "from", "in", "is", "not", "null", "or", "then", "true", "when",
}

// Building the parser takes a millisecond, which a contract with no expression
// does not have to pay.
var grammar = sync.OnceValue(func() *participle.Parser[disjunction] {
	tokens := lexer.MustSimple(tokenRules)
	// A keyword is lexed as a Name and then marked, so that `order` and `orígenes` are not read as `or`.
	markKeyword := func(token lexer.Token) (lexer.Token, error) {
		if lower := strings.ToLower(token.Value); slices.Contains(keywords, lower) {
			token.Type, token.Value = tokens.Symbols()["Other"], lower
		}
		return token, nil
	}
	return participle.MustBuild[disjunction](participle.Lexer(tokens), participle.Map(markKeyword, "Name"), participle.UseLookahead(0))
})
