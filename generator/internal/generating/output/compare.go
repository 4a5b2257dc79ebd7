// Package output compares generated files with the disk, and writes them. It
// touches nothing outside the project, and nothing that tidemark does not own.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
)

// largestFile is far above any generated file.
const largestFile = 64 << 20

// File is a generated file without its header.
type File struct {
	Content string
	Origin  string // the contract's file; empty where contracts share the file
}

// Request says what should be on disk.
type Request struct {
	Dir   string
	Files map[string]File
	// Generated lists the files on disk that carry a header, and temporary files.
	Generated []string
	// Only lists the contract files whose leftovers count; nil: all leftovers do.
	Only []string
}

// Kind says how a file on disk differs from what is wanted.
type Kind string

// The kinds of change, which are also the rule ids of their diagnostics.
const (
	Missing  Kind = "missing-file"
	Changed  Kind = "changed-file"
	Leftover Kind = "leftover-file"
	Edited   Kind = "edited-file"
	Foreign  Kind = "foreign-file"
)

// Change is one file to write or remove.
type Change struct {
	Path     string
	Kind     Kind
	Origin   string // as in File; empty for a file to remove
	Old, New string // New is empty for a file to remove
	onDisk   string // Old before its line ends were normalized
}

// Plan is what it takes to bring the disk up to date.
type Plan struct {
	Changes   []Change // by path
	Unchanged int
	dir       string
	temporary []string // left by an interrupted run
}

// Compare reads the disk and changes nothing.
func Compare(request Request) (*Plan, error) {
	root, err := os.OpenRoot(request.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := comparison{Request: request, root: root, plan: &Plan{dir: request.Dir}, folders: map[string]error{}, folded: map[string]string{}}
	for _, file := range request.Only {
		c.origins = append(c.origins, stamp.Origin(file))
	}
	for _, file := range slices.Sorted(maps.Keys(request.Files)) {
		c.note(file, c.compareWanted(file, request.Files[file]))
	}
	for _, file := range request.Generated {
		if _, wanted := request.Files[file]; !wanted {
			c.note(file, c.compareLeftover(file))
		}
	}
	slices.SortFunc(c.plan.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	if err := c.problems.Sorted().Err(); err != nil {
		return nil, err
	}
	return c.plan, nil
}

type comparison struct {
	Request
	root     *os.Root
	plan     *Plan
	origins  []string
	folders  map[string]error  // whether each is safe to write in
	folded   map[string]string // wanted paths, by their lower case
	problems diag.List
}

func (c *comparison) note(file string, err error) {
	if list, ok := errors.AsType[diag.List](err); ok {
		c.problems = append(c.problems, list...)
	} else if err != nil {
		c.problems = append(c.problems, diag.Errorf(diag.Pos{File: file}, "unreadable", "cannot read it: %v", cause(err)))
	}
}

func (c *comparison) compareWanted(file string, want File) error {
	if !fs.ValidPath(file) || strings.ContainsAny(file, `\:`) {
		return unsafePath(file, "is not a path within the project")
	}
	c.folded[strings.ToLower(file)] = file
	onDisk, err := c.read(file)
	if err != nil {
		return err
	}
	content := stamp.Normalize(want.Content)
	change := Change{Path: file, Origin: want.Origin, Old: stamp.Normalize(onDisk), New: stamp.Add(file, want.Origin, content), onDisk: onDisk}
	if change.Old == change.New {
		c.plan.Unchanged++
		return nil
	}
	found, owned := stamp.Read(file, change.Old)
	_, body, _ := strings.Cut(change.Old, "\n")
	switch {
	case change.Old == "": // absent, or emptied by a power cut
		change.Kind = Missing
	case !owned:
		change.Kind = Foreign
	case found.Edited && body != content:
		change.Kind = Edited
	default:
		change.Kind = Changed
	}
	c.plan.Changes = append(c.plan.Changes, change)
	return nil
}

func (c *comparison) compareLeftover(file string) error {
	if c.checkFolder(path.Dir(file)) != nil || c.isWantedInAnotherCase(file) {
		return nil //nolint:nilerr // what lies behind a link is not tidemark's to remove
	}
	if strings.HasSuffix(file, stamp.TempSuffix) {
		c.plan.temporary = append(c.plan.temporary, file)
		return nil
	}
	onDisk, err := c.read(file)
	change := Change{Path: file, Kind: Leftover, Old: stamp.Normalize(onDisk), onDisk: onDisk}
	found, owned := stamp.Read(file, change.Old)
	if !owned || c.Only != nil && !slices.Contains(c.origins, found.Origin) {
		return err
	}
	if found.Edited {
		change.Kind = Edited
	}
	c.plan.Changes = append(c.plan.Changes, change)
	return nil
}

// isWantedInAnotherCase spots a folder that was respelled on macOS or Windows.
func (c *comparison) isWantedInAnotherCase(file string) bool {
	wanted, ok := c.folded[strings.ToLower(file)]
	if !ok {
		return false
	}
	a, errA := c.root.Lstat(file)
	b, errB := c.root.Lstat(wanted)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// read returns a file's content, which is empty if there is no such file.
func (c *comparison) read(file string) (string, error) {
	if err := c.checkFolder(path.Dir(file)); err != nil {
		return "", err
	}
	info, err := c.root.Lstat(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", unsafePath(file, "is a link or a folder, where tidemark needs to write a file")
	case info.Size() > largestFile:
		return "", fmt.Errorf("it is larger than the limit of %d MiB", largestFile>>20)
	}
	data, err := c.root.ReadFile(file)
	return string(data), err
}

// checkFolder refuses links even within the project: through one, a file has
// two names, and would pass for its own leftover.
func (c *comparison) checkFolder(dir string) error {
	err, known := c.folders[dir]
	if known || dir == "." {
		return err
	}
	if err = c.checkFolder(path.Dir(dir)); err == nil {
		if info, statErr := c.root.Lstat(dir); statErr == nil && !info.IsDir() {
			err = unsafePath(dir, "is a link or a file, where tidemark needs a folder")
		}
	}
	c.folders[dir] = err
	return err
}

func unsafePath(file, what string) error {
	return diag.List{diag.Errorf(diag.Pos{File: file}, "unsafe-path", "this %s", what).
		WithHint("move it away, or choose another folder; tidemark never writes through a link or outside the project")}
}

// cause drops the path and the system call, which the message gives in its own words.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
