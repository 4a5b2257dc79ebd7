//go:build engines

package cli

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/translated"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/translatedtest"
)

// These scripts need git, or play many scenarios.
func TestScriptsOfTheSecondTier(t *testing.T) { runScripts(t, "testdata/engines") }

func TestSelectsInAnotherDialect(t *testing.T) {
	translatedtest.UsePython(t, "../../..")
	runScripts(t, "testdata/selects", translated.PythonVariable, "PYTHONPATH")
}
