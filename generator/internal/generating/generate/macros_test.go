package generate

import (
	"slices"
	"testing"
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
		p.MacroCalls = []string{"tidemark_plan_read"}
		if name != "plain" {
			p.MacroCalls = nil
		}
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
