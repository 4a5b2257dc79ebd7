package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// StoredValues makes a first build with today's files, and compares the
// fingerprints, checksums, versions and batch marks that it stores with those
// that format 1 stored on the same warehouse. If one differed, an upgrade
// would stop for a full refresh, or take every row for a new one.
//
// With TIDEMARK_RECORD set it builds with format 1's files, and writes
// testdata/stored/<warehouse>.txt. Today's files never write the literals.
func StoredValues(t *testing.T, warehouse string, open Opener) {
	t.Helper()
	file, record := "testdata/stored/"+warehouse+".txt", os.Getenv("TIDEMARK_RECORD") != ""
	var lines, neverDeferring []string
	// These hold a JSON payload, text columns and typed columns.
	for _, name := range []string{"payments", "orders", "tpch_orders"} {
		f := load(t, name)
		for _, m := range f.contract.ModelsOfKind(contract.Running) {
			neverDeferring = append(neverDeferring, m.Name)
		}
		files := f.released
		if !record {
			files = today(t, f.own, f.contract)
		}
		t.Run(name, func(t *testing.T) { lines = append(lines, f.firstBuild(t, open(t, files))...) })
	}
	got := strings.Join(lines, "\n") + "\n"
	// Only a lookback reads the last digest of a version.
	unread := regexp.MustCompile(`(?m)^((?:` + strings.Join(neverDeferring, "|") + `)\._version .*) \w+$`)
	if record {
		file = filepath.Join(must(realdbt.Root())(t), "generator/internal/testkit/upgrade", file)
		replay.Check(t, os.WriteFile(file, []byte(got), 0o600))
	} else if diff := cmp.Diff(unread.ReplaceAllString(string(must(testdata.ReadFile(file))(t)), "$1"), unread.ReplaceAllString(got, "$1")); diff != "" {
		t.Errorf("stored values (-release +today):\n%s", diff)
	}
}

// firstBuild plays the scenario's first run, and lists what it stored. It
// builds only the tables that are read, since each is slow on some engines.
func (f fixture) firstBuild(t *testing.T, db Database) []string {
	t.Helper()
	c, run := f.contract, f.scenario.Runs[0]
	intake, ledger := c.Relations[contract.Intake].Name, c.Relations[contract.Ledger].Name
	source := f.scenario.Source(c, reference.New(c))
	replay.Check(t, db.Load(t.Context(), source.Input(source.At(run.At))))
	invocation := run.Invocation()
	invocation.Select = slices.DeleteFunc(db.Models(), func(model string) bool {
		return slices.ContainsFunc([]contract.Role{contract.Quarantine, contract.Audit, contract.Days}, func(role contract.Role) bool {
			return c.Relations[role].Name == model
		})
	})
	replay.Build(t, db, invocation)

	var lines []string
	list := func(model, column string, kind target.Type, lasting func(string) string) {
		for _, row := range must(db.Read(t.Context(), model, []target.Column{{Name: column, Type: kind}}))(t) {
			if row[0] != nil {
				lines = append(lines, fmt.Sprintf("%s.%s %s", model, column, lasting(fmt.Sprint(row[0]))))
			}
		}
	}
	list(intake, "_checksum", "integer", strings.Clone)
	list(intake, "_definition", "string", strings.Clone)
	list(ledger, "_definition", "string", strings.Clone)
	for _, m := range c.Models {
		// The fifth part of a mark or a version comes from dbt's random invocation_id.
		withoutRun := func(text string) string { return strings.Join(slices.Delete(strings.Fields(text), 4, 5), " ") }
		if m.Kind == contract.Batch {
			list(m.Name, "_batch", "string", withoutRun)
		} else {
			list(m.Name, "_version", "string", withoutRun)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
