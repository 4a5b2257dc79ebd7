package generate

import (
	"strings"
	"testing"
)

func TestReflow(t *testing.T) {
	long := strings.Repeat("x", 60)
	for _, c := range []struct{ name, sql, want string }{
		{"a lone item", "    select\n        id\n    from t", "    select id\n    from t"},
		{"two items", "select\n    id,\n    n\nfrom t", ""},
		{"a short call", "{{ tidemark_text('a') }}", ""},
		{"a long call", "  or {{ tidemark_text('" + long + "') }} as t", "  or {{ tidemark_text(\n      '" + long + "'\n  ) }} as t"},
		{
			"commas and brackets in text",
			`{{ tidemark_a("it's, )", ['b', 'c'], tidemark_d('` + long + `, (', 1)) }}`,
			"{{ tidemark_a(\n    \"it's, )\",\n    ['b', 'c'],\n    tidemark_d(\n        '" + long + ", (', 1\n    )\n) }}",
		},
		{"more than one call", "{{ tidemark_a('" + long + "') ~ tidemark_b(1) }}", ""},
		{"a long literal", "where name in ('" + long + ", " + long + "')", ""},
	} {
		want := c.want
		if want == "" {
			want = c.sql
		}
		if got := reflow(c.sql); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, want)
		}
	}
}
