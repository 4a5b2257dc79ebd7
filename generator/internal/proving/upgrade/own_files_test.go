//go:build cgo

package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// These tests cover the files that a user owns and tidemark cannot rewrite:
// hand-written models, and models that were ejected from the release.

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

// eject returns the hand-written files, and the chosen files of the contract
// without their first line, as the manual tells users to take them over.
func (f fixture) eject(chosen func(name string) bool) map[string]string {
	own := maps.Clone(f.own)
	for file, content := range f.released {
		isShared := strings.HasPrefix(file, "macros/") && path.Base(path.Dir(file)) != "contracts"
		if _, isOwn := own[file]; !isOwn && !isShared && chosen(strings.TrimSuffix(path.Base(file), ".sql")) {
			_, own[file], _ = strings.Cut(content, "\n")
		}
	}
	return own
}

// shadowed repeats everything on a second database.
type shadowed struct {
	target.Target
	shadow target.Target
}

func (db shadowed) Load(ctx context.Context, input target.Input) error {
	return errors.Join(db.Target.Load(ctx, input), db.shadow.Load(ctx, input))
}

func (db shadowed) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	want, err := db.Target.Run(ctx, invocation)
	got, shadowErr := db.shadow.Run(ctx, invocation)
	if err := errors.Join(err, shadowErr); err != nil {
		return want, err
	}
	if !slices.Equal(slices.Sorted(maps.Keys(want.Errors)), slices.Sorted(maps.Keys(got.Errors))) {
		return want, fmt.Errorf("with the ejected model, these failed: %v", got.Errors)
	}
	for _, test := range got.Tests {
		if strings.HasSuffix(test.Name, "_reconciliation") && len(test.Messages) > 0 {
			return want, fmt.Errorf("with the ejected model, %s fired: %v", test.Name, test.Messages)
		}
	}
	return want, nil
}

// An ejected model reads an intake and a ledger that today's files write. It must
// equal the generated model of a second project, which the evaluator vouches for.
// Only format 1 allowed this: a later model needs its entry in the contract's macro.
func TestAModelEjectedFromAContractThatStays(t *testing.T) {
	t.Parallel()
	for model, name := range map[string]string{
		"coupons_by_member": "coupon_redemptions", "coupons_to_date": "coupon_redemptions",
		"orders_daily": "orders", "orders_current": "orders", "raw_orders": "tpch_orders", "tpch_current": "tpch_orders",
	} {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			f := load(t, name)
			own := f.eject(func(name string) bool {
				return name == model || name == model+"_partials" || name == model+"_reconciliation"
			})
			remaining := *f.contract
			remaining.Models = slices.DeleteFunc(slices.Clone(remaining.Models), func(m *contract.Model) bool { return m.Name == model })
			generated := upgrading(t, openEmbedded, f.released, today(t, f.own, f.contract))
			ejected := upgrading(t, openEmbedded, f.released, today(t, own, &remaining))
			columns := reference.New(f.contract).Columns(f.contract.Model(model))
			f.verify(t, watched{shadowed{generated, ejected}, func() {
				if diff := cmp.Diff(rowsOf(t, generated, model, columns...), rowsOf(t, ejected, model, columns...)); diff != "" {
					t.Errorf("(-generated +ejected):\n%s", diff)
				}
			}})
		})
	}
}

// selecting runs only some of a project's models, with their tests.
type selecting struct {
	target.Target
	models []string
	tests  map[string]bool // those that ran
}

func (db selecting) Models() []string { return db.models }

func (db selecting) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	invocation.Select, invocation.Tests = db.models, len(invocation.Skip) == 0
	result, err := db.Target.Run(ctx, invocation)
	for _, test := range result.Tests {
		db.tests[test.Name] = true
	}
	return result, err
}

func TestAContractEjectedBesideOneThatStays(t *testing.T) { fromEachRelease(t, ejectAContract) }

func ejectAContract(t *testing.T, r release) {
	for name, other := range map[string]string{
		"payments": "orders", "orders": "coupon_redemptions", "coupon_redemptions": "tpch_orders", "tpch_orders": "payments",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ejected, stays := r.load(t, name), r.load(t, other)
			own := ejected.eject(func(string) bool { return true })
			maps.Copy(own, stays.own)
			before, after := maps.Clone(ejected.released), today(t, own, stays.contract)
			maps.Copy(before, stays.released)

			// The ejected tests must run without an error, but the evaluator describes today's.
			for i, run := range ejected.scenario.Runs {
				if ejected.scenario.Runs[i].SkipTests = true; run.Expect != nil {
					run.Expect.Passes = nil
				}
			}
			for _, f := range []fixture{ejected, stays} {
				db := selecting{upgrading(t, openEmbedded, before, after), openEmbedded(t, f.released).Models(), map[string]bool{}}
				f.verify(t, db)
				if !db.tests[f.contract.Name+"_conservation"] {
					t.Errorf("the tests of %s did not run", f.contract.Name)
				}
			}
		})
	}
}
