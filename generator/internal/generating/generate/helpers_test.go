package generate

import (
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

const salesYAML = `
name: sales
version: 1
source: {name: app, table: sales}
grain: {key: [id]}
time: {event: sold_at, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: sold_at, type: timestamp}
  - {name: shop, type: string, values: [a, b]}
  - {name: amount, type: integer, min: 0}
models:
  - name: sales_daily
    kind: daily
    by: [shop]
    measures:
      - {name: total, agg: sum, field: amount}
`

// sales is the contract above with pairs of old and new text replaced.
func sales(t *testing.T, edits ...string) *contract.Contract {
	t.Helper()
	text := salesYAML
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("the contract has no %q", edits[i])
		}
		text = strings.ReplaceAll(text, edits[i], edits[i+1])
	}
	c, problems := contract.Parse("contracts/sales.yml", []byte(text), nil)
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return c
}

func projectOf(contracts ...*contract.Contract) *project.Project {
	return &project.Project{
		Name:      "shop",
		Contracts: contracts,
		Settings: project.Settings{
			Warehouses: []string{"bigquery"}, ModelsDir: "models/tidemark", MacrosDir: "macros/tidemark", TestsDir: "tests/tidemark",
		},
	}
}

func filesOf(t *testing.T, p *project.Project) map[string]string {
	t.Helper()
	files, err := Files(p)
	if err != nil {
		t.Fatal(err)
	}
	return files
}
