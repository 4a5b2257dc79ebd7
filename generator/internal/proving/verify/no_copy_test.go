//go:build cgo

package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
)

// TestRandomScenariosWithoutACopy plays random contracts with source.copy: false, first as
// they are, and then with the copy turned on and off between other changes and crashes.
// For a long run, set TIDEMARK_NO_COPY=0+500.
func TestRandomScenariosWithoutACopy(t *testing.T) {
	first, count := seeds(t, "TIDEMARK_NO_COPY", 4)
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			var with, without string
			for other := seed; without == ""; other += 1 << 32 {
				_, text, _ := cases.RandomContract(other)
				with, without = cases.WithAndWithoutCopy(text)
			}
			_, changed := cases.RandomChange(without, seed)
			texts := [][]string{{with, without, changed}, {without, changed, strings.Replace(changed, ", copy: false", "", 1)}}[seed%2]
			var versions []*scenario.Version
			for i, text := range texts {
				c := parseContract(t, text)
				files := generated(t, c)
				versions = append(versions, &scenario.Version{Name: fmt.Sprint("version ", i), Contract: c, Files: files, Models: modelsOf(t, opener(files))})
			}
			plain := versions[1-seed%2]
			exact(t, plain.Contract, scenario.Random(plain.Contract, plain.Models, seed, 3), optimizingOpener(plain.Files))
			if exact(t, versions[0].Contract, must(scenario.RandomChanges(versions, seed, 5))(t), opener(versions[0].Files)); t.Failed() {
				t.Log(strings.Join(texts, "---\n"))
			}
		})
	}
}

func TestDerivedScenariosWithoutACopy(t *testing.T) {
	c := testContract(t, "no_copy")
	open := opener(generated(t, c))
	for _, s := range scenario.Derive(c, modelsOf(t, open), 1) {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			exact(t, c, s, open)
		})
	}
}
