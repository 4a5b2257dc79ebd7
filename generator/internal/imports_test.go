package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// folders is in the order of docs/architecture.md: each imports only those before it.
var folders = []string{"diag", "reading", "generating", "running", "proving", "tools", "cli", "testkit"}

// judges are the packages that hold the rules, which the SQL generator must not lean on.
var judges = []string{"reading/typed", "reading/rowrules", "reading/datafile"}

func isAllowed(from, to string) bool {
	rank := func(dir string) int { return slices.Index(folders, strings.Split(dir, "/")[0]) }
	// The generator imports the rest of reading, so that may not use them either.
	feedsGenerator := rank(from) <= rank("generating") && !slices.Contains(judges, from)
	return rank(to) >= 0 && rank(to) <= rank(from) && (!feedsGenerator || !slices.Contains(judges, to)) &&
		(from != "proving/reference" || rank(to) != rank("generating"))
}

func TestImportsRunOneWay(t *testing.T) {
	for _, forbidden := range [][2]string{
		{"reading/project", "generating/generate"}, {"cli", "testkit/cases"},
		{"generating/generate", "reading/typed"}, {"proving/reference", "generating/generate"},
	} {
		if isAllowed(forbidden[0], forbidden[1]) {
			t.Errorf("%s may import %s", forbidden[0], forbidden[1])
		}
	}
	imports := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if _, to, isOurs := strings.Cut(strings.Trim(spec.Path.Value, `"`), "/generator/internal/"); isOurs {
				if imports++; !isAllowed(filepath.ToSlash(filepath.Dir(path)), to) {
					t.Errorf("%s imports %s", path, to)
				}
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Errorf("found %d imports: %v", imports, err)
	}
}
