package eject

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/mention"
)

// This file copies macros under another prefix.

// macro is one definition with the comments above it.
type macro struct {
	file       *file
	start, end int
	mentions   []mention.Mention
}

// library holds, for each name, its macro and those of the dialects.
type library struct {
	byName map[string][]*macro
	all    []*macro // in the order of their files
}

var endOfMacro = regexp.MustCompile(`\{%[-+]?\s*endmacro\s*[-+]?%\}`)

func libraryOf(files []*file) library {
	l := library{byName: map[string][]*macro{}}
	for _, f := range files {
		start := 0
		for _, span := range endOfMacro.FindAllStringIndex(f.text, -1) {
			one := &macro{file: f, start: start, end: span[1]}
			for _, m := range f.mentions {
				if m.Offset < one.start || m.Offset >= one.end {
					continue
				}
				if one.mentions = append(one.mentions, m); m.Kind == mention.Definition {
					l.byName[m.Name] = append(l.byName[m.Name], one)
				}
			}
			l.all, start = append(l.all, one), span[1]
		}
	}
	return l
}

// calledBy returns the macros that some files name, and all that those name in turn.
func (l library) calledBy(files ...*file) ([]*macro, error) {
	found := map[*macro]bool{}
	var missing diag.List
	var follow func(f *file, mentions []mention.Mention)
	follow = func(f *file, mentions []mention.Mention) {
		for _, m := range mentions {
			if l.byName[m.Name] == nil && m.Kind == mention.Call && missing == nil {
				missing = diag.List{diag.Errorf(f.pos(m), "unknown-macro", "this calls %s, which no file of the project defines", m.Name).
					WithHint("restore the macros that this file last ran with, from version control, and eject again")}
			}
			for _, one := range l.byName[m.Name] {
				if !found[one] {
					found[one] = true
					follow(one.file, one.mentions)
				}
			}
		}
	}
	for _, f := range files {
		follow(f, f.mentions)
	}
	return slices.DeleteFunc(slices.Clone(l.all), func(one *macro) bool { return !found[one] }), missing.Err()
}

// renamed returns a part of a file, with the prefix on each name that is a macro's.
func (l library) renamed(f *file, start, end int, prefix string) string {
	var text strings.Builder
	for _, m := range f.mentions {
		if m.Offset >= start && m.Offset < end && l.byName[m.Name] != nil {
			text.WriteString(f.text[start:m.Offset] + prefix)
			start = m.Offset + len(mention.Prefix)
		}
	}
	return text.String() + f.text[start:end]
}

// copyOf returns the text of some macros, under the prefix.
func (l library) copyOf(macros []*macro, prefix string) string {
	var texts []string
	for _, one := range macros {
		texts = append(texts, strings.TrimSpace(l.renamed(one.file, one.start, one.end, prefix))+"\n")
	}
	return strings.Join(texts, "\n")
}

// shortPath is the place of a macro file within a copy.
func (d *disk) shortPath(f *file) string {
	below, ok := strings.CutPrefix(f.path, d.Settings.MacrosDir+"/")
	if !ok {
		below = path.Join("project", path.Base(f.path))
	}
	return path.Join(path.Dir(below), strings.TrimPrefix(path.Base(below), mention.Prefix))
}

var (
	anyDefinition = regexp.MustCompile(`\{%[-+]?\s*macro\s+(\w+)`)
	// overrides are the macros of dbt's that any release has replaced.
	overrides = []string{"should_full_refresh", "bq_insert_overwrite_sql", "incremental_validate_on_schema_change"}
)

func (f *file) definitions() (names []string) {
	for _, match := range anyDefinition.FindAllStringSubmatch(f.text, -1) {
		names = append(names, match[1])
	}
	return names
}

func isOverride(name string) bool { return slices.Contains(overrides, name) }

// isShared reports whether a file is one that all contracts share, with or without its header.
func (d *disk) isShared(f *file) bool {
	if f.generated {
		return f.origin == ""
	}
	isUsers := func(name string) bool { return !strings.Contains(name, mention.Prefix) && !isOverride(name) }
	return strings.HasPrefix(f.path, d.Settings.MacrosDir+"/") && strings.HasPrefix(path.Base(f.path), mention.Prefix) &&
		len(f.definitions()) > 0 && !slices.ContainsFunc(f.definitions(), isUsers)
}
