//go:build cgo

package verify_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// A run under delivery.same_day looks at no old day, so it has to learn from the
// ledger that the winning version of an old key was erased.
func TestAnOlderVersionWinsAfterAnErasureUnderSameDay(t *testing.T) {
	t.Parallel()
	c := parseContract(t, `
name: c
version: 1
source: {ref: orders}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
delivery: {keep: latest, same_day: true}
fields: [{name: id, type: integer}, {name: day, type: date}, {name: amount, type: integer}]
models: [{name: orders_now, kind: current, day: order_day}]
`)
	db := must(embedded.Open(generated(t, c)))(t)
	defer func() { _ = db.Close() }()
	may := func(day int) time.Time { return time.Date(2026, 5, day, 0, 0, 0, 0, time.UTC) }
	if err := db.Load(t.Context(), target.Input{
		Name:    "orders",
		Columns: []target.Column{{Name: "id", Type: "integer"}, {Name: "day", Type: "date"}, {Name: "amount", Type: "integer"}, {Name: "loaded_at", Type: "timestamp"}},
		Rows:    []target.Row{{int64(1), may(1), int64(10), may(1)}, {int64(1), may(1), int64(20), may(3)}},
	}); err != nil {
		t.Fatal(err)
	}
	run := func(day int, invocation target.Invocation) string {
		invocation.Vars["tidemark_now"] = may(day).Format(time.RFC3339)
		if result := must(db.Run(t.Context(), invocation))(t); len(result.Errors) > 0 {
			t.Fatal(result.Errors)
		}
		return fmt.Sprint(must(db.Read(t.Context(), "orders_now", []target.Column{{Name: "amount", Type: "integer"}}))(t))
	}
	if got := run(10, target.Invocation{Vars: map[string]any{}}); got != "[[20]]" {
		t.Fatalf("before the erasure: %s", got)
	}
	must(db.Query(t.Context(), "delete from orders where amount = 20; delete from c_intake where amount = 20"))(t)
	if got := run(11, target.Invocation{Vars: map[string]any{"tidemark_allow_history_loss": true}}); got != "[[10]]" {
		t.Errorf("after the erasure: %s, want the older version", got)
	}
}
