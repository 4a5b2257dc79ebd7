package mention

import (
	"strings"
	"testing"
)

func TestOnlyJinjaCodeMentionsAMacro(t *testing.T) {
	// Each mention is followed by the sign of its kind.
	for _, want := range []string{
		`{{ tidemark_a<call>(var('tidemark_a'), tags=['tidemark_history']) }} tidemark_udf(x)`,
		`{% macro duckdb__tidemark_a<definition>() %}{{ adapter.dispatch('tidemark_b<call>')() }}{% endmacro %}`,
		`{{ f({'a': {'b': '}}'}}, tidemark_a<value>, shop.tidemark_b<value>()) }} it's tidemark_c()`,
		`{% do config(post_hook="{{ f(\"x\") ~ tidemark_a<call>('tidemark_b') }} tidemark_c()") %}`,
		`on-run-end: '{{ f(''x'') }}{{ tidemark_a<call> (results) }}'`,
		`{# {{ tidemark_a() }} #}{% raw %}{{ tidemark_b() }}{% endraw %}{{ my_tidemark_c() }}{{ tidemark_d<call>(`,
	} {
		signs := map[Kind]string{Value: "<value>", Call: "<call>", Definition: "<definition>"}
		text := strings.NewReplacer("<value>", "", "<call>", "", "<definition>", "").Replace(want)
		got, at := "", 0
		for _, m := range All(text) {
			got, at = got+text[at:m.Offset]+m.Name+signs[m.Kind], m.Offset+len(m.Name)
		}
		if got += text[at:]; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
