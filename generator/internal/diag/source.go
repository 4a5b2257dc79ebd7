package diag

import (
	"bufio"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"
)

// WithSource returns the diagnostics with the source lines that they lack,
// where those can be read as UTF-8.
func (l List) WithSource(fsys fs.FS) List {
	filled := slices.Clone(l)
	for i, d := range filled {
		if d.Source == "" && d.Pos.Col > 0 {
			filled[i].Source = sourceLine(fsys, d.Pos)
		}
	}
	return filled
}

func sourceLine(fsys fs.FS, pos Pos) string {
	file, err := fsys.Open(pos.File)
	if err != nil {
		return ""
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for range pos.Line {
		if !lines.Scan() {
			return ""
		}
	}
	if line := lines.Text(); utf8.ValidString(line) && !strings.ContainsRune(line, 0) {
		return strings.TrimPrefix(line, "\ufeff")
	}
	return ""
}
