package breaking_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/breaking"
)

func TestEachFileAffectsTheContractsThatReadIt(t *testing.T) {
	unaffectedBy := map[string]string{
		"README.md": "a b", "dbt_project.yml": "", "tidemark.yml": "", "macros/shared.sql": "",
		"contracts/a.yml": "b", "models/b.sql": "a", "fixtures/scenarios/s.yml": "b", "fixtures/rows.csv": "b",
	}
	files := fstest.MapFS{}
	for name := range unaffectedBy {
		files[name] = &fstest.MapFile{Data: []byte("{contract: a, rows_from: ../rows.csv}\n")}
	}
	files["contracts/b.yml"] = &fstest.MapFile{}
	a, b := &contract.Contract{Name: "a", File: "contracts/a.yml"}, &contract.Contract{Name: "b", File: "contracts/b.yml"}
	generated := map[*contract.Contract][]string{nil: {"macros/shared.sql"}, b: {"models/b.sql"}}
	for changed, want := range unaffectedBy {
		p, base := &project.Project{Dir: t.TempDir(), Settings: project.Settings{FixturesDir: "fixtures"}}, t.TempDir()
		for _, err := range []error{os.CopyFS(p.Dir, files), os.CopyFS(base, files), os.WriteFile(filepath.Join(base, changed), []byte("other"), 0o666)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		var names []string
		for _, c := range breaking.Unaffected(t.Context(), p, base, []*contract.Contract{a, b}, generated) {
			names = append(names, c.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("a change to %s leaves %q unaffected, want %q", changed, got, want)
		}
	}
}

func TestASelectWithJinjaIsAlwaysAffected(t *testing.T) {
	for _, hasJinja := range []bool{false, true} {
		p := &project.Project{Dir: t.TempDir(), Settings: project.Settings{FixturesDir: "fixtures"}}
		if err := os.CopyFS(p.Dir, fstest.MapFS{"dbt_project.yml": {}, "a.yml": {}, "net.sql": {}}); err != nil {
			t.Fatal(err)
		}
		c := &contract.Contract{Name: "a", File: "a.yml", Models: []*contract.Model{{Kind: contract.SQL, File: "net.sql", Jinja: hasJinja}}}
		if isSkipped := len(breaking.Unaffected(t.Context(), p, p.Dir, []*contract.Contract{c}, nil)) > 0; isSkipped == hasJinja {
			t.Errorf("with jinja: %v, the contract counts as unaffected: %v", hasJinja, isSkipped)
		}
	}
}
