package generate

import (
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/templates"
)

// The templates are Go's, in which a misspelt name is an error wherever it stands.
// Two additions let them be indented like the SQL that they give: a line that holds
// only a control action prints nothing, and what `include` and `lines` print is
// indented like the line that they are on.
var (
	controlLine = regexp.MustCompile(`(?m)^ *(<<(?:/\*| (?:if|else|end|range|with|define) | \$\w+ :?= )(?:[^>\n]|>[^>\n])*>>)\n`)
	indenting   = regexp.MustCompile(`<<-? (?:include|lines) `)
)

// parsed returns the templates of contracts' own files. They share one set of names.
var parsed = sync.OnceValues(func() (*template.Template, error) {
	set := newTemplateSet()
	for _, folder := range []string{"contract", "models", "tests"} {
		names, err := fs.Glob(templates.FS, folder+"/*")
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if _, err := set.New(name).Parse(prepared(templateText(name))); err != nil {
				return nil, err
			}
		}
	}
	return set, nil
})

// templateText reads an embedded file, which a checkout on Windows may have given CRLF.
func templateText(name string) string {
	text, err := templates.FS.ReadFile(name)
	if err != nil {
		panic(err) // the name comes from the embedded files themselves
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func prepared(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		margin := line[:len(line)-len(strings.TrimLeft(line, " "))]
		out.WriteString(indenting.ReplaceAllString(line, `$0"`+margin+`" `))
	}
	return controlLine.ReplaceAllString(out.String(), "$1")
}

func newTemplateSet() *template.Template {
	set := template.New("").Delims("<<", ">>").Option("missingkey=error")
	lines := func(margin, text string) string {
		indented := strings.ReplaceAll(strings.Trim(text, "\n"), "\n", "\n"+margin)
		return strings.ReplaceAll(indented, "\n"+margin+"\n", "\n\n")
	}
	return set.Funcs(template.FuncMap{
		"lines": lines,
		"include": func(margin, name string, data any) (string, error) {
			text, err := execute(set, name, data)
			return lines(margin, text), err
		},
		"comma": func(index int, list any) string {
			if index == reflect.ValueOf(list).Len()-1 {
				return ""
			}
			return ","
		},
		"positions": positions, "groups": reasonGroups,
		"column": column, "sourceColumn": sourceColumn, "literal": literal, "handle": handleOf,
		"text": jinjaString, "texts": jinjaList, "steps": jinjaSteps, "clauses": clausesOf,
		"names":     func(fields []*contract.Field) string { return jinjaList(contract.FieldNames(fields)) },
		"seconds":   func(duration time.Duration) int64 { return int64(duration / time.Second) },
		"dayNumber": func(day contract.Day) int { return int(day) },
		"epochUnit": func(unit time.Duration) string { return epochUnits[unit] },
		"fraction": func(share decimal.Decimal) string {
			return fmt.Sprintf("[%s, %s]", share.Rat().Num(), share.Rat().Denom())
		},
	})
}

func execute(set *template.Template, name string, data any) (string, error) {
	var out strings.Builder
	err := set.ExecuteTemplate(&out, name, data)
	return out.String(), err
}

func render(name string, data any) (string, error) {
	set, err := parsed()
	if err != nil {
		return "", err
	}
	return execute(set, name, data)
}

// positions numbers the columns of a group by: some fixed ones, and then the fields.
func positions(fixed int, fields []*contract.Field) string {
	numbers := make([]string, fixed+len(fields))
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	return strings.Join(numbers, ", ")
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	result := make([]U, len(items))
	for i, item := range items {
		result[i] = convert(item)
	}
	return result
}

func distinct(items []string) (kept []string) {
	seen := map[string]bool{}
	for _, item := range items {
		if !seen[item] {
			kept, seen[item] = append(kept, item), true
		}
	}
	return kept
}
