package eject

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/mention"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// Check finds the files that would break, or change their meaning, if the generated
// files were written. kept lists the generated files on disk that stay as they are.
func Check(p *project.Project, generated map[string]string, kept []string) error {
	// The properties say which models are a contract's.
	isNeeded := func(name string) bool { return strings.HasSuffix(name, ".yml") || slices.Contains(kept, name) }
	d, err := read(p, slices.Concat(p.OwnFiles, slices.DeleteFunc(slices.Clone(p.Generated), func(name string) bool { return !isNeeded(name) })))
	if err != nil {
		return err
	}
	// A file in a generated one's place is for the writer to refuse, or to replace when forced.
	staying := slices.DeleteFunc(d.files, func(f *file) bool { return generated[f.path] != "" || f.generated && !slices.Contains(kept, f.path) })
	written, defined := map[string]bool{}, libraryOf(staying).byName
	for _, text := range generated {
		for _, match := range anyDefinition.FindAllStringSubmatch(text, -1) {
			written[match[1]] = true
		}
	}
	// One message stands for all the files of a contract.
	problems := map[string]diag.Diagnostic{}
	for _, f := range staying {
		command := "`tidemark eject " + cmp.Or(strings.Join(f.contracts, " "), "CONTRACT") + "`"
		hint := "run " + command + ", which gives the contract's files their own copy of the macros on disk"
		if f.generated {
			hint = "run `tidemark generate` for all contracts, or keep this one as it is with " + command
		} else if len(f.contracts) == 0 {
			hint = "correct the call; or, if this file goes with a contract, first run " + command
		}
		for _, m := range f.mentions {
			var message string
			switch {
			case m.Kind == mention.Call && !written[m.Dialect+m.Name] && defined[m.Name] == nil:
				message = "this calls %s, which this release of tidemark does not generate"
			case !f.generated && f.wasGenerated && callsInternal(m) && written[m.Dialect+m.Name]:
				message = "this file was ejected by hand, and calls %s, which any release of tidemark may change"
			}
			key := cmp.Or(strings.Join(f.contracts, " "), f.path)
			if _, has := problems[key]; message != "" && !has {
				problems[key] = diag.Errorf(f.pos(m), "needs-eject", message, m.Name).WithHint(hint)
			}
		}
	}
	return diag.List(slices.Collect(maps.Values(problems))).Sorted().Err()
}
