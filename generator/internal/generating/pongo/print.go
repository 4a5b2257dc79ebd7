package pongo

import (
	"strings"

	"github.com/flosch/pongo2/v6"
)

func init() { mustRegister(pongo2.RegisterTag("print", parsePrint)) }

// printTag stands for << >>. Unlike pongo2's {{ }} it never escapes HTML, refuses
// nil, and indents a value of several lines like the line that it is on.
type printTag struct {
	at      *pongo2.Token
	newline string // with the margin
	value   pongo2.IEvaluator
}

func parsePrint(_ *pongo2.Parser, start *pongo2.Token, arguments *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	margin := arguments.MatchType(pongo2.TokenString)
	if margin == nil || arguments.Match(pongo2.TokenSymbol, ",") == nil {
		return nil, arguments.Error("print is written as << value >>", start)
	}
	value, err := arguments.ParseExpression()
	if err == nil && arguments.Remaining() > 0 {
		err = arguments.Error("expected >>", nil)
	}
	return printTag{start, "\n" + margin.Val, value}, err
}

func (p printTag) Execute(ctx *pongo2.ExecutionContext, out pongo2.TemplateWriter) *pongo2.Error {
	value, failure := p.value.Evaluate(ctx)
	if failure != nil {
		return failure
	}
	if value.IsNil() {
		return ctx.Error("the value to print is nil", p.at)
	}
	indented := strings.ReplaceAll(value.String(), "\n", p.newline)
	if _, err := out.WriteString(strings.ReplaceAll(indented, p.newline+"\n", "\n\n")); err != nil {
		return ctx.OrigError(err, p.at)
	}
	return nil
}
