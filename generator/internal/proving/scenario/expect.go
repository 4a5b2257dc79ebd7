package scenario

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

var (
	expectKeys = []string{"models", "audit", "reasons", "hold", "stale", "final", "recomputed", "fires", "passes", "refused"}
	auditKeys  = []string{"input", "accepted", "quarantined", "duplicates"}
)

func (r *reader) expect(n *yamldoc.Node, run Run) *Expect {
	if n == nil {
		return nil
	}
	r.Map(n, expectKeys...)
	e := &Expect{
		Models: r.expectedModels(n.Get("models")), Audit: map[string]int64{}, Fires: map[string][]string{},
		Stale: r.daysByModel(n.Get("stale")), Final: r.daysByModel(n.Get("final")), Recomputed: r.daysByModel(n.Get("recomputed")),
		Passes: r.texts(n.Get("passes")), Refused: r.String(n.Get("refused")), Selected: r.selectedRows(n.Get("models")),
	}
	if refused := n.Get("refused"); refused != nil && e.Refused == "" {
		r.Errorf(refused, invalid, "refused needs a part of the error's text")
	}
	audit := r.Map(n.Get("audit"), auditKeys...)
	for i, column := range []string{"input_rows", "accepted_rows", "quarantined_rows", "duplicate_rows"} {
		if count := audit.Get(auditKeys[i]); count != nil {
			e.Audit[column] = int64(r.Int(count, 0, math.MaxInt32))
		}
	}
	if reasons := n.Get("reasons"); reasons != nil {
		e.Reasons = append([]string{}, r.texts(reasons)...)
	}
	if hold := n.Get("hold"); hold != nil {
		if e.Hold = []contract.Day{}; hold.Text != "none" {
			e.Hold = append(e.Hold, r.day(hold))
		}
	}
	if fires := n.Get("fires"); fires.Is(yamldoc.Map) {
		for _, entry := range fires.Entries {
			e.Fires[entry.Key.Text] = r.texts(entry.Value)
		}
	} else {
		for _, name := range r.texts(fires) {
			e.Fires[name] = nil
		}
	}
	if len(e.Fires)+len(e.Passes) > 0 && !run.Invocation().Tests {
		r.Errorf(n, invalid, "this run has no tests, so none can fire or pass").Hint = "tests follow a run of all models with no failure"
	}
	return e
}

func (r *reader) expectedModels(n *yamldoc.Node) map[string]reference.Table {
	rules := reference.New(r.c)
	blank := rules.Rebuild(nil, time.Time{})
	known := map[string][]target.Column{
		r.c.Relations[contract.Staging].Name:    rules.Staging(nil).Columns,
		r.c.Relations[contract.Quarantine].Name: blank.Quarantine(nil).Columns,
		r.c.Relations[contract.Audit].Name:      blank.AuditTable().Columns,
	}
	for _, m := range r.c.Models {
		known[m.Name] = rules.Columns(m)
	}
	tables := map[string]reference.Table{}
	for _, entry := range r.Entries(r.Map(n, slices.Sorted(maps.Keys(known))...)) {
		m := r.c.Model(entry.Key.Text)
		if columns, ok := known[entry.Key.Text]; ok && (m == nil || m.Kind != contract.SQL) {
			tables[entry.Key.Text] = r.table(entry.Value, columns)
		}
	}
	return tables
}

// table reads rows that all have the columns which the first one names.
func (r *reader) table(n *yamldoc.Node, known []target.Column) reference.Table {
	items, table := r.List(n), reference.Table{Columns: known}
	if len(items) > 0 {
		r.Map(items[0], columnNames(known)...)
		table.Columns = slices.DeleteFunc(slices.Clone(known), func(column target.Column) bool { return items[0].Get(column.Name) == nil })
		if len(table.Columns) == 0 {
			r.Errorf(items[0], invalid, "an expected row needs at least one column")
		}
	}
	for _, item := range items {
		r.Require(r.Map(item, columnNames(table.Columns)...), columnNames(table.Columns)...)
		var row []contract.Value
		for _, column := range table.Columns {
			row = append(row, r.value(item.Get(column.Name), column))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (r *reader) daysByModel(n *yamldoc.Node) map[string][]contract.Day {
	var names []string
	for _, m := range r.c.Models {
		if m.Kind != contract.Batch {
			names = append(names, m.Name)
		}
	}
	byModel := map[string][]contract.Day{}
	for _, entry := range r.Entries(r.Map(n, names...)) {
		var days []contract.Day
		for _, item := range yamldoc.OneOrMany(entry.Value) {
			days = append(days, r.day(item))
		}
		slices.Sort(days)
		byModel[entry.Key.Text] = slices.Compact(days)
	}
	return byModel
}
