//go:build engines

package translated_test

import (
	"errors"
	"fmt"
	"io/fs"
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
		"models/inner.sql":                     "{{ config(materialized='ephemeral') }} select * from {{ source('app', 'forms') }}",
		"models/copy.sql": `select *, s.m[2] as element, {{ helpers.next('current_date') }} as tomorrow, '{{ run_started_at }}' as started
			from {{ ref('inner') }}`,
		"tests/fires.sql": "{{ config(severity='warn') }} select 'saw ' || n as message from {{ ref('copy') }}",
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
	invocation := target.Invocation{Vars: map[string]any{"tidemark_now": "2020-02-28T23:00:00-02:00"}, Tests: true}
	result, err := db.Run(t.Context(), invocation)
	check(t, err)
	want := target.Result{
		Built: []string{"inner", "copy"}, Errors: map[string]string{},
		Tests: []target.TestResult{{Name: "fires", Severity: "warn", Messages: []string{"saw -9223372036854775808"}}},
	}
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

	invocation.Skip = []string{"inner"}
	if result, err = db.Run(t.Context(), invocation); err != nil || len(result.Built)+len(result.Tests) > 0 || len(result.Errors) != 1 {
		t.Errorf("after a failure: %+v, %v", result, err)
	}
	if _, err := db.Query(t.Context(), "from read_text('profiles.yml')"); err == nil || !strings.Contains(err.Error(), "disabled") {
		t.Errorf("reading a file: %v", err)
	}
}
