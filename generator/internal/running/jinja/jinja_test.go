package jinja_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/jinja"
)

func render(source string) (string, error) {
	template, err := jinja.Parse("t.sql", source)
	if err != nil {
		return "", err
	}
	return template.Render(jinja.Attrs{"tojson": jinja.Func(jinja.ToJSON), "fromjson": jinja.Func(jinja.FromJSON)})
}

func templates(t testing.TB) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/templates.txt")
	if err != nil {
		t.Fatal(err)
	}
	var sources []string
	for line := range strings.Lines(string(data)) {
		sources = append(sources, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "⏎", "\n"))
	}
	return sources
}

// The expected texts are Jinja2's own: testdata/record.py writes them.
func TestRendersAsJinja2Does(t *testing.T) {
	var want []string
	data, err := os.ReadFile("testdata/jinja2.json")
	if err == nil {
		err = json.Unmarshal(data, &want)
	}
	sources := templates(t)
	if err != nil || len(want) != len(sources) {
		t.Fatalf("%d texts for %d templates (%v): run testdata/record.py", len(want), len(sources), err)
	}
	for i, source := range sources {
		if got, err := render(source); err != nil || got != want[i] {
			t.Errorf("%s\n got %q, %v\nwant %q", source, got, err, want[i])
		}
	}
}

func TestReturnLeavesOnlyItsMacro(t *testing.T) {
	got, err := render(`{% macro find(l) %}lost{% for x in l %}{% set text %}{% if x > 1 %}{{ return([x]) }}{% endif %}{% endset %}{% endfor %}` +
		`{% do return(none) %}{% endmacro %}{% macro both() %}{{ find([1, 2, 3]) + [0] }} {{ find([]) }}{% endmacro %}{{ both() }}`)
	if want := "[2, 0] None"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for source, want := range map[string]string{
		"a\n{{ nobody }}":                                          "t.sql:2: nobody is undefined",
		"{% if nobody %}{% endif %}":                               "t.sql:1: nobody is undefined",
		"{% if 0 %}\n\n{% elif nobody %}{% endif %}":               "t.sql:3: nobody is undefined",
		"{{ 'a\nb' }}\n{% set d = {} %}{{ d.x ~ '' }}":             "t.sql:3: d.x is undefined",
		"{% set l = [1] %}{{ l[1] is none }}":                      "l[1] is undefined",
		"{{ [] | first }}":                                         "empty list is undefined",
		"{% macro m(a) %}\n{{ a }}{% endmacro %}{{m()}}":           "t.sql:2: a is undefined",
		"{% macro m(a) %}{% endmacro %}{{ m(b=1) }}":               "no further argument named b",
		"{% macro m(a) %}{% endmacro %}{{ m(1, 2) }}":              "at most 1",
		"{% set a = 1 %}{% set a.b = 1 %}":                         "not a namespace",
		"{{ 9223372036854775807 + 1 }}":                            "does not fit in 64 bits",
		"{{ 4294967296 * 4294967296 }}":                            "does not fit in 64 bits",
		"{{ '9223372036854775808' | int }}":                        "does not fit in 64 bits",
		"{{ 1 // 0 }}":                                             "division by zero",
		"{{ 1 < 'a' }}":                                            "cannot order",
		"{{ 'a' + 1 }}":                                            "not supported",
		"{{ '%s' % (1, 2) }}":                                      "too many arguments",
		"{{ '%s %s' % 1 }}":                                        "not enough arguments",
		"{{ '%d' % 'a' }}":                                         "cannot format a string",
		"{{ '100%' % () }}":                                        "not enough arguments",
		"{{ '{} {0}'.format(1) }}":                                 "numbers only some",
		"{{ '{'.format(1) }}":                                      "is not supported",
		"{{ '{a}'.format(1) }}":                                    "a is undefined",
		"{{ dict(a=1, **{'a': 2}) }}":                              "given twice",
		"{% macro m() %}{% endmacro %}{% call m() %}{% endcall %}": "no further argument named caller",
		"{% call m() %}{{ return(1) }}{% endcall %}":               "not supported in a call block",
		"{{ 1 | wordwrap }}":                                       "'wordwrap' is not supported",
		"\n{% include 'x' %}":                                      "t.sql:2: the tag 'include'",
		"\n{% if 1 %}\n\n":                                         "t.sql:2: this block is never closed",
		"\n{{ 1":                                                   "t.sql:2: this tag is never closed",
		"{{ 'a }}":                                                 "string is never closed",
		"{# a":                                                     "comment is never closed",
		"{{ 1 2 }}":                                                "expected the end of the tag",
		"{{ a ; }}":                                                "unexpected ';'",
		"{{ (1] }}":                                                "expected ')', not ']'",
		"{# a\n#}{% raw %}\n{% endraw -%}\n{{ [1,\n2 3] }}":        "t.sql:5: expected ','",
		"\n{% raw %}{{ a }}":                                       "t.sql:2: this raw block is never closed",
		"{% %}":                                                    "expected a name",
		"{{ 1 '==' 1 }}":                                           "not a string",
		"{{ '\\u12' }}":                                            "malformed",
		"{{ 1 is none if true }}":                                  "parentheses",
		"{% break %}":                                              "outside a loop",
		"{{ return(1) }}":                                          "outside a macro",
	} {
		if got, err := render(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want the error %q", source, got, err, want)
		}
	}
}

func TestRunawaysAreStopped(t *testing.T) {
	const doubling = "{% set n = namespace(v=[1]) %}{% for i in range(80) %}{% set n.v = [n.v, n.v] %}{% endfor %}"
	for source, want := range map[string]string{
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":                                             "runaway",
		"{% macro m(a=m()) %}{% endmacro %}{{ m() }}":                                                 "runaway",
		"{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}":  "runaway",
		"{% set r = range(99999) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}":          "runaway",
		"{{ range(1000000000000) }}":                                                                  "runaway",
		"{{ 'x' * 9000000000000000000 }}":                                                             "runaway",
		"{{ [1] * 900000000 }}":                                                                       "runaway",
		"{{ '1'.zfill(900000000000) }}":                                                               "runaway",
		"{% set x = 'x' * 99999 %}{{ x.replace('x', x) }}":                                            "runaway",
		"{% set n = namespace(v='x') %}{% for i in range(80) %}{% set n.v = n.v ~ n.v %}{% endfor %}": "runaway",
		"{% set l = [1] %}{% for i in range(80) %}{% do l.extend(l) %}{% endfor %}":                   "runaway",
		"{% set l = [] %}{% do l.append(l) %}{{ l }}":                                                 "runaway",
		doubling + "{{ n.v == n.v }}":                                                                 "runaway",
		"{{ " + strings.Repeat("(", 100000) + strings.Repeat(")", 100000) + " }}":                     "nested more than",
		strings.Repeat("{% if 1 %}", 100000):                                                          "nested more than",
	} {
		if _, err := render(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want the error %q", source, err, want)
		}
	}
}

func FuzzNeverPanics(f *testing.F) {
	for _, source := range templates(f) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := render(source); err != nil && !strings.HasPrefix(err.Error(), "t.sql") {
			t.Errorf("an error without its file: %v", err)
		}
	})
}
