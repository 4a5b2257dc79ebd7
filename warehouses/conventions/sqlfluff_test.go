package conventions

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

const duckDB = "{type: duckdb, path: lint.duckdb, config_options: {autoinstall_known_extensions: false}}"

// The examples are linted as committed, after a run, so with their incremental branches.
func TestTheFilesPassSQLFluff(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, folder := range []string{"models", "tests", "macros", "fixtures/samples"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(inRoot(t, folder))); err != nil {
			t.Fatal(err)
		}
	}
	copyFromRoot(t, dir, "dbt_project.yml", "profiles.yml")
	if output, err := run(t, "sqlfluff", dir, "dbt", "run"); err != nil {
		t.Fatalf("dbt run: %v\n%s", err, output)
	}
	lint(t, dir)
	if replay.Long() {
		t.Run("every feature, as a first build", func(t *testing.T) { lint(t, write(t, suiteFiles(t, "bigquery", duckDB))) })
	}
}

// lint wants no violation, so that `sqlfluff fix` has nothing to change, but one that it plants.
func lint(t *testing.T, dir string) {
	t.Helper()
	const planted = "models/planted.sql"
	copyFromRoot(t, dir, ".sqlfluff")
	if err := os.WriteFile(filepath.Join(dir, planted), []byte("SELECT 1 as one\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	report := filepath.Join(t.TempDir(), "report.json")
	if output, err := run(t, "sqlfluff", dir, "sqlfluff", "lint", "models", "tests", "--nofail", "--format", "json", "--write-output", report); err != nil {
		t.Fatalf("sqlfluff: %v\n%s", err, output)
	}
	var files []struct {
		Filepath   string
		Violations []struct {
			Line              int `json:"start_line_no"`
			Code, Description string
		}
	}
	if err := json.Unmarshal(read(t, report), &files); err != nil {
		t.Fatal(err)
	}
	found := false
	for _, file := range files {
		for _, violation := range file.Violations {
			if file.Filepath == planted {
				found = true
				continue
			}
			lines := strings.Split(string(read(t, filepath.Join(dir, file.Filepath))), "\n")
			t.Errorf("%s:%d: %s %s\n%s", file.Filepath, violation.Line, violation.Code, violation.Description, lines[violation.Line-1])
		}
	}
	if !found || len(files) < 40 {
		t.Errorf("sqlfluff read %d files; it found the planted fault: %t", len(files), found)
	}
}

func inRoot(t *testing.T, name string) string {
	t.Helper()
	root, err := realdbt.Root()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(root, name)
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func copyFromRoot(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), read(t, inRoot(t, name)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
