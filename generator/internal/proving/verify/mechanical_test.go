//go:build cgo && engines

package verify_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
)

// mutant is an edit, with the subjects that have the file.
type mutant struct {
	file, text string
	mutation
	subjects []*subject
}

// String names a mutant by its line, wherever that moves.
func (k mutant) String() string { return path.Base(k.file) + ": " + k.describe(k.text) }

var word = regexp.MustCompile(`[a-z_]{4,}`)

// usersAmong returns the subjects to play an edit on, of those that reach it. Playing all would take hours, so after the first two,
// a subject must take a new branch of the macro, or have a setting that the line names. A quick one is also taken for a line that seldom runs.
func (k mutant) usersAmong(subjects []*subject, inFile []mutation) (users []*subject) {
	seen, named := map[any]bool{}, word.FindAllString(k.describe(k.text), -1)
	for _, s := range subjects {
		if s.files[k.file] != k.text || len(s.reaching(k.file, k.mutation)) == 0 {
			continue
		}
		known := len(seen)
		for _, near := range inFile {
			if near.macroAt == k.macroAt && len(s.reaching(k.file, near)) > 0 {
				seen[near.probeAt] = true
			}
		}
		for _, name := range named {
			if slices.Contains(s.settings, name) {
				seen[name] = true
			}
		}
		if len(seen) > known || len(users) < 2 || s.isQuick() && len(users[0].reaching(k.file, k.mutation)) < few {
			users = append(users, s)
		}
	}
	return users
}

// mutants returns the edits that some scenario reaches, and counts the rest. Their order
// is that of a hash of their names, so that a draw stays the same when other lines change.
func mutants(subjects []*subject) (reached []mutant, unreached int) {
	for i, s := range subjects {
		for _, file := range slices.Sorted(maps.Keys(s.files)) {
			text := s.files[file]
			if !s.isDrawnFrom(file) || slices.ContainsFunc(subjects[:i], func(other *subject) bool { return other.files[file] == text }) {
				continue
			}
			all := mutations(text)
			for _, m := range all {
				k := mutant{file: file, text: text, mutation: m}
				k.subjects = k.usersAmong(subjects, all)
				if len(k.subjects) == 0 {
					unreached++
				} else {
					reached = append(reached, k)
				}
			}
		}
	}
	order := map[string]string{}
	for _, k := range reached {
		order[k.String()] = fmt.Sprintf("%x", sha256.Sum256([]byte(k.String())))
	}
	slices.SortStableFunc(reached, func(a, b mutant) int { return strings.Compare(order[a.String()], order[b.String()]) })
	reached = slices.CompactFunc(reached, func(a, b mutant) bool { return a.String() == b.String() })
	return reached, unreached
}

// The outcomes of an edit. Only the first two count.
const (
	caught   = "caught"
	survived = "survived"
	broke    = "broke a model"
	harmless = "is listed as harmless"
)

// isStop tells a guard that stops a run wrongly, which is a result, from SQL or Jinja that cannot run.
var isStop = regexp.MustCompile(`Stopped: |Invalid Input Error`)

// edit applies the mutant to its own file, and marks the stops in every file.
func (k mutant) edit(file, text string) string {
	if file == k.file && text == k.text {
		text = k.applyTo(text)
	}
	return strings.ReplaceAll(text, "raise_compiler_error(", "raise_compiler_error('Stopped: ' ~ ")
}

// play returns what becomes of a mutant, and the first scenario that catches it.
func (k mutant) play(t *testing.T) (outcome, by string) {
	t.Helper()
	for _, s := range k.subjects {
		for i, played := range s.scenarios {
			if !s.reaches[played][probeName(k.file, k.probeAt)] {
				continue
			}
			edited, files := s.withEdits(played, k.edit)
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // an edit can make a loop endless
			mismatch, err := verify.Play(ctx, s.first.Contract, edited, opener(files))
			if cancel(); err == nil && mismatch == nil {
				continue
			}
			// The scenario that caught this one is tried first on the next.
			s.scenarios = slices.Insert(slices.Delete(s.scenarios, i, i+1), 0, played)
			if err != nil || mismatch.Problem == "failed" && !isStop.MatchString(strings.Join(mismatch.Got, " ")) {
				return broke, s.name
			}
			return caught, s.name + ", " + played.Name
		}
	}
	return survived, k.subjects[0].name
}

// leastShare is the percentage that verify catches of the first draw. Raise it as that rises.
const leastShare = 75

// TestMechanicalEdits measures the share of small edits to the generated files that a default verify
// catches, among those that change a result. An edit that it misses is taken to change one, unless
// testdata/surviving_edits.yml says why not. For another draw, set TIDEMARK_MUTANTS=300+300.
func TestMechanicalEdits(t *testing.T) {
	t.Parallel()
	first, count := seeds(t, "TIDEMARK_MUTANTS", 60)
	subjects := allSubjects(t)
	for _, s := range subjects {
		if s.trace(t); t.Failed() {
			return
		}
	}
	all, unreached := mutants(subjects)
	t.Logf("%d edits are reached, and %d are not", len(all), unreached)
	var listed struct{ Harmless, Missed map[string]string }
	if err := yaml.Unmarshal([]byte(testText(t, "surviving_edits")), &listed); err != nil {
		t.Fatal(err)
	}
	outcomes := map[string]int{}
	for i, k := range all[first : first+count] {
		outcome, by := survived, "not played"
		// An edit that survives costs the most to play.
		if listed.Harmless[k.String()] != "" {
			outcome = harmless
		} else if listed.Missed[k.String()] == "" || os.Getenv("TIDEMARK_MUTANTS") != "" {
			outcome, by = k.play(t)
		}
		outcomes[outcome]++
		t.Logf("%d %s (%s) %s", int(first)+i, outcome, by, k)
	}
	if t.Log(outcomes); outcomes[caught] == 0 || 100*outcomes[caught] < leastShare*(outcomes[caught]+outcomes[survived]) {
		t.Errorf("verify caught %d edits and missed %d", outcomes[caught], outcomes[survived])
	}
}
