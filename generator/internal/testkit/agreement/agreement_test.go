//go:build cgo

package agreement

import (
	"maps"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// anyContract is there because a project with no contract gets no macros.
const anyContract = `{name: events, version: 1, source: {name: app, table: events}, grain: {key: [id]},
  time: {event: at, arrival: loaded_at, zone: UTC}, fields: [{name: id, type: string}, {name: at, type: timestamp}]}`

// macrosFor returns the macros that a project gets whose own files are these.
func macrosFor(t *testing.T, own map[string]string) map[string]string {
	t.Helper()
	c, problems := contract.Parse("contracts/events.yml", []byte(anyContract), nil)
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	p := &project.Project{
		Name: "tidemark", Contracts: []*contract.Contract{c},
		Settings: project.Settings{Warehouses: []string{"duckdb"}, MacrosDir: "macros/tidemark"},
	}
	for _, text := range own {
		p.MacroCalls = append(p.MacroCalls, generate.MacroCalls(text)...)
	}
	files, err := generate.Files(p)
	if err != nil {
		t.Fatal(err)
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return !strings.HasPrefix(name, "macros/") })
	return files
}

// onDuckDB runs a trial after an edit of each of its files.
func onDuckDB(t *testing.T, count int, edit func(string) string) Report {
	t.Helper()
	trial, err := New(1, count)
	if err != nil {
		t.Fatal(err)
	}
	files, err := trial.Files()
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(files, macrosFor(t, files))
	for name, text := range files {
		files[name] = edit(text)
	}
	db, err := embedded.Open(files, embedded.AsInProduction())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Load(t.Context(), trial.Input()); err != nil {
		t.Fatal(err)
	}
	run, err := db.Run(t.Context(), target.Invocation{})
	if err != nil {
		t.Fatal(err)
	}
	report, err := trial.Compare(t.Context(), db, run)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestDuckDBAgreesWithTheEvaluator(t *testing.T) {
	report := onDuckDB(t, 300, func(text string) string { return text })
	t.Log(report)
	for _, difference := range report.Differences {
		t.Error(difference)
	}
	if report.Overflows == 0 || report.Nulls == 0 || 2*(report.Overflows+report.Nulls) > report.Results {
		t.Errorf("the trial shows little: %s", report)
	}
}

func TestPlantedDefectsAreFound(t *testing.T) {
	t.Setenv(CountVariable, "0")
	for _, defect := range []struct{ name, old, planted, want string }{
		{"a product rounded twice", "round({{ a }} * {{ b }}, 9)", "round(round({{ a }} * {{ b }}, 12), 9)", "x * y in"},
		{"a limit one too high", "') >= ' ~", "') > ' ~", "x * y in"},
		{"an overflow that becomes null", "error({{ message }})", "null", "must stop its model"},
		{"case outside ASCII", "translate({{ first }}, {{ letters }}, {{ letters | upper }})", "upper({{ first }})", "upper(b)"},
		{
			"a repeated hour merged", "({{ time }} - ({{ clock }} - date_trunc('hour', {{ clock }})))",
			"timezone('{{ zone }}', date_trunc('hour', {{ clock }}))", "date_trunc",
		},
	} {
		report := onDuckDB(t, 0, func(text string) string { return strings.Replace(text, defect.old, defect.planted, 1) })
		if found := strings.Join(report.Differences, "\n"); !strings.Contains(found, defect.want) {
			t.Errorf("%s: want a difference with %q, got:\n%s", defect.name, defect.want, found)
		}
	}
}
