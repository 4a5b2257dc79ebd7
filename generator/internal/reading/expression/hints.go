package expression

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

const (
	ownSQLHint    = "for SQL that expressions lack, write a model of kind: sql"
	castHint      = "declare the field with the type that you need; an integer becomes a decimal where it meets one, and || takes integers and dates"
	aggregateHint = "declare a measure such as {name: revenue, agg: sum, field: amount}; a later measure's expr can use its name"
	likeHint      = "to test a prefix, write substr(name, 1, 3) = 'abc'"
	clockHint     = "a result must not depend on when it is built; use a field, or a literal such as date '2026-05-01'"
	weekdayHint   = "warehouses number the days differently; day_of_week(x) is 1 on Monday and 7 on Sunday"
	caseHint      = "write case when condition then a else b end"
	dateMathHint  = "dates and times can be compared and taken apart, but not moved or subtracted; " + ownSQLHint
)

// lacking has the SQL that people are likely to try and that expressions do not
// have. A word is a function, a keyword or a symbol.
var lacking = []struct{ words, what, hint string }{
	{"sum count avg min max count_distinct countif count_if any_value median distinct", "aggregates", aggregateHint},
	{"cast try_cast safe_cast convert :: to_char to_date to_number", "casts", castHint},
	{"like ilike rlike similar regexp regexp_like regexp_contains starts_with ~", "pattern matching", likeHint},
	{"select exists", "subqueries", "to use another table, declare it under lookups"},
	{"over row_number rank lag lead", "window functions", "a running model takes a window such as 7d; " + ownSQLHint},
	{"now current_date current_timestamp today getdate random rand", "clock or random numbers", clockHint},
	{"interval dateadd date_add date_sub datediff date_diff timestamp_diff", "date arithmetic", dateMathHint},
	{"dow dayofweek weekday", "dow or dayofweek", weekdayHint},
	{"if iff iif decode", "if()", caseHint},
	{"ifnull nvl isnull", "ifnull() or nvl()", "write coalesce(a, b)"},
	{"concat concat_ws", "concat()", "write a || b"},
	{"safe_divide div0 try_divide", "special division", "write a / b, which is null when b is 0"},
	{"% mod", "remainder", ownSQLHint},
	{"-- /* #", "comments", "put a YAML comment outside the expression"},
	{"{", "Jinja", "an expression is the same in every run, so it cannot use a var or a macro"},
	{"==", "==", "write ="},
	{"&& &", "&&", "write and"},
	{"!", "!", "write not"},
	{"` [", "backticks or square brackets", `put a name in double quotes, as in "unit price"`},
	{".", "dotted names", "declare the nested or looked-up value as a field, and use that field's name"},
}

// lacks returns the error for a word of lacking, or nil.
func lacks(word string, offset int) *Error {
	for _, entry := range lacking {
		if slices.Contains(strings.Fields(entry.words), strings.ToLower(word)) {
			return refuse(offset, entry.hint, "expressions have no %s", entry.what)
		}
	}
	return nil
}

// syntaxError explains why the parser stopped at the token at offset.
func syntaxError(words []lexer.Token, offset int) *Error {
	at := slices.IndexFunc(words, func(t lexer.Token) bool { return t.Pos.Offset >= offset || t.EOF() })
	token := words[at]
	// The parser gets past `cast(x` and `(select`, so the cause can lie further back.
	for i, earlier := range words[:at+1] {
		isNear := i == at || i == at-1 && !token.EOF() && !slices.Contains(keywords, token.Value)
		isCall := !earlier.EOF() && words[i+1].Value == "("
		isLiteral := !earlier.EOF() && strings.HasPrefix(words[i+1].Value, "'")
		if err := lacks(earlier.Value, earlier.Pos.Offset); err != nil && (isNear || isCall || isLiteral) {
			return err
		}
	}
	count := func(value string) (n int) {
		for _, t := range words {
			if t.Value == value {
				n++
			}
		}
		return n
	}
	hint := ""
	switch {
	case token.Value == "'" || token.Value == `"`:
		return refuse(offset, "a quote inside quotes is written twice, as in 'it''s'", "this quote is never closed")
	case count("(") > count(")"):
		hint = "a ( has no )"
	case count("(") < count(")"):
		hint = "a ) has no ("
	case count("case") > count("end"):
		hint = "a case has no end"
	case at > 0 && (words[at-1].Value == "is" || at > 1 && words[at-2].Value == "is"):
		hint = "is takes only null or not null; compare other values with ="
	case slices.Contains([]string{"=", "!=", "<>", "<", "<=", ">", ">="}, token.Value):
		hint = "a comparison has two sides; join several with and, or write x between a and b"
	case slices.Contains(keywords, token.Value):
		hint = `if this is a name, put it in double quotes: "` + token.Value + `"`
	}
	if token.EOF() {
		return refuse(offset, hint, "the expression ends too early")
	}
	return refuse(offset, hint, "%q is not expected here", token.Value)
}
