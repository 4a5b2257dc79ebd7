//go:build cgo && engines

package upgrade

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

var duckDB = realdbt.DuckDB("dbt-duckdb")

func TestMain(m *testing.M) { realdbt.Main(m, duckDB) }

func TestUpgradeUnderRealDBT(t *testing.T) {
	t.Parallel()
	Run(t, RealDBT(duckDB), replay.Sized([]string{"orders"}, []string{"payments", "orders", "subscriptions"})...)
}
