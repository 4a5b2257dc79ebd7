package project

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/warehouse"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// The files at a project's root.
const (
	DBTFile      = "dbt_project.yml"
	SettingsFile = "tidemark.yml"
)

// Warehouses lists what tidemark.yml may name under warehouses.
var Warehouses = warehouse.All.Names()

// The keys of tidemark.yml, and of its folders.
var (
	settingsKeys = []string{"warehouses", "folders", "golden", "defaults"}
	folderKeys   = []string{"contracts", "models", "macros", "tests", "fixtures"}
)

func cannotRead(file string, err error) diag.List {
	return diag.List{diag.Errorf(diag.Pos{File: file}, "unreadable", "cannot read it: %v", diag.WithoutPath(err))}
}

// readDBTFile takes the name and the paths, and leaves the rest for dbt to judge.
func (p *Project) readDBTFile(fsys fs.FS) diag.List {
	data, err := yamldoc.ReadFS(fsys, DBTFile)
	if errors.Is(err, fs.ErrNotExist) {
		return diag.List{diag.Errorf(diag.Pos{}, "no-project", "there is no %s here", DBTFile).
			WithHint("run tidemark within a dbt project, name one with --project-dir, or start one with `tidemark init`")}
	} else if err != nil {
		return cannotRead(DBTFile, err)
	}
	root, problems := yamldoc.Parse(DBTFile, data)
	if root == nil {
		return problems
	}
	var r yamldoc.Reader
	r.Entries(root)
	r.Require(root, "name")
	paths := func(key, otherwise string) []string {
		if !root.Get(key).Is(yamldoc.List) && !root.Get(key).Is(yamldoc.Scalar) {
			return []string{otherwise}
		}
		var folders []string
		for _, item := range yamldoc.OneOrMany(root.Get(key)) {
			folders = append(folders, path.Clean(strings.ReplaceAll(r.String(item), `\`, "/")))
			if strings.HasSuffix(key, "-paths") && strings.Contains(item.Text, "{") {
				r.Errorf(item, "invalid-folder", "tidemark cannot evaluate Jinja in %s", key).Hint = "write the folder out"
			}
		}
		return folders
	}
	p.Name, p.dbtFile = r.String(root.Get("name")), root
	p.Paths = Paths{
		Models:    paths("model-paths", "models"),
		Macros:    paths("macro-paths", "macros"),
		Tests:     paths("test-paths", "tests"),
		Seeds:     paths("seed-paths", "seeds"),
		Snapshots: paths("snapshot-paths", "snapshots"),
		Analyses:  paths("analysis-paths", "analyses"),
		Functions: paths("function-paths", "functions"),
		Artifacts: slices.Concat(paths("target-path", "target"), paths("packages-install-path", "dbt_packages")),
	}
	if packages := paths("packages-install-path", "dbt_packages"); len(packages) > 0 {
		p.Paths.Packages = packages[0]
	}
	return r.Diags
}

// parsed lists every folder in which dbt looks for SQL and YAML.
func (p Paths) parsed() []string {
	return slices.Concat(p.Models, p.Macros, p.Tests, p.Seeds, p.Snapshots, p.Analyses, p.Functions)
}

func (p *Project) readSettings(fsys fs.FS) diag.List {
	data, err := yamldoc.ReadFS(fsys, SettingsFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cannotRead(SettingsFile, err)
	}
	root, problems := yamldoc.Parse(SettingsFile, data)
	if root == nil {
		return problems
	}
	r := settingsReader{Reader: yamldoc.Reader{Diags: problems}, parsed: p.Paths.parsed()}
	if _, err := fs.Stat(fsys, "tidemark.yaml"); err == nil {
		r.Diags = append(r.Diags, diag.Errorf(diag.Pos{File: "tidemark.yaml"}, "invalid-name", "settings are not read from this file").
			WithHint("rename it to "+SettingsFile))
	}
	r.Map(root, settingsKeys...)
	folders := r.Map(root.Get("folders"), folderKeys...)
	p.Settings = Settings{
		Warehouses:   r.warehouses(root.Get("warehouses")),
		ContractsDir: r.apart(folders.Get("contracts"), "contracts", "contracts"),
		ModelsDir:    r.under(folders.Get("models"), "model-paths", p.Paths.Models),
		MacrosDir:    r.under(folders.Get("macros"), "macro-paths", p.Paths.Macros),
		TestsDir:     r.under(folders.Get("tests"), "test-paths", p.Paths.Tests),
		FixturesDir:  r.folder(folders.Get("fixtures"), "fixtures"),
	}
	if golden := root.Get("golden"); golden == nil || !slices.Contains([]string{"off", "false", "no"}, strings.ToLower(golden.Text)) {
		if golden != nil && slices.Contains([]string{"on", "true", "yes"}, strings.ToLower(golden.Text)) {
			golden = nil
		}
		p.Settings.GoldenDir = r.apart(golden, "golden SQL", p.Settings.defaultGoldenDir())
	}
	for _, tests := range p.Paths.Tests {
		if within(p.Settings.TestsDir, tests+"/generic", tests+"/fixtures") {
			r.Errorf(folders.Get("tests"), "invalid-folder", "dbt runs no singular tests in %s", p.Settings.TestsDir).
				Hint = "choose a folder outside generic and fixtures"
		}
	}
	p.Defaults = root.Get("defaults")
	return append(r.Diags, contract.CheckDefaults(p.Defaults)...)
}

func (s Settings) defaultGoldenDir() string { return path.Join(s.FixturesDir, "golden") }

type settingsReader struct {
	yamldoc.Reader
	parsed []string
}

func (r *settingsReader) warehouses(n *yamldoc.Node) []string {
	if n == nil {
		return warehouse.All[:1].Names()
	}
	var names []string
	for _, item := range yamldoc.OneOrMany(n) {
		if name := r.OneOf(item, Warehouses...); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		r.Errorf(n, "invalid-value", "list at least one warehouse").Hint = diag.Suggest("", Warehouses)
	}
	return names
}

func (r *settingsReader) folder(n *yamldoc.Node, otherwise string) string {
	if n == nil {
		return otherwise
	}
	return contract.ReadFolder(&r.Reader, n)
}

// under reads a folder for generated files, which dbt has to find.
func (r *settingsReader) under(n *yamldoc.Node, key string, roots []string) string {
	if n == nil {
		if i := slices.IndexFunc(roots, isLocal); i >= 0 {
			return path.Join(roots[i], "tidemark")
		}
		r.Diags = append(r.Diags, diag.Errorf(diag.Pos{File: DBTFile}, "invalid-folder", "%s has no folder within the project", key).
			WithHint("add one: tidemark writes nothing outside the project"))
		return ""
	}
	folder := contract.ReadFolder(&r.Reader, n)
	if !within(folder, roots...) {
		r.Errorf(n, "invalid-folder", "dbt would not find files in %s", diag.Quote(folder)).Hint = pathsHint(key, roots)
	}
	return folder
}

// apart reads a folder for files that dbt must not take for its own.
func (r *settingsReader) apart(n *yamldoc.Node, what, otherwise string) string {
	folder := r.folder(n, otherwise)
	if folder != "" && within(folder, r.parsed...) {
		if n == nil {
			n = &yamldoc.Node{Pos: diag.Pos{File: DBTFile}}
		}
		r.Errorf(n, "invalid-folder", "dbt would parse the %s in %s as part of the project", what, diag.Quote(folder)).
			Hint = "name a folder outside dbt's paths in " + SettingsFile
	}
	return folder
}

func pathsHint(key string, roots []string) string {
	return fmt.Sprintf("choose a folder under the %s of %s: %s", key, DBTFile, strings.Join(roots, ", "))
}

func isLocal(folder string) bool { return fs.ValidPath(folder) && !strings.Contains(folder, ":") }

// within reports whether a clean path is one of the roots, or lies under one.
func within(name string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		rest, ok := strings.CutPrefix(name, root)
		return root == "." || ok && (rest == "" || rest[0] == '/')
	})
}
