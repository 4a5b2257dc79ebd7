//go:build cgo

package embedded_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// session is a target whose source app.events has a day and an amount.
type session struct {
	*testing.T
	embedded.Target
}

const events = "select * from {{ source('app', 'events') }}"

func open(t *testing.T, files map[string]string, options ...embedded.Option) session {
	t.Helper()
	db, err := embedded.Open(files, options...)
	if err != nil {
		t.Fatal(err)
	}
	s := session{t, db}
	t.Cleanup(func() { s.check(db.Close()) })
	s.load()
	return s
}

func (s session) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s session) load(rows ...target.Row) {
	s.Helper()
	columns := []target.Column{{Name: "day", Type: "string"}, {Name: "amount", Type: "integer"}}
	s.check(s.Load(s.Context(), target.Input{Source: "app", Name: "events", Columns: columns, Rows: rows}))
}

func row(day any, amount int64) target.Row { return target.Row{day, amount} }

// run expects errors in exactly the nodes given, as pairs of name and part of the message.
func (s session) run(invocation target.Invocation, failures ...string) target.Result {
	s.Helper()
	result, err := s.Target.Run(s.Context(), invocation)
	s.check(err)
	if len(result.Errors) != len(failures)/2 {
		s.Fatalf("errors: %v, want %q", result.Errors, failures)
	}
	for pair := range slices.Chunk(failures, 2) {
		if !strings.Contains(result.Errors[pair[0]], pair[1]) {
			s.Fatalf("errors: %v, want %q", result.Errors, pair)
		}
	}
	return result
}

func (s session) want(table, rows string) {
	s.Helper()
	result, err := s.Query(s.Context(), "select * from "+table+" order by all")
	s.check(err)
	if got := fmt.Sprint(result.Values); got != rows {
		s.Fatalf("%s holds %s, want %s", table, got, rows)
	}
}

func model(config, sql string) map[string]string {
	return map[string]string{"models/m.sql": "{{ config(" + config + ") }}\n" + sql}
}

var plain target.Invocation

func TestStrategiesKeepTheirFaults(t *testing.T) {
	// The second run has no row for b, and a null day again.
	for config, want := range map[string]string{
		"incremental_strategy='delete+insert', unique_key='day'":                           "[[a 8] [b 2] [<nil> 4] [<nil> 16]]",
		"unique_key=['day', 'amount']":                                                     "[[a 1] [a 8] [b 2] [<nil> 4] [<nil> 16]]",
		"unique_key='day', incremental_predicates=['amount > 1']":                          "[[a 1] [a 8] [b 2] [<nil> 4] [<nil> 16]]",
		"incremental_strategy='append', unique_key='day'":                                  "[[a 1] [a 8] [b 2] [<nil> 4] [<nil> 16]]",
		"incremental_strategy='merge', unique_key='day'":                                   "[[a 8] [b 2] [<nil> 4] [<nil> 16]]",
		"incremental_strategy='merge', unique_key='day', merge_exclude_columns=['amount']": "[[a 1] [b 2] [<nil> 4] [<nil> 16]]",
	} {
		t.Run(config, func(t *testing.T) {
			s := open(t, model("materialized='incremental', "+config, events))
			s.load(row("a", 1), row("b", 2), row(nil, 4))
			s.run(plain)
			s.load(row("a", 8), row(nil, 16))
			s.run(plain)
			s.want("m", want)
			s.run(target.Invocation{FullRefresh: true})
			s.want("m", "[[a 8] [<nil> 16]]")
		})
	}
}

func TestUnsupportedBuildsAreErrors(t *testing.T) {
	open(t, model("materialized='incremental', incremental_strategy='insert_overwrite'", events)).run(plain, "m", "not valid on DuckDB")
	open(t, model("materialized='snapshot'", events)).run(plain, "m", `not "snapshot"`)
}

func TestOnSchemaChange(t *testing.T) {
	for policy, want := range map[string]string{
		"ignore": "[[1] [2]]", "misspelt": "[[1] [2]]", "append_new_columns": "[[1 <nil>] [2 3]]", "sync_all_columns": "[[1 <nil>] [2 3]]", "fail": "[[1]]",
	} {
		t.Run(policy, func(t *testing.T) {
			s := open(t, model("materialized='incremental', on_schema_change='"+policy+"'",
				"select {{ '2 as a, 3 as b' if is_incremental() else '1 as a' }}"))
			s.run(plain)
			if policy == "fail" {
				s.run(plain, "m", "out of sync")
			} else {
				s.run(plain)
			}
			s.want("m", want)
		})
	}
	s := open(t, model("materialized='incremental', on_schema_change='sync_all_columns'",
		"select {{ '2.5 as a' if is_incremental() else '1 as a, 7 as gone' }}"))
	s.run(plain)
	s.run(plain)
	s.want("m", "[[1] [2.5]]")
}

func TestHooksShareATransactionUnlessAutocommit(t *testing.T) {
	files := model(`materialized='incremental', post_hook="delete from {{ this }} where amount = {{ compiled_code.split('drop:')[1] }}"`,
		events+" -- drop:{{ var('drop', 0) }}")
	for want, options := range map[string][]embedded.Option{"[[a 1]]": nil, "[[a 1] [a 1] [b 2]]": {embedded.Autocommit()}} {
		s := open(t, files, options...)
		s.load(row("a", 1), row("b", 2))
		s.run(target.Invocation{Vars: map[string]any{"drop": 2}})
		s.want("m", "[[a 1]]")
		s.run(target.Invocation{Vars: map[string]any{"drop": 2}, FailHooks: []string{"m"}}, "m", "on purpose")
		s.want("m", want)
	}
}

func TestAFirstBuildThatRolledBackIsAFirstBuildAgain(t *testing.T) {
	s := open(t, model("materialized='incremental'", "select {{ is_incremental() }}"))
	s.run(target.Invocation{FailHooks: []string{"m"}}, "m", "on purpose")
	s.run(plain)
	s.want("m", "[[false]]")
}

func TestAHookThatDropsATableIsNoticed(t *testing.T) {
	files := model("materialized='incremental'", "select {{ is_incremental() }}")
	files["models/z.sql"] = `{{ config(post_hook="{% if var('drop', false) %}drop table {{ ref('m') }}{% endif %}") }} select 1 -- {{ ref('m') }}`
	s := open(t, files)
	s.run(target.Invocation{Vars: map[string]any{"drop": true}})
	s.run(plain)
	s.want("m", "[[false]]")
}

func TestALookUpSeesEveryKindOfWrite(t *testing.T) {
	files := model(`materialized='incremental', unique_key='day', post_hook="{{ var('hook', '') }}"`, "select date '2026-05-01' as day, {{ var('n', 0) }} as n")
	files["models/z.sql"] = `{% set found = run_query("select n from " ~ ref('m') ~ " where day = date '2026-05-01'") %}
		select {{ found.rows[0][0] if execute }}`
	s := open(t, files)
	for n, invocation := range []target.Invocation{{}, {}, {FullRefresh: true}} {
		invocation.Vars = map[string]any{"n": n}
		s.run(invocation)
		s.want("z", fmt.Sprintf("[[%d]]", n))
	}
	_, err := s.Query(t.Context(), "with seven as (select 7) update m set n = (from seven)")
	s.check(err)
	s.run(target.Invocation{Select: []string{"z"}})
	s.want("z", "[[7]]")
	s.run(target.Invocation{Vars: map[string]any{"hook": "update m set n = 8"}})
	s.want("z", "[[8]]")
}

func TestAFailureSkipsWhatDependsOnIt(t *testing.T) {
	s := open(t, map[string]string{
		"models/z.sql":    events,
		"models/b.sql":    "select * from {{ ref('z') }}",
		"models/a.sql":    "select * from {{ ref('b') }}",
		"models/own.sql":  "select 1",
		"tests/on_a.sql":  "{{ config(severity='WARN') }} select 'big ' || day as message from {{ ref('a') }} where amount > 1",
		"tests/off.sql":   "{{ config(enabled=var('all', false)) }} select 1, 'x'",
		"tests/wrong.sql": "{{ config(enabled=var('wrong', false)) }} select 1;",
	})
	s.load(row("a", 1), row("b", 2))
	check := func(got target.Result, built string, tests ...target.TestResult) {
		t.Helper()
		if diff := cmp.Diff(tests, got.Tests); diff != "" || strings.Join(got.Built, " ") != built {
			t.Errorf("built %v, want %s; tests: %s", got.Built, built, diff)
		}
	}
	onA := target.TestResult{Name: "on_a", Severity: "warn", Messages: []string{"big b"}}
	check(s.run(target.Invocation{Skip: []string{"z"}, Tests: true}, "z", "on purpose"), "own")
	check(s.run(target.Invocation{Tests: true}), "own z b a", onA)
	check(s.run(target.Invocation{Select: []string{"z", "a"}, Skip: []string{"z"}}, "z", "on purpose"), "")
	check(s.run(target.Invocation{Select: []string{"b"}, Tests: true}), "b")
	check(s.run(target.Invocation{Tests: true, Vars: map[string]any{"all": true, "wrong": true}}, "wrong", "syntax error"), "own z b a",
		target.TestResult{Name: "off", Severity: "error", Messages: []string{"1 x"}}, onA)
	if _, err := s.Target.Run(t.Context(), target.Invocation{Select: []string{"nobody"}}); err == nil {
		t.Error("an unknown model was selected")
	}
}

func TestEmptyEmptiesSourcesButNotThis(t *testing.T) {
	files := model("materialized='incremental'", events+"{% if is_incremental() %} union all select * from {{ this }}{% endif %}")
	files["models/v.sql"] = events
	s := open(t, files)
	s.load(row("a", 1))
	s.run(plain)
	s.run(target.Invocation{Empty: true})
	s.want("m", "[[a 1] [a 1]]")
	s.want("v", "[]")
	s.run(plain)
	s.want("v", "[[a 1]]")
}

func TestAnUnchangedViewFailsWhenItsParentLosesAColumn(t *testing.T) {
	files := model("materialized='table', schema='marts', alias='other'", "select 1 as {{ var('name', 'a') }}")
	files["models/v.sql"] = "select a from {{ ref('m') }}"
	s := open(t, files)
	s.run(plain)
	s.run(plain)
	s.want("main_marts.other", "[[1]]")
	s.run(target.Invocation{Vars: map[string]any{"name": "b"}}, "v", `"a"`)
}

func TestAModelChangesKindWithItsFiles(t *testing.T) {
	s := open(t, nil)
	for i, kind := range []string{"view", "incremental", "view", "table"} {
		s.check(s.SetFiles(model("materialized='"+kind+"'", fmt.Sprint("select ", i))))
		s.run(plain)
		s.want("m", fmt.Sprintf("[[%d]]", i))
	}
}

func TestEveryTypeComesBackAsItWasLoaded(t *testing.T) {
	s := open(t, map[string]string{"models/m.sql": "select * from {{ ref('outside') }}"})
	instant := time.Date(2026, 5, 1, 14, 59, 59, 999999000, time.UTC)
	first, last := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
	columns := []target.Column{
		{Name: `a "b"`, Type: "string"}, {Name: "i", Type: "integer"}, {Name: "d", Type: "decimal"}, {Name: "f", Type: "float"},
		{Name: "b", Type: "boolean"}, {Name: "day", Type: "date"}, {Name: "at", Type: "timestamp"}, {Name: "local", Type: "datetime"},
		{Name: "j", Type: "json"}, {Name: "s", Type: "struct", Members: []target.Column{{Name: "n", Type: "integer"}, {Name: "t", Type: "string"}}},
	}
	rows := []target.Row{
		{"日本'\x00", int64(math.MinInt64), decimal.RequireFromString("-1000000000000000000.0000000001"), math.Inf(1), true, first, instant, instant,
			`{"b": 1.50,  "a": "<é>"}`, target.Row{int64(1), nil}},
		{"", int64(0), decimal.Zero, 0.1, false, last, first, last, `[]`, target.Row{nil, "x"}},
		make(target.Row, len(columns)),
	}
	s.check(s.Load(t.Context(), target.Input{Name: "outside", Columns: columns, Rows: rows[:1]}))
	s.check(s.Append(t.Context(), target.Input{Name: "outside", Columns: columns, Rows: rows[1:]}))
	s.run(plain)
	got, err := s.Read(t.Context(), "m", columns)
	s.check(err)
	if diff := cmp.Diff(rows, got); diff != "" {
		t.Error(diff)
	}
	for _, wrong := range []target.Column{{Name: "d", Type: "integer"}, {Name: "i", Type: "string"}, {Name: "at", Type: "date"}, {Name: "local", Type: "timestamp"}} {
		if _, err := s.Read(t.Context(), "m", []target.Column{wrong}); err == nil {
			t.Errorf("%s was read as %s", wrong.Name, wrong.Type)
		}
	}
	for i, wrong := range map[int]any{0: "\xff", 1: 1.5, 2: decimal.New(1, 20), 5: instant, 8: "{", 9: target.Row{"x"}} {
		if err := s.Load(t.Context(), target.Input{Name: "outside", Columns: columns[i : i+1], Rows: []target.Row{{wrong}}}); err == nil {
			t.Errorf("%v was loaded as %s", wrong, columns[i].Type)
		}
	}
}

func TestNestedValuesKeepAwkwardTexts(t *testing.T) {
	texts := []any{nil, "", "NULL", "null", " a ", `it's`, `"`, `\`, `\'`, `\\n`, "a,b]}", "[{(:", "a\nb", "日本\x00"}
	text := target.Column{Name: `it's "a": b`, Type: "string"}
	inner := target.Column{Type: "struct", Members: []target.Column{text, {Name: "j", Type: "json"}, {Name: "at", Type: "timestamp"}}}
	outer := target.Column{Name: "v", Type: "struct", Members: []target.Column{
		{Name: "items", Type: "array", Members: []target.Column{inner}}, {Name: "texts", Type: "array", Members: []target.Column{{Type: "string"}}},
	}}
	const document = `{"a": ["\"'\\", null]}`
	at := time.Date(2026, 5, 1, 2, 3, 4, 5000, time.UTC)
	rows, want := []target.Row{{target.Row{target.Row{}, nil}}}, []target.Row{{nil, nil, nil}}
	for _, value := range texts {
		rows = append(rows, target.Row{target.Row{target.Row{nil, target.Row{value, document, at}}, target.Row{value}}})
		want = append(want, target.Row{target.Row{value, document, at}, value, true})
	}
	s := open(t, model("", "select v.items[2] as item, v.texts[1] as text, nullif(len(v.items) = 2 and v.items[1] is null, false) as gap from {{ ref('outside') }}"))
	s.check(s.Load(t.Context(), target.Input{Name: "outside", Columns: []target.Column{outer}, Rows: rows}))
	s.run(plain)
	got, err := s.Read(t.Context(), "m", []target.Column{
		{Name: "item", Type: "struct", Members: inner.Members}, {Name: "text", Type: "string"}, {Name: "gap", Type: "boolean"},
	})
	s.check(err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestManyRowsAndEveryWidthOfNumber(t *testing.T) {
	s := open(t, model("", events))
	rows := make([]target.Row, 5000)
	for i := range rows {
		if rows[i] = row(strings.Repeat("x", i%30), int64(i)); i%7 == 0 {
			rows[i][0] = nil
		}
	}
	s.load(rows...)
	s.run(plain)
	got, err := s.Read(t.Context(), "m", []target.Column{{Name: "day", Type: "string"}, {Name: "amount", Type: "integer"}})
	if err != nil || !cmp.Equal(rows, got) {
		t.Errorf("read %d other rows, %v", len(got), err)
	}
	s.want("(select -1::int1, -1.5::decimal(3, 1), -2.25::decimal(9, 2), 3::decimal(18, 3), -(2 ** 70)::hugeint, (2 ** 63)::hugeint, 18446744073709551615::ubigint)",
		"[[-1 -1.5 -2.25 3 -1180591620717411303424 9223372036854775808 18446744073709551615]]")
	if _, err := s.Query(t.Context(), "select [1]"); err == nil {
		t.Error("a list was read")
	}
}

func TestAReusedInstanceIsEmptyAndOddlyZoned(t *testing.T) {
	for range 3 {
		s := open(t, model("materialized='incremental'", "select current_setting('TimeZone')"))
		s.run(plain)
		s.want("m", "[[Pacific/Chatham]]")
		s.run(plain)
		s.check(s.Close())
	}
}

func TestTheOptimizerIsOffOnlyWhileInputsAreSmall(t *testing.T) {
	files := model("materialized='table'", "select current_setting('enable_optimizer')")
	s := open(t, files, embedded.WithoutOptimizer())
	s.run(plain)
	s.want("m", "[[false]]")
	other := open(t, files)
	other.run(plain)
	other.want("m", "[[true]]")
	s.load(slices.Repeat([]target.Row{row("a", 1)}, 10_001)...)
	s.run(plain)
	s.want("m", "[[true]]")
}

func TestAModelSeesThatItHasDroppedARelation(t *testing.T) {
	s := open(t, model("materialized='incremental'",
		"{% if load_relation(this) %}{% do adapter.drop_relation(load_relation(this)) %}{% endif %} select {{ is_incremental() }}"))
	s.run(plain)
	s.run(plain)
	s.want("m", "[[false]]")
}
