//go:build cgo && engines

package replay_test

import (
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// BenchmarkVerifyAgainstDBT plays one scenario on the embedded runner, from
// opening it, and with the dbt program, from the first load.
func BenchmarkVerifyAgainstDBT(b *testing.B) {
	found, err := cases.Named("very_late")
	if err != nil {
		b.Fatal(err)
	}
	files := filesOf(b, found.Contract)
	var embeddedTime, dbtTime time.Duration
	for b.Loop() {
		start := time.Now()
		runner, err := embedded.Open(files)
		if err != nil {
			b.Fatal(err)
		}
		replay.Verify(b, found.Contract, found.Scenario, runner)
		if err := runner.Close(); err != nil {
			b.Fatal(err)
		}
		embeddedTime += time.Since(start)

		dbt := realdbt.OpenForTest(b, duckDB, files)
		dbt.CommandLine = true
		start = time.Now()
		replay.Verify(b, found.Contract, found.Scenario, dbt)
		dbtTime += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(embeddedTime.Seconds()/float64(b.N), "verify-s")
	b.ReportMetric(dbtTime.Seconds()/float64(b.N), "dbt-s")
	b.ReportMetric(float64(dbtTime)/float64(embeddedTime), "times-faster")
}
