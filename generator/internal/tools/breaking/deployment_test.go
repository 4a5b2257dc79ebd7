package breaking

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheReportSaysWhatADeploymentDoes(t *testing.T) {
	const expiring, uncopied = "name: shop, table: orders, retention: 30d", "name: shop, table: orders, copy: false"
	for _, test := range []struct {
		before, after edits
		want, not     string
	}{
		{edits{"amount": "min: 0"}, edits{"amount": "min: -5"}, "[Reads the arrival dates with rows that are quarantined for amount]", "Left to you"},
		{edits{}, edits{"amount": "min: 0, since: 2026-06-01"}, "from 2026-06-01 on, for the tighter rules of amount", "every"},
		{edits{}, edits{"amount": "min: 0"}, "every arrival date that the source has, for the rules of amount", "Left to you"},
		{edits{}, edits{"fields": "  - {name: note, type: string}"}, "the first value of note", "every"},
		{edits{}, edits{"fields": "  - {name: note, type: string}"}, "the source has the column note", "expired"},
		{edits{"source": expiring}, edits{"source": expiring, "fields": "  - {name: note, type: string}"}, "note is null on expired dates", "every"},
		{edits{"fields": "  - {name: note, type: string}"}, edits{}, "quarantined for note, or with tied copies", "every"},
		{edits{}, edits{"amount": "column: yen, renamed_from: {name: amount, until: 2026-06-01}"}, "the first value of amount", "every"},
		{edits{}, edits{"amount": "column: yen"}, "every arrival date that the source has, because amount is read in another way", "first value"},
		{edits{}, edits{"total": "agg: max, field: amount"}, "[By itself sales is rebuilt from stored tables] [Reads no more", "orders_intake"},
		{edits{"models": "  - {name: lines, kind: current}"}, edits{}, "drop the table lines", "sales"},
		{edits{}, edits{"grain": "key: [id, shop]"}, "runs stop until there is a full refresh", "By itself"},
		{edits{}, edits{"source": uncopied}, "drops its copy", "no more of the source"},
		{edits{"source": uncopied}, edits{"source": uncopied, "total": "agg: count"}, "the whole source for each model", "no more of the source"},
		{edits{"top": "lookups: [{name: s, ref: shops, match: shop, fields: [{name: b, type: string}]}]"}, edits{}, "drop the table orders_s_lookup", "sales"},
		{edits{}, edits{"amount": "description: Yen."}, "[]", "By itself"},
	} {
		report := graded(test.before.parse(t), test.after.parse(t))
		got := fmt.Sprint(report.Contracts[0].Deployment.Parts())
		if !strings.Contains(got, test.want) || strings.Contains(got, test.not) {
			t.Errorf("%v to %v: want %q and not %q in %s", test.before, test.after, test.want, test.not, got)
		}
		if warns := strings.Contains(idsOf(report.Diagnostics()), rebuildNeeded); warns != strings.Contains(test.want, "full refresh") {
			t.Errorf("%v to %v: %s", test.before, test.after, idsOf(report.Diagnostics()))
		}
	}
}
