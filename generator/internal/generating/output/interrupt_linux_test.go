package output

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
)

const dirToUpdate = "TIDEMARK_TEST_DIR"

func manyFiles(word string) map[string]File {
	files := map[string]File{}
	for i := range 400 {
		files[fmt.Sprintf("models/%03d.sql", i)] = File{Content: strings.Repeat(word+"\n", 100)}
	}
	return files
}

// A limit on file size fails a write part of the way through, as a full disk does.
func TestAFullDiskChangesNothing(t *testing.T) {
	if dir := os.Getenv(dirToUpdate); dir != "" {
		files := manyFiles("new")
		files["tests/last/large.sql"] = File{Content: strings.Repeat("x", 8192)}
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: 4096}))
		fmt.Println(compare(t, request(t, dir, files)).Write(false))
		return
	}
	dir := written(t, manyFiles("old"))
	untouched := snapshot(t, dir)
	// Its exit status does not matter: the limit can also fail a coverage file.
	if printed, _ := sameTestOn(t, dir).Output(); !strings.Contains(string(printed), "large.sql: cannot write it: file too large") {
		t.Errorf("the write printed %s", printed)
	}
	expectDisk(t, dir, untouched)
}

func TestAKillLeavesWholeFilesAndTheNextRunRecovers(t *testing.T) {
	if dir := os.Getenv(dirToUpdate); dir != "" {
		must(t, compare(t, request(t, dir, manyFiles("new"))).Write(false))
		return
	}
	old, finished := snapshot(t, written(t, manyFiles("old"))), snapshot(t, written(t, manyFiles("new")))
	for phase, event := range map[string]uint32{"staging": syscall.IN_CREATE, "renaming": syscall.IN_MOVED_TO} {
		interrupted := false
		// The writer may finish before the signal lands, so that it takes another try.
		for try := 0; try < 20 && !interrupted; try++ {
			dir := written(t, manyFiles("old"))
			killOn(t, event, dir)
			for file, content := range snapshot(t, dir) {
				if strings.HasSuffix(file, stamp.TempSuffix) {
					interrupted = true
				} else if content != old[file] && content != finished[file] {
					t.Errorf("killed while %s: %s is neither old nor new", phase, file)
				}
			}
			must(t, compare(t, request(t, dir, manyFiles("new"))).Write(false))
			expectDisk(t, dir, finished)
		}
		if !interrupted {
			t.Errorf("no kill landed while %s", phase)
		}
	}
}

func sameTestOn(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), dirToUpdate+"="+dir)
	return child
}

// killOn starts a writer, and kills it at the first such event in its folder.
func killOn(t *testing.T, event uint32, dir string) {
	t.Helper()
	descriptor, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	must(t, err)
	events := os.NewFile(uintptr(descriptor), "inotify")
	_, err = syscall.InotifyAddWatch(descriptor, filepath.Join(dir, "models"), event)
	must(t, err)
	child := sameTestOn(t, dir)
	must(t, child.Start())
	go func() {
		if _, err := events.Read(make([]byte, 4096)); err == nil {
			_ = child.Process.Kill() // it may have finished
		}
	}()
	_ = child.Wait() // it fails when it is killed
	must(t, events.Close())
}
