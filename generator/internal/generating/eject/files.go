package eject

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/mention"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
)

// This file reads a project's files, and tells which contracts each goes with.

// file is a generated file, or one of the project's own.
type file struct {
	path      string
	text      string // without its header
	generated bool
	origin    string // as in stamp.Stamp
	mentions  []mention.Mention
	// contracts are the one that it was generated from, and those whose bookkeeping it reads.
	contracts []string
	// wasGenerated says that it is one of a contract's files, with or without its header.
	wasGenerated bool
}

func newFile(name, text string) *file {
	f := &file{path: name, text: text}
	if found, ok := stamp.Read(name, stamp.Normalize(text)); ok {
		_, f.text, _ = strings.Cut(text, "\n")
		f.generated, f.origin = true, found.Origin
	}
	f.mentions = mention.All(f.text)
	return f
}

func (f *file) pos(m mention.Mention) diag.Pos {
	line := 1 + strings.Count(f.text[:m.Offset], "\n")
	if f.generated {
		line++
	}
	return diag.Pos{File: f.path, Line: line}
}

func (f *file) has(kind mention.Kind) bool {
	return slices.ContainsFunc(f.mentions, func(m mention.Mention) bool { return m.Kind == kind })
}

func callsInternal(m mention.Mention) bool {
	return m.Kind == mention.Call && !slices.Contains(generate.Documented, m.Name)
}

// disk is the files of a project.
type disk struct {
	*project.Project
	files  []*file           // by path
	golden []*file           // the golden SQL, which dbt does not read
	known  map[string]bool   // the contracts, with those of which only files are left
	models map[string]string // the contract of each model that was generated
}

var (
	propertiesFile = regexp.MustCompile(`^_(\w+)__models\.yml$`)
	describedModel = regexp.MustCompile(`(?m)^ {0,4}- name: ["']?(\w+)`)
	quotedWord     = regexp.MustCompile(`["'](\w+)["']`)
	restOfTag      = regexp.MustCompile(`(?s)^.*?\)\s*-?[%}]\}`)
)

func read(p *project.Project, paths []string) (*disk, error) {
	d := &disk{Project: p, known: map[string]bool{}, models: map[string]string{}}
	origins := map[string]string{}
	for _, c := range p.Contracts {
		d.known[c.Name], origins[stamp.Origin(c.File)] = true, c.Name
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if strings.HasSuffix(name, stamp.TempSuffix) {
			continue
		}
		onDisk := name
		if !filepath.IsAbs(name) {
			onDisk = filepath.Join(p.Dir, name)
		}
		data, err := os.ReadFile(onDisk)
		if err != nil {
			return nil, diag.List{diag.Errorf(diag.Pos{File: name}, "unreadable", "cannot read it: %v", diag.WithoutPath(err))}
		}
		f := newFile(name, string(data))
		if f.generated && p.IsGolden(name) {
			d.golden = append(d.golden, f)
			continue
		}
		d.files = append(d.files, f)
		if match := propertiesFile.FindStringSubmatch(path.Base(name)); match != nil && (f.generated || d.looksGenerated(f, match[1])) {
			d.known[match[1]], origins[f.origin] = true, match[1]
			for _, model := range describedModel.FindAllStringSubmatch(f.text, -1) {
				d.models[model[1]] = match[1]
			}
		} else if contract := d.macrosOf(f); contract != "" {
			d.known[contract] = true
		}
	}
	delete(origins, "")
	for _, f := range slices.Concat(d.files, d.golden) {
		d.attribute(f, origins[f.origin])
	}
	return d, nil
}

// looksGenerated tells tidemark's properties from the many others that follow dbt's convention for that name.
func (d *disk) looksGenerated(f *file, contract string) bool {
	return path.Dir(f.path) == path.Join(d.Settings.ModelsDir, contract) || strings.Contains(f.text, "_arrival_date") && strings.Contains(f.text, "_reasons")
}

// macrosOf returns the contract whose own macros a file defines, if any.
func (d *disk) macrosOf(f *file) string {
	name := strings.TrimSuffix(path.Base(f.path), ".sql")
	defines := func(m mention.Mention) bool { return m.Kind == mention.Definition && m.Name == contractMacro+name }
	if slices.ContainsFunc(f.mentions, defines) {
		return name
	}
	return ""
}

const contractMacro = mention.Prefix + "contract_"

// attribute goes by the surest sign that a file has. One of format 1 that has lost
// its header may have none but its name, its folder, or the models that it reads.
func (d *disk) attribute(f *file, origin string) {
	if f.generated && f.origin == "" || f.has(mention.Definition) && d.macrosOf(f) == "" {
		return
	}
	found := map[string]bool{}
	note := func(contract string) {
		if d.known[contract] {
			found[contract] = true
		}
	}
	note(origin)
	for _, m := range f.mentions {
		if contract, ok := strings.CutPrefix(m.Name, contractMacro); ok {
			note(contract)
		}
	}
	home := d.models[strings.TrimSuffix(path.Base(f.path), ".sql")]
	if folder := path.Dir(f.path); home == "" && (path.Dir(folder) == d.Settings.ModelsDir || path.Dir(folder) == d.Settings.TestsDir) {
		home = path.Base(folder)
	}
	f.wasGenerated = len(found) > 0 || d.known[home]
	for _, m := range f.mentions {
		if m.Name == "tidemark_touched_days" {
			for _, word := range quotedWord.FindAllStringSubmatch(restOfTag.FindString(f.text[m.Offset:]), -1) {
				note(word[1])
			}
		}
	}
	if len(found) == 0 {
		note(home)
	}
	needsTables := func(m mention.Mention) bool { return callsInternal(m) || m.Name == "tidemark_touched_days" }
	if len(found) == 0 && slices.ContainsFunc(f.mentions, needsTables) {
		for _, word := range quotedWord.FindAllStringSubmatch(f.text, -1) {
			note(d.models[word[1]])
		}
	}
	f.contracts = slices.Sorted(maps.Keys(found))
}
