package yamldoc

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ReadFile reads as much of a file as Parse needs to accept or refuse it, so
// that a huge file costs no memory.
func ReadFile(path string) ([]byte, error) {
	data, err := ReadFS(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = path
	}
	return data, err
}

// ReadFS is ReadFile within a file system.
func ReadFS(fsys fs.FS, name string) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	if info, err := fs.Stat(fsys, name); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
}
