//go:build cgo

package agreement

import (
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
)

// onDuckDB runs a trial after an edit of each of its files.
func onDuckDB(t *testing.T, count int, edit func(string) string) Report {
	t.Helper()
	trial, err := New(1, count)
	if err != nil {
		t.Fatal(err)
	}
	files, err := trial.Files("duckdb")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		files[name] = edit(text)
	}
	db, err := embedded.Open(files, embedded.AsInProduction())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	report, err := trial.Run(t.Context(), db)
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
		{"case outside ASCII", "translate({{ first }}, {{ letters }}, {{ letters | upper }})", "upper({{ first }})", "upper(t)"},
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
