package breaking

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/grade"
)

func idsOf(list diag.List) string {
	return strings.Join(mapped(list, func(d diag.Diagnostic) string { return d.Rule }), " ")
}

const agreed = "change: {notice: 14d, migration: 30d}"

// Today is May 1, so the notice ends on May 15 and a migration from then on June 14.
func announced(effective string) string {
	return "change: {notice: 14d, migration: 30d, effective: " + effective + "}"
}

func TestABreakingChangePassesOnlyOnTheAgreedTerms(t *testing.T) {
	for _, test := range []struct{ name, before, version, after, want string }{
		{"nothing declared", agreed, "3", agreed, "version-not-raised effective-missing"},
		{"only the version", agreed, "4", agreed, "effective-missing"},
		{"only the date", agreed, "3", announced("2026-05-15"), "version-not-raised"},
		{"a day short", agreed, "4", announced("2026-05-14"), "notice-too-short"},
		{"just enough", agreed, "4", announced("2026-05-15"), ""},
		{"the date of the last change", announced("2026-01-01"), "4", announced("2026-01-01"), "notice-too-short"},
		{"a lower version", agreed, "2", announced("2026-05-15"), "version-lowered"},
		{"the notice cut with it", agreed, "4", "change: {notice: 0d, migration: 30d, effective: 2026-05-01}", "notice-too-short"},
		{"the notice raised with it", agreed, "4", "change: {notice: 15d, migration: 30d, effective: 2026-05-15}", "notice-too-short"},
		{"the migration cut with it", agreed, "4", "change: {notice: 14d, migration: 29d, effective: 2026-05-15}", "migration-too-short"},
		{"no terms, no migration", "", "4", "change: {effective: 2026-05-01}", "migration-missing"},
		{"no terms, yesterday", "", "4", "change: {effective: 2026-04-30, migration: 0d}", "notice-too-short"},
		{"no terms, today", "", "4", "change: {effective: 2026-05-01, migration: 0d}", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			report := graded(
				edits{"version": "3", "top": test.before, "amount": "unit: JPY"}.parse(t),
				edits{"version": test.version, "top": test.after, "amount": "unit: USD"}.parse(t))
			if got := idsOf(report.Contracts[0].Unmet); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if fails := report.Diagnostics().HasErrors(); fails != (test.want != "") {
				t.Errorf("fails: %v", fails)
			}
		})
	}
}

func TestShorterTermsNeedTheOldNotice(t *testing.T) {
	for after, want := range map[string]string{
		"change: {notice: 0d, migration: 0d, effective: 2026-05-01}": "notice-too-short",
		"change: {notice: 0d, migration: 0d, effective: 2026-05-15}": "",
	} {
		report := graded(edits{"top": agreed}.parse(t), edits{"version": "2", "top": after}.parse(t))
		if got := idsOf(report.Contracts[0].Unmet); got != want {
			t.Errorf("%s: got %q, want %q", after, got, want)
		}
	}
}

func TestSameSchemaNewMeaningIsAFinding(t *testing.T) {
	before := edits{"amount": "unit: JPY", "status": "required: true", "grain": "key: [id], description: An order."}
	for name, change := range map[string]edits{
		"zone":  {"clocks": "event: at, arrival: loaded_at, zone: UTC"},
		"key":   {"grain": "key: [id, status], description: An order."},
		"keep":  {"top": "delivery: {keep: latest}"},
		"unit":  {"amount": "unit: USD"},
		"grain": {"grain": "key: [id], description: A line of an order."},
	} {
		report := graded(before.parse(t), edits{}.with(before).with(change).parse(t))
		if !report.Diagnostics().HasErrors() || report.Contracts[0].Effect() != grade.Meaning {
			t.Errorf("%s: got %v", name, report.Diagnostics())
		}
	}
}

func TestADeletedContractMustHaveBeenRetired(t *testing.T) {
	for top, want := range map[string]string{
		"":                      "not-retired",
		announced("2026-01-01"): "not-retired",
		"tags: [retired]":       "not-retired",
		"tags: [retired]\n" + announced("2026-04-02"): "not-retired",
		"tags: [retired]\n" + announced("2026-04-01"): "",
	} {
		report := graded(edits{"top": top}.parse(t), nil)
		if got := idsOf(report.Contracts[0].Unmet); got != want || report.Diagnostics().HasErrors() != (want != "") {
			t.Errorf("%q: got %q, want %q", top, got, want)
		}
	}
}

func TestAMigrationThatIsNotRealGetsAWarning(t *testing.T) {
	for _, test := range []struct{ place, text, want, hint string }{
		{"amount", "min: 0", "history-at-risk", "since: 2026-06-14"},
		{"amount", "min: 0, since: 2026-05-01", "history-at-risk", "since: 2026-06-14"},
		{"amount", "min: 0, since: 2026-06-13", "migration-cut-short", "since: 2026-06-14"},
		{"amount", "min: 0, since: 2026-06-14", "", ""},
		{"fields", "  - {name: note, type: string, required: true}", "history-at-risk", "since: 2026-06-14"},
		{"at", "min: 2026-01-01T00:00:00Z", "history-at-risk", "cannot have since"},
		{"time", "earliest: 2020-01-01", "history-at-risk", "cannot have since"},
		{"amount", "stored_as: text", "history-at-risk", "add a new field"},
		{"amount", "column: yen", "history-at-risk", "until 2026-06-14"},
		{"amount", "column: yen, renamed_from: other", "history-at-risk", "until 2026-06-14"},
		{"amount", "column: yen, renamed_from: {name: amount, until: 2026-06-01}", "migration-cut-short", "until 2026-06-14"},
		{"amount", "column: yen, renamed_from: amount", "", ""},
		{"amount", "unit: JPY", "", ""},
	} {
		report := graded(edits{"top": agreed}.parse(t), edits{"version": "2", "top": announced("2026-05-15"), test.place: test.text}.parse(t))
		warnings := report.Contracts[0].Warnings
		if idsOf(warnings) != test.want || test.want != "" && !strings.Contains(warnings[0].Hint, test.hint) {
			t.Errorf("%s: got %+v, want %s with %q", test.text, warnings, test.want, test.hint)
		}
		if report.Diagnostics().HasErrors() {
			t.Errorf("%s: an announced change fails: %v", test.text, report.Diagnostics())
		}
	}
}

func TestWithNoTermsTheSuggestedSinceIsTomorrow(t *testing.T) {
	warnings := func(amount string) diag.List {
		return graded(edits{}.parse(t), edits{"amount": amount}.parse(t)).Contracts[0].Warnings
	}
	if got := warnings("min: 0"); len(got) != 1 || !strings.Contains(got[0].Hint, "since: 2026-05-02") {
		t.Errorf("got %+v", got)
	}
	if got := warnings("min: 0, since: 2026-05-02"); len(got) > 0 {
		t.Errorf("following the hint gives %v", got)
	}
}

func TestRenamingAKeyFieldChangesNoMeaning(t *testing.T) {
	report := graded(edits{}.parse(t), edits{"id": "name: order_id, column: id", "grain": "key: [order_id]"}.parse(t))
	if got := ruleIDs(changesOf(report)); got != "column-renamed" {
		t.Errorf("got %q", got)
	}
}

func TestAFindingNamesTheTeamsThatItHurts(t *testing.T) {
	const owners = "owners: {producer: app, consumer: finance}"
	for amount, want := range map[string]string{
		"unit: JPY, min: 0": "(breaks producers; affects app)",
		"unit: USD":         "(changes meaning; affects finance)",
	} {
		found := graded(edits{"top": owners, "amount": "unit: JPY"}.parse(t), edits{"top": owners, "amount": amount}.parse(t)).Diagnostics()
		if !strings.Contains(fmt.Sprint(found), want) {
			t.Errorf("got %v, want %s", found, want)
		}
	}
}
