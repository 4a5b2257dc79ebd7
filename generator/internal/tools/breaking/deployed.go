package breaking

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// Deployed is a contract as the base has it, and so as it runs today.
type Deployed struct {
	Contract *contract.Contract
	// Committed holds the dbt files that the base has for it, and is nil if
	// any is missing. Generated is what this tidemark makes of the base's contract.
	Committed, Generated map[string]string
	// Format1 says that the first release wrote the committed files.
	Format1 bool
}

// LoadDeployed returns, by name, those of some contracts that the base has too.
func LoadDeployed(ctx context.Context, p *project.Project, against string, names []string) (map[string]Deployed, error) {
	all := map[string]Deployed{}
	return all, withBase(ctx, p, against, func(files fs.FS) error {
		base, err := loadBase(files, against)
		if err != nil {
			return err
		}
		generated, err := generate.Files(base)
		for _, c := range only(base, names).Contracts {
			d := Deployed{Contract: c, Generated: map[string]string{}, Format1: isFormat1(files, base, c)}
			for file, content := range generated {
				if owner := generate.Owner(base, file); owner == c || owner == nil {
					d.Generated[file] = content
				}
			}
			d.Committed = committedFiles(files, base, d)
			all[c.Name] = d
		}
		return err
	})
}

func contractMacros(p *project.Project, c *contract.Contract) string {
	return path.Join(p.Settings.MacrosDir, "contracts", c.Name+".sql")
}

// isFormat1 reports whether a project has tidemark's macros but none for the
// contract, which every release after the first writes.
func isFormat1(files fs.FS, p *project.Project, c *contract.Contract) bool {
	_, shared := fs.Stat(files, p.Settings.MacrosDir)
	_, own := fs.Stat(files, contractMacros(p, c))
	return shared == nil && own != nil
}

// committedFiles reads a contract's files from where they are generated, and whatever
// macros the release that wrote them had. The first release had other tests, which are left out.
func committedFiles(files fs.FS, p *project.Project, d Deployed) map[string]string {
	var names []string
	for file := range d.Generated {
		inside := func(folder string) bool { return strings.HasPrefix(file, folder+"/") }
		if !inside(p.Settings.MacrosDir) && (!d.Format1 || !inside(p.Settings.TestsDir)) && slices.Contains([]string{".sql", ".yml"}, path.Ext(file)) {
			names = append(names, file)
		}
	}
	err := fs.WalkDir(files, p.Settings.MacrosDir, func(file string, entry fs.DirEntry, err error) error {
		_, isOwn := d.Generated[file]
		if err == nil && !entry.IsDir() && path.Ext(file) == ".sql" && (isOwn || path.Base(path.Dir(file)) != "contracts") {
			names = append(names, file)
		}
		return err
	})
	if err != nil {
		return nil
	}
	// Once a contract is ejected, the others rely on its should_full_refresh too.
	ejected, _ := fs.Glob(files, path.Join(p.EjectedDir(), "full_refresh.sql"))
	names = append(names, ejected...)
	committed := map[string]string{}
	for _, file := range names {
		data, err := fs.ReadFile(files, file)
		if err != nil {
			return nil
		}
		committed[file] = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	return committed
}
