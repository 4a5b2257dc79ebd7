//go:build engines

package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/cli"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

const repository = "../../.."

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func readTree(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[file] = readFile(t, dir, file)
		}
		return err
	}))
	return files
}

// newProject writes a dbt project on DuckDB with the given files.
func newProject(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "shop")
	files["dbt_project.yml"] = "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}\n"
	files["profiles.yml"] = "shop:\n  target: local\n  outputs:\n" +
		"    local: {type: duckdb, path: shop.duckdb, config_options: {autoinstall_known_extensions: false}}\n"
	must(t, realdbt.WriteFiles(dir, files))
	return dir
}

// expectExit runs a program in dir, and returns what it printed.
func expectExit(t testing.TB, want int, dir string, command *exec.Cmd) string {
	t.Helper()
	command.Dir = dir
	printed, err := command.CombinedOutput()
	if command.ProcessState == nil || command.ProcessState.ExitCode() != want {
		t.Fatalf("%s: %v, want exit %d\n%.4000s", command, err, want, printed)
	}
	return string(printed)
}

// tidemark runs the command within the test's own process.
func tidemark(t testing.TB, want int, dir string, args ...string) string {
	t.Helper()
	var printed bytes.Buffer
	if code := cli.Run(t.Context(), append(args, "--project-dir", dir), &printed, &printed); code != want {
		t.Fatalf("tidemark %v: exit %d, want %d\n%.4000s", args, code, want, &printed)
	}
	return printed.String()
}

func dbtCommand(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	command, err := realdbt.DuckDB("dbt-duckdb").Program(t.Context(), "dbt", append(args, "--profiles-dir", ".")...)
	if err != nil {
		realdbt.Unavailable(t, err)
	}
	return command
}

func expectText(t testing.TB, printed string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(printed, want) {
			t.Errorf("no %q in:\n%.4000s", want, printed)
		}
	}
}

// salesContract reads the table sales of a source, and makes the model sales_daily.
func salesContract(t testing.TB, source string) string {
	t.Helper()
	text := readFile(t, repository, "generator/internal/cli/testdata/shop/contracts/sales.yml")
	return strings.Replace(text, "name: till", "name: "+source, 1)
}
