//go:build cgo && engines

package verify_test

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

// subject is a contract whose generated files are edited.
type subject struct {
	name string
	// first is the version with which each scenario starts, and files are those of the last.
	first     *scenario.Version
	files     map[string]string
	scenarios []*scenario.Scenario
	// settings has the words in the contract's own macros.
	settings []string
	// reaches holds the probes that each scenario passes.
	reaches map[*scenario.Scenario]map[string]bool
	// catches counts the edits that each has caught.
	catches map[*scenario.Scenario]*atomic.Int64
}

func testText(t *testing.T, name string) string {
	t.Helper()
	return string(must(os.ReadFile(path.Join("testdata", name+".yml")))(t))
}

func testContract(t *testing.T, name string) *contract.Contract {
	t.Helper()
	return parseContract(t, testText(t, name))
}

var wholeMacro = regexp.MustCompile(`(?s)\{%-? macro (\w+).*?endmacro -?%\}`)

// byMacro gives each shared macro a file of its own. Contracts get different
// sets of them, and an edit to one that several have must count once.
func byMacro(files map[string]string) map[string]string {
	split := maps.Clone(files)
	for file, text := range files {
		if strings.HasPrefix(text, "{# ==== ") {
			delete(split, file)
			for _, found := range wholeMacro.FindAllStringSubmatch(text, -1) {
				split[path.Join(path.Dir(file), found[1]+".sql")] = found[0]
			}
		}
	}
	return split
}

func versionOf(t *testing.T, c *contract.Contract, files map[string]string) *scenario.Version {
	t.Helper()
	files = byMacro(files)
	return &scenario.Version{Contract: c, Files: files, Models: modelsOf(t, opener(files))}
}

// variant describes a subject: a contract of testdata, with each text of Before replaced by the next.
// With Edits, its scenarios are those that check adds for deploying them, and otherwise those of a default verify.
type variant struct {
	Name, Of, On  string
	Before, Edits []string
}

func (v variant) subject(t *testing.T) *subject {
	t.Helper()
	version := func(edits []string) *scenario.Version {
		if v.Of != "layers" {
			c := must(cases.Edited(testText(t, v.Of), edits...))(t)
			return versionOf(t, c, generatedFor(t, v.On, c))
		}
		layers := fstest.MapFS{"tidemark.yml": {Data: []byte("warehouses: [" + v.On + "]")}}
		for _, file := range must(txtar.ParseFile("testdata/layers.txtar"))(t).Files {
			layers[file.Name] = &fstest.MapFile{Data: []byte(strings.NewReplacer(edits...).Replace(string(file.Data)))}
		}
		p := must(project.LoadContracts(layers))(t)
		return versionOf(t, p.Contracts[0], must(generate.Files(p))(t))
	}
	s := &subject{name: cmp.Or(v.Name, v.Of+" on "+v.On), first: version(v.Before), catches: map[*scenario.Scenario]*atomic.Int64{}}
	switch s.files = s.first.Files; {
	case v.Edits != nil:
		changed := version(slices.Concat(v.Before, v.Edits))
		s.files, s.scenarios = changed.Files, must(derive.Deployments(s.first, changed, false, 1))(t)
	case v.Of == "layers":
		s.scenarios = derive.WithSelects(s.first.Contract, s.first.Models, nil, 1)
	default:
		s.scenarios = derive.Scenarios(s.first.Contract, s.first.Models, 1)
	}
	for _, played := range s.scenarios {
		s.catches[played] = &atomic.Int64{}
	}
	return s
}

// allSubjects returns contracts that use most features between them, and then changes to them.
func allSubjects(t *testing.T) (all []*subject) {
	t.Helper()
	warehouses := []string{"bigquery", "duckdb"}
	for i, name := range []string{"first_copies", "updated_rows", "change_feed", "no_arrival", "no_copy", "database_feed", "looked_up", "text_arrival", "date_arrival"} {
		all = append(all, variant{Of: name, On: warehouses[i%2]}.subject(t))
	}
	for _, warehouse := range warehouses {
		all = append(all, variant{Of: "layers", On: warehouse}.subject(t))
	}
	var changes []variant
	if err := yaml.Unmarshal([]byte(testText(t, "changes")), &changes); err != nil {
		t.Fatal(err)
	}
	for i, change := range changes {
		change.On = warehouses[i%2]
		all = append(all, change.subject(t))
	}
	return all
}

// withEdits returns a scenario that deploys edited files, and the edited files with which it starts.
func (s *subject) withEdits(played *scenario.Scenario, edit func(file, text string) string) (*scenario.Scenario, map[string]string) {
	edited := func(v scenario.Version) *scenario.Version {
		v.Files = maps.Clone(v.Files)
		for file, text := range v.Files {
			v.Files[file] = edit(file, text)
		}
		return &v
	}
	played = played.Clone()
	for i, run := range played.Runs {
		if run.Deploy != nil {
			played.Runs[i].Deploy = edited(*run.Deploy)
		}
	}
	return played, edited(*s.first).Files
}

// trace plays the scenarios on files with probes in them. That is also the control: without an edit, they find nothing.
func (s *subject) trace(t *testing.T) {
	t.Helper()
	s.reaches = map[*scenario.Scenario]map[string]bool{}
	withLogs := map[string]string{}
	for file, text := range s.files {
		if path.Ext(file) == ".sql" {
			withLogs[file+text] = withProbes(file, text)
		}
		if path.Base(file) == "c.sql" {
			s.settings = slices.Compact(slices.Sorted(slices.Values(word.FindAllString(text, -1))))
		}
	}
	for _, played := range s.scenarios {
		s.reaches[played] = map[string]bool{}
		traced, files := s.withEdits(played, func(file, text string) string { return cmp.Or(withLogs[file+text], text) })
		exact(t, s.first.Contract, traced, func() (target.Target, error) {
			db, err := opener(files)()
			if err != nil {
				return nil, err
			}
			return logging{db.(fullTarget), s.reaches[played]}, nil
		})
	}
}

type fullTarget interface {
	embedded.Target
	target.Damageable
	target.Interruptible
	target.WithScratch
}

// logging notes what the macros have logged.
type logging struct {
	fullTarget
	logged map[string]bool
}

func (l logging) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	result, err := l.fullTarget.Run(ctx, invocation)
	for _, line := range result.Log {
		l.logged[line] = true
	}
	return result, err
}

// isDrawnFrom reports whether a file's edits count. A contract's own files are left to the subjects that play all of its verify.
func (s *subject) isDrawnFrom(file string) bool {
	name := path.Base(file)
	isOfSelect := func(m *contract.Model) bool { return strings.HasPrefix(name, m.Name) }
	return path.Ext(name) == ".sql" &&
		(strings.HasPrefix(name, "tidemark_") || !s.isQuick() || slices.ContainsFunc(s.first.Contract.ModelsOfKind(contract.SQL), isOfSelect))
}

const few = 5 // scenarios

// isQuick reports whether the subject has only the few scenarios of a deployment or of its selects.
func (s *subject) isQuick() bool { return len(s.scenarios) < few }

// reaching returns the scenarios that run an edited place, or all if they have not been traced.
func (s *subject) reaching(file string, m mutation) []*scenario.Scenario {
	probe := probeName(file, m.probeAt)
	return slices.DeleteFunc(slices.Clone(s.scenarios), func(played *scenario.Scenario) bool { return s.reaches != nil && !s.reaches[played][probe] })
}

// likeliestFirst orders scenarios by their catches for each run.
func (s *subject) likeliestFirst(scenarios []*scenario.Scenario) []*scenario.Scenario {
	yield := map[*scenario.Scenario]float64{}
	for _, played := range scenarios {
		yield[played] = float64(1+s.catches[played].Load()) / float64(len(played.Runs))
	}
	return slices.SortedStableFunc(slices.Values(scenarios), func(a, b *scenario.Scenario) int { return cmp.Compare(yield[b], yield[a]) })
}
