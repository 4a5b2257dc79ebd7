// Package replay holds what tests share that put contracts through real dbt.
package replay

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

// Long reports whether to play the long variants too, as `make test-long` does.
func Long() bool { return os.Getenv("TIDEMARK_LONG") != "" }

// Sized chooses between a test's routine input and its long one.
func Sized[T any](routine, long T) T {
	if Long() {
		return long
	}
	return routine
}

// Check ends a test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// OutsideData returns the folder of the data that is not in the repository. A test that calls
// it has OutsideData in its name, by which the Makefile leaves it out where there is none.
func OutsideData(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("TIDEMARK_DATA")
	if dir == "" {
		t.Fatal("set TIDEMARK_DATA to the folder that holds changes.csv and odcs/")
	}
	return dir
}

// Project is a folder of contracts, with the scenarios in its fixtures.
type Project struct {
	*project.Project
	Scenarios []*scenario.Scenario
}

// Load reads the project in dir, as if it listed only the given warehouses.
func Load(t testing.TB, dir string, warehouses ...string) Project {
	t.Helper()
	p, err := project.LoadContracts(os.DirFS(dir))
	Check(t, err)
	p.Settings.Warehouses = warehouses
	scenarios, err := scenario.Load(dir, p.Settings.FixturesDir, p.Contracts)
	Check(t, err)
	return Project{p, scenarios}
}

// Contract returns the contract of that name.
func (p Project) Contract(t testing.TB, name string) *contract.Contract {
	t.Helper()
	for _, c := range p.Contracts {
		if c.Name == name {
			return c
		}
	}
	t.Fatalf("there is no contract %s", name)
	return nil
}

// Files generates the dbt files of the given contracts alone.
func (p Project) Files(t testing.TB, contracts ...*contract.Contract) map[string]string {
	t.Helper()
	part := *p.Project
	part.Contracts = contracts
	files, err := generate.Files(&part)
	Check(t, err)
	return files
}

// Files generates the dbt files of one contract, in a project with no settings.
func Files(t testing.TB, warehouse string, c *contract.Contract) map[string]string {
	t.Helper()
	p, err := project.LoadSettings(fstest.MapFS{"dbt_project.yml": {Data: []byte("name: tidemark")}})
	Check(t, err)
	p.Settings.Warehouses = []string{warehouse}
	return Project{Project: p}.Files(t, c)
}

// Generate reads a project from the files of its folder of contracts, and generates its dbt files.
func Generate(t testing.TB, warehouse string, contracts map[string]string) (*project.Project, map[string]string) {
	t.Helper()
	p, err := cases.Project(warehouse, contracts)
	Check(t, err)
	return p, Project{Project: p}.Files(t, p.Contracts...)
}

// Models lists the models of the files, in an order in which dbt can build them.
func Models(t testing.TB, w *realdbt.Warehouse, files map[string]string) []string {
	t.Helper()
	w.Require(t)
	db, err := realdbt.Open(t.Context(), w, files)
	if err == nil {
		err = db.Close()
	}
	Check(t, err)
	return db.Models()
}

// Build fails the test unless a run succeeds in every node.
func Build(t testing.TB, db target.Target, invocation target.Invocation) {
	t.Helper()
	if result, err := db.Run(t.Context(), invocation); err != nil || len(result.Errors) > 0 {
		t.Fatal(err, result.Errors)
	}
}

// Verify fails the test unless the target agrees with the evaluator after every run.
func Verify(t testing.TB, c *contract.Contract, s *scenario.Scenario, db target.Target) {
	t.Helper()
	mismatch, err := verify.Run(t.Context(), c, s, db)
	Check(t, err)
	if mismatch != nil {
		t.Fatal(mismatch)
	}
}
