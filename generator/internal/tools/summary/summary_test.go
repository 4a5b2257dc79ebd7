package summary

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/breaking"
)

const orders = `name: orders
version: 1
owners: {consumer: finance}
source: {name: shop, table: orders}
grain: {key: [id]}
time: {event: ordered_at, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: first}
fields:
  - {name: id, type: string}
  - {name: ordered_at, type: timestamp}
  - {name: shop, type: string}
  - {name: amount, type: integer, unit: JPY}
models:
  - {name: sales, kind: daily, by: [shop], measures: [{name: total, agg: sum, field: amount}]}
  - {name: latest, kind: current}
`

const may = `format: 1
contract: orders
rows:
  - {id: a, ordered_at: 2026-05-01 10:00, shop: north, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, ordered_at: 2026-05-01 11:00, shop: north, amount: 2, loaded_at: 2026-05-01 11:01}
  - {id: b, ordered_at: 2026-05-01 11:00, shop: north, amount: 4, loaded_at: 2026-05-01 12:00}
runs: [2026-05-02 02:00]
`

func write(t *testing.T, contractText, scenarioText string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"dbt_project.yml": "name: shop", "contracts/orders.yml": contractText, "fixtures/scenarios/may.yml": scenarioText} {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// summarise edits the orders contract by pairs of old and new text.
func summarise(t *testing.T, scenarioText string, edits ...string) (*breaking.Report, string) {
	t.Helper()
	p, err := project.Load(write(t, strings.NewReplacer(edits...).Replace(orders), scenarioText))
	if err != nil {
		t.Fatal(err)
	}
	report, err := breaking.Against(t.Context(), p, breaking.Options{Against: write(t, orders, scenarioText)})
	if err != nil {
		t.Fatal(err)
	}
	markdown, err := Markdown(report)
	if err != nil {
		t.Fatal(err)
	}
	return report, markdown
}

func TestWhichNumbersChange(t *testing.T) {
	const north = `2026-05-01 shop="north"`
	for name, test := range map[string]struct {
		edits []string
		want  []difference
	}{
		"a unit":           {[]string{"JPY", "USD"}, nil},
		"a renamed column": {[]string{"name: shop, type: string", "name: store, type: string, column: shop", "by: [shop]", "by: [store]"}, nil},
		"a measure":        {[]string{"agg: sum", "agg: max"}, []difference{{"may", "sales", north, "total", "3", "2"}}},
		"the winner": {[]string{"keep: first", "keep: latest"}, []difference{
			{"may", "sales", north, "total", "3", "5"},
			{"may", "latest", `id="b"`, "amount", "2", "4"},
			{"may", "latest", `id="b"`, "loaded_at", "2026-05-01T02:01:00Z", "2026-05-01T03:00:00Z"},
		}},
		"a limit that only a duplicate breaks": {[]string{"unit: JPY", "unit: JPY, max: 3"}, []difference{
			{"may", "orders_audit", "all dates", "duplicate_rows", "1", "0"},
			{"may", "orders_audit", "all dates", "quarantined_rows", "0", "1"},
		}},
		"a computed group": {
			[]string{"models:", "computed: [{name: code, expr: upper(shop)}]\nmodels:", "by: [shop]", "by: [code]"},
			[]difference{{"may", "sales", `2026-05-01 code="NORTH"`, "total", "no row", "3"}, {"may", "sales", north, "total", "3", "no row"}},
		},
		"a filter": {[]string{"by: [shop]", "by: [shop], where: {shop: [south]}"}, []difference{{"may", "sales", north, "total", "3", "no row"}}},
	} {
		report, markdown := summarise(t, may, test.edits...)
		if diff := cmp.Diff(test.want, differences(report.Contracts[0]), cmp.AllowUnexported(difference{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if saysNone := strings.Contains(markdown, "No number changes"); saysNone != (test.want == nil) {
			t.Errorf("%s:\n%s", name, markdown)
		}
	}
}

func TestTheSummaryHasChangesNumbersAndSQL(t *testing.T) {
	_, markdown := summarise(t, may, "agg: sum", "agg: max")
	for _, want := range []string{
		"**Some changes do not meet their contract's terms.**",
		"- `models.sales.measures.total.agg` changes from sum to max: **changes meaning; affects finance** (`measure-redefined`, `contracts/orders.yml:14:69`)",
		"| `may` | `sales` | `2026-05-01 shop=\"north\"` | `total` | `3` | `2` |",
		"**By itself:**\n\n- sales is rebuilt from stored tables\n",
		"**Left to you:** nothing.",
		"+++ b/models/tidemark/orders/sales.sql",
	} {
		if !strings.Contains(markdown, want) {
			t.Errorf("%q is not in:\n%s", want, markdown)
		}
	}
	if _, same := summarise(t, may); !strings.Contains(same, "No contract changes.") || !strings.Contains(same, "No generated SQL changes.") {
		t.Error(same)
	}
}

// render is a Markdown implementation that lets raw HTML through.
func render(t *testing.T, markdown string) string {
	t.Helper()
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

var (
	codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	markup      = regexp.MustCompile(`<(a|b|em|del|img|h1|ol|blockquote)\b|[@#]\w|:\w+:|www\.`)
)

func TestAContractsTextStaysText(t *testing.T) {
	for _, text := range []string{
		"<b>bold</b> <img src=x>", "*a* _b_ ~~c~~", "[a](https://example.com) www.example.com", "@team #12 :tada:",
		"` <b> `` <b> ``` <b>", "a | <b> \\| <b>", "a\n# b\n```\n<b>", `" <b> \" <b>`, "</details><b>", "1. a", "<b>\\",
	} {
		value := strconv.Quote(text)
		_, markdown := summarise(t, strings.ReplaceAll(may, "north", value),
			"finance", value, "JPY", value, "name: shop, type: string", "name: shop, type: string, values: [x, "+value+"]", "agg: sum", "agg: max")
		page := render(t, markdown)
		if found := markup.FindString(codeElement.ReplaceAllString(page, "")); found != "" {
			t.Errorf("%s gave %s:\n%s", value, found, page)
		}
		if cells := strings.Count(page, "<td"); cells != 6 || strings.Count(page, "<details>") != strings.Count(page, "</details>") {
			t.Errorf("%s broke the page's structure:\n%s", value, page)
		}
	}
}

func FuzzProse(f *testing.F) {
	f.Add("a `<b>` \"x <b>\" @y, z.")
	f.Add("`a` b`: `` <b>")
	f.Fuzz(func(t *testing.T, text string) {
		page := render(t, "- The "+prose(text)+" end")
		if found := markup.FindString(codeElement.ReplaceAllString(page, "")); found != "" {
			t.Errorf("%q gave %s:\n%s", text, found, page)
		}
	})
}

func TestALongSummaryFitsInAComment(t *testing.T) {
	var fields strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&fields, "  - {name: extra_%d, type: string}\n", i)
	}
	_, markdown := summarise(t, may, "models:\n", fields.String()+"models:\n", "JPY", "USD")
	if len(markdown) > 65_536 || !strings.Contains(markdown, "Left out for length") || !strings.Contains(markdown, "unit-changed") {
		t.Errorf("%d bytes, ending in %s", len(markdown), markdown[len(markdown)-200:])
	}
}
