// Package dbt parses and compiles dbt files as dbt-core does, without Python.
// It knows the files and nothing of the contract that they came from.
package dbt

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/running/jinja"
)

// Project is a set of dbt files, read once for any number of invocations.
type Project struct {
	layout  Layout
	macros  map[string]*jinja.Macro
	files   []*file // models and singular tests, by path
	sources map[SourceName]sourceTable
	base    *Project // has further sources; there may be thousands, so they are not copied
	memos   sync.Map // a *jinja.Memo by the name of each warehouse
}

func (p *Project) source(name SourceName) (sourceTable, bool) {
	table, ok := p.sources[name]
	if !ok && p.base != nil {
		return p.base.source(name)
	}
	return table, ok
}

type file struct {
	name, path string
	code       string
	isTest     bool
	template   *jinja.Template
	config     map[string]any // from properties files
	lastParsed atomic.Pointer[parsedNode]
}

// Load reads files, a map of path to content. If ProjectFile is among them, it
// says which folders hold macros and tests; its vars and configs are not read.
func Load(files map[string]string) (*Project, error) {
	heapBallast()
	layout, err := readLayout(files[ProjectFile])
	if err != nil {
		return nil, err
	}
	return (&Project{layout: layout}).With(files)
}

// heapBallast is memory that is never touched, and so takes no room. Go collects garbage each
// time that the heap doubles, and rendering would double a heap of a few megabytes all the time.
var heapBallast = sync.OnceValue(func() []byte { return make([]byte, 32<<20) })

// With returns a project of p's macros and sources, and the given files.
func (p *Project) With(files map[string]string) (*Project, error) {
	layout := p.layout
	p = &Project{layout: layout, base: p, macros: maps.Collect(maps.All(p.macros)), sources: map[SourceName]sourceTable{}}
	paths := slices.Sorted(maps.Keys(files))
	byName := map[string]*file{}
	for _, filePath := range paths {
		if path.Ext(filePath) != ".sql" {
			continue
		}
		template, err := parse(filePath, files[filePath])
		if err != nil {
			return nil, err
		}
		if under(filePath, layout.Macros) {
			for _, macro := range template.Macros() {
				if other := p.macros[macro.Name]; other != nil {
					return nil, errorAt(macro.At, "the macro %s is also defined at %s", macro.Name, other.At)
				}
				p.macros[macro.Name] = macro
			}
			continue
		}
		f := &file{
			name: NodeName(filePath), path: filePath, code: strings.TrimSpace(files[filePath]),
			isTest: under(filePath, layout.Tests), template: template,
		}
		if other := byName[f.name]; other != nil {
			return nil, errorAt(diag.Pos{File: filePath}, "%s has the same name", other.path)
		}
		byName[f.name] = f
		p.files = append(p.files, f)
	}
	for _, filePath := range paths {
		if extension := path.Ext(filePath); filePath != ProjectFile && (extension == ".yml" || extension == ".yaml") {
			if err := p.readProperties(filePath, files[filePath], byName); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// NodeName returns the name of the model or test in a file.
func NodeName(filePath string) string { return strings.TrimSuffix(path.Base(filePath), ".sql") }

func under(filePath string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(filePath, path.Clean(folder)+"/")
	})
}

func errorAt(at diag.Pos, format string, args ...any) error {
	return diag.List{{Pos: at, Severity: diag.Error, Rule: "dbt", Message: fmt.Sprintf(format, args...)}}
}

// memo caches what is parsed from a text, for all projects and goroutines. It is
// emptied when full, so that a run over many contracts does not keep them all.
type memo[T any] struct {
	sync.Mutex
	made  map[[2]string]T
	bytes int
}

const maxMemoBytes = 2 << 20

func (m *memo[T]) get(name, text string, build func(name, text string) (T, error)) (T, error) {
	key := [2]string{name, text}
	m.Lock()
	value, ok := m.made[key]
	m.Unlock()
	if ok {
		return value, nil
	}
	value, err := build(name, text)
	if err != nil {
		return value, err
	}
	m.Lock()
	defer m.Unlock()
	if m.bytes += len(text); m.made == nil || m.bytes > maxMemoBytes {
		m.made, m.bytes = map[[2]string]T{}, len(text)
	}
	m.made[key] = value
	return value, nil
}

var templates memo[*jinja.Template]

func parse(name, source string) (*jinja.Template, error) {
	return templates.get(name, source, jinja.Parse)
}
