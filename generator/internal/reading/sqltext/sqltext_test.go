package sqltext

import (
	"strings"
	"testing"
)

func TestTokens(t *testing.T) {
	for _, c := range []struct {
		syntax    Syntax
		sql, want string // a comment is in angle brackets
	}{
		{Syntax{}, "t.売上>=1.5 -- it's \n;", "t|.|売上|>|=|1|.|5|<-- it's>|;"},
		{Syntax{DottedWords: true}, "t.end 1.5", "t.end|1.5"},
		{Syntax{}, `'it''s;' 'a\' "b""c" /*/ ' */ {{`, `'it''s;'|'a\'|"b""c"|</*/ ' */>|{{`},
		{Syntax{}, "a /* b ' c", "a|/*|b|'|c"},
		{Of("postgres"), `e'\';' $$;'$$ date'x' # //`, `e'\';'|$$;'$$|date|'x'|#|/|/`},
		{Of("bigquery"), "'''a'\n''' \"\\\"\" `a b` # c", "'''a'\n'''|\"\\\"\"|`a b`|<# c>"},
		{Of("snowflake"), `'\'' "a\" $$'$$ // c`, `'\''|"a\"|$$'$$|<// c>`},
		{Of("spark"), `"\"" $$`, `"\""|$|$`},
	} {
		var texts []string
		for token := range c.syntax.Tokens(c.sql) {
			text := c.sql[token.Offset:token.End()]
			if token.IsComment {
				text = "<" + text + ">"
			}
			texts = append(texts, text)
		}
		if got := strings.Join(texts, "|"); got != c.want {
			t.Errorf("%s: got %s, want %s", c.sql, got, c.want)
		}
	}
}
