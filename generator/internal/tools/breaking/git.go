package breaking

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"testing/fstest"
)

// git runs a git command in dir. Its error is what git said.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = dir
	out, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		said, _, _ := strings.Cut(strings.TrimPrefix(string(exit.Stderr), "fatal: "), "\n")
		err = errors.New(said)
	}
	return strings.TrimRight(string(out), "\r\n"), err
}

func resolveCommit(ctx context.Context, dir, ref string) (string, error) {
	return git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
}

// commitFS is a folder as it is in a commit. It asks one git process for each
// file as it is opened, so a large repository costs no more than a small one.
// git archive would be shorter, but attributes can hide files from it.
type commitFS struct {
	commit, folder string
	command        *exec.Cmd
	requests       io.WriteCloser
	answers        *bufio.Reader
}

func openCommit(ctx context.Context, dir, commit string) (*commitFS, error) {
	folder, err := git(ctx, dir, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	c := &commitFS{commit: commit, folder: folder, command: exec.CommandContext(ctx, "git", "cat-file", "--batch", "--follow-symlinks")}
	c.command.Dir = dir
	if c.requests, err = c.command.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := c.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.answers = bufio.NewReader(answers)
	return c, c.command.Start()
}

func (c *commitFS) Close() error { return errors.Join(c.requests.Close(), c.command.Wait()) }

func (c *commitFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) || strings.ContainsAny(name, "\r\n") {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	kind, content, err := c.object(path.Join(c.folder, name))
	switch {
	case err != nil:
	case kind == "blob":
		return fstest.MapFS{name: {Data: content}}.Open(name)
	case kind == "tree":
		return c.listing(name, content).Open(name)
	default:
		err = c.whyMissing(name)
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: err}
}

// whyMissing tells a file that the commit does not have from one that git cannot
// produce, which must not pass for absent.
func (c *commitFS) whyMissing(name string) error {
	if name == "." {
		return fs.ErrNotExist
	}
	siblings, err := fs.ReadDir(c, path.Dir(name))
	if err != nil {
		return errors.Unwrap(err)
	}
	for _, sibling := range siblings {
		if sibling.Name() == path.Base(name) {
			return errors.New("git does not have its content: it is a submodule, a link that leaves the repository, or was not fetched")
		}
	}
	return fs.ErrNotExist
}

// object returns what is at a path from the root of the repository.
func (c *commitFS) object(name string) (kind string, content []byte, err error) {
	if name == "." {
		name = ""
	}
	if _, err := fmt.Fprintf(c.requests, "%s:%s\n", c.commit, name); err != nil {
		return "", nil, err
	}
	line, err := c.answers.ReadString('\n')
	if err != nil {
		return "", nil, fmt.Errorf("git stopped answering: %w", err)
	}
	// An answer with content ends with its kind and size.
	words := strings.Fields(line)
	size, err := strconv.Atoi(words[len(words)-1])
	if err != nil {
		return "missing", nil, nil //nolint:nilerr // the answer is that there is no such object
	}
	content = make([]byte, size+len("\n"))
	_, err = io.ReadFull(c.answers, content)
	return words[len(words)-2], content[:size], err
}

// listing reads a tree's entries: each is a mode, a space, a name, NUL and an id.
func (c *commitFS) listing(folder string, tree []byte) fstest.MapFS {
	files := fstest.MapFS{folder: {Mode: fs.ModeDir}}
	for len(tree) > 0 {
		entry, rest, _ := bytes.Cut(tree, []byte{0})
		mode, name, _ := strings.Cut(string(entry), " ")
		file := &fstest.MapFile{}
		if mode == "40000" || mode == "160000" {
			file.Mode = fs.ModeDir
		}
		files[path.Join(folder, name)] = file
		tree = rest[min(len(c.commit)/2, len(rest)):]
	}
	return files
}
