// Package translatedtest finds the Python that tests of the dbt route use.
package translatedtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/translated"
)

// UsePython points a test at the repository's own environment, given the
// repository's root. Without one it skips the test, or in CI fails it.
func UsePython(t testing.TB, root string) {
	t.Helper()
	python, err := filepath.Abs(filepath.Join(root, ".tools", "probe", "bin", "python"))
	if err == nil {
		_, err = os.Stat(python)
	}
	const advice = "the environment is not installed; run `make -C warehouses probe`"
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(advice)
	} else if err != nil {
		t.Skip(advice)
	}
	t.Setenv(translated.PythonVariable, python)
	startup, _ := filepath.Abs(filepath.Join(root, "warehouses", "python_startup"))
	t.Setenv("PYTHONPATH", startup)
}
