package databricks

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

// Nothing can run Databricks here, so this only parses. Its insert_overwrite
// replaces the whole table under some settings, and its delete+insert never does.
func TestNoSettingReplacesAWholeTable(t *testing.T) {
	workspace := httptest.NewTLSServer(http.NotFoundHandler())
	defer workspace.Close()
	w := &realdbt.Warehouse{
		Name: "databricks", Environment: "dbt-databricks",
		Profile: func(_, _ string) map[string]any {
			return map[string]any{
				"type": "databricks", "host": workspace.Listener.Addr().String(), "http_path": "/sql/1.0/warehouses/none", "token": "none",
			}
		},
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	p := suite.Project(t, w.Name)
	// Databricks shares Spark's macros, and must not get Spark's file format with them.
	p.Settings.Warehouses = []string{"databricks", "spark"}
	p.Contract(t, "accounts").Field("rate").Name = "interest rate"
	db := realdbt.OpenForTest(t, w, p.Files(t, p.Contracts...))
	const settings = `name: tidemark
profile: tidemark
flags: {use_replace_on_for_insert_overwrite: false}
models: {+materialized: table, +incremental_strategy: insert_overwrite, +unique_key: other, +partition_by: other}
`
	if err := os.WriteFile(filepath.Join(db.Dir(), "dbt_project.yml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	parse, err := w.Program(t.Context(), "dbt", "parse", "--warn-error")
	if err != nil {
		t.Fatal(err)
	}
	parse.Dir = db.Dir()
	if output, err := parse.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	var manifest struct {
		Nodes map[string]struct{ Config map[string]any }
	}
	data, err := os.ReadFile(filepath.Join(db.Dir(), "target", "manifest.json"))
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		t.Fatal(err)
	}
	tables := 0
	for _, model := range db.Models() {
		config := manifest.Nodes["model.tidemark."+model].Config
		if config["materialized"] == "view" {
			continue
		}
		tables++
		replacesDays := config["materialized"] == "incremental" && config["incremental_strategy"] == "delete+insert" &&
			config["unique_key"] != nil && config["unique_key"] != "other"
		if !replacesDays || config["partition_by"] != nil {
			t.Errorf("%s has the config %v", model, config)
		}
		if format, set := config["file_format"]; set {
			t.Errorf("%s has the file_format %v, and delete+insert needs Delta", model, format)
		}
		// Delta refuses a space in a name without column mapping, which old readers lack.
		if needed := strings.HasPrefix(model, "accounts_") && model != "accounts_ledger"; needed != strings.Contains(fmt.Sprint(config["tblproperties"]), "columnMapping") {
			t.Errorf("%s has the tblproperties %v", model, config["tblproperties"])
		}
		// Without this, a filter on the date would read the whole table.
		// A table that is replaced by _slot has only one value there.
		if layout, _ := config["liquid_clustered_by"].([]any); config["unique_key"] != "_slot" && !slices.Equal(layout, []any{config["unique_key"]}) {
			t.Errorf("%s is clustered by %v, and replaced by %v", model, config["liquid_clustered_by"], config["unique_key"])
		}
	}
	if tables == 0 {
		t.Error("the project has no tables")
	}
}
