package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
)

// Write makes every change or none. Unless forced, it refuses to touch a file
// that was edited by hand or that tidemark does not own.
//
// All content goes to temporary files first, so a full disk stops the run before
// anything is replaced. A kill can leave some files old and some new, but each
// one whole, and the next run finishes the job.
func (p *Plan) Write(force bool) error {
	if refused := p.Refusals(); len(refused) > 0 && !force {
		return refused
	}
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	w := writer{root: root, run: rand.Text()[:8], folders: map[string]bool{}}
	for _, file := range p.temporary {
		w.discard(file)
	}
	return w.apply(p.Changes)
}

type writer struct {
	root    *os.Root
	run     string          // keeps this run's temporary files apart from another's
	folders map[string]bool // known to exist
	created []string        // the folders that this run made, parents first
}

func (w *writer) apply(changes []Change) error {
	for i, change := range changes {
		if err := w.stage(i, change.Path, change.New); err != nil {
			return w.fail(changes[:i+1], 0, change, err)
		}
	}
	for i, change := range changes {
		if err := w.commit(i, change.Path, change.New); err != nil {
			return w.fail(changes, i, change, err)
		}
	}
	for _, change := range changes {
		if change.Removes() {
			w.removeEmptyFolders(path.Dir(change.Path))
		}
	}
	return nil
}

// tempName is in the file's own folder, since a rename cannot cross a mount.
func (w *writer) tempName(i int, file string) string {
	return path.Join(path.Dir(file), "."+w.run+strconv.Itoa(i)+stamp.TempSuffix)
}

func (w *writer) stage(i int, file, content string) error {
	if content == "" {
		return nil
	}
	if err := w.makeFolder(path.Dir(file)); err != nil {
		return err
	}
	temp, err := w.root.OpenFile(w.tempName(i, file), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = temp.WriteString(content)
	return cmp.Or(err, temp.Close())
}

func (w *writer) commit(i int, file, content string) error {
	if content == "" {
		return w.root.Remove(file)
	}
	return w.root.Rename(w.tempName(i, file), file)
}

func (w *writer) makeFolder(dir string) error {
	if dir == "." || w.folders[dir] {
		return nil
	}
	if err := w.makeFolder(path.Dir(dir)); err != nil {
		return err
	}
	if err := w.root.Mkdir(dir, 0o777); err == nil {
		w.created = append(w.created, dir)
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	w.folders[dir] = true
	return nil
}

// fail drops what was staged, and takes back the first few changes, which were committed.
func (w *writer) fail(staged []Change, committed int, at Change, err error) error {
	for i, change := range staged {
		w.discard(w.tempName(i, change.Path))
	}
	hint := "nothing was changed; remove the cause, and run it again"
	for i, change := range staged[:committed] {
		if w.stage(i, change.Path, change.onDisk) != nil || w.commit(i, change.Path, change.onDisk) != nil {
			w.discard(w.tempName(i, change.Path))
			hint = "some files are new and some old; remove the cause, and run it again"
		}
	}
	for _, dir := range slices.Backward(w.created) {
		w.discard(dir)
	}
	return diag.List{diag.Errorf(diag.Pos{File: at.Path}, "unwritable", "cannot write it: %v", cause(err)).WithHint(hint)}
}

// discard tidies up. What it fails to remove, the next run finds.
func (w *writer) discard(file string) { _ = w.root.Remove(file) }

// removeEmptyFolders leaves the project's top-level folders in place.
func (w *writer) removeEmptyFolders(dir string) {
	for path.Dir(dir) != "." && w.root.Remove(dir) == nil {
		dir = path.Dir(dir)
	}
}
