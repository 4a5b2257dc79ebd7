package generate

import "strings"

// reservedWords are the names that some supported warehouse refuses, or reads
// as something other than a column, unless they are quoted. sqlfluff adds "data" and "line".
var reservedWords = wordSet(`
	account all alter analyse analyze and anti any array as asc asof assert_rows_modified asymmetric at
	authorization between binary both by case cast check collate collation column columns concurrently connect
	connection constraint contains create cross cube current current_catalog current_date current_datetime
	current_role current_schema current_time current_timestamp current_user data database day default deferrable define
	delete desc describe distinct do drop else end enum escape except exclude exists extract false fetch filter
	following for foreign freeze from full glob grant graph_table group grouping groups gscluster hash having hour if
	ignore ilike in increment initially inner insert intersect interval into is isnull issue join lambda lateral
	leading left like limit line localtime localtimestamp lookup map match_condition match_recognize merge minus minute
	month natural new no not notnull null nulls of offset on only or order organization outer over overlaps partition
	pivot pivot_longer pivot_wider placing positional preceding primary proto qualify range recursive references
	regexp respect returning revoke right rlike rollup row rows sample schema second select semi session_user set
	show similar some start struct summarize symmetric system_user table tablesample then time to top trailing treat
	trigger true try_cast unbounded union unique unknown unnest unpack unpivot update user using values variadic
	verbose view when whenever where window with within year
`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for _, word := range strings.Fields(words) {
		set[word] = true
	}
	return set
}
