package contract_test

import (
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

func TestAScanOfAllHistoryNamesTheKeyThatBoundsIt(t *testing.T) {
	const start = `
name: orders
version: 1
source: {name: shop, table: orders}
grain: {key: [id]}
fields: [{name: id, type: string}, {name: ordered_at, type: timestamp}]
time: {event: ordered_at, arrival: loaded_at, zone: UTC`
	for rest, want := range map[string]string{
		"}":                           "delivery.redelivery_within",
		"}\ndelivery: {keep: latest}": "delivery.same_day",
		", recheck: all}\ndelivery: {same_day: true}":                                     "time.recheck",
		"}\ndelivery: {keep: latest, same_day: true}\nmodels: [{name: m, kind: history}]": "history",
		"}\ndelivery: {same_day: true}\nmodels: [{name: m, kind: current}]\n" +
			"lookups: [{name: l, ref: r, match: id, valid: {from: a, to: b}, fields: [{name: x, type: string}]}]": "valid.type: date",
		"}\ndelivery: {redelivery_within: 1d}":        "",
		"}\ndelivery: {keep: latest, same_day: true}": "",
	} {
		c, problems := contract.Parse("orders.yml", []byte(start+rest), nil)
		if c == nil {
			t.Fatal(problems)
		}
		found := c.HistoryScans()
		if want == "" && len(found) > 0 || want != "" && (len(found) != 1 || !strings.Contains(found[0].Hint, want)) {
			t.Errorf("%q: got %v, want a hint with %q", rest, found, want)
		}
	}
}
