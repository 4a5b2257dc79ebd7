package generate

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/flosch/pongo2/v6"

	"github.com/tidemark-dev/tidemark/templates"
)

// The delimiters need their spaces, so that SQL's >> and ->> stay as they are.
var (
	jinjaOpener = regexp.MustCompile(`\{([{%#])`)
	tagLine     = regexp.MustCompile(`(?m)^(<% [^\n%]* %>)\n`)
	valueLine   = regexp.MustCompile(`(?m)^( *)<< ([\w.]+) >>(,?)\n`)
	valueInLine = regexp.MustCompile(`<< ([\w.]+) >>`)
	pongoTag    = regexp.MustCompile(`<% ([^\n%]*) %>`)
)

// joinNext ends a line that brings its own line break, until the patterns that
// look for the start of a line have run.
const joinNext = "\x00\n"

// loader turns a template into plain pongo2.
type loader struct{}

func (loader) Abs(_, name string) string { return name }

func (loader) Get(name string) (io.Reader, error) {
	text, err := templates.FS.ReadFile(name)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = jinjaOpener.ReplaceAll(text, []byte("{% templatetag openbrace %}$1"))
	text = valueLine.ReplaceAll(text, []byte(`{{ lines($2, "$2", "$1", "$3") }}`+joinNext))
	text = tagLine.ReplaceAll(text, []byte("$1"))
	text = bytes.ReplaceAll(text, []byte(joinNext), nil)
	text = valueInLine.ReplaceAll(text, []byte(`{{ inline($1, "$1") }}`))
	text = pongoTag.ReplaceAll(text, []byte("{% $1 %}"))
	return bytes.NewReader(text), nil
}

var (
	templateSet = pongo2.NewSet("tidemark", loader{})
	parsing     sync.Mutex
)

func render(name string, context pongo2.Context) (string, error) {
	parsing.Lock()
	template, err := templateSet.FromCache(name)
	parsing.Unlock()
	if err != nil {
		return "", err
	}
	return template.Execute(context.Update(pongo2.Context{"inline": inline, "lines": lines}))
}

// inline prints a value within a line. pongo2 would print a misspelt name as
// nothing, and escape the rest for HTML.
func inline(value *pongo2.Value, name string) (*pongo2.Value, error) {
	switch v := value.Interface().(type) {
	case string:
		return pongo2.AsSafeValue(v), nil
	case int:
		return pongo2.AsSafeValue(strconv.Itoa(v)), nil
	case int64:
		return pongo2.AsSafeValue(strconv.FormatInt(v, 10)), nil
	case []string:
		return pongo2.AsSafeValue(strings.Join(v, ",\n")), nil
	}
	return nil, fmt.Errorf("%s is %T, which a template cannot print", name, value.Interface())
}

// lines prints a value that has a line to itself: a list has a line for each
// item, and an empty value leaves no line at all.
func lines(value *pongo2.Value, name, margin, end string) (*pongo2.Value, error) {
	text, err := inline(value, name)
	if err != nil || text.String() == "" {
		return text, err
	}
	return pongo2.AsSafeValue(margin + strings.ReplaceAll(text.String(), "\n", "\n"+margin) + end + "\n"), nil
}
