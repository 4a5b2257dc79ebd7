package reference_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// rebuild judges rows written as "id hours amount [basket]", where hours count from noon.
func rebuild(t *testing.T, rest string, rows ...string) (*contract.Contract, *reference.Rebuild) {
	t.Helper()
	c := load(t, rest, "{name: amount, type: integer}", "{name: basket, type: string}")
	rules := reference.New(c)
	var judged []*rowrules.Row
	for _, row := range rows {
		parts := append(strings.Fields(row), "")
		hours, err := time.ParseDuration(parts[1] + "h")
		if err != nil {
			t.Fatal(err)
		}
		judged = append(judged, rules.Judge(rowrules.Raw{"id": parts[0], "at": noon, "loaded_at": noon.Add(hours), "amount": parts[2], "basket": parts[3]}))
	}
	return c, rules.Rebuild(judged, noon.AddDate(1, 0, 0))
}

func TestPublishedRows(t *testing.T) {
	const latest = "delivery: {keep: latest}\n"
	for _, test := range []struct {
		name, contract string
		rows           []string
		amounts, hold  string
	}{
		{"a chain of repeats", "delivery: {redelivery_within: 1d}", []string{"a 0 1", "a 24 2", "a 48 4", "a 73 8"}, "[1 8]", "<nil>"},
		{"a broken update wins", latest + "source: {name: s, table: t, mutable: true}", []string{"a 0 1", "a 1 x", "b 0 x", "b 0 2"}, "[2]", "<nil>"},
		{"a rate at the limit", "on_violation: {hold_above: 50%}", []string{"a 0 1", "b 0 x"}, "[1]", "<nil>"},
		{"too few rows", "on_violation: {hold_above: 1%, min_rows: 3}", []string{"a 0 1", "b 0 x"}, "[1]", "<nil>"},
		{"a waived date", "on_violation: {hold_above: 1%, waived: [2026-05-01]}", []string{"a 0 1", "b 0 x", "c 24 x", "d 48 2"}, "[1]", "2026-05-02"},
		{"a correction waits", latest + "on_violation: {hold_above: 1%}", []string{"a 0 1", "b 24 x", "a 48 2"}, "[1]", "2026-05-02"},
		{"one heavy row", "on_violation: {hold_amount: {field: amount, above: 50%}}", []string{"a 0 1", "b 0 1", "c 0 -2.5"}, "[]", "2026-05-01"},
		{"a repeated basket", "grain: {key: id, unique: basket}\nreconcile: {days: 2}", []string{"a 0 1 k", "b 72 2 k", "c 120 4 k"}, "[1 2]", "2026-05-06"},
		{"null baskets", "grain: {key: id, unique: basket}", []string{"a 0 1", "b 0 2"}, "[1 2]", "<nil>"},
	} {
		_, b := rebuild(t, test.contract, test.rows...)
		var amounts []any
		for _, row := range b.Published {
			amounts = append(amounts, row.Values[2])
		}
		if got := fmt.Sprint(amounts, " ", b.Hold); got != test.amounts+" "+test.hold {
			t.Errorf("%s: got %s, want %s %s", test.name, got, test.amounts, test.hold)
		}
	}
}

func TestAggregates(t *testing.T) {
	for _, test := range []struct {
		measure string
		rows    []string
		want    string
	}{
		{"sum, field: amount", []string{"a 0 9223372036854775807", "b 0 9223372036854775807"}, "18446744073709551614"},
		{"sum, field: amount, negate_when: {basket: [k]}", []string{"a 0 5 k", "b 0 3"}, "-2"},
		{"sum, field: amount, where: {basket: [k]}", []string{"a 0 5"}, "0"},
		{"avg, field: amount", []string{"a 0 -1", "b 0 -1", "c 0 0"}, "-0.666666667"},
		{"avg, field: amount, where: {basket: {not: [null]}}", []string{"a 0 5"}, "<nil>"},
		{"count, field: basket", []string{"a 0 1 k", "b 0 1"}, "1"},
		{"count, negate_when: {basket: {not: [k]}}", []string{"a 0 1 k", "b 0 1", "c 0 1 j"}, "-1"},
		{"count_distinct, field: basket", []string{"a 0 1 k", "b 0 1 k", "c 0 1 K", "d 0 1"}, "2"},
		{"min, field: basket", []string{"a 0 1 a", "b 0 1 B"}, "B"},
	} {
		c, b := rebuild(t, "models: [{name: m, kind: daily, measures: [{name: x, agg: "+test.measure+"}]}]", test.rows...)
		if got := fmt.Sprint(b.Model(c.Models[0]).Rows); got != "[[2026-05-01 "+test.want+"]]" {
			t.Errorf("%s of %q: got %s, want %s", test.measure, test.rows, got, test.want)
		}
	}
}
