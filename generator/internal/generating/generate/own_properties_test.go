package generate

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"
)

func TestOwnProperties(t *testing.T) {
	p := projectOf(sales(t,
		"values: [a, b]}", `values: [a, b], dbt: {data_tests: [not_null], meta: {note: "{{ 1 }}", "on": "no"}, tags: pii, policy_tags: [p/1]}}
  - {name: order, type: string, dbt: {data_tests: [unique]}}`,
		"field: amount}", "field: amount, dbt: {data_tests: [{not_null: {config: {severity: warn}}}], policy_tags: [p/2]}}",
		"    by: [shop]\n", "    by: [shop]\n    dbt: {tags: [finance], meta: {tier: 1}, data_tests: [has_rows]}\n",
	))
	p.Settings.Warehouses = []string{"snowflake"}
	var file struct{ Models []map[string]any }
	if err := yaml.Unmarshal([]byte(filesOf(t, p)["models/tidemark/sales/_sales__models.yml"]), &file); err != nil {
		t.Fatal(err)
	}
	got := map[string]any{}
	for _, model := range file.Models {
		columns, _ := model["columns"].([]any)
		for _, item := range columns {
			column := item.(map[string]any)
			name := model["name"].(string) + "." + column["name"].(string)
			delete(column, "description")
			if delete(column, "name"); len(column) > 0 {
				got[name] = column
			}
		}
		if model["data_tests"] != nil {
			got[model["name"].(string)] = map[string]any{"config": model["config"], "data_tests": model["data_tests"]}
		}
	}
	var want map[string]any
	if err := yaml.Unmarshal([]byte(`
sales_intake.shop: {policy_tags: [p/1]}
sales_intake._raw_shop: {policy_tags: [p/1]}
stg_sales.shop:
  config: &shop {meta: {note: "{{ '{' }}{{ '{' }} 1 }}", "on": "no"}, tags: [pii]}
  policy_tags: [p/1]
  data_tests: [not_null]
"stg_sales.{{ 'ORDER' if target.type == 'snowflake' else 'order' }}": {quote: true, data_tests: [unique]}
sales_daily_partials.shop: {policy_tags: [p/1]}
sales_daily_partials.total: {policy_tags: [p/2]}
sales_daily: {config: {tags: [tidemark, sales, finance], meta: {tier: 1}}, data_tests: [has_rows]}
sales_daily.shop: {config: *shop, policy_tags: [p/1]}
sales_daily.total: {policy_tags: [p/2], data_tests: [{not_null: {config: {severity: warn}}}]}
`), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
