//go:build engines

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

func TestAProjectWith800ModelsAnd40Sources(t *testing.T) {
	t.Parallel()
	own := map[string]string{
		"tidemark.yml": "defaults:\n  tags: [exact]\n  relations: {staging: {folder: models/team7}}\n",
		"contracts/sales.yml": salesContract(t, "system7") +
			"    folder: models/team7\n    config: {schema: finance}\nrelations: {audit: {name: sales_counts}}\n",
		"contracts/by_ref.yml": strings.ReplaceAll(
			strings.Replace(salesContract(t, "x"), "{name: x, table: sales}", "{ref: model5}", 1), "sales", "by_ref"),
		"contracts/undeclared.yml": strings.ReplaceAll(salesContract(t, "system7"), "sales", "undeclared"),
	}
	for team := range 40 {
		properties := fmt.Sprintf("version: 2\nsources:\n  - {name: system%d, tables: [{name: sales}, {name: users}]}\nmodels:\n", team)
		for i := team * 20; i < team*20+20; i++ {
			own[fmt.Sprintf("models/team%d/model%d.sql", team, i)] = fmt.Sprintf("select * from {{ source('system%d', 'sales') }}\n", team)
			properties += fmt.Sprintf("  - {name: model%d, description: Ours.}\n", i)
		}
		own[fmt.Sprintf("models/team%d/schema.yml", team)] = properties
	}
	dir := newProject(t, own)
	tidemark(t, 0, dir, "generate")
	tidemark(t, 0, dir, "diff")

	contract := filepath.Join(dir, "contracts/sales.yml")
	must(t, os.WriteFile(contract, []byte(strings.Replace(own["contracts/sales.yml"], "sales_daily", "model799", 1)), 0o666))
	expectText(t, tidemark(t, 2, dir, "generate", "--force"), "contracts/sales.yml:11:5", "the project has models/team39/model799.sql")
	must(t, os.WriteFile(contract, []byte(own["contracts/sales.yml"]), 0o666))
	generated := readTree(t, dir)
	for file, text := range own {
		if generated[file] != text {
			t.Errorf("%s was changed", file)
		}
	}

	listed := expectExit(t, 0, dir, dbtCommand(t, "ls", "--quiet", "--resource-type", "model", "--select", "tag:exact",
		"--output", "json", "--output-keys", "original_file_path", "schema", "depends_on"))
	expectText(t, listed, `"models/team7/stg_sales.sql"`, `"models/tidemark/sales/sales_counts.sql"`, `"models/team7/sales_daily.sql"`,
		"main_finance", "source.shop.system7.sales", "source.shop.system7.undeclared", "model.shop.model5")
}

// adoptionBlocks returns the code in one language of a section of docs/adoption.md.
func adoptionBlocks(t *testing.T, heading, language string) (blocks []string) {
	t.Helper()
	_, section, _ := strings.Cut(readFile(t, repository, "docs/adoption.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, strings.TrimSpace(match[1])+"\n")
	}
	return blocks
}

// TestTheStepsToReplaceAModel follows docs/adoption.md with an old mart of 730 days, and a source of the last 90.
func TestTheStepsToReplaceAModel(t *testing.T) {
	t.Parallel()
	const heading = "Replace an old model"
	queries, settings := adoptionBlocks(t, heading, "sql"), adoptionBlocks(t, heading, "yaml")
	contract := salesContract(t, "till")
	dir := newProject(t, map[string]string{
		"contracts/sales.yml": strings.Replace(contract, "sales_daily", "sales_daily_new", 1) + settings[0],
		"models/sales_daily.sql": `{{ config(materialized='incremental', unique_key='event_date') }}
			select (sold_at at time zone 'Asia/Tokyo')::date as event_date, sum(yen) as total_yen from {{ source('till', 'sales') }} group by 1`,
		"analyses/compare_sales.sql": queries[0],
	})
	write := func(file, text string) { must(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o666)) }
	write("profiles.yml", strings.Replace(readFile(t, dir, "profiles.yml"), "path:", "schema: analytics, path:", 1))
	sql := func(text string) string {
		python, err := realdbt.DuckDB("dbt-duckdb").Program(t.Context(), "python", "-c",
			"import duckdb, sys; print(duckdb.connect('shop.duckdb').execute(sys.argv[1]).fetchall())", text)
		if err != nil {
			realdbt.Unavailable(t, err)
		}
		return expectExit(t, 0, dir, python)
	}
	hasAllDays := func() {
		t.Helper()
		expectText(t, sql("select count(*), sum(total_yen)::int from analytics.sales_daily"), "[(730, 73000)]")
	}
	build := func(exit int, args ...string) string {
		return expectExit(t, exit, dir, dbtCommand(t, append(args, "--vars", "{tidemark_now: '2026-05-01T12:00:00Z', tidemark_full_history: true}")...))
	}
	sql(`create schema till; create schema analytics; create schema archive;
		create table till.sales as select 's' || n as sale_id, timestamptz '2026-05-01 03:00:00Z' - to_hours(24 * n) as sold_at, sold_at as loaded_at, 100 as yen from range(90) t(n);
		create table analytics.sales_daily as select date '2026-05-01' - n::int as event_date, 100::hugeint as total_yen from range(730) t(n)`)

	tidemark(t, 0, dir, "generate", "sales")
	expectText(t, build(1, "build"), "FAIL 640 sales_against", "ERROR=1 ")
	var shown struct{ Show []map[string]any }
	must(t, json.Unmarshal([]byte(build(0, "show", "--quiet", "--select", "compare_sales", "--limit", "1000", "--output", "json")), &shown))
	if len(shown.Show) != 640 || !cmp.Equal(map[string]any{"event_date": "2026-01-31", "old_yen": 100.0, "new_yen": 0.0}, shown.Show[639]) {
		t.Errorf("the days that differ: %v", shown.Show)
	}

	sql(queries[1])
	write("models/archive.yml", settings[1])
	must(t, os.Remove(filepath.Join(dir, "models/sales_daily.sql")))
	must(t, os.Remove(filepath.Join(dir, "analyses/compare_sales.sql")))
	// Whoever forgets inherit is stopped.
	write("contracts/sales.yml", contract)
	tidemark(t, 0, dir, "generate", "sales")
	expectText(t, build(1, "run", "--full-refresh"), "640 days", "inherit: {ref: sales_daily_old, before: 2026-02-02}")
	hasAllDays()

	write("contracts/sales.yml", contract+"    "+settings[2])
	tidemark(t, 0, dir, "generate", "sales")
	expectText(t, build(0, "build"), "WARN=0")
	hasAllDays()
	build(0, "run", "--full-refresh", "--select", "sales_daily")
	hasAllDays()
}

func TestEjectedModelsRunOnUnderDBT(t *testing.T) {
	t.Parallel()
	dir := newProject(t, map[string]string{
		"contracts/sales.yml":  strings.Replace(salesContract(t, "x"), "{name: x, table: sales}", "{ref: raw_sales}", 1),
		"models/raw_sales.sql": "select 'a' as sale_id, timestamptz '2026-05-01 03:00:00Z' as sold_at, sold_at as loaded_at, 100 as yen",
	})
	tidemark(t, 0, dir, "generate")
	expectExit(t, 0, dir, dbtCommand(t, "run", "--vars", "{tidemark_now: '2026-05-03T00:00:00Z'}"))

	// A changed model replaces its own table, for which it needs the override of should_full_refresh.
	contract := filepath.Join(dir, "contracts/sales.yml")
	must(t, os.WriteFile(contract, []byte(strings.Replace(readFile(t, contract), "total_yen", "all_yen", 1)), 0o666))
	tidemark(t, 0, dir, "generate")
	tidemark(t, 0, dir, "eject", "sales")
	expectText(t, tidemark(t, 0, dir, "generate"), "0 files written, 0 removed, 0 unchanged")

	late := " union all select 'b', timestamptz '2026-05-01 04:00:00Z', timestamptz '2026-05-03 04:00:00Z', 20"
	must(t, os.WriteFile(filepath.Join(dir, "models/raw_sales.sql"), []byte(readFile(t, dir, "models/raw_sales.sql")+late), 0o666))
	expectText(t, expectExit(t, 0, dir, dbtCommand(t, "build", "--vars", "{tidemark_now: '2026-05-04T00:00:00Z'}")), "ERROR=0")
	expectText(t, expectExit(t, 0, dir, dbtCommand(t, "show", "--quiet", "--inline", "select all_yen from {{ ref('sales_daily') }}")), " 120 |")
}
