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
	"sync/atomic"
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
// is that of a hash of the draw's number and their names, so that a draw stays the same when other lines change.
func mutants(subjects []*subject, draw uint64) (reached []mutant, unreached int) {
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
		order[k.String()] = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, draw, k)))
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
		for _, played := range s.likeliestFirst(s.reaching(k.file, k.mutation)) {
			edited, files := s.withEdits(played, k.edit)
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // an edit can make a loop endless
			mismatch, err := verify.Play(ctx, s.first.Contract, edited, opener(files))
			if cancel(); err == nil && mismatch == nil {
				continue
			}
			if s.catches[played].Add(1); s.reaches == nil { // the control
				exact(t, s.first.Contract, played, opener(s.first.Files))
			}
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
// testdata/surviving_edits.yml says why not. For 300 edits of another draw, set TIDEMARK_MUTANTS=7+300.
func TestMechanicalEdits(t *testing.T) {
	t.Parallel()
	draw, count := seeds(t, "TIDEMARK_MUTANTS", 60)
	subjects := allSubjects(t)
	inParallel(t, "control", subjects, func(t *testing.T, s *subject) { s.trace(t) })
	if t.Failed() {
		return
	}
	all, unreached := mutants(subjects, draw)
	t.Logf("%d edits are reached, and %d are not", len(all), unreached)
	var listed struct {
		Harmless, Missed map[string]string
		Needs            map[string]variant
	}
	if err := yaml.Unmarshal([]byte(testText(t, "surviving_edits")), &listed); err != nil {
		t.Fatal(err)
	}
	outcomes := map[string]*atomic.Int64{caught: {}, survived: {}, broke: {}, harmless: {}}
	inParallel(t, "edits", all[:count], func(t *testing.T, k mutant) {
		outcome, by := survived, "not played"
		if needed, isListed := listed.Needs[k.String()]; isListed {
			k.subjects = []*subject{needed.subject(t)}
		}
		// An edit that survives costs the most to play.
		if listed.Harmless[k.String()] != "" {
			outcome = harmless
		} else if listed.Missed[k.String()] == "" || os.Getenv("TIDEMARK_MUTANTS") != "" {
			outcome, by = k.play(t)
		}
		outcomes[outcome].Add(1)
		t.Logf("%s (%s) %s", outcome, by, k)
	})
	found, missed := outcomes[caught].Load(), outcomes[survived].Load()
	t.Logf("verify caught %d edits and missed %d; %d are harmless, and %d only broke a model", found, missed, outcomes[harmless].Load(), outcomes[broke].Load())
	if found == 0 || 100*found < leastShare*(found+missed) {
		t.Errorf("that is less than %d%%", leastShare)
	}
}

func inParallel[T any](t *testing.T, name string, items []T, test func(*testing.T, T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		for i, item := range items {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				test(t, item)
			})
		}
	})
}
