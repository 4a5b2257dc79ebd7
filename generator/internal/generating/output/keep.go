package output

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
)

// KeepCalledMacros returns the generated files of the contracts that the request leaves
// out. It adds their macro calls to the project's, so that the shared macros go on serving them.
func KeepCalledMacros(request Request, p *project.Project) (kept []string, err error) {
	p.MacroCalls = slices.Clone(p.MacroCalls)
	for _, file := range request.Generated {
		if request.Only == nil || path.Ext(file) != ".sql" || p.IsGolden(file) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(request.Dir, file))
		if err != nil {
			return nil, err
		}
		found, _ := stamp.Read(file, stamp.Normalize(string(data)))
		if !slices.ContainsFunc(request.Only, func(only string) bool { return stamp.Origin(only) == found.Origin }) {
			kept, p.MacroCalls = append(kept, file), append(p.MacroCalls, generate.MacroCalls(string(data))...)
		}
	}
	return kept, nil
}
