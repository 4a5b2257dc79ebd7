package generate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// appliedTags lists, for each relation that applies policy tags, its columns as name=tag.
func appliedTags(t *testing.T, p *project.Project) map[string]string {
	t.Helper()
	var file struct {
		Models []struct {
			Name    string
			Config  map[string]any
			Columns []struct {
				Name string
				Tags []string `yaml:"policy_tags"`
			}
		}
	}
	if err := yaml.Unmarshal([]byte(filesOf(t, p)["models/tidemark/sales/_sales__models.yml"]), &file); err != nil {
		t.Fatal(err)
	}
	applied := map[string]string{}
	for _, model := range file.Models {
		if !strings.Contains(fmt.Sprint(model.Config), "tidemark_apply_policy_tags") {
			continue
		}
		var columns []string
		for _, column := range model.Columns {
			for _, tag := range column.Tags {
				columns = append(columns, column.Name+"="+tag)
			}
		}
		slices.Sort(columns)
		applied[model.Name] = strings.Join(columns, " ")
	}
	return applied
}

func TestEveryCopyOfATaggedValueIsTagged(t *testing.T) {
	text := strings.NewReplacer(
		"table: sales", "table: sales, payload: data",
		"min: 0}", `min: 0, dbt: {policy_tags: [money]}}
  - {name: customer, type: json}
  - {name: email, type: string, path: customer.email, dbt: {policy_tags: [pii]}}
  - {name: town, type: string, path: customer.town}
on_violation: {hold_amount: {field: amount, above: 10%}}
computed: [{name: folded, expr: lower(email)}]
lookups:
  - {name: members, ref: members, match: {email: address}, fields: [{name: tier, type: string}, {name: phone, type: string, dbt: {policy_tags: [tel]}}]}`,
		"by: [shop]", "by: [folded]",
		"field: amount}\n", `field: amount}
      - {name: largest, agg: max, field: amount}
      - {name: twice, expr: largest * 2}
  - {name: latest, kind: current}
  - {name: counted, kind: daily, measures: [{name: n, agg: count, field: email}]}
  - {name: own, kind: sql, file: own.sql}
`).Replace(salesYAML)
	withSelect := func(sql string) *project.Project {
		p, err := project.LoadContracts(fstest.MapFS{
			"dbt_project.yml": {Data: []byte("name: shop")}, "contracts/sales.yml": {Data: []byte(text)}, "contracts/own.sql": {Data: []byte(sql)},
		})
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	p := withSelect(`
		select _day as event_date, contact, Phone, town, buyers, top from (
			select _day, coalesce(s.email, 'x, y') as contact, -- phone as note,
				Phone, town, count(distinct email) as buyers, max(amount) top, count(*) as n
			from sales as s where email is not null group by 1, 2, 3, 4
		) as t`)
	want := map[string]string{
		"sales_intake":         "_amount=money _payload=money _raw_amount=money _raw_customer=pii _raw_email=pii amount=money customer=pii email=pii",
		"sales_members_lookup": "_match_1=pii phone=tel",
		"sales_daily_partials": "folded=pii largest=money",
		"sales_daily":          "folded=pii largest=money twice=money",
		"latest":               "amount=money customer=pii email=pii folded=pii phone=tel",
		"latest_partials":      "email=pii",
		"own_stored":           "Phone=tel contact=pii top=money",
		"own_sales_partials":   "email=pii",
	}
	if diff := cmp.Diff(want, appliedTags(t, p)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	p = withSelect("select _day as event_date, s.* from sales as s")
	if got := appliedTags(t, p)["own_stored"]; got != want["latest"] {
		t.Errorf("a star gives %s", got)
	}
	p.Settings.Warehouses = []string{"snowflake"}
	if got := appliedTags(t, p); len(got) > 0 {
		t.Errorf("Snowflake has no policy tags, and got %v", got)
	}
}

func TestPolicyTagsLeaveTheUsersConfigAlone(t *testing.T) {
	files := filesOf(t, projectOf(sales(t,
		"values: [a, b]}", "values: [a, b], dbt: {policy_tags: [p]}}",
		"    by: [shop]\n", "    by: [shop]\n    config: {persist_docs: {relation: true}, post_hook: select 1}\n",
	)))
	want := `      persist_docs:
        relation: true
      post_hook:
        - '{{ tidemark_apply_policy_tags() }}'
        - select 1
`
	if got := files["models/tidemark/sales/_sales__models.yml"]; !strings.Contains(got, want) {
		t.Errorf("want\n%sin\n%s", want, got)
	}
}
