package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

const head = "format: 1\ncontract: plain\n"

func contracts(t testing.TB) []*contract.Contract {
	t.Helper()
	all, err := cases.Contracts()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestMistakesAreNamedWithTheirPlace(t *testing.T) {
	const run, branded = "runs: [2026-05-02 02:00]\n", "format: 1\ncontract: branded\n"
	expect := func(text string) string { return head + "runs: [{at: 2026-05-02 02:00, expect: {" + text + "}}]" }
	for text, want := range map[string]string{
		"":                                  "the file is not a scenario",
		"format: 2\nnovel: true":            "s.yml:1:9: this tidemark reads scenarios of format 1",
		"contract: plain\n" + run:           "format",
		"format: 1\ncontract: plian\n":      `s.yml:2:11: there is no contract "plian"`,
		head + "runs: []":                   "s.yml:3:7: a scenario needs at least one run",
		head + "runs: [tomorrow]":           `s.yml:3:8: "tomorrow" is not a time`,
		head + run + "rows: [{id: a}]":      "loaded_at",
		head + run + "rows: [{idd: a}]":     "idd",
		head + run + "rows: [{amount: x}]":  `s.yml:4:17: column amount has type integer, so it cannot hold "x"`,
		head + run + "columns: {id: date}":  "the contract reads id as string",
		head + run + "columns: {ID: date}":  "this column is spelt id",
		head + run + "against: []":          "has no reconcile.against",
		head + run + "lookups: {}":          "contract plain has no lookups",
		head + run + "rows_from: ../x.csv":  "outside the project",
		expect("models: {daly: []}"):        "daly",
		expect("models: {daily: [{x: 1}]}"): `"x"`,
		expect("hold: soon"):                `"soon" is not a date`,
		expect("refused: ''"):               "refused needs",

		branded + run + "lookups: {owner: []}":                                                "owner",
		branded + run + "lookups: {crm.shops: [{since: soon}]}":                               `s.yml:4:31: "soon" is not a time`,
		head + "runs: [{at: 2026-05-02 02:00, every: 1h}]":                                    "until",
		head + "runs: [{at: 2026-05-02 02:00, every: 0s, until: 2026-05-03 02:00}]":           "more than zero",
		head + "runs: [{at: 2026-05-02 02:00, every: 1s, until: 2126-05-03 02:00}]":           "more runs than the limit",
		head + "runs: [{at: 2026-05-02 02:00, every: 1h, until: 2026-05-01 02:00}]":           "until is before at",
		head + "runs: [{at: 2026-05-02 02:00, vars: {tidemark_reread: 1}}]":                   `there is no var "tidemark_reread"`,
		head + "runs: [{at: 2026-05-02 02:00, tests: false, expect: {passes: [plain_hold]}}]": "this run has no tests",
	} {
		if s, problems := scenario.Parse(t.TempDir(), "s.yml", []byte(text), contracts(t)); s != nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s\ngot %q, want %q", text, problems.Error(), want)
		}
	}
}

func loadFolder(t *testing.T, files map[string]string) ([]*scenario.Scenario, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return scenario.Load(dir, ".", contracts(t))
}

func TestRowsReadAlikeFromEveryForm(t *testing.T) {
	const run = "runs: [2026-05-02 02:00]\n"
	scenarios, err := loadFolder(t, map[string]string{
		"a.yml": head + run + "columns: {note: string}\nrows:\n" +
			"  - {id: 010, event_ts: 2026-05-01 10:00, amount: 1, note: x, loaded_at: 2026-05-01 01:01Z, _erased: 2026-05-03 09:00}",
		"b.yaml": head + run + "columns: {note: string}\nrows_from: b.csv",
		"b.csv":  "\ufeffID;Event TS;amount;note;loaded_at;_erased\r\n010;2026-05-01T10:00:00+09:00;1;x;2026-05-01 01:01:00;2026-05-03 00:00\r\n",
		"c.yml":  head + run + "columns: {note: string}\nrows_from: [c.jsonl]",
		"c.jsonl": `{"id":"010","event_ts":"2026-05-01T01:00:00Z","amount":1,"note":"x",` +
			`"loaded_at":"2026-05-01T01:01:00Z","_erased":"2026-05-03T00:00:00Z"}`,
	})
	if err != nil || len(scenarios) != 3 {
		t.Fatal(len(scenarios), err)
	}
	event := time.Date(2026, 5, 1, 1, 0, 0, 0, time.UTC)
	want := []scenario.Row{{
		Values: rowrules.Raw{"id": "010", "event_ts": event, "amount": int64(1), "note": "x", "loaded_at": event.Add(time.Minute)},
		Erased: event.Add(47 * time.Hour),
	}}
	for _, s := range scenarios {
		if diff := cmp.Diff(want, s.Rows, cmpopts.EquateEmpty()); diff != "" || len(s.Columns) != 1 {
			t.Errorf("%s: columns %v\n%s", s.Name, s.Columns, diff)
		}
	}
}

func TestAFileMustFitTheTable(t *testing.T) {
	for rows, want := range map[string]string{
		"id,loaded_at\nTotal,\n":                          "r.csv:2: the row has no loaded_at; if that is meant, write it under rows, with null",
		"id,loaded_at,Erased\na,2026-05-01T00:00:00Z,\n":  `r.csv:2: the source has no column "Erased"; if it should, list it under the scenario's columns`,
		"id,amount\na,1\n":                                "r.csv:1: the file has no arrival column loaded_at",
		"id,amount,loaded_at\na,x,2026-05-01T00:00:00Z\n": `r.csv:2: column amount has type integer, so it cannot hold "x"`,
	} {
		_, err := loadFolder(t, map[string]string{"s.yml": head + "runs: [2026-05-02 02:00]\nrows_from: r.csv", "r.csv": rows})
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestALinkOutOfTheProjectIsNotRead(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(elsewhere, []byte("id,loaded_at\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(elsewhere, filepath.Join(dir, "r.csv")); err != nil {
		t.Fatal(err)
	}
	_, problems := scenario.Parse(dir, "s.yml", []byte(head+"runs: [2026-05-02 02:00]\nrows_from: r.csv"), contracts(t))
	if !strings.Contains(problems.Error(), "outside the project") {
		t.Errorf("got %q", problems.Error())
	}
}

// FuzzParse checks that any text is refused with a place, or else can be judged
// and saved, and reads back with the same rows and runs.
func FuzzParse(f *testing.F) {
	seeds, _ := filepath.Glob("../../testkit/cases/scenarios/*.yml")
	for _, file := range seeds {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	all := contracts(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		s, problems := scenario.Parse("", "s.yml", data, all)
		if s == nil {
			if !problems.HasErrors() || problems[0].Pos.File != "s.yml" {
				t.Fatalf("refused with %#v", problems)
			}
			return
		}
		for _, c := range all {
			if c.Name != s.Contract {
				continue
			}
			source := s.Source(c, reference.New(c))
			source.Input(source.At(s.Runs[0].At))
			saved, err := s.YAML(c)
			if err != nil {
				t.Fatal(err)
			}
			again, problems := scenario.Parse("", "s.yml", []byte(saved), all)
			if again == nil || len(again.Runs) != len(s.Runs) || !cmp.Equal(s.Rows, again.Rows, cmpopts.EquateNaNs()) {
				t.Fatalf("%v\n%s", problems, saved)
			}
		}
	})
}
