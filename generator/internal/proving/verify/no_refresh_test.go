//go:build cgo

package verify_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// deploy generates a contract, which may have a select in s.sql, with full_refresh: false wherever it says KEPT.
func (s *site) deploy(text, sql string) {
	s.t.Helper()
	s.files = must(generate.Files(must(project.LoadContracts(fstest.MapFS{
		"dbt_project.yml": {Data: []byte("name: test")},
		"contracts/c.yml": {Data: []byte(strings.ReplaceAll(text, "KEPT", "config: {full_refresh: false}"))},
		"contracts/s.sql": {Data: []byte(sql)},
	}))(s.t)))(s.t)
	s.check(s.db.SetFiles(s.files))
}

func (s *site) column(model, name string, of target.Type) string {
	s.t.Helper()
	return fmt.Sprint(must(s.db.Read(s.t.Context(), model, []target.Column{{Name: name, Type: of}}))(s.t))
}

func TestFullRefreshFalseKeepsAChangedModel(t *testing.T) {
	const sql = "select _day as event_date, sum(amount) as amount from c group by 1"
	sum := "kind: daily, measures: [{name: amount, agg: sum, field: amount}]"
	for name, k := range map[string]struct {
		model, old, changed, table string
		isEmpty                    bool
	}{
		"daily":           {model: sum, old: "agg: sum", changed: "agg: count", table: "m"},
		"select":          {model: "kind: sql, file: s.sql", old: "sum(", changed: "count(", table: "m_stored"},
		"batch":           {model: "kind: batch", old: "fields:", changed: "fields:\n  - {name: copy, type: string, column: id}", table: "m"},
		"an empty daily":  {model: sum + ", where: {id: [none]}", old: "kind: daily", changed: "kind: daily, by: [id]", table: "m", isEmpty: true},
		"an empty batch":  {model: "kind: batch, where: {id: [none]}", old: "fields:", changed: "fields:\n  - {name: copy, type: string, column: id}", table: "m", isEmpty: true},
		"a current model": {model: "kind: current", old: "kind: current", changed: "kind: current, where: {id: [none]}", table: "m"},
	} {
		t.Run(name, func(t *testing.T) {
			s := openSite(t)
			text, _, _ := strings.Cut(damageable, "models:")
			text += "models: [{name: m, KEPT, " + k.model + "}]\n"
			s.deploy(text, sql)
			s.add(1, 1, 7)
			s.nightly(2)
			before := s.column(k.table, "amount", "decimal")
			if (before == "[]") != k.isEmpty {
				t.Fatalf("%s starts with %s", k.table, before)
			}

			edit := strings.NewReplacer(k.old, k.changed)
			s.deploy(edit.Replace(text), edit.Replace(sql))
			for _, flag := range []bool{false, true} {
				s.run(3, target.Invocation{FullRefresh: flag}, k.table+" needs a full refresh, which its config full_refresh: false prevents")
				if after := s.column(k.table, "amount", "decimal"); after != before {
					t.Fatalf("%s went from %s to %s", k.table, before, after)
				}
			}
			s.deploy(strings.ReplaceAll(edit.Replace(text), "KEPT", "config: {}"), edit.Replace(sql))
			s.nightly(3)
		})
	}
}

func TestFullRefreshFalseLetsABatchChangeItsRows(t *testing.T) {
	s := openSite(t)
	text, _, _ := strings.Cut(damageable, "models:")
	s.deploy(text+"models: [{name: m, KEPT, kind: batch}]", "")
	s.add(1, 1, 1)
	s.add(1, 1, 2)
	s.nightly(2)
	s.deploy(text+"models: [{name: m, KEPT, kind: batch, where: {amount: [2]}}]", "")
	s.nightly(3)
	if got := s.column("m", "id", "string"); got != "[[2]]" {
		t.Errorf("the batch holds %s", got)
	}
}

func TestFullRefreshFalseLetsTheIntakeCatchUpInPlace(t *testing.T) {
	s := openSite(t)
	text := strings.Replace(damageable, "table: events", "table: events, retention: 3d", 1) + "relations: {intake: {KEPT}}\n"
	s.deploy(text, "")
	s.add(1, 1, 1)
	s.nightly(2, 4)
	s.rows = nil
	s.add(5, 5, 2)
	// A table that is replaced loses its comment.
	s.exec("comment on table c_intake is 'the first'")
	s.deploy(strings.Replace(text, "fields:", "fields:\n  - {name: copy, type: string, column: id}", 1), "")
	s.run(6, target.Invocation{FullRefresh: true}, "")
	s.expect("1=1", "5=2")
	if got := s.column("stg_c", "copy", "string"); !strings.Contains(got, "[2]") {
		t.Errorf("the new field holds %s", got)
	}
	s.exec("select case when count(*) = 0 then error('the intake was replaced') end from duckdb_tables() where comment = 'the first'")
}
