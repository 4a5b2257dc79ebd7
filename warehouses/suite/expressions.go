package suite

import (
	"maps"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/agreement"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// addExpressions adds models of random expressions to a project's files.
// TIDEMARK_EXPRESSIONS sets how many, for a longer run.
func addExpressions(t *testing.T, files map[string]string) *agreement.Trial {
	t.Helper()
	trial, err := agreement.New(2, 5)
	replay.Check(t, err)
	own, err := trial.Files()
	replay.Check(t, err)
	maps.Copy(files, own)
	return trial
}

func compareExpressions(t *testing.T, trial *agreement.Trial, db target.Target, run target.Result) {
	t.Helper()
	report, err := trial.Compare(t.Context(), db, run)
	replay.Check(t, err)
	t.Log(report)
	for _, difference := range report.Differences {
		t.Error(difference)
	}
}
