//go:build engines

package replay_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// TestTheRepositoryBuilds runs the committed project as the README does, in a copy.
func TestTheRepositoryBuilds(t *testing.T) {
	t.Parallel()
	duckDB.Require(t)
	dir := t.TempDir()
	for _, name := range []string{"dbt_project.yml", "profiles.yml", "models", "macros", "tests", "fixtures"} {
		if err := os.Symlink(inRepository(t, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, build := range replay.Sized([]string{"first"}, []string{"first", "incremental"}) {
		command, err := duckDB.Program(t.Context(), "dbt", "build")
		if err != nil {
			t.Fatal(err)
		}
		command.Dir = dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("the %s build: %v\n%s", build, err, output)
		}
		expectText(t, string(output), "OK created sql incremental model main.mart_campaign_daily", "PASS mart_campaign_daily_reconciliation")
	}
}
