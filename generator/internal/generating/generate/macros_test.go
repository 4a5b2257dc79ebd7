package generate

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// A call in a branch that few runs take would otherwise fail only in production.
func TestEveryMacroThatIsCalledIsDefined(t *testing.T) {
	for name, edits := range map[string][]string{
		"plain":      nil,
		"latest":     {"fields:", "delivery: {keep: latest}\non_violation: {hold_above: 1%}\nfields:"},
		"payload":    {"table: sales", "table: sales, payload: data"},
		"no arrival": {"arrival: loaded_at", "recheck: all"},
		"batch":      {"models:", "models:\n  - {name: delta, kind: batch}\n  - {name: now, kind: current, from: delta}"},
	} {
		p := projectOf(sales(t, edits...))
		var defined, called []string
		for _, text := range filesOf(t, p) {
			defined, called = append(defined, firstGroups(macroDefinition, text)...), append(called, MacroCalls(text)...)
		}
		if len(defined) != len(distinct(defined)) {
			t.Errorf("%s: a macro is defined twice", name)
		}
		for _, macro := range distinct(called) {
			if !slices.Contains(defined, macro) {
				t.Errorf("%s: %s is called and not defined", name, macro)
			}
		}
	}
}

// dbt refuses a project that defines a macro twice.
func TestAProjectsOwnOverrideOfBigQuerysMergeStands(t *testing.T) {
	for own, want := range map[string]int{"other": 1, "bq_insert_overwrite_sql": 0, "incremental_validate_on_schema_change": 0} {
		dir := t.TempDir()
		err := os.CopyFS(dir, fstest.MapFS{
			"dbt_project.yml":     {Data: []byte("name: shop")},
			"contracts/sales.yml": {Data: []byte(salesYAML)},
			"macros/own.sql":      {Data: []byte("{% macro " + own + "() %}{% endmacro %}")},
		})
		if err != nil {
			t.Fatal(err)
		}
		p, err := project.Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		all := strings.Join(slices.Collect(maps.Values(filesOf(t, p))), "")
		for _, macro := range []string{"bq_insert_overwrite_sql", "incremental_validate_on_schema_change"} {
			if got := strings.Count(all, "macro "+macro+"("); got != want {
				t.Errorf("beside %s, tidemark defines %s %d times", own, macro, got)
			}
		}
	}
}
