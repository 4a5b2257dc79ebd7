//go:build cgo

package verify_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
)

// The expected total is counted in whole cents, and never passes through a float.
func TestAThousandCartsSummedAsFloats(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	total := 0
	for id := range 1000 {
		sum := 0.0
		for range 1 + random.IntN(6) {
			price, quantity := 1+random.IntN(19999), 1+random.IntN(4)
			sum += float64(float64(price) / 100 * float64(quantity))
			total += price * quantity
		}
		fmt.Fprintf(&rows, "  - {id: %d, at: 2026-05-01 10:00, amount: %v, loaded_at: 2026-05-01 11:00}\n", id, sum)
	}
	c := must(cases.Named("float_money_as_decimal"))(t).Contract
	s := parseScenario(t, c, fmt.Sprintf(`rows:
%sruns:
  - at: 2026-05-02 02:00
    expect:
      models: {daily: [{event_date: 2026-05-01, total: %d.%02d}]}
      audit: {accepted: 1000, quarantined: 0}
`, &rows, total/100, total%100))
	exact(t, c, s, opener(generated(t, c)))

	c.Field("amount").Round = nil
	if lost := slices.DeleteFunc(s.Source(c, reference.New(c)).At(s.Runs[0].At), (*reference.Row).Valid); len(lost) < 200 {
		t.Errorf("only %d of the carts needed rounding", len(lost))
	}
}
