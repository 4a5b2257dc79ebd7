package validate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const carts = `
name: carts
version: 1
source: {ref: events, payload: msg, where: {op: [c, d]}}
grain: {key: id}
time: {event: at, arrival: {column: load_id, epoch: seconds, stored_as: text}, zone: UTC}
delivery: {keep: latest, delete_when: {op: d}}
fields:
  - {name: id, type: integer, path: after.id, fallback: before.id}
  - {name: op, type: string}
  - {name: at, type: timestamp}
  - {name: total, type: decimal, round: 2, max: 59.97, missing_values: [N/A]}
  - {name: sku, type: string, path: "items[1].sku", values: [a], on_violation: warn}
`

// findings spells a report as its diagnostics' rules and messages, and its counts.
func findings(r *Report) (lines []string) {
	for _, d := range r.Diagnostics() {
		lines = append(lines, fmt.Sprintf("%d %s: %s", d.Pos.Line, d.Rule, d.Message))
	}
	return append(lines, strings.Split(r.Summary(), "\n")[0])
}

func TestAChangeFeedInEachShapeOfFile(t *testing.T) {
	want := []string{
		`3 kept-with-warning: enum:sku: "b" is not one of the values, and the row is kept (1 row)`,
		"5 excluded: a row that does not meet source.where is left out of the totals (1 row)",
		"6 no-arrival: a row with no readable load_id never counts, and is left out of the totals (1 row)",
		"3 rows = 2 accepted + 0 quarantined + 1 duplicate",
	}
	for name, content := range map[string]string{
		"JSON Lines": `
{"load_id":"1777633200.123456","op":"c","after":{"id":1},"at":"2026-05-01T10:00:00Z","total":59.970000000000006,"items":[0,{"sku":"a"}]}
{"load_id":"1777633200.123456","op":"c","after":{"id":2},"at":"2026-05-01T10:00:00Z","total":"N/A","items":[0,{"sku":"b"}]}
{"load_id":"1777633201","op":"d","before":{"id":1},"after":null}
{"load_id":"1777633201","op":"heartbeat","unknown":1}
{"load_id":"soon","op":"d","before":{"id":2}}
`,
		"flat CSV": `load_id,op,after.id,before.id,at,total,items[1].sku
1777633200.123456,c,1,,2026-05-01T10:00:00Z,59.970000000000006,a
1777633200.123456,c,2,,2026-05-01T10:00:00Z,N/A,b
1777633201,d,,1,,,
1777633201,heartbeat,,,,,
soon,d,,2,,,
`,
		"CSV with an array in a cell": `load_id,op,id,before,at,total,items
1777633200.123456,c,1,,2026-05-01T10:00:00Z,59.970000000000006,"[0,{""sku"":""a""}]"
1777633200.123456,c,2,,2026-05-01T10:00:00Z,N/A,"[0,{""sku"":""b""}]"
1777633201,d,,"{""id"":1}",,,[]
1777633201,heartbeat,,,,,
soon,d,2,,,,
`,
	} {
		contracts := []string{carts}
		if name != "JSON Lines" {
			contracts = append(contracts, strings.NewReplacer("payload: msg, ", "", "[N/A]", "[N/A], stored_as: text").Replace(carts))
		}
		for _, text := range contracts {
			c := parse(t, text)
			if diff := cmp.Diff(want, findings(run(t, c, openText(t, c, content), Options{}))); diff != "" {
				t.Errorf("%s, payload %q (-want +got):\n%s", name, c.Source.Payload, diff)
			}
		}
	}
}

func TestASourceWithNoArrival(t *testing.T) {
	c := parse(t, `{name: c, version: 1, source: {ref: orders}, grain: {key: id}, time: {event: day, zone: UTC, recheck: all},
fields: [{name: id, type: integer}, {name: day, type: date}]}`)
	const content = "id,day\n1,2026-05-01\n2,2026-05-03\n3,someday\n"
	var got []string
	for _, date := range run(t, c, openText(t, c, content), Options{}).Dates {
		got = append(got, fmt.Sprint(date.Date, " ", date.Accepted, " ", date.Quarantined))
	}
	if diff := cmp.Diff([]string{"2026-05-01 1 0", "2026-05-03 1 0", "2026-06-01 0 1"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if report := run(t, c, openText(t, c, content), Options{MaxRows: 2}); report.Input != 2 {
		t.Errorf("MaxRows: 2 read %d rows", report.Input)
	}
}
