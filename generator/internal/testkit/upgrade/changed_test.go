//go:build cgo && engines

package upgrade

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// changed returns the fixture's contract after some replacements, with today's files.
func (f fixture) changed(t *testing.T, edits ...string) *scenario.Version {
	t.Helper()
	files := fstest.MapFS{}
	for _, file := range []string{"dbt_project.yml", "tidemark.yml", f.contract.File} {
		files[file] = &fstest.MapFile{Data: must(fs.ReadFile(projectFS(t), file))(t)}
	}
	files[f.contract.File].Data = []byte(strings.NewReplacer(edits...).Replace(string(files[f.contract.File].Data)))
	c := must(project.LoadContracts(files))(t).Contracts[0]
	if c.IntakeFingerprint() == f.contract.IntakeFingerprint() {
		t.Fatal("the edits leave the intake as it is")
	}
	return &scenario.Version{Name: "the change", Contract: c, Files: today(t, f.own, c)}
}

// The release's tables meet today's files and a changed contract in the same run.
func TestTablesOfTheReleaseTakeAChange(t *testing.T) { fromEachRelease(t, takeAChange) }

func takeAChange(t *testing.T, r release) {
	f := r.load(t, "coupon_redemptions")
	version := f.changed(t, "min: 0", "min: 550", "agg: sum", "agg: max", "\nreconcile:\n  against:", "\n  - {name: shop, type: string}\n#")
	text := `{format: 1, contract: coupon_redemptions, runs: [{at: 2026-05-12 02:00, expect: {audit: {quarantined: 3}, models: {
		coupons_daily: [{event_date: 2026-05-01, yen: 800}, {event_date: 2026-05-08, yen: 700}]}}}]}`
	after, problems := scenario.Parse("", "after.yml", []byte(text), []*contract.Contract{version.Contract})
	must(after, problems.Err())(t).Runs[0].Deploy = version
	f.scenario.Runs, f.scenario.Columns = slices.Concat(f.scenario.Runs[:2], after.Runs), scenario.Columns(version.Contract, nil)
	f.verify(t, openEmbedded(t, f.released))
}

// These contracts have a payload, an expiring source, corrections and batches between them.
func TestTablesOfTheReleaseTakeANewFieldAndAWiderRule(t *testing.T) {
	fromEachRelease(t, takeANewFieldAndAWiderRule)
}

func takeANewFieldAndAWiderRule(t *testing.T, r release) {
	for _, name := range []string{"payments", "orders"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := r.load(t, name)
			version := f.changed(t, "\nfields:\n", "\nfields:\n  - {name: added, type: string}\n", "min: 0", "min: -5")
			f.scenario = must(derive.Deployments(&scenario.Version{Name: r.String(), Contract: f.contract, Files: f.released}, version, r.format == 1, 1))(t)[1]
			f.verify(t, openEmbedded(t, f.released))
		})
	}
}
