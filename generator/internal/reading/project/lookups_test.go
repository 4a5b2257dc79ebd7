package project

import "testing"

func TestALookupThatDbtWillNotFindGetsAWarning(t *testing.T) {
	const warning = "contracts/a.yml:1 warning lookup-not-found"
	for relation, want := range map[string]string{
		"ref: shops":                 "",
		"ref: stg_b":                 "",
		"source: erp, table: stores": "",
		"ref: shop":                  warning,
		"source: erp, table: shops":  warning,
	} {
		got, text := findings(t, files{
			"contracts/a.yml":    "lookups: [{name: s, " + relation + ", match: id, fields: [{name: brand, type: string}]}]\n" + contractNamed("a"),
			"contracts/b.yml":    contractNamed("b"),
			"seeds/shops.csv":    "id,brand\n",
			"models/sources.yml": "sources: [{name: erp, tables: [{name: stores}]}]\n",
		})
		if got != want {
			t.Errorf("%s: got %q, want %q\n%s", relation, got, want, text)
		}
	}
}
