//go:build cgo && engines

package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// These tests cover hand-written models, which a user owns and generate cannot rewrite.

func rowsOf(t *testing.T, db target.Target, model string, columns ...target.Column) []string {
	t.Helper()
	var lines []string
	for _, row := range must(db.Read(t.Context(), model, columns))(t) {
		lines = append(lines, strings.TrimSpace(strings.ReplaceAll(fmt.Sprintln(row...), " 00:00:00 +0000 UTC", "")))
	}
	slices.Sort(lines)
	return lines
}

// watched calls a function after each run.
type watched struct {
	target.Target
	after func()
}

func (db watched) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	defer db.after()
	return db.Target.Run(ctx, invocation)
}

func TestTheReleasedRecipeForAModelByDay(t *testing.T) { fromEachRelease(t, recipeForAModelByDay) }

func recipeForAModelByDay(t *testing.T, r release) {
	f := r.load(t, "coupon_redemptions")
	db := upgrading(t, openEmbedded, f.released, today(t, f.own, f.contract))
	var firstDay []string
	f.verify(t, watched{db, func() {
		firstDay = append(firstDay, rowsOf(t, db, "big_discounts_daily", target.Column{Name: "_version", Type: "string"})[0])
	}})
	got := rowsOf(t, db, "big_discounts_daily", target.Column{Name: "event_date", Type: "date"}, target.Column{Name: "members", Type: "integer"})
	if diff := cmp.Diff([]string{"2026-04-30 1", "2026-05-01 2", "2026-05-08 1"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if len(slices.Compact(firstDay)) != 1 {
		t.Errorf("30 April was recomputed though it did not change: %q", firstDay)
	}
}

func TestTheReleasedRecipeForAConsumer(t *testing.T) { fromEachRelease(t, recipeForAConsumer) }

func recipeForAConsumer(t *testing.T, r release) {
	f := r.load(t, "tpch_orders")
	db := upgrading(t, openEmbedded, f.released, today(t, f.own, f.contract))
	f.verify(t, db)
	got := rowsOf(t, db, "sat_orders", target.Column{Name: "o_orderkey", Type: "integer"},
		target.Column{Name: "o_orderstatus", Type: "string"}, target.Column{Name: "_is_deleted", Type: "boolean"})
	if diff := cmp.Diff([]string{"1 F false", "2 X true", "3 O false"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
