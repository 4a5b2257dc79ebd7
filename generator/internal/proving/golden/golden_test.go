package golden_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/golden"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

const sales = `name: NAME
version: 1
source: {name: app, table: sales, schema: raw}
grain: {key: [id]}
time: {event: sold_at, arrival: loaded_at, zone: Asia/Tokyo, safety: 30m}
fields:
  - {name: id, type: string}
  - {name: sold_at, type: timestamp}
  - {name: amount, type: integer}
models:
  - {name: NAME_daily, kind: daily, day: sale_date, measures: [{name: amount, agg: sum, field: amount}]}
`

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// newProject has its own folder names, and contracts that share one source.
func newProject(t testing.TB, contracts ...string) *project.Project {
	t.Helper()
	files := map[string]string{
		"dbt_project.yml": "name: shop\nmodel-paths: [sql]\nmacro-paths: [lib]\ntest-paths: [checks]\n",
		"tidemark.yml":    "warehouses: [bigquery, snowflake]\n",
		"sql/own.sql":     "{{ config(materialized='incremental') }}select * from {{ ref('stg_a') }} where {{ tidemark_touched_days('a').rows }}",
	}
	for _, name := range contracts {
		files["contracts/"+name+".yml"] = strings.ReplaceAll(sales, "NAME", name)
	}
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return must(project.Load(dir))(t)
}

func goldens(t testing.TB, p *project.Project) map[string]string {
	t.Helper()
	return must(golden.Files(p, must(generate.Files(p))(t)))(t)
}

func contains(t *testing.T, sql string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(sql, part) {
			t.Fatalf("%q is not in:\n%s", part, sql)
		}
	}
}

func TestFiles(t *testing.T) {
	p := newProject(t, "a", "b")
	files := goldens(t, p)
	var names []string
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if path.Dir(file) == "fixtures/golden/snowflake/b" {
			names = append(names, path.Base(file))
		}
		for _, leftover := range []string{"{{", "{%", "\n\n\n", " \n"} {
			if strings.Contains(files[file], leftover) {
				t.Errorf("%s has %q in it", file, leftover)
			}
		}
	}
	want := []string{
		"b_arrival_times.sql", "b_audit.sql", "b_conservation.sql", "b_daily.sql", "b_daily_partials.sql", "b_daily_reconciliation.sql",
		"b_days.sql", "b_differing_copies.sql", "b_final_days.sql", "b_intake.sql", "b_ledger.sql", "b_quarantine.sql",
		"b_quarantined.sql", "b_stale_days.sql", "b_unknown_fields.sql", "stg_b.sql",
	}
	if diff := cmp.Diff(want, names); diff != "" || len(files) != 4*len(want) {
		t.Errorf("%d files: %s", len(files), diff)
	}
	// The second run reads from the first cutoff's date in Tokyo to its own cutoff.
	contains(t, files["fixtures/golden/bigquery/b/b_intake.sql"],
		"`my_database`.`raw`.`sales`", "2026-05-09 15:00:00", "2026-05-11 10:30:00", "-- tidemark query: state of b_ledger, b_intake", "-- model: insert_overwrite")
	contains(t, files["fixtures/golden/snowflake/b/b_daily.sql"],
		"-- model: delete+insert on sale_date", "date '2026-05-07'", "-- post-hook\ndelete from my_database.my_schema.b_daily")
	shown := map[string]string{}
	for _, name := range want {
		for _, statement := range strings.Split(files["fixtures/golden/bigquery/b/"+name], ";\n")[1:] {
			if statement = strings.TrimSpace(statement); statement != "" && shown[statement] != "" {
				t.Errorf("%s and %s both show:\n%s", shown[statement], name, statement)
			}
			shown[statement] = name
		}
	}
	if diff := cmp.Diff(files, goldens(t, p)); diff != "" {
		t.Errorf("a second compilation differs: %s", diff)
	}
	p.Settings.GoldenDir = ""
	if files := goldens(t, p); len(files) > 0 {
		t.Errorf("%d files, though they are turned off", len(files))
	}
}

func TestCompile(t *testing.T) {
	p := newProject(t, "a")
	files := goldens(t, p)
	// The golden file leaves out the queries that an earlier model has asked.
	contains(t, must(golden.Compile(p, "a_daily", "bigquery", true))(t), strings.Split(files["fixtures/golden/bigquery/a/a_daily.sql"], ";\n")[1:]...)
	contains(t, must(golden.Compile(p, "a_daily", "bigquery", false))(t), "-- model: table, partitioned by sale_date")
	contains(t, must(golden.Compile(p, "own", "postgres", true))(t), `select * from "my_database"."my_schema"."stg_a" where _arrival_date in (`)

	if _, err := golden.Compile(p, "a_dayly", "duckdb", false); err == nil || !strings.Contains(diag.From(err)[0].Hint, `"a_daily"`) {
		t.Errorf("an unknown model gave %v", err)
	}
	_, err := golden.Compile(p, "a_daily", "oracle", false)
	contains(t, fmt.Sprint(err), `"oracle" is not a supported warehouse`)
}

func TestTheExamplesCompile(t *testing.T) {
	examples := must(project.Load("../../../.."))(t)
	examples.Settings.Warehouses = []string{"bigquery", "databricks", "duckdb", "postgres", "snowflake", "spark"}
	for file, sql := range goldens(t, examples) {
		t.Run(file, func(t *testing.T) { contains(t, sql, "select") })
	}
}

// A first pull request with tidemark holds all of these.
func TestAProjectOfOneContractHasFewFiles(t *testing.T) {
	p := must(project.Load("../../../.."))(t)
	p.Settings.Warehouses = []string{"bigquery"}
	p.Contracts = slices.DeleteFunc(p.Contracts, func(c *contract.Contract) bool { return c.Name != "coupon_redemptions" })
	files := must(generate.Files(p))(t)
	maps.Copy(files, goldens(t, p))
	if len(p.Contracts) != 1 || len(files) > 50 {
		t.Errorf("want at most 50 files, got %d: %v", len(files), slices.Sorted(maps.Keys(files)))
	}
}

func BenchmarkFilesOf200Contracts(b *testing.B) {
	names := make([]string, 200)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	p := newProject(b, names...)
	p.Settings.Warehouses = p.Settings.Warehouses[:1]
	files := must(generate.Files(p))(b)
	for b.Loop() {
		must(golden.Files(p, files))(b)
	}
}
