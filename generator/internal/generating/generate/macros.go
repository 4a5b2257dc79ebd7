package generate

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/warehouse"
	"github.com/tidemark-dev/tidemark/templates"
)

// This file gives a project the shared macro files that it needs, and no others.

var (
	macroDefinition = regexp.MustCompile(`\{% macro (tidemark_\w+)\(`)
	macroCall       = regexp.MustCompile(`\b(tidemark_\w+)\(`)
	dispatchCall    = regexp.MustCompile(`adapter\.dispatch\('(\w+)'\)`)
)

// Documented lists the macros that users are told to call. Every other may change or go.
var Documented = []string{
	"tidemark_explain", "tidemark_touched_days", "tidemark_clear_empty_days", "tidemark_strategy", "tidemark_partition_by", "tidemark_unique_key",
}

// MacroCalls lists the macros of tidemark's that a text calls.
func MacroCalls(text string) []string { return firstGroups(macroCall, text) }

func firstGroups(pattern *regexp.Regexp, text string) []string {
	return distinct(mapped(pattern.FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] }))
}

// macroFile is a file of shared macros.
type macroFile struct {
	text  string
	calls []string
}

// macroLibrary is everything under templates/macros.
type macroLibrary struct {
	files map[string]macroFile // by the path below that folder
	homes map[string]string    // the file that defines each macro
}

var library = sync.OnceValues(func() (macroLibrary, error) {
	l := macroLibrary{files: map[string]macroFile{}, homes: map[string]string{}}
	return l, fs.WalkDir(templates.FS, "macros", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, text := strings.TrimPrefix(name, "macros/"), templateText(name)
		l.files[file] = macroFile{text: text, calls: MacroCalls(text)}
		for _, macro := range firstGroups(macroDefinition, text) {
			l.homes[macro] = file
		}
		return nil
	})
})

// needed lists the files that define some macros, and all that those call in turn.
func (l macroLibrary) needed(calls []string, listed warehouse.List) []string {
	found := map[string]bool{}
	var add func(file string)
	add = func(file string) {
		if found[file] || l.files[file].text == "" {
			return
		}
		found[file] = true
		for _, macro := range l.files[file].calls {
			add(l.homes[macro])
		}
		// A warehouse's side of dialect.sql is dialects/<name>.sql, and of any other
		// file, such as json.sql, dialects/<name>_json.sql.
		for _, w := range listed {
			add("dialects/" + w.Dialect + strings.Replace("_"+file, "_dialect.sql", ".sql", 1))
		}
	}
	for _, macro := range calls {
		add(l.homes[macro])
	}
	return slices.Sorted(maps.Keys(found))
}

func addMacros(files map[string]string, p *project.Project, listed warehouse.List) error {
	l, err := library()
	if err != nil {
		return err
	}
	calls := slices.Clone(p.MacroCalls)
	for _, text := range files {
		calls = append(calls, MacroCalls(text)...)
	}
	// Users may call these before they next run generate.
	calls = append(calls, Documented...)

	data := sharedData{Warehouses: listed, DecidesBuilds: !p.OverridesFullRefresh}
	add := func(file, text string) {
		files[path.Join(p.Settings.MacrosDir, path.Dir(file), "tidemark_"+path.Base(file))] = text
	}
	for _, file := range l.needed(calls, listed) {
		text := l.files[file].text
		add(file, text)
		for _, macro := range firstGroups(dispatchCall, text) {
			if !strings.Contains(text, "macro default__"+macro+"(") {
				data.WithoutDefault = append(data.WithoutDefault, macro)
			}
		}
	}
	if own := p.EjectedOverride; own.File != "" {
		files[own.File] = own.Text // whatever runs these files needs it too
	} else if data.DecidesBuilds {
		add("full_refresh.sql", l.files["full_refresh.sql"].text)
	}
	// Without these a run is as exact, and goes through dbt's temporary table.
	if file := "dialects/bigquery_overrides.sql"; listed.Lists("bigquery") && !p.OverridesOverwrite {
		add(file, l.files[file].text)
	}
	text, err := render("contract/warehouses.sql", data)
	add("warehouses.sql", text)
	files[path.Join(p.Settings.MacrosDir, stamp.AttributesFile)] = templateText("contract/gitattributes")
	return err
}

// sharedData is what the one shared file that depends on the project is made from.
type sharedData struct {
	Warehouses     warehouse.List
	DecidesBuilds  bool
	WithoutDefault []string // the dispatched macros that each dialect must define
}
