//go:build cgo

package embedded

import (
	"fmt"
	"strings"
	"testing"
)

func TestAReusedQueryAnswersAsItsTextDoes(t *testing.T) {
	db, err := openDatabase(false)
	if err != nil {
		t.Fatal(err)
	}
	defer db.close()
	for query, isReused := range map[string]bool{
		"select date '2026-05-0N' as a, 2057N - 1 as b, '{\"it''s\": N}' as c, timestamptz '2026-05-0N 00:00:00+00' as d": true,
		"select date '2026-05-01' < '2026-05-0N' as a, typeof(2057N) as b, -2057N as c":                                   true,
		"select date '2026-05-0N', 2057N, '2026-05-0N'":                                                                   true,
		"select a + 2057N as b from (select 1 as a) group by a + 2057N -- it's a comment":                                 true,
		"select list_transform([1], lambda x: x + 2057N)::varchar as a /* , '2026-05-01' */":                              true,
		"select 1 as \"it's, 20576\", 2057N as b":                                                                         true,
		"select 1 as '2026-05-0N'":                       false,
		"select $$, 2057N $$ as a":                       false,
		"select e'\\', 2057N' as a":                      false,
		"select 1 as a /* /* */ ' */, ', 2057N' as b":    false,
		"select {'a': 1, '2026-05-0N': 2}::varchar as a": false,
		"select date '2026-13-0N' as a":                  false,
		"select missing, 2057N":                          false,
	} {
		var ran [2]string
		for i := range ran {
			text := "-- " + strings.Repeat(".", minReusedBytes) + "\n" + strings.ReplaceAll(query, "N", fmt.Sprint(i+1))
			var got string
			_ = db.withQuery(t.Context(), text, func(query string) error {
				rows, err := db.query(t.Context(), capped(query))
				got, ran[i] = fmt.Sprint(rows, err), query
				return err
			})
			if want := fmt.Sprint(db.query(t.Context(), capped(text))); got != want {
				t.Errorf("%s\n got %s\nwant %s", query, got, want)
			}
		}
		first, _, _ := strings.Cut(ran[0], "(")
		if reused := strings.HasPrefix(first, "from ") && strings.HasPrefix(ran[1], first+"("); reused != isReused {
			t.Errorf("%s: reused is %t", query, reused)
		}
	}
}
