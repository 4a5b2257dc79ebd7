//go:build cgo && !race

package embedded_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
)

// The cap cannot be confined to one test, so this one runs in its own process.
func TestAHugeStringMeetsTheProcessCap(t *testing.T) {
	const inChild = "TIDEMARK_TEST_CAPPED"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1", "GOMAXPROCS=2")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	s := open(t, model("materialized='table'", "select repeat('x', 4000000000)"))
	s.check(embedded.CapProcessMemory())
	s.run(plain, "m", "memory")
}
