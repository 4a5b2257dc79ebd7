package dbt_test

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
)

// A project remembers parsed nodes and what macros returned. None of that may show.
func TestAProjectThatIsUsedAgainGivesWhatANewOneDoes(t *testing.T) {
	const macros = `
		{% macro by_var() %}{{ var('n', 'unset') }}{% endmacro %}
		{% macro through() %}{{ by_var() }}{% endmacro %}
		{% macro exists() %}{{ adapter.get_relation('db', 'dev', 'm') is none }}{% endmacro %}
		{% macro kind() %}{{ adapter.type() }}{% endmacro %}
		{% macro shown(value) %}{{ value }}{% endmacro %}
		{% macro twice() %}{% set list = [] %}{{ return({'a': list, 'b': list}) }}{% endmacro %}
		{% macro counter() %}{{ return(namespace(n=0)) }}{% endmacro %}`
	invocations := []dbt.Invocation{
		{Warehouse: "postgres", ID: "a"},
		{Warehouse: "postgres", ID: "b", Vars: map[string]any{"n": 1}},
		{Warehouse: "postgres", ID: "c", Vars: map[string]any{"n": 2}},
		{Warehouse: "postgres", ID: "d", Vars: map[string]any{"n": 2}, FullRefresh: true},
		{Warehouse: "duckdb", ID: "e", Vars: map[string]any{"n": 2}, FullRefresh: true},
	}
	const alias = "{{ config(alias=name | string) }}{{ this.identifier }}"
	for source, want := range map[string]string{
		"{{ through() }}":                                         "unset 1 2 2 2 ",
		"{{ exists() }}":                                          "False False False False False ",
		"{{ kind() }}":                                            "postgres postgres postgres postgres duckdb ",
		"{{ shown(1) }}{{ shown(true) }}":                         "1True 1True 1True 1True 1True ",
		"{% set name = through() %}" + alias:                      "unset 1 2 2 2 ",
		"{% set name = invocation_id %}" + alias:                  "a b c d e ",
		"{% set name = flags.FULL_REFRESH %}" + alias:             "False False False True True ",
		"{% set name = target.type[0] %}" + alias:                 "p p p p d ",
		"{% set c = counter() %}{% set c.n = c.n + 1 %}{{ c.n }}": "1 1 1 1 1 ",
		"{% set d = twice() %}{% do d.a.append(1) %}{% do d.update(c=d | length) %}{{ d.b }}{{ d.c }}": "[1]2 [1]2 [1]2 [1]2 [1]2 ",
	} {
		project, err := dbt.Load(map[string]string{"models/m.sql": source, "macros/a.sql": macros})
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, invocation := range invocations {
			graph, err := project.Parse(invocation)
			if err != nil {
				t.Fatal(err)
			}
			sql, err := graph.Compile(graph.Node("m"), warehouse{})
			if err != nil {
				t.Fatal(err)
			}
			got += sql + " "
		}
		if got != want {
			t.Errorf("%s\n got %q\nwant %q", source, got, want)
		}
	}
}
