package dbt_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
)

// warehouse has only the table "m", and answers every query with one row.
type warehouse struct{}

func (warehouse) Kind(relation dbt.Relation) dbt.Kind {
	return map[string]dbt.Kind{"m": dbt.Table}[relation.Identifier]
}

func (warehouse) Columns(dbt.Relation) ([]dbt.Column, error) {
	return []dbt.Column{{Name: "a", Type: "BIGINT"}}, nil
}

func (warehouse) Query(sql string) (dbt.Rows, error) {
	return dbt.Rows{Columns: []dbt.Column{{Name: "sql"}, {Name: "n"}}, Values: [][]any{{sql, nil}}}, nil
}

const surroundings = `
sources:
  - {name: app, schema: "{{ var('raw', 'raw') }}", database: lake, tables: [{name: events, identifier: events_v2}]}
models:
  - {name: other, config: {alias: renamed, schema: marts}}`

func compile(sql string, change func(*dbt.Invocation)) (string, error) {
	project, err := dbt.Load(map[string]string{
		"models/m.sql": sql, "models/other.sql": "select 1", "models/properties.yml": surroundings,
		"models/off.sql": "{{ config(enabled=false) }}", "tests/check.sql": "{{ ref('m') }}",
		"macros/a.sql": "{% macro which() %}{{ return(adapter.dispatch('which')()) }}{% endmacro %}",
		"macros/b.sql": "{% macro default__which() %}default{% endmacro %}{% macro spark__which() %}spark{% endmacro %}",
	})
	if err != nil {
		return "", err
	}
	invocation := dbt.Invocation{
		Warehouse: "postgres", Database: "db", Schema: "dev", Command: "run", Vars: map[string]any{"n": 3, "list": []string{"a"}},
		StartedAt: time.Date(2026, 5, 1, 17, 0, 0, 1500, time.UTC),
	}
	if change != nil {
		change(&invocation)
	}
	graph, err := project.Parse(invocation)
	if err != nil {
		return "", err
	}
	return graph.Compile(graph.Node("m"), warehouse{})
}

func TestTheContext(t *testing.T) {
	const fromText = "modules.datetime.datetime.fromisoformat"
	for _, c := range [][2]string{
		{"{{ this }} {{ ref('other') }} {{ ref('seed').schema }}", `"db"."dev"."m" "db"."dev_marts"."renamed" dev`},
		{"{{ source('app', 'events') }} {{ source('undeclared', 't') }}", `"lake"."raw"."events_v2" "db"."undeclared"."t"`},
		{"{{ var('n') + 1 }} {{ var('list') }} {{ var('unset', none) }} {{ env_var('PATH', 'unread') }}", "4 ['a'] None unread"},
		{"{{ config(materialized='incremental') }}{{ is_incremental() }} {{ config.get('materialized') }} {{ config.get('x', 1) }}", "True incremental 1"},
		{"{{ config(materialized='incremental', full_refresh=true) }}{{ is_incremental() }}", "False"},
		{"{{ config(materialized='table') }}{{ is_incremental() }}", "False"},
		{"{{ config(frozen=execute) }}{{ config.get('frozen') }} {{ execute }}", "False True"},
		{"{% if execute %}{{ load_relation(this).type }} {{ adapter.get_relation('db', 'dev', 'x') }}{% endif %}", "table None"},
		{"{{ adapter.get_columns_in_relation(this) | map(attribute='name') | list }} {{ adapter.quote('a') }}", `['a'] "a"`},
		{"{% set r = run_query('q') %}{% if execute %}{{ r.rows[0] }} {{ r.columns[0].values() }} {{ r | length }}{% endif %}", "('q', None) ('q',) 1"},
		{"{% if execute %}{% for n in graph.nodes.values() %}{{ n.resource_type }}:{{ n.alias }} {% endfor %}{% endif %}", "model:m model:renamed test:check"},
		{"{{ run_started_at.isoformat() }} {{ run_started_at.timestamp() }}", "2026-05-01T17:00:00.000001+00:00 1777654800.000001"},
		{"{{ " + fromText + "('2026-05-02T02:00:00+09:00').timestamp() }} {{ " + fromText + "('2026-05-02 02:00') }}", "1777654800.0 2026-05-02 02:00:00"},
		{"{{ modules.datetime.date.fromordinal(1) }} {{ modules.datetime.date.fromisoformat('1970-01-01').toordinal() }}", "0001-01-01 719163"},
		{`{{ modules.re.fullmatch('a|ab', 'ab').group() }} {{ modules.re.fullmatch('a', 'a\n') }} {{ modules.re.search('(x)?(b)', 'ab').groups() }}`, "ab None (None, 'b')"},
		{"{% set d = modules.datetime.date.fromisoformat('2026-03-01') %}{% set t = modules.datetime.timedelta %}" +
			"{{ d - t(days=1) }} {{ t(weeks=1) + d }} {{ d - t(hours=1) }} {{ d + t(hours=-1) }} {{ (d - (d + 2 * t(1))).days }} {{ d < d + t(1) }} {{ d == d }}",
			"2026-02-28 2026-03-08 2026-03-01 2026-02-28 -2 True True"},
		{"{% set t = modules.datetime.timedelta(hours=7, minutes=30) %}{{ run_started_at + t }} {{ t.total_seconds() }}", "2026-05-02 00:30:00.000001+00:00 27000.0"},
		{"{{ load_result('a') }} {{ store_result('a', response=[1]) }}{{ load_result('a').response }}", "None [1]"},
		{"{{ model.raw_code[:8] }} {{ ref('other').name }} {{ model.depends_on.nodes }}", "{{ model renamed ['model.tidemark.other']"},
		{"{{ config(contract={'enforced': false}, event_time=none, incremental_predicates=[]) }}{{ config.get('event_time', 1) }} {{ config.get('unique_key', 1) }}", "None None"},
		{"{{ invocation_args_dict.which }} {{ invocation_args_dict.get('full_refresh') }} {{ invocation_args_dict.vars.n }}", "run None 3"},
		{"{% for c in adapter.get_columns_in_relation(this) %}{{ c.is_string() }}{% endfor %}", "False"},
		{"{{ local_md5('abc') }}", "900150983cd24fb0d6963f7d28e17f72"},
		{"-- depends_on: {{ ref('other').name }}\n{% if execute %}{{ ref('other').name }}{% endif %}", "-- depends_on: renamed\nrenamed"},
	} {
		if got, err := compile(c[0], nil); err != nil || got != c[1] {
			t.Errorf("%s\n got %q, %v\nwant %q", c[0], got, err, c[1])
		}
	}
}

func TestEachWarehouseSpellsAndDispatchesItsOwnWay(t *testing.T) {
	for name, want := range map[string]string{
		"bigquery": "`db`.`dev`.`m` default", "databricks": "`db`.`dev`.`m` spark", "duckdb": `"db"."dev"."m" default`,
		"snowflake": "db.dev.m default", "spark": "dev.m spark",
	} {
		if got, err := compile("{{ this }} {{ which() }}", func(i *dbt.Invocation) { i.Warehouse = name }); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestOnlyBigQueryDescribesATable(t *testing.T) {
	const sql = "{% if execute %}{{ adapter.get_bq_table(this).table_type }}{% endif %}"
	got, err := compile(sql, func(i *dbt.Invocation) { i.Warehouse = "bigquery" })
	if _, elsewhere := compile(sql, nil); err != nil || got != "TABLE" || elsewhere == nil {
		t.Errorf("got %q, %v; on Postgres %v", got, err, elsewhere)
	}
}

func TestWhatDbtRefusesIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{"\n{% if execute %}{{ ref('other') }}{% endif %}", "models/m.sql:2: dbt cannot infer"},
		{"{{ store_result('a', 1) }}{{ load_result('a') }}{{ load_result('a') }}", "has already been loaded"},
		{"{{ adapter.drop_relation(this) }}", "its type is null"},
		{"{{ ref('m') }}", "depends on itself"},
		{"{{ ref('off') }}", "which is disabled"},
		{"{{ var('unset') }}", "the var unset is not set"},
		{"{{ env_var('PATH') }}", "does not read the environment"},
		{"{{ exceptions.raise_compiler_error('stop ' ~ 1) }}", "models/m.sql:1: stop 1"},
		{"{{ adapter.dispatch('nothing') }}", "no macro implements nothing"},
		{"{{ run_query('q').rows }}", "run_query().rows is undefined"},
		{"{{ graph.nodes }}", "graph.nodes is undefined"},
		{"{{ config(post_hook='{{') }}", "never closed"},
		{"{{ modules.datetime.date.fromisoformat('2026-02-30') }}", "is not a date"},
		{"{{ modules.datetime.datetime.fromisoformat('2026-05-01T00:00').timestamp() }}", "has no offset"},
	} {
		if got, err := compile(c[0], nil); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\n got %q, %v\nwant the error %q", c[0], got, err, c[1])
		}
	}
}

func TestReadFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"dbt_project.yml":        "name: shop\r\nmodel-paths: [./sql]\r\nmacro-paths: [lib]\r\ntest-paths: [checks]\r\n",
		"sql/tidemark/made.sql":  "select\r\n1\r\n",
		"sql/deep/own.sql":       "{{ helper() }} {{ ref('made') }}",
		"sql/unnamed.sql":        "{{ unknown() }}",
		"lib/helper.sql":         "{% macro helper() %}{% endmacro %}",
		"lib/generic.sql":        "{% test positive(model) %}{% endtest %}",
		"checks/tidemark/it.sql": "select 1",
	} {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	files, err := dbt.ReadFiles(dir, []string{"sql/tidemark/made.sql", "checks/tidemark/it.sql"}, []string{"own"})
	want := []string{"checks/tidemark/it.sql", "dbt_project.yml", "lib/helper.sql", "sql/deep/own.sql", "sql/tidemark/made.sql"}
	if got := slices.Sorted(maps.Keys(files)); err != nil || !cmp.Equal(got, want) || files[want[4]] != "select\n1\n" {
		t.Fatalf("read %q, %v", files, err)
	}
	project, err := dbt.Load(files)
	if err != nil {
		t.Fatal(err)
	}
	if graph, err := project.Parse(dbt.Invocation{Warehouse: "duckdb"}); err != nil || len(graph.Models) != 2 || len(graph.Tests) != 1 {
		t.Errorf("parsed %+v, %v", graph, err)
	}
	_, missing := dbt.ReadFiles(dir, []string{"sql/gone.sql"}, nil)
	_, unknown := dbt.ReadFiles(dir, nil, []string{"nobody"})
	if got := fmt.Sprint(missing, unknown); got != "sql/gone.sql: this generated file is missing there is no model nobody in ./sql" {
		t.Error(got)
	}
}
