package generate

import (
	"slices"
	"testing"
)

func TestRebuilds(t *testing.T) {
	intake := []string{"sales_intake"}
	for name, change := range map[string]struct {
		old, new string
		want     []string
	}{
		"description":     {"version: 1", "version: 2\ndescription: Sales.", nil},
		"safety":          {"zone: Asia/Tokyo", "zone: Asia/Tokyo, safety: 1h", nil},
		"hold and waiver": {"fields:", "on_violation: {hold_above: 1%, waived: [2026-05-01]}\nfields:", nil},
		"order of values": {"[a, b]", "[b, a]", nil},
		"lookback":        {"kind: daily", "kind: daily\n    lookback: 3d", nil},
		"new model":       {"models:", "models:\n  - {name: sales_now, kind: current}", nil},
		"zone":            {"Asia/Tokyo", "UTC", intake},
		"wider range":     {"min: 0", "min: -1", nil},
		"new value":       {"[a, b]", "[a, b, c]", nil},
		"key":             {"key: [id]", "key: [id, shop]", intake},
		"keep":            {"fields:", "delivery: {keep: latest}\nfields:", intake},
		"aggregate":       {"agg: sum", "agg: max", nil},
		"model's where":   {"kind: daily", "kind: daily\n    where: {shop: a}", nil},
		"no partials":     {"agg: sum", "agg: count_distinct", nil},
	} {
		if got := Rebuilds(sales(t), sales(t, change.old, change.new)); !slices.Equal(got, change.want) {
			t.Errorf("%s: got %v, want %v", name, got, change.want)
		}
	}
}
