//go:build engines

package odcs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
)

func TestExportsFitTheStandardsSchemaInOutsideData(t *testing.T) {
	path := filepath.Join(replay.OutsideData(t), "odcs", "odcs-json-schema-v3.1.0.json")
	schema, err := jsonschema.NewCompiler().Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	check := func(text string) error {
		var plain any
		if err := yaml.Unmarshal([]byte(text), &plain); err != nil {
			return err
		}
		data, err := json.Marshal(plain)
		if err != nil {
			return err
		}
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(data)))
		if err != nil {
			return err
		}
		return schema.Validate(value)
	}
	for name, text := range ourContracts(t) {
		if err := check(export(t, text, "3.1")); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if check(strings.Replace(export(t, small, "3.1"), "minimum", "least", 1)) == nil {
		t.Error("the schema accepts an unknown option")
	}
}

func TestTheStandardsExamplesInOutsideData(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(replay.OutsideData(t), "odcs", "*.odcs.yaml"))
	if len(files) == 0 {
		t.Fatal("the outside data has no examples")
	}
	const noObjects, noKey, noTime, noProperties = "no objects under schema", "no primaryKey", "no date or timestamp", "no properties"
	want := map[string]struct {
		drafts  int
		missing string
	}{
		"all-data-types": {0, noKey}, "all-schema-types": {1, noKey}, "azure-server": {0, noObjects}, "basic-four-dpo": {0, noObjects},
		"column-accuracy": {0, noKey}, "column-completeness": {0, noTime}, "column-custom": {0, noTime}, "column-validity": {0, noTime},
		"database-table-sla": {0, noObjects}, "full-example": {1, noTime}, "kafka-schema": {0, noKey}, "kafka-schemaregistry": {0, noProperties},
		"kafka-server": {0, noProperties}, "postgresql-adventureworks-contract": {68, ""}, "service-and-operational-roles": {0, noObjects},
		"table-column-description": {0, noKey}, "table-column": {0, noKey}, "table-columns-with-partition": {0, noTime},
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".odcs.yaml")
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		imported, err := Import(name, data, emptyProject(), "", draft.Choices{})
		if err != nil {
			imported = &Imported{Missing: diag.From(err)}
		}
		if len(imported.Drafts) != want[name].drafts || !strings.Contains(imported.Missing.Error(), want[name].missing) || (len(imported.Missing) == 0) != (want[name].missing == "") {
			t.Errorf("%s gives %d drafts and %v", name, len(imported.Drafts), imported.Missing)
		}
		if name != "full-example" {
			continue
		}
		for _, key := range []string{"price", "slaProperties", "roles", "support", "servers[].host", "schema[].relationships", "schema[].quality", "team.members"} {
			if !strings.Contains(imported.LeftOver.Error()+"\n", "not carried over: "+key+"\n") {
				t.Errorf("%s is not listed in\n%v", key, imported.LeftOver)
			}
		}
	}
}
