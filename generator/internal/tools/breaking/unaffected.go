package breaking

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// Unaffected returns the candidates for which every file that verify reads is the
// same in the base: the project's settings, the contract, its generated files and
// the shared ones, its selects and their other inputs, its scenarios and their rows.
// generated lists each contract's generated files, and the shared ones under nil.
//
// Whatever cannot be read counts as changed, so a doubt leads to verifying more.
// Against reports the error.
func Unaffected(ctx context.Context, p *project.Project, against string, candidates []*contract.Contract,
	generated map[*contract.Contract][]string,
) (unaffected []*contract.Contract) {
	current := os.DirFS(p.Dir)
	scenarios, err := findScenarios(current, p)
	if err != nil {
		return nil
	}
	_ = withBase(ctx, p, against, func(base fs.FS) error {
		differs := func(name string) bool {
			before, beforeErr := fs.ReadFile(base, name)
			after, afterErr := fs.ReadFile(current, name)
			return beforeErr != nil || afterErr != nil || !bytes.Equal(before, after)
		}
		shared := append([]string{project.DBTFile}, generated[nil]...)
		if _, err := fs.Stat(current, project.SettingsFile); err == nil {
			shared = append(shared, project.SettingsFile)
		}
		if slices.ContainsFunc(shared, differs) {
			return nil
		}
		for _, c := range candidates {
			files := append([]string{c.File}, generated[c]...)
			hasJinja := false // it may call any macro of the project
			for _, own := range c.Selects() {
				files, hasJinja = append(files, own.Contract.SelectPath(own.Model)), hasJinja || own.Model.Jinja
			}
			for _, partner := range c.Partners() {
				files = slices.Concat(files, []string{partner.File}, generated[partner])
			}
			for _, scenario := range scenarios[c.Name] {
				files = slices.Concat(files, []string{scenario.path}, scenario.rowFiles)
			}
			if !hasJinja && !slices.ContainsFunc(files, differs) {
				unaffected = append(unaffected, c)
			}
		}
		return nil
	})
	return unaffected
}
