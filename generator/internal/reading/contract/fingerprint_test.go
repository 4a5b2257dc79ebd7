package contract

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

const visits = `name: visits
version: 1
source: {name: app, table: visits, mutable: true}
grain: {key: id}
time: {event: at, arrival: loaded_at, zone: UTC}
delivery: {keep: latest}
fields: [{name: id, type: string}, {name: at, type: timestamp}, {name: sku, type: string, path: ["items[0]", sku]}]
models: [{name: visits_total, kind: running, measures: [{name: skus, agg: count_distinct, field: sku}]}]
`

func fingerprints(c *Contract) map[string]string {
	all := map[string]string{"intake": c.IntakeFingerprint()}
	for _, m := range c.Models {
		if all[m.Name] = c.ModelFingerprint(m); len(m.Where) > 0 {
			all[m.Name+" where"] = m.Where.Fingerprint()
		}
	}
	return all
}

// Tables in users' warehouses store these fingerprints. If one changes, an
// upgrade stops every run until a full refresh. All but the last were copied
// from the files that the first release generates.
func TestFingerprintsNeverChange(t *testing.T) {
	for text, want := range map[string]map[string]string{
		readExample(t, "payments"): {"intake": "837b2a38", "sales": "43d9be23", "sales where": "3a50a2e6"},
		readExample(t, "orders"):   {"intake": "8323d64c", "orders_now": "8540fee3", "orders_delta": "33093418", "orders_daily": "7d5bed56"},
		visits:                     {"intake": "9a6127d2", "visits_total": "bb9565cd"},
		readExample(t, "changes"):  {"intake": "e2b0bcd3", "sales": "af61dc42"},
	} {
		c := mustParse(t, text, nil)
		if diff := cmp.Diff(want, fingerprints(c)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.Name, diff)
		}
	}
}
