//go:build cgo

package verify_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

const damageable = `
name: c
version: 1
source: {name: shop, table: events}
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: UTC}
fields:
  - {name: id, type: string}
  - {name: at_time, type: timestamp}
  - {name: amount, type: integer}
models: [{name: daily, kind: daily, measures: [{name: total, agg: sum, field: amount}]}]
`

// site is a project whose tables are changed behind its back. Its days are of May 2024.
type site struct {
	t     *testing.T
	db    embedded.Target
	files map[string]string
	rows  []target.Row
}

// openSite builds the contract, with each old text replaced by the new one after it.
func openSite(t *testing.T, oldNew ...string) *site {
	t.Helper()
	t.Parallel()
	files := generated(t, parseContract(t, strings.NewReplacer(oldNew...).Replace(damageable)))
	db := must(embedded.Open(files))(t)
	t.Cleanup(func() { _ = db.Close() })
	return &site{t: t, db: db, files: files}
}

func noonOf(day int) time.Time { return time.Date(2024, time.May, day, 12, 0, 0, 0, time.UTC) }

func (s *site) add(day, arrives int, amount int64) {
	s.t.Helper()
	s.rows = append(s.rows, target.Row{fmt.Sprint(amount), noonOf(day), amount, noonOf(arrives)})
	s.check(s.db.Load(s.t.Context(), target.Input{Source: "shop", Name: "events", Rows: s.rows, Columns: []target.Column{
		{Name: "id", Type: "string"}, {Name: "at_time", Type: "timestamp"}, {Name: "amount", Type: "integer"}, {Name: "loaded_at", Type: "timestamp"},
	}}))
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// exec runs a statement, as the hook of a model that is there only for this.
func (s *site) exec(sql string) {
	s.t.Helper()
	files := maps.Clone(s.files)
	files["models/by_hand.sql"] = fmt.Sprintf("{{ config(pre_hook=%q) }} select 1 as one", sql)
	s.check(s.db.SetFiles(files))
	s.run(1, target.Invocation{Select: []string{"by_hand"}}, "")
	s.check(s.db.SetFiles(s.files))
}

// run runs early on a day. It must stop with the given text, or succeed if there is none.
func (s *site) run(day int, invocation target.Invocation, stop string) {
	s.t.Helper()
	vars := map[string]any{"tidemark_now": noonOf(day).Add(-10 * time.Hour).Format(time.RFC3339)}
	maps.Copy(vars, invocation.Vars)
	invocation.Vars = vars
	failed := must(s.db.Run(s.t.Context(), invocation))(s.t).Errors
	if (len(failed) > 0) != (stop != "") || !strings.Contains(fmt.Sprint(failed), stop) {
		s.t.Fatalf("day %d: got the errors %v, want %q", day, failed, stop)
	}
}

func (s *site) nightly(days ...int) {
	s.t.Helper()
	for _, day := range days {
		s.run(day, target.Invocation{}, "")
	}
}

func (s *site) expect(want ...string) {
	s.t.Helper()
	var got []string
	for _, row := range must(s.db.Read(s.t.Context(), "daily", []target.Column{{Name: "event_date", Type: "date"}, {Name: "total", Type: "decimal"}}))(s.t) {
		got = append(got, fmt.Sprint(row[0].(time.Time).Day(), "=", row[1]))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

func TestExpiredPartitionsStopAModel(t *testing.T) {
	for table, measures := range map[string]string{
		"daily_partials": "field: amount}",
		"c_intake":       "field: amount}, {name: ids, agg: count_distinct, field: id}",
	} {
		t.Run(table, func(t *testing.T) {
			s := openSite(t, "field: amount}", measures)
			s.add(1, 1, 100)
			s.nightly(3)
			s.exec("delete from " + table + " where _arrival_date = date '2024-05-01'")
			s.add(1, 3, 7)
			s.run(4, target.Invocation{}, table+" has lost arrival dates")
			s.expect("1=100")
			s.run(4, target.Invocation{FullRefresh: true}, "")
			s.expect("1=107")
		})
	}
}

func TestADroppedIntakeTakesNoExpiredHistoryWithIt(t *testing.T) {
	s := openSite(t, "table: events", "table: events, retention: 3d")
	s.add(1, 1, 1)
	s.nightly(2, 4)
	s.rows = nil
	s.add(5, 5, 2)
	s.exec("drop table c_intake cascade")
	s.run(6, target.Invocation{}, "would lose history")
	s.run(7, target.Invocation{}, "would lose history")
	s.expect("1=1")
	s.run(7, target.Invocation{Vars: map[string]any{"tidemark_allow_history_loss": true}}, "")
	s.nightly(8)
	s.expect("5=2")
}

func TestALostDateIsNotReadBackFromASourceThatHasPrunedAPartOfIt(t *testing.T) {
	s := openSite(t)
	s.add(1, 1, 1)
	s.add(1, 1, 2)
	s.nightly(2)
	s.rows = s.rows[1:]
	s.add(2, 2, 4)
	s.exec("delete from c_intake where _arrival_date = date '2024-05-01'")
	s.run(3, target.Invocation{Vars: map[string]any{"tidemark_reread_days": 99999}}, "tidemark_allow_history_loss")
	s.expect("1=3")
	s.run(3, target.Invocation{Vars: map[string]any{"tidemark_allow_history_loss": true}}, "")
	s.expect("1=2", "2=4")
}

func TestTotalsDoNotHideThatTheOpenDateIsPrunedInPart(t *testing.T) {
	s := openSite(t, "table: events", "table: events, copy: false", "fields:", "delivery: {keep: first, redelivery_within: 1d}\nfields:")
	s.add(1, 1, 1)
	s.add(12, 12, 2)
	s.rows[1][3] = noonOf(12).Add(-time.Hour)
	s.add(12, 12, 4)
	s.run(12, target.Invocation{Vars: map[string]any{"tidemark_now": "2024-05-12T20:00:00Z"}}, "")
	s.rows = s.rows[2:]
	s.add(19, 19, 8)
	s.run(20, target.Invocation{}, "would lose history")
	s.expect("12=6", "1=1")
}

func TestARestoredIntakeCatchesUp(t *testing.T) {
	s := openSite(t)
	s.add(1, 1, 1)
	s.nightly(2)
	s.exec("create table backup as select * from c_intake")
	s.add(2, 2, 2)
	s.nightly(3, 4)
	s.exec("create or replace table c_intake as select * from backup")
	s.add(4, 4, 4)
	s.add(5, 5, 8)
	s.nightly(6)
	s.expect("1=1", "2=2", "4=4", "5=8")
}

func TestAModelBuiltAloneWaitsForTheIntakeToCatchUp(t *testing.T) {
	s := openSite(t)
	s.add(1, 1, 1)
	s.nightly(2)
	s.files = generated(t, parseContract(t, strings.Replace(damageable, "type: integer", "type: decimal", 1)))
	s.check(s.db.SetFiles(s.files))
	for _, model := range []string{"c_ledger", "daily_partials", "daily"} {
		s.run(3, target.Invocation{Select: []string{model}}, "yet to catch up")
	}
	s.add(2, 2, 2)
	s.nightly(3)
	s.expect("1=1", "2=2")
}
