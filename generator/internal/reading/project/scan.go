package project

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	ignore "github.com/sabhiram/go-gitignore"
	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/mention"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// largestOwnFile bounds the project's own YAML, which tools often write.
const largestOwnFile = 64 << 20

// ownFiles is what the project's hand-written files define, by lower-case name.
type ownFiles struct {
	nodes     map[string][]string // the files of models, seeds and snapshots
	described map[string]diag.Pos // entries under models: in properties files
}

type scanner struct {
	ownFiles
	project  *Project
	ignored  *ignore.GitIgnore // nil without a .dbtignore
	seen     map[string]bool
	macros   map[string]bool // those that the project's own files define
	mentions []mention.Mention
	problems diag.List
}

// scan fills in Declared, Generated and Own from the files on disk.
func (p *Project) scan() (ownFiles, diag.List) {
	p.Declared, p.Own, p.ownTests = map[SourceTable]bool{}, map[string]string{}, map[string]bool{}
	p.Readers = map[string][]string{}
	s := scanner{ownFiles: ownFiles{map[string][]string{}, map[string]diag.Pos{}}, project: p, seen: map[string]bool{}, macros: map[string]bool{}}
	if ignored, err := ignore.CompileIgnoreFile(p.onDisk(".dbtignore")); err == nil {
		s.ignored = ignored
	}
	// The default golden folder is searched even when unused, for its leftovers.
	for _, root := range append(p.Paths.parsed(), p.Settings.GoldenDir, p.Settings.defaultGoldenDir()) {
		if root != "" {
			s.walk(root)
		}
	}
	if _, err := s.readOwn(DBTFile); err != nil {
		s.problems = append(s.problems, cannotRead(DBTFile, err)...)
	}
	slices.Sort(p.Generated)
	for _, m := range s.mentions {
		if !s.macros[m.Dialect+m.Name] {
			p.MacroCalls = append(p.MacroCalls, m.Name)
		}
	}
	slices.Sort(p.MacroCalls)
	p.MacroCalls = slices.Compact(p.MacroCalls)
	return s.ownFiles, s.problems
}

func (p *Project) onDisk(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(p.Dir, file)
}

// walk visits files as dbt does: it follows no link to a folder below the root.
func (s *scanner) walk(dir string) {
	if s.seen[dir] || slices.Contains(s.project.Paths.Artifacts, dir) {
		return
	}
	s.seen[dir] = true
	entries, err := os.ReadDir(s.project.onDisk(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.problems = append(s.problems, cannotRead(dir, err)...)
	}
	for _, entry := range entries {
		switch file := path.Join(dir, entry.Name()); {
		case strings.HasSuffix(file, stamp.TempSuffix) && entry.Type().IsRegular() && isLocal(file):
			s.project.Generated = append(s.project.Generated, file)
		case entry.IsDir():
			// Where the whole project is a path, hidden folders such as .git are only a cost.
			if dir != "." || !isHidden(entry.Name()) {
				s.walk(file)
			}
		case strings.ContainsAny(entry.Name()[:1], ".#~") && entry.Name() != stamp.AttributesFile:
		default:
			if err := s.visit(file, entry); err != nil {
				s.problems = append(s.problems, cannotRead(file, err)...)
			}
		}
	}
}

func (s *scanner) visit(file string, entry fs.DirEntry) error {
	p, extension := s.project, path.Ext(file)
	if !entry.Type().IsRegular() {
		if info, err := os.Stat(p.onDisk(file)); err != nil || !info.Mode().IsRegular() {
			return nil //nolint:nilerr // a dangling link defines nothing
		}
	}
	if extension == ".sql" || isYAML(file) || entry.Name() == stamp.AttributesFile {
		head, err := s.read(file, stamp.HeadBytes)
		if err != nil {
			return err
		}
		if stamp.Present(string(head)) {
			if entry.Type().IsRegular() && isLocal(file) && !strings.Contains(path.Dir(file), "/.") {
				p.Generated = append(p.Generated, file)
			}
			return nil
		}
	}
	if s.ignored != nil && s.ignored.MatchesPath(file) || !within(file, p.Paths.parsed()...) {
		return nil
	}
	var data []byte
	if extension == ".sql" || isYAML(file) {
		var err error
		if data, err = s.readOwn(file); err != nil {
			return err
		}
	}
	switch {
	case isYAML(file):
		s.noteProperties(file, data)
	case (extension == ".sql" || extension == ".py") && within(file, p.Paths.Models...),
		extension == ".csv" && within(file, p.Paths.Seeds...):
		s.define(strings.TrimSuffix(entry.Name(), extension), file)
	case extension == ".sql" && within(file, p.Paths.Snapshots...):
		for _, match := range snapshotBlock.FindAllSubmatch(data, -1) {
			s.define(string(match[1]), file)
		}
	case extension == ".sql" && within(file, p.Paths.Tests...):
		// A file among the generated ones is one of those, ejected or stripped of its header.
		inFolderOf := func(c *contract.Contract) bool { return path.Dir(file) == path.Join(p.Settings.TestsDir, c.Name) }
		if !slices.ContainsFunc(p.Contracts, inFolderOf) {
			p.ownTests[strings.TrimSuffix(entry.Name(), extension)] = true
		}
	}
	return nil
}

func (s *scanner) read(file string, limit int64) ([]byte, error) {
	opened, err := os.Open(s.project.onDisk(file))
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return io.ReadAll(io.LimitReader(opened, limit))
}

var (
	fullRefreshOverride = regexp.MustCompile(`macro\s+should_full_refresh\s*\(`)
	overwriteOverride   = regexp.MustCompile(`macro\s+(bq_insert_overwrite_sql|incremental_validate_on_schema_change)\s*\(`)
)

// readOwn returns a file of the project's own, and notes the macros and models that it names.
func (s *scanner) readOwn(file string) ([]byte, error) {
	data, err := s.read(file, largestOwnFile+1)
	p, text := s.project, string(data)
	p.OwnFiles = append(p.OwnFiles, file)
	if overrides := fullRefreshOverride.MatchString(text); overrides && strings.Contains(text, "ejected_full_refresh_decided_build(") {
		p.EjectedOverride.File, p.EjectedOverride.Text = file, stamp.Normalize(text)
	} else if overrides {
		p.OverridesFullRefresh = true
	}
	p.OverridesOverwrite = p.OverridesOverwrite || overwriteOverride.MatchString(text)
	for _, match := range refCall.FindAllStringSubmatch(text, -1) {
		name, reader := match[1], strings.TrimSuffix(path.Base(file), ".sql")
		if path.Ext(file) == ".sql" && within(file, slices.Concat(p.Paths.Models, p.Paths.Snapshots)...) && !slices.Contains(p.Readers[name], reader) {
			p.Readers[name] = append(p.Readers[name], reader)
		}
	}
	for _, m := range mention.All(text) {
		if m.Kind == mention.Definition {
			s.macros[m.Dialect+m.Name] = true
		}
		s.mentions = append(s.mentions, m)
	}
	return data, err
}

func (s *scanner) define(name, file string) {
	name = strings.ToLower(name)
	s.nodes[name] = append(s.nodes[name], file)
	s.project.Own[name] = file
}

// The first of two names is a package's.
var refCall = regexp.MustCompile(`\bref\(\s*(?:['"]\w+['"]\s*,\s*)?['"](\w+)['"]`)

var snapshotBlock = regexp.MustCompile(`\{%-?\s*snapshot\s+(\w+)`)

// unparsedFile is one of the project's own YAML files that could not be parsed.
type unparsedFile struct {
	path, text string
	err        error
}

func parseProperties(data []byte) (*yaml.Node, error) {
	if len(data) > largestOwnFile {
		return nil, errors.New("it is larger than the limit of 64 MiB")
	}
	var document yaml.Node
	err := yamldoc.Unmarshal(data, &document)
	if document.Kind == yaml.DocumentNode {
		return document.Content[0], err
	}
	return &document, err
}

func sourceTables(root *yaml.Node) []SourceTable {
	var tables []SourceTable
	for _, source := range named(root, "sources") {
		for _, table := range named(source.node, "tables") {
			tables = append(tables, SourceTable{source.name, table.name})
		}
	}
	return tables
}

// packageSources maps the tables that installed packages declare to their files.
// It only serves a warning, so a file that cannot be read is passed over.
func (p *Project) packageSources() map[SourceTable]string {
	if p.inPackages != nil {
		return p.inPackages
	}
	p.inPackages = map[SourceTable]string{}
	s, installed := scanner{project: p}, os.DirFS(p.onDisk(p.Paths.Packages))
	folders, _ := fs.Glob(installed, "*/models")
	for _, folder := range folders {
		_ = fs.WalkDir(installed, folder, func(file string, entry fs.DirEntry, err error) error {
			if file = path.Join(p.Paths.Packages, file); err == nil && entry.Type().IsRegular() && isYAML(file) {
				data, _ := s.read(file, largestOwnFile+1)
				if root, err := parseProperties(data); err == nil {
					for _, table := range sourceTables(root) {
						p.inPackages[table] = file
					}
				}
			}
			return nil
		})
	}
	return p.inPackages
}

// noteProperties stops no command for what a file holds: it is dbt's to judge.
func (s *scanner) noteProperties(file string, data []byte) {
	root, err := parseProperties(data)
	if err != nil {
		s.project.unparsed = append(s.project.unparsed, unparsedFile{file, string(data), err})
		return // Findings reports it, if it matters
	}
	for _, table := range sourceTables(root) {
		s.project.Declared[table] = true
	}
	for _, snapshot := range named(root, "snapshots") {
		s.define(snapshot.name, file)
	}
	for _, model := range named(root, "models") {
		s.described[strings.ToLower(model.name)] = diag.Pos{File: file, Line: model.node.Line}
	}
}

type namedNode struct {
	name string
	node *yaml.Node
}

// named returns the entries of the list under a key that have a name.
func named(parent *yaml.Node, key string) []namedNode {
	var found []namedNode
	if list := lookUp(parent, key, map[*yaml.Node]bool{}); list != nil {
		for _, item := range list.Content {
			if name := lookUp(item, "name", map[*yaml.Node]bool{}); name != nil {
				found = append(found, namedNode{name.Value, item})
			}
		}
	}
	return found
}

// lookUp finds a key through aliases and merges. As in dbt, the last copy wins.
func lookUp(n *yaml.Node, key string, visited map[*yaml.Node]bool) *yaml.Node {
	if n = resolved(n); visited[n] || n.Kind != yaml.MappingNode {
		return nil
	}
	visited[n] = true
	var merged []*yaml.Node
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		switch value := resolved(n.Content[i+1]); {
		case n.Content[i].Value == key:
			return value
		case n.Content[i].Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case n.Content[i].Tag == "!!merge":
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		if value := lookUp(source, key, visited); value != nil {
			return value
		}
	}
	return nil
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
