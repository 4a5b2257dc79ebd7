package breaking

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

const (
	unreadableBase = "unreadable-base"
	shallowHint    = "a shallow clone lacks other branches and old commits: fetch the ref, or clone with fetch-depth: 0 (GitHub) or GIT_DEPTH: 0 (GitLab)"
)

func unreadable(against, hint, format string, args ...any) diag.List {
	return diag.List{diag.Errorf(diag.Pos{}, unreadableBase, "cannot compare with %s: "+format, append([]any{diag.Quote(against)}, args...)...).WithHint(hint)}
}

// withBase calls use with the files of the project as it is at a git ref or in a folder.
func withBase(ctx context.Context, p *project.Project, against string, use func(fs.FS) error) error {
	commit, gitErr := resolveCommit(ctx, p.Dir, against)
	if info, err := os.Stat(against); err == nil && info.IsDir() {
		if gitErr == nil {
			return unreadable(against, "write ./"+against+" for the folder, or refs/heads/"+against+" for the branch", "it is both a folder and a git ref")
		}
		return use(folderFS(p, against))
	}
	if exit, ok := errors.AsType[*exec.ExitError](gitErr); ok && exit.ExitCode() == 1 {
		return unreadable(against, shallowHint, "it is neither a folder nor a commit that git knows")
	} else if gitErr != nil {
		return unreadable(against, "name a folder, or run in a git repository; "+shallowHint, "it is not a folder, and git fails: %v", gitErr)
	}
	files, err := openCommit(ctx, p.Dir, commit)
	if err != nil {
		return unreadable(against, shallowHint, "%v", err)
	}
	defer files.Close()
	return use(files)
}

// loadBase never takes a base that it cannot read for an empty one, against
// which every change would pass.
func loadBase(files fs.FS, against string) (*project.Project, error) {
	if _, err := fs.Stat(files, project.DBTFile); errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(against, "if the project has moved, compare with a folder that holds its old files; if it is new, leave --against out this once",
			"it has no %s in the project's folder", project.DBTFile)
	}
	base, err := project.LoadContracts(files)
	if err != nil {
		problems := slices.Clone(diag.From(err))
		for i, problem := range problems {
			// A position would point at the file as it is now.
			if problem.Pos.File != "" {
				problems[i].Message = problem.Pos.String() + ": " + problem.Message
			}
			problems[i].Pos, problems[i].Source, problems[i].Message = diag.Pos{}, "", "in "+against+", "+problems[i].Message
		}
		return nil, append(unreadable(against, "the base must be a valid project; "+shallowHint, "its files cannot be read"), problems...)
	}
	if _, borrowed := files.(borrowingFS); borrowed && len(base.Contracts) == 0 {
		return nil, unreadable(against, "name a copy of the project, or of its contracts folder", "it holds neither a %s nor a contract", project.DBTFile)
	}
	return base, nil
}

// folderFS accepts a copy of the project, or of no more than its contracts.
func folderFS(p *project.Project, dir string) fs.FS {
	folder := os.DirFS(dir)
	has := func(name string) bool {
		_, err := fs.Stat(folder, name)
		return err == nil
	}
	if has(project.DBTFile) {
		return folder
	}
	b := borrowingFS{folder: folder, current: os.DirFS(p.Dir), ownSettings: has(project.SettingsFile)}
	if !b.ownSettings && !has(p.Settings.ContractsDir) {
		b.mountedAt = p.Settings.ContractsDir
	}
	return b
}

// borrowingFS completes a folder with the settings of the current project.
type borrowingFS struct {
	folder, current fs.FS
	ownSettings     bool
	mountedAt       string // where the folder goes in a project, if not at its root
}

func (b borrowingFS) locate(name string) (fs.FS, string) {
	switch inside, isInside := strings.CutPrefix(name+"/", b.mountedAt+"/"); {
	case name == project.DBTFile, name == project.SettingsFile && !b.ownSettings:
		return b.current, name
	case b.mountedAt == "":
		return b.folder, name
	case isInside:
		return b.folder, path.Clean(inside)
	}
	return fstest.MapFS{}, name
}

func (b borrowingFS) Open(name string) (fs.File, error) {
	files, located := b.locate(name)
	return files.Open(located)
}

// Stat gives the folder the name that it has in the project, since "." would be
// passed over as hidden.
func (b borrowingFS) Stat(name string) (fs.FileInfo, error) {
	if name == b.mountedAt {
		return fstest.MapFS{name: {Mode: fs.ModeDir}}.Stat(name)
	}
	return fs.Stat(b.locate(name))
}
