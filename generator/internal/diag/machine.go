package diag

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
)

// MarshalJSON writes the documented form, in which every key is always present.
func (d Diagnostic) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		File     string   `json:"file"`
		Line     int      `json:"line"`
		Column   int      `json:"column"`
		Severity Severity `json:"severity"`
		Rule     string   `json:"rule"`
		Message  string   `json:"message"`
		Hint     string   `json:"hint"`
		Detail   string   `json:"detail"`
	}{d.Pos.File, d.Pos.Line, d.Pos.Col, d.Severity, d.Rule, d.Message, d.Hint, d.Detail})
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub formats the diagnostics as annotations of GitHub Actions, one to a
// line. locate turns a diagnostic's file into its path in the repository.
func (l List) GitHub(locate func(file string) string) string {
	var text strings.Builder
	for _, d := range l {
		fmt.Fprintf(&text, "::%s ", d.Severity)
		if d.Pos.File != "" {
			fmt.Fprintf(&text, "file=%s,", githubProperty.Replace(Printable(locate(d.Pos.File))))
		}
		if d.Pos.Line > 0 {
			fmt.Fprintf(&text, "line=%d,", d.Pos.Line)
		}
		if d.Pos.Col > 0 {
			fmt.Fprintf(&text, "col=%d,", d.Pos.Col)
		}
		message := d.Message
		for _, more := range []string{d.Hint, strings.TrimSuffix(d.Detail, "\n")} {
			if more != "" {
				message += "\n" + more
			}
		}
		fmt.Fprintf(&text, "title=%s::%s\n", githubProperty.Replace("tidemark "+d.Rule), githubMessage.Replace(Printable(message)))
	}
	return text.String()
}

// GitHubLog returns text in which GitHub's runner can find no command. The
// runner takes "::" after any indentation, and "##[" anywhere in a line.
func GitHubLog(text string) string {
	var safe strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(Printable(text), "##[", "## [")) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			safe.WriteString("| ")
		}
		safe.WriteString(line)
	}
	return safe.String()
}

// Case is one thing that was checked, with what was found.
type Case struct {
	Suite, Name string
	Found       List
	CouldNotRun bool
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit formats cases as a JUnit XML report. Neighbours with one Suite share it.
func JUnit(cases []Case) ([]byte, error) {
	var report struct {
		XMLName xml.Name      `xml:"testsuites"`
		Suites  []*junitSuite `xml:"testsuite"`
	}
	var suite *junitSuite
	for _, c := range cases {
		if suite == nil || suite.Name != c.Suite {
			suite = &junitSuite{Name: c.Suite}
			report.Suites = append(report.Suites, suite)
		}
		entry := junitCase{Class: "tidemark." + c.Suite, Name: c.Name}
		switch problem := firstError(c.Found); {
		case problem == nil:
			entry.Output = c.Found.Text(false)
		case c.CouldNotRun:
			entry.Error = problem
			suite.Errors++
		default:
			entry.Failure = problem
			suite.Failures++
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, entry)
	}
	body, err := xml.MarshalIndent(report, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, body), err
}

func firstError(found List) *junitProblem {
	for _, d := range found {
		if d.Severity == Error {
			return &junitProblem{Message: d.Message, Type: d.Rule, Text: found.Text(false)}
		}
	}
	return nil
}
