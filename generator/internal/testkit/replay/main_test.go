//go:build engines

package replay_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

var duckDB = realdbt.DuckDB("dbt-duckdb")

func TestMain(m *testing.M) {
	// Checksums read a source's decimals as text, so both runners need one type.
	duckDB.Dialect.Types["decimal"] = "decimal(38, 18)"
	realdbt.Main(m, duckDB)
}

func inRepository(t testing.TB, path string) string {
	t.Helper()
	root, err := realdbt.Root()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(root, path)
}

func parseContract(t testing.TB, text string) *contract.Contract {
	t.Helper()
	c, problems := contract.Parse("contract.yml", []byte(text), nil)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return c
}

// filesOf generates the files of a contract, for DuckDB.
func filesOf(t testing.TB, c *contract.Contract) map[string]string {
	t.Helper()
	return replay.Files(t, "duckdb", c)
}

// suiteProject holds the contracts that have every feature between them.
func suiteProject(t testing.TB) replay.Project {
	t.Helper()
	return replay.Load(t, inRepository(t, "warehouses/suite/testdata"), "duckdb")
}

const coupons = `
name: coupon_redemptions
version: 1
owners: {producer: app-team}
source: {name: app, table: coupons}
grain: {key: [id]}
time: {event: used_at, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: latest}
fields:
  - {name: id, type: string}
  - {name: used_at, type: timestamp}
  - {name: member_id, type: string}
  - {name: discount_yen, type: integer, min: 0}
on_violation: {hold_above: 40%}
models:
  - {name: daily, kind: daily, measures: [{name: yen, agg: sum, field: discount_yen}]}
`

// shop drives a project by hand, for what a scenario cannot say. Its times are
// in Tokyo in May 2024, written as "01 10:00".
type shop struct {
	*realdbt.Target
	t     *testing.T
	files map[string]string
	rows  []target.Row
}

func openShop(t *testing.T, contract string, handWritten map[string]string) *shop {
	t.Helper()
	files := filesOf(t, parseContract(t, contract))
	maps.Copy(files, handWritten)
	return openFiles(t, files)
}

func openFiles(t *testing.T, files map[string]string) *shop {
	t.Helper()
	return &shop{Target: realdbt.OpenForTest(t, duckDB, files), t: t, files: files}
}

// deploy replaces the contract, and keeps the tables.
func (s *shop) deploy(contract string) {
	s.t.Helper()
	s.files = filesOf(s.t, parseContract(s.t, contract))
	s.configure("")
}

// configure replaces what dbt_project.yml sets for all models, and keeps the tables.
func (s *shop) configure(settings string) {
	s.t.Helper()
	s.ModelSettings = settings
	if err := s.SetFiles(s.t.Context(), s.files); err != nil {
		s.t.Fatal(err)
	}
}

func may(clock string) time.Time {
	at, err := time.Parse("2006-01-02 15:04 -07", "2024-05-"+clock+" +09")
	if err != nil {
		panic(err)
	}
	return at
}

func at(clock string) target.Invocation {
	return target.Invocation{Vars: map[string]any{"tidemark_now": may(clock).Format(time.RFC3339)}}
}

// add puts a coupon in the source. Each id is a member of its own.
func (s *shop) add(id, used, loaded string, yen int64) {
	s.t.Helper()
	s.rows = append(s.rows, target.Row{id, may(used).UTC(), id, yen, may(loaded).UTC()})
	err := s.Load(s.t.Context(), target.Input{Source: "app", Name: "coupons", Rows: s.rows, Columns: []target.Column{
		{Name: "id", Type: "string"}, {Name: "used_at", Type: "timestamp"}, {Name: "member_id", Type: "string"},
		{Name: "discount_yen", Type: "integer"}, {Name: "loaded_at", Type: "timestamp"},
	}})
	if err != nil {
		s.t.Fatal(err)
	}
}

// try runs a dbt command, such as "run --select daily", whose nodes may fail.
func (s *shop) try(invocation target.Invocation, command string) realdbt.Outcome {
	s.t.Helper()
	outcome, err := s.Command(s.t.Context(), invocation, strings.Fields(command)...)
	if err != nil {
		s.t.Fatal(err)
	}
	return outcome
}

// dbt runs a command that must do something, with no error and no warning.
func (s *shop) dbt(invocation target.Invocation, command string) realdbt.Outcome {
	s.t.Helper()
	outcome := s.try(invocation, command)
	for _, n := range outcome.Nodes {
		if n.Status != "success" && n.Status != "pass" {
			s.t.Fatalf("dbt %s: %s: %s: %s", command, n.Name, n.Status, n.Message)
		}
	}
	if len(outcome.Nodes) == 0 {
		s.t.Fatalf("dbt %s did nothing", command)
	}
	return outcome
}

// expect compares two columns of a model with rows written as "first=second".
func (s *shop) expect(model, first, second string, want ...string) {
	s.t.Helper()
	rows, err := s.Read(s.t.Context(), model, []target.Column{{Name: first, Type: "string"}, {Name: second, Type: "string"}})
	if err != nil {
		s.t.Fatal(err)
	}
	var got []string
	for _, row := range rows {
		got = append(got, strings.TrimPrefix(fmt.Sprintf("%v=%v", row...), "2024-05-"))
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("%s (-want +got):\n%s", model, diff)
	}
}

func (s *shop) expectDaily(want ...string) {
	s.t.Helper()
	s.expect("daily", "event_date", "yen", want...)
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
