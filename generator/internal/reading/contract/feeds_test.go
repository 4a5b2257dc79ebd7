package contract

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestTheKeysForFeedsAreRead(t *testing.T) {
	c := mustParse(t, readExample(t, "changes"), nil)
	op, sku := c.Field("op"), c.Field("sku")
	for name, pair := range map[string][2]any{
		"where":         {Condition{{Field: op, Values: []Value{"t"}, Not: true}}, c.Source.Where},
		"payload where": {&Clause{Values: []Value{nil}, Not: true}, c.Source.PayloadWhere},
		"arrival":       {[]any{"load_id", time.Second, true, false}, []any{c.Time.Arrival, c.Time.ArrivalEpoch, c.Time.ArrivalAsText, c.Time.ArrivalIsDate}},
		"recheck":       {RecheckAll, c.Time.Recheck},
		"sequence":      {[]string{"file", "pos"}, FieldNames(c.Delivery.Sequence)},
		"required":      {true, c.Field("pos").Required},
		"fallback":      {&Origin{InPayload: true, Path: []string{"before", "id"}}, c.Field("id").Fallback},
		"elements":      {[]any{"items", 0, "codes", 1, 2}, sku.Origin.Steps()},
		"dotted":        {"items[0].codes[1][2]", sku.Origin.Dotted()},
		"list form":     {[]any{"items[0]", "sku"}, sku.Fallback.Steps()},
		"missing texts": {[]string{"0000-00-00", "NULL", "0"}, c.Field("shipped_on").MissingValues},
		"missing time":  {[]Value{time.Unix(0, 0)}, c.Field("paid_at").MissingStored},
		"missing epoch": {[]Value{int64(0), int64(-1)}, c.Field("sent_at").MissingStored},
		"warns":         {[]bool{true, false}, []bool{c.Field("shipped_on").Warns, op.Warns}},
		"round":         {new(2), c.Field("total").Round},
		"warn_above":    {"0.005", c.OnViolation.WarnAbove.String()},
		"field's dbt": {map[string]any{
			"data_tests": []any{"not_null", map[string]any{"at_least": map[string]any{"value": 1}}},
			"meta":       map[string]any{"pii": false}, "tags": []any{"2026"}, "policy_tags": []any{"taxonomies/1/money"},
		}, c.Field("total").DBT},
		"measure's dbt": {[]any{"secret"}, c.Models[0].Measures[0].DBT["policy_tags"]},
		"model's dbt":   {[]any{"has_rows"}, c.Models[0].DBT["data_tests"]},
	} {
		if diff := cmp.Diff(pair[0], pair[1], sameMeaning); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestCombinationsThatFeedsNeed(t *testing.T) {
	for _, keys := range []string{
		inSource("mutable: true") + latest + inTime("recheck: 3d"),
		inSource("mutable: true") + latest + "time: {event: at, arrival: {column: d, type: date}, zone: UTC, recheck: all}",
		inSource("retention: 7d") + inTime("recheck: all"),
		noArrival + "delivery: {keep: latest, sequence: yen}",
		// Rows of another kind are left out before they are judged, and a field that warns keeps any value.
		inSource("where: {kind: {not: ping}}"),
		aField("name: x, type: string, values: [a], on_violation: warn") + aModel("kind: current, where: {x: b}"),
		// The placeholder is a name like any other once a field has it, and always a value.
		aField("name: TODO, type: string, values: [TODO]") + "grain: {key: TODO}",
		"time: {event: at, arrival: 'TODO', zone: UTC}",
	} {
		mustParse(t, withKeys(keys), nil)
	}
}
