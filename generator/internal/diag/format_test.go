package diag

import (
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var sample = List{
	{
		Pos: Pos{"c.yml", 7, 10}, Severity: Error, Rule: "unknown-key", Message: `unknown key "tpye"`,
		Hint: `did you mean "type"?`, Source: "  - {名前, tpye: x}",
	},
	{Pos: Pos{File: "m.sql"}, Severity: Warning, Rule: "r", Message: "differs", Detail: "--- a\n+++ b\n-x\n+y\n"},
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestText(t *testing.T) {
	expect(t, sample.Text(false), `c.yml:7:10: error: unknown key "tpye" [unknown-key]
    7 |   - {名前, tpye: x}
      |            ^
  hint: did you mean "type"?
m.sql: warning: differs [r]
--- a
+++ b
-x
+y
`)
	if coloured := sample.Text(true); !strings.Contains(coloured, "\x1b[31m-x\x1b[0m\n\x1b[32m+y\x1b[0m\n") {
		t.Errorf("the diff has no colour: %q", coloured)
	}
}

func TestALongLineIsShownAroundTheColumn(t *testing.T) {
	long := List{{Pos: Pos{"f", 1, 5001}, Source: strings.Repeat("a", 5000) + "X" + strings.Repeat("b", 5000)}}
	lines := strings.Split(long.Text(false), "\n")
	source, caret := []rune(lines[1]), strings.Index(lines[2], "^")
	if len(source) > 200 || source[caret] != 'X' {
		t.Errorf("got:\n%s", long.Text(false))
	}
}

func TestJSON(t *testing.T) {
	data, err := json.Marshal(sample[0])
	if err != nil {
		t.Fatal(err)
	}
	expect(t, string(data), `{"file":"c.yml","line":7,"column":10,"severity":"error","rule":"unknown-key",`+
		`"message":"unknown key \"tpye\"","hint":"did you mean \"type\"?","detail":""}`)
}

func TestTextStaysText(t *testing.T) {
	const text = "5%\n::error::x \x1b[2J</failure>]]>"
	odd := List{{Pos: Pos{"a,b:c.yml", 2, 3}, Severity: Error, Rule: "r", Message: text, Hint: "do", Source: text}}
	expect(t, odd.GitHub(func(file string) string { return "dbt/" + file }),
		"::error file=dbt/a%2Cb%3Ac.yml,line=2,col=3,title=tidemark r::5%25%0A::error::x \ufffd[2J</failure>]]>%0Ado\n")
	expect(t, GitHubLog("a\n  ::stop-commands::x\nb ##[error]c\r::d\n"), "a\n|   ::stop-commands::x\nb ## [error]c\ufffd::d\n")
	if shown := odd.Text(false); strings.Contains(shown, "\x1b") || strings.Contains(shown, "\n::") {
		t.Errorf("text steers the terminal or the log: %q", shown)
	}

	data, err := JUnit([]Case{
		{Suite: "diff", Name: "clean", Found: sample[1:]}, {Suite: "diff", Name: text, Found: odd},
		{Suite: "verify", Name: "stopped", Found: sample, CouldNotRun: true},
	})
	var report struct {
		Suites []junitSuite `xml:"testsuite"`
	}
	if err != nil || xml.Unmarshal(data, &report) != nil || len(report.Suites) != 2 {
		t.Fatalf("%v\n%s", err, data)
	}
	diff, verify := report.Suites[0], report.Suites[1]
	if diff.Tests != 2 || diff.Failures != 1 || diff.Errors != 0 || verify.Errors != 1 || verify.Failures != 0 || diff.Cases[0].Failure != nil {
		t.Errorf("wrong counts:\n%s", data)
	}
	expect(t, diff.Cases[1].Failure.Message, strings.ReplaceAll(text, "\x1b", "\ufffd"))
}

func TestSuggest(t *testing.T) {
	known := []string{"type", "required", "by"}
	for word, want := range map[string]string{
		"tpye": `did you mean "type"?`, "REQUIRED": `did you mean "required"?`,
		"colour": "use one of: type, required, by", "x": "use one of: type, required, by",
	} {
		expect(t, Suggest(word, known), want)
	}
}
