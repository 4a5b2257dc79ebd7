package realdbt

import (
	"fmt"
	"os"
	"testing"
)

// OpenForTest opens a target that lasts until the test ends.
func OpenForTest(t testing.TB, w *Warehouse, files map[string]string) *Target {
	t.Helper()
	w.Require(t)
	db, err := Open(t.Context(), w, files)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

// Require skips a test whose environment is not installed. In CI it fails it.
func (w *Warehouse) Require(t testing.TB) {
	t.Helper()
	if _, err := w.Program(t.Context(), "python"); err != nil {
		Unavailable(t, err)
	}
}

// Unavailable skips a test that lacks something. In CI it fails it.
func Unavailable(t testing.TB, reason error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Main is a TestMain that ends the warehouses' processes after the tests.
func Main(m *testing.M, warehouses ...*Warehouse) {
	code := m.Run()
	for _, w := range warehouses {
		if err := w.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}
