package probe

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// node is the model, or a model, seed, snapshot or source that it reads.
type node struct {
	kind         string
	source, name string // source is empty for all but a source
	path         string // from the project, unless it is outside
	table        string // as DuckDB's SQL names it
	incremental  bool
	columnTypes  map[string]string // of a seed
	parents      []*node
}

func (n *node) String() string { return strings.TrimPrefix(n.source+"."+n.name, ".") }

// database is an empty database with the project's files.
type database interface {
	target.Target
	Query(ctx context.Context, sql string) (dbt.Rows, error)
}

// route is a way to run the model.
type route struct {
	engine, warehouse string
	model             *node
	open              func(context.Context) (database, error)
	close             func() error
}

// plan says where each relation that the model reads comes from.
type plan struct {
	*route
	models   []string // to build, the probed one among them
	upstream []string // the incremental ones among the others
	code     []string // the text of each, the probed one first
	fixed    []target.Input
	feeds    []*feed

	projectFile string // the text of dbt_project.yml
	generated   bool   // tidemark wrote the model or an ancestor
}

func (o Options) plan(r *route) (*plan, error) {
	p := &plan{route: r, upstream: []string{}}
	projectFile, err := os.ReadFile(onDisk(o.Project, dbt.ProjectFile))
	if err != nil {
		return nil, err
	}
	p.projectFile = string(projectFile)
	var problems diag.List
	var contracts []*contract.Contract
	seen := map[*node]bool{r.model: true}
	for queue := []*node{r.model}; len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		c, fixture := o.standIn(n)
		switch {
		case c != nil:
			contracts = append(contracts, c)
			continue
		case fixture != "" || n.kind == "seed":
			if fixture == "" {
				fixture = n.path
			}
			input, err := readFixture(o.Project, fixture, n)
			p.fixed, problems = append(p.fixed, input), append(problems, diag.From(err)...)
			continue
		case n.kind != "model":
			problems = append(problems, diag.Errorf(diag.Pos{File: r.model.path}, "missing-input", "%s reads the %s %s, which has no contract and no fixture", o.Model, n.kind, n).
				WithHint("draft a contract with `tidemark init`, or put a few rows in "+fixturePath(o.Project, n)))
			continue
		case n.incremental && n != r.model && !isGenerated(o.Project, n.path):
			p.upstream = append(p.upstream, n.name)
		}
		code, err := os.ReadFile(onDisk(o.Project, n.path))
		if err != nil {
			return nil, err
		}
		p.models, p.code = append(p.models, n.name), append(p.code, string(code))
		p.generated = p.generated || stamp.Present(string(code))
		for _, parent := range n.parents {
			if !seen[parent] {
				seen[parent], queue = true, append(queue, parent)
			}
		}
	}
	if len(problems)+len(contracts) == 0 {
		problems = append(problems, diag.Errorf(diag.Pos{File: r.model.path}, "missing-input", "nothing that %s reads has a contract, so there are no rows to feed it", o.Model).
			WithHint("draft one for its main source with `tidemark init`, or name one with --contract"))
	}
	for _, c := range contracts {
		p.feeds = append(p.feeds, newFeed(c, p.code, p.fixed))
	}
	return p, problems.Err()
}

// standIn returns the contract or else the fixture that gives a relation its rows.
// Whatever is behind such a relation is not built.
func (o Options) standIn(n *node) (c *contract.Contract, fixture string) {
	if n.source == "" && n.name == o.Model {
		return nil, ""
	}
	for _, c := range o.Contracts {
		if n.source == "" && c.Source.Ref == n.name || c.Source.Ref == "" && c.Source.Name == n.source && c.Source.Table == n.name {
			return c, ""
		}
	}
	if _, err := os.Stat(onDisk(o.Project, fixturePath(o.Project, n))); err == nil {
		return nil, fixturePath(o.Project, n)
	}
	return nil, ""
}

func fixtureFolder(p *project.Project) string { return path.Join(p.Settings.FixturesDir, "inputs") }

func fixturePath(p *project.Project, n *node) string {
	return path.Join(fixtureFolder(p), n.String()+".csv")
}

func onDisk(p *project.Project, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(p.Dir, file)
}

// filesIn lists the files under some of the project's folders.
func filesIn(p *project.Project, folders []string) (files []string) {
	for _, folder := range folders {
		// What cannot be read is as good as missing, and is reported as that.
		_ = fs.WalkDir(os.DirFS(onDisk(p, folder)), ".", func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, path.Join(folder, file))
			}
			return nil
		})
	}
	return files
}

func isGenerated(p *project.Project, file string) bool {
	text, err := os.ReadFile(onDisk(p, file))
	return err == nil && stamp.Present(string(text))
}

func noSuchModel(name string, models []string) error {
	return diag.List{diag.Errorf(diag.Pos{}, "unknown-name", "there is no enabled model %s", diag.Quote(name)).WithHint(diag.Suggest(name, models))}
}
