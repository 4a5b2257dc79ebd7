package bigquery

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

const visits = `
name: visits
version: 1
source: {name: site, table: visits, retention: 2d}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
fields:
  - {name: id, type: string}
  - {name: day, type: date}
  - {name: email, type: string, dbt: {policy_tags: [pii]}}
models:
  - {name: daily, kind: daily, day: d, by: [email], measures: [{name: n, agg: count}]}
`

// The second run is a process of its own, which writes the manifest that a pull request is compared with.
func testRoutineRun(t *testing.T, w *realdbt.Warehouse, g *gate, c *contract.Contract) {
	db := realdbt.OpenForTest(t, w, replay.Files(t, w.Name, c))
	source := emptySource(c)
	var invocation target.Invocation
	dbt := func(command ...string) realdbt.Outcome {
		t.Helper()
		outcome := must(db.Command(t.Context(), invocation, command...))
		for _, n := range outcome.Nodes {
			if n.Status != "success" {
				t.Fatalf("%s: %s", n.Name, n.Message)
			}
		}
		return outcome
	}
	for day := 1; day <= 2; day++ {
		date := time.Date(2026, 5, day, 0, 0, 0, 0, time.UTC)
		source.Rows = append(source.Rows, target.Row{date.String(), date, "a@example.com", date.Add(time.Hour)})
		if err := db.Load(t.Context(), source); err != nil {
			t.Fatal(err)
		}
		g.take()
		db.CommandLine = day == 2
		invocation.Vars = map[string]any{"tidemark_now": date.Add(12 * time.Hour).Format(time.RFC3339)}
		dbt("run")
	}

	t.Run("merges with no temporary table", func(t *testing.T) {
		var merged []string
		for _, s := range g.take() {
			if strings.Contains(s.sql, "merge into") && !strings.Contains(s.sql, "__dbt_tmp") {
				merged = append(merged, s.node)
			} else if strings.Contains(s.sql, "__dbt_tmp") && s.node != "daily" {
				t.Errorf("%s uses a temporary table", s.node)
			}
		}
		if slices.Sort(merged); !slices.Equal(merged, []string{"daily_partials", "visits_intake", "visits_ledger"}) {
			t.Errorf("one statement merged %q", merged)
		}
		if rows := must(db.Read(t.Context(), "daily", []target.Column{{Name: "n", Type: "integer"}})); !cmp.Equal(rows, []target.Row{{int64(1)}, {int64(1)}}) {
			t.Errorf("the days count %v", rows)
		}
	})
	t.Run("tags the tables", func(t *testing.T) {
		want := map[string]string{"visits_intake.email": "pii", "visits_intake._raw_email": "pii", "daily_partials.email": "pii", "daily.email": "pii"}
		if diff := cmp.Diff(want, g.policyTags); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
	t.Run("modifies no state", func(t *testing.T) {
		state := t.TempDir()
		if err := os.Rename(filepath.Join(db.Dir(), "target", "manifest.json"), filepath.Join(state, "manifest.json")); err != nil {
			t.Fatal(err)
		}
		// One model is named, to show that the command selects at all.
		if built := dbt("run", "--select", "state:modified", "visits_audit", "--state", state).Nodes; len(built) != 1 {
			t.Errorf("state:modified selects %d models", len(built)-1)
		}
	})
	t.Run("keeps the tag of a removed field", func(t *testing.T) {
		// A new order of the fields reaches all dates, of which the first has expired.
		changed := must(cases.Edited(visits, "  - {name: id, type: string}\n", "", "by: [email], ", "",
			"{name: email, type: string, dbt: {policy_tags: [pii]}}", "{name: id, type: string}"))
		db.CommandLine = false
		if err := db.SetFiles(t.Context(), replay.Files(t, w.Name, changed)); err != nil {
			t.Fatal(err)
		}
		g.take()
		invocation.Vars["tidemark_now"] = "2026-05-03T12:00:00Z"
		dbt("run", "--select", "visits_intake")
		for _, s := range g.take() {
			if regexp.MustCompile("create or replace table \\S+visits_intake`").MatchString(s.sql) {
				t.Error("the intake was replaced, which drops the tag of its old values")
			}
		}
	})
}
