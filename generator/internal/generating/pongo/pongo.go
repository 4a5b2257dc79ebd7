// Package pongo runs pongo2 on templates whose output is itself Jinja.
//
// The templates are pongo2's, with << >>, <% %> and <# #> for delimiters. A file that
// defines macros prints nothing, and as in dbt any template can call any macro.
package pongo

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/flosch/pongo2/v6"
)

// Input is the one variable that a template is given.
type Input struct {
	Name string
	Type reflect.Type
}

// Set holds parsed templates. It is safe for concurrent use.
type Set struct {
	inputs    map[string]Input
	templates map[string]*pongo2.Template
}

// Load parses templates, given by name, and checks them against the types of their
// inputs. A file of macros, or one that is only included, has no input.
func Load(texts map[string]string, inputs map[string]Input) (*Set, error) {
	files := sources{}
	for name, text := range texts {
		files[name] = translate(name, text)
	}
	engine := pongo2.NewSet("templates", files)
	set := &Set{inputs: inputs, templates: map[string]*pongo2.Template{}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		template, err := engine.FromFile(name)
		if err == nil && files[name].definesMacros() {
			_, err = template.Execute(pongo2.Context{shareFunction: shareMacros(engine.Globals)})
		}
		if err != nil {
			return nil, located(err)
		}
		set.templates[name] = template
	}
	return set, check(files, inputs)
}

// Render gives the text of a template.
func (s *Set) Render(name string, data any) (string, error) {
	input := s.inputs[name]
	if input.Type == nil || reflect.TypeOf(data) != input.Type {
		return "", fmt.Errorf("%s: not checked against a %T", name, data)
	}
	text, err := s.templates[name].Execute(pongo2.Context{input.Name: data})
	return text, located(err)
}

// shareFunction is called at the end of each file of macros.
const shareFunction = "share_macros"

// shareMacros makes a file's macros global. With pongo2's import, a template would
// have to name each macro that it calls, and all that those call in turn.
func shareMacros(globals pongo2.Context) func(*pongo2.ExecutionContext) string {
	return func(file *pongo2.ExecutionContext) string {
		for name, value := range file.Private {
			if macro, ok := value.(func(...*pongo2.Value) (*pongo2.Value, error)); ok {
				globals[name] = func(arguments ...*pongo2.Value) (string, error) {
					text, err := macro(arguments...)
					return strings.Trim(text.String(), "\n"), located(err)
				}
			}
		}
		// Each call copies what is private to the file.
		file.Public, file.Private = globals, nil
		return ""
	}
}

// located words an error as file:line. pongo2's column is that of the translated text.
func located(err error) error {
	failure, ok := errors.AsType[*pongo2.Error](err)
	if !ok {
		return err
	}
	if failure.Token != nil {
		failure.Filename = failure.Token.Filename
	}
	return fmt.Errorf("%s:%d: %w", failure.Filename, failure.Line, failure.OrigError)
}

// sources is pongo2's loader. Names are always from the top folder.
type sources map[string]source

func (sources) Abs(_, name string) string { return name }

func (s sources) Get(name string) (io.Reader, error) {
	file, found := s[name]
	if !found {
		return nil, fmt.Errorf("no template is named %s", name)
	}
	return strings.NewReader(file.text), nil
}
