//go:build engines

package translated_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/running/translated"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/translatedtest"
)

// Each model is built on 3 May from the first rows, and again on 4 May from the
// second. A row is written as the day of May, the key and the value.
var (
	firstRows  = []string{"1 a 1", "2 b 1", "2 c 1", "3 d 1", "3 - 1"}
	secondRows = []string{"2 b 2", "3 - 2", "4 a 2"}
)

const byDay = "partition_by={'field': 'day', 'data_type': 'date'}"

type strategyCase struct{ config, where, want string }

// The expected rows were worked out from each adapter's macros.
var strategyCases = map[string]map[string]strategyCase{
	"bigquery": {
		"merge_by_default": {"unique_key='k'", "", "2 b 2, 2 c 1, 3 - 1, 3 - 2, 3 d 1, 4 a 2"},
		"merge_some":       {"unique_key=['k'], merge_update_columns=['v']", "", "1 a 2, 2 b 2, 2 c 1, 3 - 1, 3 - 2, 3 d 1"},
		"merge_predicate": {
			"unique_key='k', incremental_predicates=['DBT_INTERNAL_DEST.day >= date_sub(current_date(), interval 2 day)']", "",
			"1 a 1, 2 b 2, 2 c 1, 3 - 1, 3 - 2, 3 d 1, 4 a 2",
		},
		"merge_ambiguous": {"unique_key='v'", "union all select day, k, 1 from {{ source('app', 'events') }}", translated.AmbiguousMerge},
		"dynamic":         {"incremental_strategy='insert_overwrite', " + byDay, "", "1 a 1, 2 b 2, 3 - 2, 4 a 2"},
		"monthly": {
			"incremental_strategy='insert_overwrite', partition_by={'field': 'day', 'granularity': 'month'}", "", "2 b 2, 3 - 2, 4 a 2",
		},
		"max_partition": {
			"incremental_strategy='insert_overwrite', " + byDay, "{% if is_incremental() %}where day >= _dbt_max_partition{% endif %}",
			"1 a 1, 2 b 1, 2 c 1, 3 - 2, 4 a 2",
		},
		// The listed days are emptied, with new rows or without. The rows of other days are appended.
		"static": {
			`incremental_strategy='insert_overwrite', partitions=['date_sub(current_date, interval 3 day)',
			"'" ~ (modules.datetime.date.today() - modules.datetime.timedelta(1)) ~ "'"], ` + byDay, "",
			"2 b 1, 2 b 2, 2 c 1, 3 - 2, 4 a 2",
		},
		"microbatch": {
			"incremental_strategy='microbatch', event_time='day', batch_size='day', begin='2020-01-01', " + byDay, "",
			"1 a 1, 2 b 1, 2 c 1, 3 - 2, 4 a 2",
		},
		"hook": {`pre_hook=['grant select on x to y', '{% if is_incremental() %}delete from {{ this }} where day > "2026-05-01"{% endif %}']`, "",
			"1 a 1, 2 b 2, 3 - 2, 4 a 2"},
		"short_delete": {"post_hook='delete {{ this }} as old where old.v = 1'", "", "2 b 2, 3 - 2, 4 a 2"},
		"short_update": {"post_hook='update {{ this }} old set old.v = 7 where old.v = 1'", "where k = 'a'", "1 a 7, 4 a 2"},
		"short_merge": {
			"post_hook='merge {{ this }} using (select * from {{ this }} where v = 2) on false when not matched then insert row'", "where k = 'a'",
			"1 a 1, 4 a 2, 4 a 2",
		},
	},
	"snowflake": {
		"append":        {"incremental_strategy='append', unique_key='k'", "", "1 a 1, 2 b 1, 2 b 2, 2 c 1, 3 - 1, 3 - 2, 3 d 1, 4 a 2"},
		"delete_insert": {"incremental_strategy='delete+insert', unique_key=['day', 'k']", "", "1 a 1, 2 b 2, 2 c 1, 3 - 1, 3 - 2, 3 d 1, 4 a 2"},
		"delete_predicate": {
			"incremental_strategy='delete+insert', unique_key='day', incremental_predicates=['day >= dateadd(day, -1, current_date)']", "",
			"1 a 1, 2 b 1, 2 b 2, 2 c 1, 3 - 2, 4 a 2",
		},
		"flattened": {
			"incremental_strategy='append'", `, lateral flatten(input => parse_json('[{"k": "a"}, {"k": "b"}]')) as f
			where f.value:k::text = k and f.index = 1 and try_to_timestamp_ntz(k) is null and array_size(parse_json('[7]')::array) = 1`,
			"2 b 1, 2 b 2",
		},
		"whole_table": {"incremental_strategy='insert_overwrite'", "", "2 b 2, 3 - 2, 4 a 2"},
		// Unlike BigQuery, Snowflake empties a batch that has no rows.
		"microbatch": {
			"incremental_strategy='microbatch', event_time='day', batch_size='day', begin='2026-05-02', lookback=2",
			"{% if is_incremental() and run_started_at.day == 4 %}where k = 'a'{% endif %}", "4 a 2",
		},
	},
}

const sources = "sources: [{name: app, database: raw, tables: [{name: events, config: {event_time: day}}, {name: forms}]}]"

func start(t *testing.T, warehouse string, files map[string]string) *translated.Target {
	t.Helper()
	translatedtest.UsePython(t, "../../../..")
	files["dbt_project.yml"], files["models/sources.yml"] = "name: shop\nprofile: theirs\n", sources
	files["profiles.yml"] = "not: [valid"
	dir := t.TempDir()
	for name, text := range files {
		file := filepath.Join(dir, name)
		check(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(text), 0o666)))
	}
	t.Setenv("DBT_PROFILES_DIR", dir)
	before := listing(t, dir)
	project, err := translated.Start(t.Context(), dir, warehouse, nil)
	check(t, err)
	t.Cleanup(func() {
		check(t, project.Close())
		if diff := cmp.Diff(before, listing(t, dir)); diff != "" {
			t.Errorf("the project was written to:\n%s", diff)
		}
	})
	db, err := project.Open(t.Context())
	check(t, err)
	return db
}

func listing(t *testing.T, dir string) (names []string) {
	check(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}))
	return names
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var eventColumns = []target.Column{{Name: "day", Type: "date"}, {Name: "k", Type: "string"}, {Name: "v", Type: "integer"}}

func runOn(t *testing.T, db *translated.Target, day int, rows []string) target.Result {
	input := target.Input{Source: "app", Name: "events", Columns: eventColumns}
	for _, text := range rows {
		row := target.Row{time.Date(2026, 5, int(text[0]-'0'), 0, 0, 0, 0, time.UTC), text[2:3], int64(text[4] - '0')}
		if row[1] == "-" {
			row[1] = nil
		}
		input.Rows = append(input.Rows, row)
	}
	check(t, db.Load(t.Context(), input))
	result, err := db.Run(t.Context(), target.Invocation{Vars: map[string]any{"tidemark_now": fmt.Sprintf("2026-05-0%dT12:00:00Z", day)}})
	check(t, err)
	return result
}

func TestStrategies(t *testing.T) {
	for warehouse, cases := range strategyCases {
		t.Run(warehouse, func(t *testing.T) {
			files := map[string]string{}
			for name, c := range cases {
				files["models/"+name+".sql"] = "{{ config(materialized='incremental', " + c.config + ") }}\n" +
					"select day, k, v from {{ source('app', 'events') }} " + c.where
			}
			db := start(t, warehouse, files)
			if first := runOn(t, db, 3, firstRows); len(first.Errors) > 0 {
				t.Fatal(first.Errors)
			}
			second := runOn(t, db, 4, secondRows)
			for name, c := range cases {
				rows, err := db.Read(t.Context(), name, eventColumns)
				check(t, err)
				var texts []string
				for _, row := range rows {
					texts = append(texts, strings.Replace(fmt.Sprintf("%d %v %d", row[0].(time.Time).Day(), row[1], row[2]), "<nil>", "-", 1))
				}
				slices.Sort(texts)
				got := strings.Join(texts, ", ")
				if failure, failed := second.Errors[name]; failed {
					got = failure
				}
				if got != c.want {
					t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
				}
			}
		})
	}
}

func TestTargetOnDuckDB(t *testing.T) {
	db := start(t, "duckdb", map[string]string{
		"packages.yml":                         "packages: [{local: elsewhere}]",
		"dbt_packages/helpers/dbt_project.yml": "name: helpers",
		"dbt_packages/helpers/macros/next.sql": "{% macro next(x) %}{{ dbt.dateadd('day', 1, x) }}{% endmacro %}",
		"models/inner.sql":                     "{{ config(materialized='ephemeral') }} select {{ var('columns', '*') }} from {{ source('app', 'forms') }}",
		"models/copy.sql": `select *, s.m[2] as element, {{ helpers.next('current_date') }} as tomorrow, '{{ run_started_at }}' as started
			from {{ ref('inner') }}`,
	})
	at := time.Date(2001, 2, 3, 4, 5, 6, 7000, time.UTC)
	columns := []target.Column{
		{Name: "t", Type: "string"}, {Name: "n", Type: "integer"}, {Name: "d", Type: "decimal"}, {Name: "f", Type: "float"},
		{Name: "b", Type: "boolean"}, {Name: "ts", Type: "timestamp"}, {Name: "j", Type: "json"}, {Name: "nothing", Type: "json"},
	}
	row := target.Row{`it's "é" {{ x }} ?`, int64(-1 << 63), decimal.RequireFromString("0.000000001"), 0.1, true, at, `{"a":[1]}`, nil}
	nested := target.Column{Name: "s", Type: "struct", Members: []target.Column{{Name: "m", Type: "array", Members: []target.Column{{Type: "integer"}}}}}
	check(t, db.Load(t.Context(), target.Input{
		Source: "app", Name: "forms", Columns: append(slices.Clone(columns), nested),
		Rows: []target.Row{append(slices.Clone(row), target.Row{target.Row{int64(7), int64(8)}})},
	}))
	invocation := target.Invocation{Vars: map[string]any{"tidemark_now": "2020-02-28T23:00:00-02:00"}}
	result, err := db.Run(t.Context(), invocation)
	check(t, err)
	want := target.Result{Built: []string{"inner", "copy"}, Errors: map[string]string{}}
	if diff := cmp.Diff(want, result); diff != "" {
		t.Error(diff)
	}
	rows, err := db.Read(t.Context(), "copy", append(columns,
		target.Column{Name: "element", Type: "integer"}, target.Column{Name: "tomorrow", Type: "date"}, target.Column{Name: "started", Type: "string"}))
	check(t, err)
	row = append(row, int64(8), time.Date(2020, 3, 1, 0, 0, 0, 0, time.UTC), "2020-02-29 01:00:00+00:00")
	if diff := cmp.Diff([]target.Row{row}, rows); diff != "" {
		t.Error(diff)
	}

	invocation.Vars["columns"] = "missing"
	if result, err = db.Run(t.Context(), invocation); err != nil || len(result.Built) > 0 || len(result.Errors) != 1 {
		t.Errorf("after a failure: %+v, %v", result, err)
	}
	if _, err := db.Query(t.Context(), "from read_text('profiles.yml')"); err == nil || !strings.Contains(err.Error(), "disabled") {
		t.Errorf("reading a file: %v", err)
	}
}

// Each expression reads one row: k is 'a-b', v is 2, and t is 20:00 UTC on Saturday 2 May.
// The values were worked out from each warehouse's manual, and from each adapter's macros.
var meanings = map[string]map[string]string{
	"bigquery": {
		"struct(k, v) in (select as struct k, max(v) from e group by 1)":         "true",
		"struct(k, v) in (select as struct k, max(v) + 1 from e group by 1)":     "false",
		"(k, v) not in (select as struct * from (select k as a, v as b from e))": "false",
		"struct(v) in (select struct(2 as other))":                               "true",
		"struct(k, v) in (select s from (select struct(k, v) as s from e))":      "true",
		"struct(v, 3 as w) = struct(2 as w, 3 as v)":                             "true",
		"struct(v, 3 as w) = struct(3 as w, 2 as v)":                             "false",
		"struct(struct(v) as a) != struct(struct(2 as w) as b)":                  "false",
		"struct(k, v) in unnest([struct('a-b' as x, 2 as y)])":                   "true",
		"(select a = b from (select struct(1 as x) as a, struct(1 as y) as b))":  "true",
		"struct(k, v as w).w = 2":                                                "true",
		"format_timestamp('%F %H', t, 'Asia/Tokyo')":                             "2026-05-03 05",
		"extract(date from t at time zone 'Asia/Tokyo')":                         "2026-05-03",
		"parse_timestamp('%F', '2026-05-03', 'Asia/Tokyo')":                      "drops the time zone",
	},
	"databricks": {
		"struct(k, v) in (select struct(k, max(v)) from e group by k)": "true",
		"to_date(from_utc_timestamp(t, 'Asia/Tokyo'))":                 "2026-05-03",
	},
	"spark": {
		"hour(from_utc_timestamp(t, 'Asia/Tokyo'))":                       "5",
		"datediff(hour, t + interval 50 minute, t + interval 130 minute)": "1",
		"datediff(t + interval 5 hour, t)":                                "1",
		"{{ dbt.datediff('t', dbt.dateadd('minute', 5, 't'), 'hour') }}":  "1",
		"(k, v) in (select * from (select k, v from e))":                  "true",
		"hour(to_utc_timestamp(t, 'Asia/Tokyo'))":                         "11",
		"(k, v) in (select k, max(v) from e group by k)":                  "true",
	},
	"postgres":  {"{{ dbt.datediff('t', dbt.dateadd('hour', 4, 't'), 'week') }}": "1"},
	"snowflake": {},
}

// everywhere holds dbt's cross-database macros, which mean the same on each warehouse.
var everywhere = map[string]string{
	"{{ dbt.datediff('t', dbt.dateadd('minute', 2, 't'), 'second') }}": "120",
	"{{ dbt.datediff('t', dbt.dateadd('hour', 5, 't'), 'hour') }}":     "5",
	"{{ dbt.datediff('t', dbt.dateadd('hour', 5, 't'), 'day') }}":      "1",
	"{{ dbt.datediff('t', dbt.dateadd('day', -2, 't'), 'month') }}":    "-1",
	"{{ dbt.last_day('t', 'month') }}":                                 "2026-05-31",
	"{{ dbt.last_day('t', 'quarter') }}":                               "2026-06-30",
	"{{ dbt.date(2026, 5, 4) }}":                                       "2026-05-04",
	"{{ dbt.split_part('k', \"'-'\", 2) }}":                            "b",
	"{{ dbt.position(\"'b'\", 'k') }}":                                 "3",
	"{{ dbt.right('k', 2) }}":                                          "-b",
	"{{ dbt.listagg('k') }}":                                           "a-b",
	"{{ dbt.any_value('v') }}":                                         "2",
	"{{ dbt.bool_or('v = 2') }}":                                       "true",
	"{{ dbt.array_append(dbt.array_concat(dbt.array_construct([1]), dbt.array_construct(['v'])), 3) }}": "[1, 2, 3]",
}

func TestATranslationKeepsItsMeaningOrIsRefused(t *testing.T) {
	for warehouse, own := range meanings {
		t.Run(warehouse, func(t *testing.T) {
			cases, files := maps.Clone(everywhere), map[string]string{}
			maps.Copy(cases, own)
			expressions := slices.Sorted(maps.Keys(cases))
			for i, expression := range expressions {
				files[fmt.Sprintf("models/m%d.sql", i)] = "{{ config(materialized='table') }} with e as (select k, v, " +
					"cast('2026-05-02 20:00:00' as timestamp) as t from {{ source('app', 'events') }}) select " + expression + " as x from e"
			}
			db := start(t, warehouse, files)
			check(t, db.Load(t.Context(), target.Input{Source: "app", Name: "events", Columns: eventColumns, Rows: []target.Row{{nil, "a-b", int64(2)}}}))
			result, err := db.Run(t.Context(), target.Invocation{Vars: map[string]any{"tidemark_now": "2026-05-03T12:00:00Z"}})
			check(t, err)
			for i, expression := range expressions {
				want, model := cases[expression], fmt.Sprint("m", i)
				if failure, failed := result.Errors[model]; failed {
					if !strings.HasPrefix(want, "drops") || !strings.Contains(failure, want) {
						t.Errorf("%s: %s", expression, failure)
					}
					continue
				}
				rows, err := db.Query(t.Context(), "select x::varchar from "+model)
				check(t, err)
				if got := fmt.Sprint(rows.Values[0][0]); got != want {
					t.Errorf("%s: got %s, want %s", expression, got, want)
				}
			}
		})
	}
}
