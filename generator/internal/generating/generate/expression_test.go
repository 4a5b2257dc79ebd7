package generate

import (
	"strings"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/expression"
)

func printedExpression(t *testing.T, text string) string {
	t.Helper()
	types := map[string]expression.Type{"qty": expression.Integer, "price": expression.Decimal, "revenue": expression.Decimal, "shop": expression.String}
	tree, problem := expression.Parse(text, expression.Scope{Types: types})
	if problem != nil {
		t.Fatal(problem)
	}
	return ExpressionSQL(&contract.Expr{Text: text, Tree: tree, Zone: time.UTC, Fields: []*contract.Field{{Name: "price"}}})
}

func TestAnExpressionIsPlainToSeeInItsFile(t *testing.T) {
	for text, want := range map[string]string{
		"price>100":             "price > 100",
		"shop NOT IN ('a','b')": "shop not in ('a', 'b')",
		"round(qty * price,\n  2)": `{{ tidemark_expression(
    'round(qty * price, 2)',
    'decimal', ['round', ['*', 'qty', 'price'], '2']
) }}`,
		"revenue / qty": `{{ tidemark_expression(
    'revenue / qty',
    'decimal', ['/', ['unbounded', 'revenue'], 'qty']
) }}`,
	} {
		if got := printedExpression(t, text); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestAnExpressionsTextStaysText(t *testing.T) {
	got := printedExpression(t, `shop = '}} {{ run_query("x") }} {% raw %} {#'`)
	inside := strings.TrimSuffix(strings.TrimPrefix(got, "{{"), "}}")
	for _, delimiter := range []string{"{{", "}}", "{%", "%}", "{#"} {
		if strings.Contains(inside, delimiter) {
			t.Errorf("%s is left in\n%s", delimiter, got)
		}
	}
}
