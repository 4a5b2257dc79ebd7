package databricks

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

var duckDB = realdbt.DuckDB("dbt-duckdb")

func TestMain(m *testing.M) { realdbt.Main(m, duckDB) }

const rides = `
name: rides
version: 1
source: {name: app, table: rides, retention: 25d}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
fields:
  - {name: id, type: string}
  - {name: day, type: date}
  - {name: fare, type: integer}
models:
  - {name: takings, kind: daily, day: d, measures: [{name: total, agg: sum, field: fare}]}
  - {name: new_rides, kind: batch}
  - {name: all_rides, kind: current, from: new_rides}
`

// duckDBStatements stands in for the macros with which dbt-databricks's materialization
// writes. As there, a select is a view until it is read, and a new table starts empty.
const duckDBStatements = `
{% macro get_create_intermediate_table(relation, sql, language) %}
    create or replace view {{ relation }} as {{ sql }}
{% endmacro %}
{% macro create_table_at(relation, view, sql) %}
    {% do run_query('create or replace table ' ~ relation ~ ' as select * from ' ~ view ~ ' limit 0') %}
    {% do run_query('insert into ' ~ relation ~ ' by name select * from ' ~ view) %}
{% endmacro %}
{% macro get_incremental_delete_insert_sql(args) %}
    create or replace temporary table replacing as select * from {{ args.temp_relation }};
    delete from {{ args.target_relation }} where {{ args.unique_key }} in (select {{ args.unique_key }} from replacing);
    insert into {{ args.target_relation }} by name select * from replacing
{% endmacro %}
{% macro replace_table(relation, sql, language) %}create or replace table {{ relation }} as {{ sql }}{% endmacro %}
{% macro run_pre_hooks() %}{{ run_hooks(pre_hooks) }}{% endmacro %}
{% macro run_post_hooks() %}{{ run_hooks(post_hooks) }}{% endmacro %}
{% macro nothing() %}{% do [varargs, kwargs] %}{% endmacro %}
`

var (
	onlyOnDatabricks = regexp.MustCompile(`\b(make_staging_relation|optimize|persist_constraints|apply_tags|adapter\.get_column_tags_from_model)\(`)
	canReplace       = regexp.MustCompile(`(?s)\{% macro spark__tidemark_can_replace_from_itself.*?endmacro %\}`)
)

// dbt-databricks's own materialization runs here on DuckDB, with tidemark's macro for Databricks
// and the same answers from the adapter. Only the questions that both ask are answered.
func TestACatchUpKeepsExpiredDays(t *testing.T) {
	root, err := realdbt.Root()
	if err != nil {
		t.Fatal(err)
	}
	found, _ := filepath.Glob(filepath.Join(root, ".tools/dbt-databricks/lib/*/site-packages/dbt/include/databricks/macros/materializations/incremental/incremental.sql"))
	if len(found) == 0 {
		realdbt.Unavailable(t, os.ErrNotExist)
	}
	materialization, err := os.ReadFile(found[0])
	if err != nil {
		t.Fatal(err)
	}
	source, days := "rows:\n", ""
	for day := 1; day <= 20; day++ {
		source += fmt.Sprintf("  - {id: r%d, day: 2026-05-%02[1]d, fare: %[1]d, loaded_at: 2026-05-%02[1]d 10:00}\n", day)
		days += fmt.Sprintf("{d: 2026-05-%02d, total: %[1]d}, ", day)
	}
	// By that date the source has only the last week. Only a table that is replaced can change a type.
	const expired = "2026-06-07"
	rename := []string{"name: fare,", "name: price, column: fare,", "field: fare", "field: price"}
	retype := []string{"type: integer", "type: decimal"}
	for name, on := range map[string]struct {
		v2, clone bool
		at        string
		edit      []string
	}{
		"use_materialization_v2":               {true, false, expired, rename},
		"a shallow clone":                      {false, true, expired, rename},
		"neither":                              {false, false, expired, retype},
		"a shallow clone with nothing to keep": {false, true, "2026-05-22", retype},
	} {
		t.Run(name, func(t *testing.T) {
			answers := strings.NewReplacer(
				"adapter='databricks'", "adapter='duckdb'", "spark__", "duckdb__", "target.type", "'databricks'",
				"adapter.get_behavior_flag_no_warn('use_materialization_v2')", fmt.Sprint(on.v2),
				"adapter.build_catalog_relation(config.model)", "dict(file_format='delta')",
				"load_relation_with_metadata(", "load_relation(", "make_temp_relation(", "make_intermediate_relation(",
				"existing_relation.is_shallow_clone", fmt.Sprint(on.clone),
				"existing_relation.is_delta", "true", "existing_relation.can_be_replaced", "true",
				"get_incremental_strategy(catalog_relation.file_format)", "config.get('incremental_strategy')",
				"create_table_as(False, ", "replace_table(",
				"create_table_as(True, temp_relation,", "get_create_intermediate_table(temp_relation,",
				"adapter.clean_sql(", "(", "config.get('incremental_apply_config_changes', True)", "false",
				"{{ return({'relations'", "{% do adapter.commit() %}{{ return({'relations'",
			)
			k := cases.Changing{Contract: rides, Source: source, Stages: []cases.Stage{
				{Runs: "[{at: 2026-05-21 02:00, tests: false}]"},
				{Edits: on.edit, Runs: "[{at: " + on.at + " 02:00, tests: false, expect: {models: {takings: [" + days + "]}}}]"},
			}}
			first, s, err := k.Scenario(func(c *contract.Contract) map[string]string {
				files := replay.Files(t, "databricks", c)
				own := canReplace.FindString(files["macros/tidemark/dialects/tidemark_spark.sql"])
				if own == "" {
					t.Fatal("Databricks has no tidemark_can_replace_from_itself")
				}
				files["macros/databricks.sql"] = duckDBStatements + answers.Replace(own+onlyOnDatabricks.ReplaceAllString(string(materialization), "nothing("))
				return files
			})
			if err != nil {
				t.Fatal(err)
			}
			replay.Verify(t, first.Contract, s, realdbt.OpenForTest(t, duckDB, first.Files))
		})
	}
}
