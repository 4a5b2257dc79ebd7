//go:build cgo && engines

package verify_test

import (
	"fmt"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

// TestLongDerivedScenarios does to random contracts what verify does to a user's.
// For more of them, set TIDEMARK_CONTRACTS=0+100.
func TestLongDerivedScenarios(t *testing.T) {
	first, count := seeds(t, "TIDEMARK_CONTRACTS", 2)
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("contract ", seed), func(t *testing.T) {
			t.Parallel()
			c, text, err := cases.RandomContract(seed)
			open := opener(generated(t, must(c, err)(t)))
			for _, s := range derive.Scenarios(c, modelsOf(t, open), seed) {
				if exact(t, c, s, open); t.Failed() {
					t.Fatal(text)
				}
			}
		})
	}
}
