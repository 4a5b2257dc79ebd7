package draft

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// Destination is the project that drafts are added to.
type Destination struct {
	*project.Project
	// missing is the dbt_project.yml that a folder with none will get.
	missing string
}

// OpenDestination loads the project in dir, or prepares to start one there.
func OpenDestination(dir string) (*Destination, error) {
	if _, err := os.Lstat(filepath.Join(dir, project.DBTFile)); !errors.Is(err, fs.ErrNotExist) {
		p, err := project.Load(dir)
		return &Destination{Project: p}, err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	name := ContractName(filepath.Base(absolute), "analytics")
	hook := Text("{{ tidemark_explain(results) }}")
	d := &Destination{missing: yamldoc.Layout(Map(Pair{"name", Text(name)}, Pair{"profile", Text(name)}, Pair{"on-run-end", hook}), yamldoc.Comments{hook: "prints why a test failed"})}
	if d.Project, err = project.LoadContracts(withDBTFile{os.DirFS(dir), d.missing}); err != nil {
		return nil, err
	}
	d.Dir = dir
	return d, nil
}

// IsNew reports whether the project is yet to be started.
func (d *Destination) IsNew() bool { return d.missing != "" }

// withDBTFile shows a folder as it will be once it has a dbt_project.yml.
type withDBTFile struct {
	fs.FS
	content string
}

func (w withDBTFile) Open(name string) (fs.File, error) {
	if name == project.DBTFile {
		return fstest.MapFS{name: {Data: []byte(w.content)}}.Open(name)
	}
	return w.FS.Open(name)
}

// Add writes all the drafts or none, and returns the files that it made. It
// never replaces a file, and follows no link out of the project.
func (d *Destination) Add(drafts ...*Result) (created []string, err error) {
	for _, c := range d.Contracts {
		if slices.ContainsFunc(drafts, func(r *Result) bool { return r.Name == c.Name }) {
			return nil, exists(c.File)
		}
	}
	if err := os.MkdirAll(d.Dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(d.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if d.missing != "" {
		drafts = append([]*Result{{File: project.DBTFile, Text: d.missing}}, drafts...)
	}
	for _, result := range drafts {
		if err := create(root, result.File, result.Text); err != nil {
			for _, file := range created {
				_ = root.Remove(file)
			}
			if errors.Is(err, fs.ErrExist) {
				return nil, exists(result.File)
			}
			return nil, fmt.Errorf("cannot write %s: %w", result.File, err)
		}
		created = append(created, result.File)
	}
	return created, nil
}

func exists(file string) error {
	return diag.List{diag.Errorf(diag.Pos{File: file}, "exists", "this contract exists already, and nothing was written").
		WithHint("give the new one another name, or move this file away")}
}

func create(root *os.Root, file, content string) error {
	if err := root.MkdirAll(path.Dir(file), 0o777); err != nil {
		return errors.New(err.Error()) // a file in the folder's place is not an existing contract
	}
	out, err := root.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = out.WriteString(content)
	if err = cmp.Or(err, out.Close()); err != nil {
		_ = root.Remove(file)
	}
	return err
}
