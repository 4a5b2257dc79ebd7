package snowflake

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

func TestSuite(t *testing.T) {
	w := start(t)
	// A payload that repeats a key is quarantined.
	t.Run("primitives", func(t *testing.T) { suite.Primitives(t, w, `,"a":2}`) })
	t.Run("scenarios", func(t *testing.T) { suite.Scenarios(t, w) })
}
