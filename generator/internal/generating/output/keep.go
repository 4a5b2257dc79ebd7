package output

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/stamp"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// KeepCalledMacros adds to the project's macro calls those of the generated files
// that stay as they are, so that the shared macros go on serving them. These are
// the files of contracts that the request leaves out, and the macros of a removed
// contract that the project's own files still call, as its ejected models do.
func KeepCalledMacros(request *Request, p *project.Project) error {
	p.MacroCalls = slices.Clone(p.MacroCalls)
	var leftovers []string
	for _, file := range request.Generated {
		isEjected := len(p.Contracts) > 0 && generate.IsEjected(p, file)
		if !isEjected {
			leftovers = append(leftovers, file)
		}
		if !isEjected && request.Only == nil || path.Ext(file) != ".sql" || strings.HasPrefix(file, p.Settings.FixturesDir+"/") {
			continue
		}
		data, err := os.ReadFile(filepath.Join(request.Dir, file))
		if err != nil {
			return err
		}
		found, _ := stamp.Read(file, stamp.Normalize(string(data)))
		if isEjected || !slices.ContainsFunc(request.Only, func(only string) bool { return stamp.Origin(only) == found.Origin }) {
			p.MacroCalls = append(p.MacroCalls, generate.MacroCalls(string(data))...)
		}
	}
	request.Generated = leftovers
	return nil
}
