// Package conventions holds the generated files to what dbt and sqlfluff expect.
package conventions

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

// Parsing connects to nothing. The token and the project keep Google's library
// from looking for credentials.
const (
	bigQuery = "{type: bigquery, method: oauth-secrets, token: dummy, project: local, schema: s}"
	postgres = "{type: postgres, host: 127.0.0.1, port: 1, user: u, password: p, dbname: d, schema: s}"
	redshift = "{type: redshift, host: 127.0.0.1, port: 1, user: u, password: p, dbname: d, schema: s}"
)

// carts has the user's own properties on a field, a measure and a model.
const carts = `
name: carts
version: 1
source: {name: web, table: carts}
grain: {key: [id]}
time: {event: sold_at, arrival: loaded_at, zone: UTC}
fields:
  - {name: id, type: string, dbt: {data_tests: [unique], meta: {pii: true}, tags: [id], policy_tags: [projects/p/tags/1]}}
  - {name: sold_at, type: timestamp}
  - {name: amount, type: decimal, round: 2, min: 0, on_violation: warn}
models:
  - name: carts_daily
    kind: daily
    dbt: {meta: {tier: 1}, tags: [finance], data_tests: [{unique: {column_name: event_date}}]}
    measures:
      - {name: total, agg: sum, field: amount, dbt: {data_tests: [{not_null: {config: {severity: warn}}}], tags: [money]}}
`

// suiteFiles returns a dbt project with every kind of model and test. The suite's
// other contracts differ from these in their macros, which sqlfluff does not lint.
func suiteFiles(t *testing.T, warehouse, output string) map[string]string {
	t.Helper()
	p := suite.Project(t, warehouse)
	own, problems := contract.Parse("contracts/carts.yml", []byte(carts), nil)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	files := p.Files(t, p.Contract(t, "accounts"), p.Contract(t, "orders"), p.Contract(t, "payments"), own)
	files["models/finance_totals.sql"] = "select\n    0 as net,\n    current_date as event_date\n"
	files["models/raw_accounts.sql"] = "select current_timestamp as updated_at\n"
	files["dbt_project.yml"] = "name: shop\nprofile: shop\n"
	files["profiles.yml"] = "shop: {target: test, outputs: {test: " + output + "}}\n"
	return files
}

// run runs a program of an environment in a folder, and returns its standard output.
func run(t *testing.T, environment, dir, program string, args ...string) ([]byte, error) {
	t.Helper()
	command, err := (&realdbt.Warehouse{Environment: environment}).Program(t.Context(), program, args...)
	if err != nil {
		realdbt.Unavailable(t, err)
	}
	command.Dir = dir
	return command.Output()
}

func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	if err := realdbt.WriteFiles(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

// One hand-written model has a deprecated form, to show that dbt would say so.
func TestParsesWithoutWarnings(t *testing.T) {
	for _, version := range []struct {
		environment, flag, plantedFile, plantedSQL string
		want                                       []string
	}{
		{
			"dbt-bigquery-oldest", "--no-partial-parse", "models/hand written.sql", "select 1",
			[]string{"SpacesInResourceNameDeprecation", "ResourceNamesWithSpacesDeprecation"},
		},
		{
			"dbt-bigquery", "--show-all-deprecations", "models/hand_written.sql", "{{ config(own_key=1) }} select 1",
			[]string{"CustomKeyInConfigDeprecation", "DeprecationsSummary"},
		},
	} {
		t.Run(version.environment, func(t *testing.T) {
			t.Parallel()
			files := suiteFiles(t, "bigquery", bigQuery)
			files[version.plantedFile] = version.plantedSQL
			output, err := run(t, version.environment, write(t, files), "dbt", "parse", "--log-format", "json", version.flag)
			var names []string
			var messages strings.Builder
			for line := range bytes.Lines(output) {
				var entry struct{ Info realdbt.Event }
				if json.Unmarshal(line, &entry) == nil && entry.Info.Level != "info" {
					names = append(names, entry.Info.Name)
					messages.WriteString(entry.Info.Msg + "\n")
				}
			}
			if err != nil || !slices.Equal(names, version.want) {
				t.Errorf("dbt parse warned %q, want only the planted %q (%v)\n%s", names, version.want, err, &messages)
			}
		})
	}
}

func TestOtherAdaptersAreRefused(t *testing.T) {
	for _, c := range []struct{ adapter, output, listed, want string }{
		{"postgres", postgres, "bigquery", "generated for bigquery, duckdb, and this target is postgres. List the warehouse in tidemark.yml"},
		// dbt would give Redshift the macros for Postgres.
		{"redshift", redshift, "postgres", "generated for duckdb, postgres, and this target is redshift"},
	} {
		t.Run(c.adapter, func(t *testing.T) {
			t.Parallel()
			output, err := run(t, "dbt-"+c.adapter, write(t, suiteFiles(t, c.listed, c.output)), "dbt", "parse")
			if err == nil || !bytes.Contains(output, []byte("Compilation Error")) || !bytes.Contains(output, []byte(c.want)) {
				t.Errorf("want a compilation error with %q, got %v\n%s", c.want, err, output)
			}
		})
	}
}

func TestUnlistedWarehousesAddNothing(t *testing.T) {
	warehouses := []string{"bigquery", "postgres", "snowflake", "spark"}
	for _, listed := range warehouses {
		p := suite.Project(t, listed)
		files := p.Files(t, p.Contracts...)
		for _, warehouse := range warehouses {
			found := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(file string) bool {
				return !strings.Contains(file+files[file], warehouse)
			})
			if (len(found) > 0) != (warehouse == listed) {
				t.Errorf("with only %s listed, %s is named in %q", listed, warehouse, found)
			}
		}
	}
}
