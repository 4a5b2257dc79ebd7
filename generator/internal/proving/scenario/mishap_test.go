package scenario_test

import (
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

func TestMistakesInMishaps(t *testing.T) {
	for keys, want := range map[string]string{
		"damage: {}":           "s.yml:3:57: damage needs exactly one kind",
		"damage: plain_intake": "s.yml:3:57",
		"damage: {drop: plain_intake, restore: daily}":            "exactly one kind",
		"damage: {drop: stg_plain}":                               `"stg_plain" is none of them`,
		"damage: {lose_state: daily}":                             "daily has no state row",
		"damage: {drop: daily, from: 2026-05-01}":                 "only lose has from and to",
		"damage: {lose: daily, from: 2026-05-01}":                 "to",
		"damage: {lose: daily, from: 2026-05-02, to: 2026-05-01}": "to is before from",
		"ref_built: 2026-05-01 02:00":                             "has no source.ref",
		"real_clock: true":                                        "in the year 2100 or later",
		"during: daily, expect: {hold: none}":                     "nothing can be expected",
		"during: daily, every: 1h, until: 2026-05-03 02:00":       "cannot repeat",
	} {
		text := head + "runs: [2026-05-01 02:00, {at: 2026-05-02 02:00, " + keys + "}]"
		if s, problems := scenario.Parse("", "s.yml", []byte(text), contracts(t)); s != nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s\ngot %q, want %q", keys, problems.Error(), want)
		}
	}
}

func TestWhenASourceKeepsItsPromise(t *testing.T) {
	c, problems := contract.Parse("c.yml", []byte(`
name: plain
version: 1
source: {ref: events}
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: UTC, safety: 10m}
fields: [{name: id, type: string}, {name: at_time, type: timestamp}]
`), nil)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	for _, test := range []struct {
		row, run string
		kept     bool
	}{
		{"_readable: 2026-05-01 10:10", "ref_built: 2026-05-01 10:05", true},
		{"_readable: 2026-05-01 10:10:00.000001", "", false},
		{"_readable: 2026-05-01 09:59", "", false},
		{"_erased: 2026-05-03 00:00", "", true},
		{"_erased: 2026-05-02 00:00", "", false},
		{"id: a", "source_empty: true", false},
	} {
		text := head + "rows: [{loaded_at: 2026-05-01 10:00, " + test.row + "}]\nruns: [{at: 2026-05-02 02:00, " + test.run + "}]"
		s, problems := scenario.Parse("", "s.yml", []byte(text), []*contract.Contract{c})
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		if kept := s.Source(c, reference.New(c)).Promise().Kept(s.Runs[0], s.Runs[0].At); kept != test.kept {
			t.Errorf("%s, %s: kept = %v", test.row, test.run, kept)
		}
	}
}
