//go:build engines

package replay_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// hostile would end a string, a comment or a tag in SQL, Jinja, YAML or HTML.
const hostile = `it's "x" \n \ {{ 6 * 7 }} {% if %} {% endraw %} {# -- */ /* ; </script> 日本語` + "\n/* tidemark recomputes 2024-05-01 */ #: end"

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	s := openShop(t, strings.ReplaceAll(`
name: coupon_redemptions
version: 1
description: TEXT
owners: {producer: TEXT, consumer: TEXT}
source: {name: app, table: coupons}
grain: {key: [id], description: TEXT}
time: {event: used_at, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string, values: [TEXT, plain], description: TEXT}
  - {name: used_at, type: timestamp}
  - name: member_id
    type: string
    missing_values: ["{{ 6 * 7 }}'"]
    dbt: {meta: {note: [TEXT]}, tags: ["no"], policy_tags: ["a: #b"], data_tests: [not_null]}
  - {name: discount_yen, type: integer, unit: TEXT}
on_violation: {hold_above: 40%}
models:
  - name: daily
    kind: daily
    description: TEXT
    where: {member_id: [TEXT]}
    measures: [{name: yen, agg: sum, field: discount_yen, where: {id: [TEXT]}, description: TEXT}]
`, "TEXT", strconv.Quote(hostile)), nil)
	s.add(hostile, "01 10:00", "01 10:01", 1)
	s.add("plain", "01 10:00", "01 10:01", 2)
	s.dbt(at("02 02:00"), "build")
	s.expectDaily("01=1")

	s.add(strings.Replace(hostile, "{{ 6 * 7 }}", "42", 1), "02 10:00", "02 10:01", 4)
	held := s.try(at("03 02:00"), "run")
	expectText(t, strings.Join(held.Logged(), "\n"), hostile)
	s.expect("coupon_redemptions_quarantine", "discount_yen", "_reasons", "4=enum:id")
	s.expectDaily("01=1")

	s.dbt(at("03 02:00"), "compile --select daily")
	data, err := os.ReadFile(filepath.Join(s.Dir(), "target", "manifest.json"))
	if err != nil {
		t.Fatal(err)
	}
	type documented struct {
		Description string
		Columns     map[string]struct {
			Description string
			Tags        []string
			PolicyTags  []string `json:"policy_tags"`
			Meta        struct{ Note []string }
		}
		Config struct{ Meta map[string]any }
	}
	var manifest struct{ Nodes, Sources map[string]documented }
	if err := json.Unmarshal(data, &manifest); err != nil {
		t.Fatal(err)
	}
	daily, staging := manifest.Nodes["model.tidemark.daily"], manifest.Nodes["model.tidemark.stg_coupon_redemptions"]
	for _, text := range []string{
		daily.Description, daily.Columns["yen"].Description, manifest.Sources["source.tidemark.app.coupons"].Description,
		staging.Description, staging.Columns["id"].Description, staging.Columns["discount_yen"].Description,
	} {
		expectText(t, text, hostile)
	}
	member := staging.Columns["member_id"]
	if got := slices.Concat(member.Tags, member.PolicyTags, member.Meta.Note); !slices.Equal(got, []string{"no", "a: #b", hostile}) {
		t.Errorf("the column's own properties are %q", got)
	}
	if producer := daily.Config.Meta["producer"]; producer != hostile {
		t.Errorf("the producer in meta is %q, of %v", producer, daily.Config.Meta)
	}
}
