package golden

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTidyIndentsByStructure(t *testing.T) {
	const ragged = "\nwith a as (select  \n left(x, 1),\n\n\n\n  -- it's a note\ncase\nwhen (select 1) = f(\nx\n)\nthen 1\n        end\nas y\n  from t)\n   select * from a\nwhere b\nand c -- last"
	const want = `with a as (
    select
        left(x, 1),

        -- it's a note
        case
            when (select 1) = f(
                x
            )
                then 1
        end
            as y
    from t
)
select * from a
where b
    and c -- last
;
`
	if diff := cmp.Diff(want, tidy(ragged, false)); diff != "" {
		t.Error(diff)
	}
}

func TestTidyLeavesLiteralsAlone(t *testing.T) {
	for literals, backslashEscapes := range map[string]bool{`'\' (select ` + "\n\n\n" + `  a) '`: true, `'\', ' (select ` + "\n\n\n" + `  a) '`: false} {
		if got, want := tidy("select "+literals, backslashEscapes), "select "+literals+";\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzTidyChangesOnlySpace(f *testing.F) {
	f.Add("with a as (select 'x\\'\n) /* ( */ end ) case (", true)
	f.Fuzz(func(t *testing.T, sql string, backslashEscapes bool) {
		squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
		if got := tidy(sql, backslashEscapes); squeeze(got) != squeeze(sql)+";" {
			t.Errorf("%q became %q", sql, got)
		}
	})
}
