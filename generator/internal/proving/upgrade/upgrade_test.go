//go:build cgo

package upgrade

import (
	"context"
	"io/fs"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

var duckDB = realdbt.DuckDB("dbt-duckdb")

func TestMain(m *testing.M) { realdbt.Main(m, duckDB) }

type embeddedDatabase struct{ embedded.Target }

func (db embeddedDatabase) SetFiles(_ context.Context, files map[string]string) error {
	return db.Target.SetFiles(files)
}

func openEmbedded(t *testing.T, files map[string]string) Database {
	t.Helper()
	db := must(embedded.Open(files))(t)
	t.Cleanup(func() { _ = db.Close() })
	return embeddedDatabase{db}
}

func TestUpgrade(t *testing.T) {
	t.Parallel()
	Run(t, openEmbedded, "payments", "orders", "tpch_orders", "coupon_redemptions")
}

func TestUpgradeUnderRealDBT(t *testing.T) {
	t.Parallel()
	Run(t, RealDBT(duckDB), "payments", "orders")
}

func TestStoredValues(t *testing.T) {
	t.Parallel()
	StoredValues(t, "duckdb", openEmbedded)
}

// format1_keys.txt lists every key that a contract could hold in the release.
func TestTheContractsUseEveryKeyOfTheRelease(t *testing.T) {
	used := map[string]bool{}
	var collect func(prefix string, value any)
	collect = func(prefix string, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				collect(prefix, item)
			}
		case map[string]any:
			for key, item := range value {
				used[prefix+key] = true
				collect(prefix+key+".", item)
			}
		}
	}
	for _, c := range Contracts(t) {
		var document any
		if err := yaml.Unmarshal(must(fs.ReadFile(projectFS(t), c.File))(t), &document); err != nil {
			t.Fatal(err)
		}
		collect("", document)
	}
	for key := range strings.FieldsSeq(string(must(testdata.ReadFile("testdata/format1_keys.txt"))(t))) {
		if !used[key] {
			t.Errorf("no contract uses %s", key)
		}
	}
}

// After a rollback, tables may hold a format that these files would misread.
func TestANewerFormatStopsTheRun(t *testing.T) {
	t.Parallel()
	f := load(t, "coupon_redemptions")
	for _, test := range []struct{ changed, stopped string }{
		{"coupon_redemptions_intake", "coupon_redemptions_intake"},
		{"coupon_redemptions_intake", "coupon_redemptions_ledger"},
		{"coupon_redemptions_ledger", "coupon_redemptions_ledger"},
		{"coupon_redemptions_ledger", "coupons_to_date"},
		{"coupons_daily_partials", "coupons_daily_partials"},
	} {
		db := openEmbedded(t, today(t, f.own, f.contract)).(embeddedDatabase)
		f.firstBuild(t, db)
		must(db.Query(t.Context(), "update "+test.changed+` set _state = json_merge_patch(_state, '{"format": 99}') where _state is not null`))(t)

		run, source := f.scenario.Runs[2], f.scenario.Source(f.contract, reference.New(f.contract))
		if err := db.Load(t.Context(), source.Input(source.At(run.At))); err != nil {
			t.Fatal(err)
		}
		result := must(db.Run(t.Context(), target.Invocation{Vars: run.Invocation().Vars, Select: []string{test.stopped}}))(t)
		if message := result.Errors[test.stopped]; !strings.Contains(message, "format") || !strings.Contains(message, "99") {
			t.Errorf("with format 99 in %s, %s said %q", test.changed, test.stopped, message)
		}
	}
}
