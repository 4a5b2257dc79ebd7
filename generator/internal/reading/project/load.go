package project

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// Load reads the project in dir: its settings, its contracts, and what its own
// files declare. The error is a diag.List of everything that is wrong.
func Load(dir string) (*Project, error) {
	fsys := os.DirFS(dir)
	p, err := LoadSettings(fsys)
	if err != nil {
		return nil, err
	}
	p.Dir = dir
	problems := p.readContracts(fsys)
	own, unreadable := p.scan()
	return p.unless(slices.Concat(problems, unreadable, p.checkAgainstOwnFiles(own)), fsys)
}

// LoadContracts reads only the settings and the contracts, from any file system.
func LoadContracts(fsys fs.FS) (*Project, error) {
	p, err := LoadSettings(fsys)
	if err != nil {
		return nil, err
	}
	return p.unless(p.readContracts(fsys), fsys)
}

// LoadSettings reads only dbt_project.yml and tidemark.yml.
func LoadSettings(fsys fs.FS) (*Project, error) {
	p := &Project{}
	problems := p.readDBTFile(fsys)
	if !problems.HasErrors() {
		problems = p.readSettings(fsys)
	}
	return p.unless(problems, fsys)
}

func (p *Project) unless(problems diag.List, fsys fs.FS) (*Project, error) {
	if problems.HasErrors() {
		return nil, problems.Sorted().WithSource(fsys)
	}
	return p, nil
}

// Find returns the nearest folder with a dbt_project.yml, from the working
// directory upwards as dbt looks, and "." when there is none.
func Find() string {
	working, err := os.Getwd()
	for dir := "."; err == nil; dir = filepath.Join(dir, "..") {
		if _, err := os.Stat(filepath.Join(dir, DBTFile)); err == nil {
			return dir
		}
		if working == filepath.Dir(working) {
			break
		}
		working = filepath.Dir(working)
	}
	return "."
}

func (p *Project) readContracts(fsys fs.FS) diag.List {
	var problems diag.List
	root := p.Settings.ContractsDir
	// The walk cannot fail: each error becomes a diagnostic.
	_ = fs.WalkDir(fsys, root, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case file == root && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			problems = append(problems, cannotRead(file, err)...)
		case isHidden(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case !isHidden(entry.Name()) && !entry.IsDir() && isYAML(strings.ToLower(file)):
			problems = append(problems, p.readContract(fsys, file)...)
		}
		return nil
	})
	slices.SortStableFunc(p.Contracts, func(a, b *contract.Contract) int { return cmp.Compare(a.Name, b.Name) })
	problems = append(problems, p.readSelects(fsys, !problems.HasErrors())...)
	return append(problems, p.checkContracts()...)
}

func (p *Project) readContract(fsys fs.FS, file string) diag.List {
	data, err := yamldoc.ReadFS(fsys, file)
	if err != nil {
		return cannotRead(file, err)
	}
	c, problems := contract.Parse(file, data, p.Defaults)
	if c != nil {
		p.Contracts = append(p.Contracts, c)
	}
	return problems
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

func isYAML(file string) bool { return path.Ext(file) == ".yml" || path.Ext(file) == ".yaml" }

// Select returns the contracts that the arguments name, by name or by file, in
// the project's order. With no arguments it returns all of them.
func (p *Project) Select(arguments []string) ([]*contract.Contract, error) {
	if len(arguments) == 0 {
		return p.Contracts, nil
	}
	chosen := map[*contract.Contract]bool{}
	var problems diag.List
	for _, argument := range arguments {
		if c := p.contractFor(argument); c != nil {
			chosen[c] = true
			continue
		}
		var names []string
		for _, c := range p.Contracts {
			names = append(names, c.Name)
		}
		problems = append(problems, diag.Errorf(diag.Pos{}, "unknown-name", "there is no contract %s in %s",
			diag.Quote(argument), p.Settings.ContractsDir).WithHint(diag.Suggest(argument, names)))
	}
	return slices.DeleteFunc(slices.Clone(p.Contracts), func(c *contract.Contract) bool { return !chosen[c] }), problems.Err()
}

func (p *Project) contractFor(argument string) *contract.Contract {
	for _, c := range p.Contracts {
		if c.Name == argument || c.File == path.Clean(filepath.ToSlash(argument)) {
			return c
		}
	}
	named, err := os.Stat(argument)
	if err != nil {
		return nil
	}
	for _, c := range p.Contracts {
		if info, err := os.Stat(filepath.Join(p.Dir, c.File)); err == nil && os.SameFile(named, info) {
			return c
		}
	}
	return nil
}
