package bigquery

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

func TestSuite(t *testing.T) {
	w, _ := start(t)
	// An arrival column cannot be a datetime.
	t.Run("primitives", func(t *testing.T) { suite.Primitives(t, w, "(naive >=") })
	t.Run("scenarios", func(t *testing.T) { suite.Scenarios(t, w) })
}
