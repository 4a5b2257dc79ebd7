// Package upgrade holds today's generated files to each release. Its tests build
// tables with the files that a release generated, deploy today's files over them,
// and run on. Only tests import it.
package upgrade

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// The folder project is a user's project as it was written against format 1, with
// the contracts that each later release added in a folder of their own. Its two
// models are the recipes of format 1's manual, word for word.
//
//go:embed testdata
var testdata embed.FS

// upgradedAt is when every scenario's project gets today's files.
var upgradedAt = time.Date(2026, time.May, 10, 0, 0, 0, 0, time.UTC)

// handWritten gives the contract that each of the project's own files goes with.
var handWritten = map[string]string{
	"models/big_discounts_daily.sql": "coupon_redemptions",
	"models/catalog.yml":             "clicks",
	"models/finance.yml":             "coupon_redemptions",
	"models/sat_orders.sql":          "tpch_orders",
}

// Database is a target whose files can be replaced while its tables stay.
type Database interface {
	target.Target
	SetFiles(ctx context.Context, files map[string]string) error
}

// Opener returns an empty database with the files, which lasts until the test ends.
type Opener func(t *testing.T, files map[string]string) Database

// RealDBT opens databases on a warehouse.
func RealDBT(w *realdbt.Warehouse) Opener {
	return func(t *testing.T, files map[string]string) Database {
		t.Helper()
		return realdbt.OpenForTest(t, w, files)
	}
}

// Run plays the scenario of each named contract across the upgrade from the first release
// that has it, with no full refresh, and compares every run with the reference evaluator.
func Run(t *testing.T, open Opener, contracts ...string) {
	t.Helper()
	for _, name := range contracts {
		t.Run(name, func(t *testing.T) { load(t, name).play(t, open) })
	}
}

// Contracts returns the contracts of all the releases.
func Contracts(t testing.TB) []*contract.Contract {
	t.Helper()
	return must(project.LoadContracts(projectFS(t)))(t).Contracts
}

// fixture is the part of a release's project that belongs to one contract.
type fixture struct {
	contract *contract.Contract
	scenario *scenario.Scenario
	own      map[string]string // the hand-written files
	released map[string]string // those, and all that the release generated
}

// contracts returns the contract and the other inputs of its selects, in a project's order.
func (f fixture) contracts() []*contract.Contract {
	all := append(f.contract.Partners(), f.contract)
	slices.SortFunc(all, func(a, b *contract.Contract) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func (f fixture) play(t *testing.T, open Opener) {
	t.Helper()
	f.verify(t, upgrading(t, open, f.released, today(t, f.own, f.contracts()...)))
}

func (f fixture) verify(t testing.TB, db target.Target) {
	t.Helper()
	replay.Verify(t, f.contract, f.scenario, db)
}

// today returns a project's own files with what today's tidemark generates
// beside them. The project is read from disk, because the macros that it gets
// depend on what its own files call.
func today(t testing.TB, own map[string]string, contracts ...*contract.Contract) map[string]string {
	t.Helper()
	onDisk := map[string]string{}
	maps.Copy(onDisk, own)
	for _, file := range []string{"dbt_project.yml", "tidemark.yml"} {
		onDisk[file] = string(must(fs.ReadFile(projectFS(t), file))(t))
	}
	dir := path.Join(t.TempDir(), "project")
	replay.Check(t, realdbt.WriteFiles(dir, onDisk))
	p := must(project.Load(dir))(t)
	p.Contracts = contracts
	files := must(generate.Files(p))(t)
	for file, content := range own {
		if _, taken := files[file]; taken {
			t.Fatalf("tidemark would overwrite the project's own %s", file)
		}
		files[file] = content
	}
	return files
}

// upgraded is a database that gets its next files before the first run from some time on.
type upgraded struct {
	Database
	at   time.Time
	next map[string]string
	// The times of the first run on those files, and of the latest run.
	first, latest time.Time
}

func (db *upgraded) WasJustUpgraded() bool { return db.next == nil && db.latest.Equal(db.first) }

func upgrading(t *testing.T, open Opener, before, after map[string]string) *upgraded {
	t.Helper()
	return upgradingAt(t, open(t, before), upgradedAt, after)
}

func upgradingAt(t *testing.T, before Database, at time.Time, after map[string]string) *upgraded {
	t.Helper()
	db := &upgraded{Database: before, at: at, next: after}
	t.Cleanup(func() {
		if db.next != nil && !t.Failed() {
			t.Error("the scenario ended before the upgrade")
		}
	})
	return db
}

func (db *upgraded) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	now, err := time.Parse(time.RFC3339, fmt.Sprint(invocation.Vars["tidemark_now"]))
	if db.latest = now; err == nil && db.next != nil && !now.Before(db.at) {
		err, db.next, db.first = db.SetFiles(ctx, db.next), nil, now
	}
	if err != nil {
		return target.Result{}, err
	}
	return db.Database.Run(ctx, invocation)
}

// OpenScratch lets verify run a select over the evaluator's rows.
func (db *upgraded) OpenScratch() (target.Scratch, error) {
	if duckDB, ok := db.Database.(target.WithScratch); ok {
		return duckDB.OpenScratch()
	}
	return nil, fmt.Errorf("only the embedded DuckDB plays a kind: sql model: %w", errors.ErrUnsupported)
}

func projectFS(t testing.TB) fs.FS {
	t.Helper()
	return must(fs.Sub(testdata, "testdata/project"))(t)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		replay.Check(t, err)
		return value
	}
}
