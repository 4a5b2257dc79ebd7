package expression

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func testScope(t testing.TB) Scope {
	t.Helper()
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	return Scope{Zone: zone, Types: map[string]Type{
		"qty": Integer, "price": Decimal, "score": Float, "name": String, "paid": Boolean, "_day": Date, "ts": Timestamp,
		"payload": "json", "unit price": Decimal, "金額": Integer, "orígenes": String, "date": Date, "end": Date, "count": Integer,
	}}
}

// Fingerprints hold the canonical texts, so none of these may ever change.
var accepted = []struct {
	text, canonical string
	want            Type
}{
	{"qty + 1 - 2 * qty", `(("qty" + 1) - (2 * "qty"))`, Integer},
	{"qty / 2 * price", `(("qty" / 2) * "price")`, Decimal},
	{"-qty - -1", `(-("qty") - -1)`, Integer},
	{"-(1)", `-(1)`, Integer},
	{"-9223372036854775808", `-9223372036854775808`, Integer},
	{"9223372036854775808", `9223372036854775808.0`, Decimal},
	{"1.50 + .5 + 2.", `((1.5 + 0.5) + 2.0)`, Decimal},
	{`ROUND(( "unit price" ))`, `round("unit price", 0)`, Decimal},
	{"round(abs(金額), 2)", `round(abs("金額"), 2)`, Integer},
	{"paid OR NOT paid AND qty <> 1", `("paid" or ((not "paid") and ("qty" != 1)))`, Boolean},
	{"(paid and true) and false", `("paid" and true and false)`, Boolean},
	{"not qty <= 1", `(not ("qty" <= 1))`, Boolean},
	{"qty not in (1, 2.5)", `(not ("qty" in (1, 2.5)))`, Boolean},
	{"qty between 1 and 2 and name is not null", `(("qty" between 1 and 2) and (not ("name" is null)))`, Boolean},
	{"score >= 1", `("score" >= 1.0)`, Boolean},
	{"coalesce(score, 0.1)", `coalesce("score", 0.1)`, Float},
	{"case when paid then qty when true then null end", `case when "paid" then "qty" when true then null else null end`, Integer},
	{"case name when 'it''s' then 1 else 0.5 end", `case "name" when 'it''s' then 1 else 0.5 end`, Decimal},
	{"qty in (1, 2, 3, coalesce(4, 5, 6, 7))", `("qty" in (1, 2, 3, coalesce(4, 5, 6, 7)))`, Boolean},
	{"nullif(qty, price)", `nullif("qty", "price")`, Decimal},
	{"least(qty, greatest(price, 1))", `least("qty", greatest("price", 1))`, Decimal},
	{"lower(orígenes) || qty + 1 || _day", `(lower("orígenes") || ("qty" + 1) || "_day")`, String},
	{"length(substring(trim(upper(name)), 2, 3))", `length(substr(trim(upper("name")), 2, 3))`, Integer},
	{"extract(HOUR from ts) + minute(ts)", `(hour("ts") + minute("ts"))`, Integer},
	{"extract(isodow from date)", `day_of_week("date")`, Integer},
	{"year(ts) + month(ts) + day(ts)", `((year("ts") + month("ts")) + day("ts"))`, Integer},
	{"date_trunc('HOUR', ts)", `date_trunc('hour', "ts")`, Timestamp},
	{`date(ts) < date '2026-05-01' or "end" > date`, `((date("ts") < date '2026-05-01') or ("end" > "date"))`, Boolean},
	{"timestamp '2026-05-01 09:30:00'", `timestamp '2026-05-01T13:30:00Z'`, Timestamp},
	{"timestamp '2026-11-01T01:30:00.25-05:00'", `timestamp '2026-11-01T06:30:00.25Z'`, Timestamp},
	{"count\n\t* 2", `("count" * 2)`, Integer},
}

func TestAcceptedExpressionsHaveATypeAndACanonicalText(t *testing.T) {
	for _, c := range accepted {
		tree, err := Parse(c.text, testScope(t))
		if err != nil {
			t.Errorf("%s: %+v", c.text, *err)
		} else if tree.String() != c.canonical || tree.Type != c.want {
			t.Errorf("%s is the %s %s, want the %s %s", c.text, tree.Type, tree, c.want, c.canonical)
		}
	}
}

// The error points to the place of the ^.
var refused = []struct{ text, message, hint string }{
	{"^ ", "empty", "qty * price"},
	{"qty *^", "ends too early", ""},
	{"(qty + 1^", "ends too early", "a ( has no )"},
	{"qty + 1^)", "not expected", "a ) has no ("},
	{"case when paid then 1^", "ends too early", "no end"},
	{"name = ^'abc", "never closed", "twice"},
	{"qty ^price", "not expected", ""},
	{"1 < qty ^< 3", "not expected", "between"},
	{"paid is ^true", "not expected", "only null"},
	{"^end > _day", "not expected", `"end"`},
	{"qty * ^pirce", `"pirce" is not a name`, "price"},
	{`name = ^"somewhere"`, "is not a name", "single quotes"},
	{"^rund(price)", "no function rund", "round"},
	{"^floor(price)", "no function floor", "abs, coalesce"},
	{"^sum(price) / 2", "no aggregates", "agg: sum"},
	{"1 + ^count(*)", "no aggregates", "agg: sum"},
	{"^cast(qty as decimal)", "no casts", "declare"},
	{"qty^::text", "no casts", "declare"},
	{"name ^like 'a%'", "no pattern matching", "substr"},
	{"name not ^like 'a%'", "no pattern matching", "substr"},
	{"qty in (^select id from t)", "no subqueries", "lookups"},
	{"_day < ^current_date", "no clock", "when it is built"},
	{"ts + ^interval '1' day", "no date arithmetic", "kind: sql"},
	{"ts + ^interval 1 day", "no date arithmetic", "kind: sql"},
	{"^_day + 1", "_day is a date", "kind: sql"},
	{"extract(^dow from ts)", "no dow", "Monday"},
	{"extract(^week from ts)", "this part", "hour"},
	{"date_trunc(^'month', ts)", "must be 'hour'", "period"},
	{"qty ^== 1", "no ==", "write ="},
	{"qty ^-- more", "no comments", "YAML"},
	{"qty > ^{{ var('x') }}", "no Jinja", "var"},
	{"campaign^.brand", "no dotted names", "field"},
	{"^score * 2", "score is a float", "decimal"},
	{"score > ^price", "types differ", "decimal"},
	{"^name + 'a'", "name is a string", "||"},
	{"name || ^price", "price is a decimal", ""},
	{"_day = ^'2026-05-01'", "types differ", "date '2026-05-01'"},
	{"_day = ^ts", "types differ", "date(x)"},
	{"paid and ^qty", "qty is an integer", "compare"},
	{"^paid < true", "no order", ""},
	{"hour(^_day)", "takes a timestamp", ""},
	{"^payload is null", "json", "field"},
	{"qty = ^null", "null can only", "is null"},
	{"^null", "no type", "nullif(0, 0)"},
	{"^case when paid then null end", "no type", ""},
	{"case when paid then 1 else ^'a' end", "types differ", "quotes"},
	{"round(price, ^qty)", "from 0 to 9", ""},
	{"substr(name, ^0, 1)", "from 1 to", ""},
	{"^trim(name, 'x')", "these arguments", "trim(name)"},
	{"^1e3", "not a number", "1000.5"},
	{"^0.0000000001", "does not fit", "9 after"},
	{"^1" + strings.Repeat("0", 19), "does not fit", "19 digits"},
	{"^date '2026-02-30'", "not a date", ""},
	{"^timestamp '2026-05-01'", "not a timestamp", "09:30:00"},
	{"^timestamp '2026-11-01 01:30:00'", "skip or repeat", "offset"},
	{"^timestamp '2026-03-08 02:30:00'", "skip or repeat", "offset"},
	{strings.Repeat("(", 48) + "^" + strings.Repeat("(", 5000), "inside one another", "computed field"},
	{"^" + strings.Repeat("not ", 4000) + "paid", "inside one another", "computed field"},
	{"^" + strings.Repeat("least(1, ", 12) + "qty" + strings.Repeat(")", 12), "too long", "computed field"},
	{"^" + strings.Repeat("1+", 10001), "longer than", "lookup"},
}

func TestARefusalPointsToItsCauseAndSaysWhatToDo(t *testing.T) {
	for _, c := range refused {
		_, err := Parse(strings.Replace(c.text, "^", "", 1), testScope(t))
		switch {
		case err == nil:
			t.Errorf("%.60s is accepted", c.text)
		case err.Offset != strings.Index(c.text, "^") || !strings.Contains(err.Message, c.message) || !strings.Contains(err.Hint, c.hint):
			t.Errorf("%.60s: at %d, %s (%s); want %q with the hint %q", c.text, err.Offset, err.Message, err.Hint, c.message, c.hint)
		}
	}
}

func TestNamesNeedNoTypes(t *testing.T) {
	if got, want := Names(`b * "a b" + extract(hour from c) + b`), []string{"b", "a b", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Names("a +"); got != nil {
		t.Errorf("a text that does not parse has the names %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range accepted {
		f.Add(c.text)
	}
	for _, c := range refused {
		if len(c.text) < 100 {
			f.Add(strings.Replace(c.text, "^", "", 1))
		}
	}
	scope := testScope(f)
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := Parse(text, scope)
		if err != nil {
			if err.Offset < 0 || err.Offset > len(text) || err.Message == "" {
				t.Fatalf("%q: %+v", text, *err)
			}
			return
		}
		canonical := tree.String()
		if len(canonical) > maxBytes {
			return
		}
		again, err := Parse(canonical, scope)
		if err != nil || again.String() != canonical || again.Type != tree.Type {
			t.Fatalf("%q has the canonical text %q, which parses to %v, %v", text, canonical, again, err)
		}
	})
}
