package project

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
)

// findings lists each finding in a project as "file:line severity rule".
func findings(t *testing.T, more files) (list, text string) {
	t.Helper()
	p, err := load(t, more)
	if err != nil {
		t.Fatal(err)
	}
	found := p.Findings(p.Contracts)
	var lines []string
	for _, d := range found {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", d.Pos.File, d.Pos.Line, d.Severity, d.Rule))
	}
	return strings.Join(lines, "; "), found.Text(false)
}

func TestSettingsThatReachGeneratedFiles(t *testing.T) {
	inMarts := files{"contracts/a.yml": strings.Replace(contractNamed("a"), "kind:", "folder: models/marts, config: {hours_to_expiration: 9}, kind:", 1)}
	postgres := files{SettingsFile: "warehouses: postgres"}
	for _, c := range []struct {
		settings, severity, says string
		more                     files
	}{
		{"data_tests: {+enabled: false}", "error", "write +enabled: true under shop: tidemark", nil},
		{"tests: {shop: {enabled: no}}", "error", "they never run", nil},
		{"data_tests: {+enabled: false}", "error", "", files{"contracts/b.yml": contractNamed("b")}},
		{"data_tests: {shop: {+enabled: false}}", "error", "", files{SettingsFile: "folders: {tests: tests}"}},
		{"data_tests: {shop: {checks: {+enabled: false}}}", "error", "", files{SettingsFile: "folders: {tests: tests/checks/generated}"}},
		{"data_tests: {shop: {tidemark: {+enabled: false}}}", "warning", "unless you mean that", nil},
		{"data_tests: {shop: {tidemark: {a: {+enabled: false}}}}", "warning", "", nil},
		{"data_tests: {shop: {a: {+enabled: false}}}", "warning", "", files{SettingsFile: "folders: {tests: tests}"}},
		{`data_tests: {+enabled: "{{ target.name == 'prod' }}"}`, "warning", "Jinja", nil},
		{"data_tests: {shop: {tidemark: {a: {a_lateness: {+enabled: false}}}}}", "", "", nil},
		{"data_tests: {+enabled: false, shop: {tidemark: {+enabled: true}}}", "", "", nil},
		{"data_tests: {other_package: {+enabled: false}, shop: {legacy: {+enabled: false}}}", "", "", nil},
		{"data_tests: {+limit: 0}", "error", "whatever they find", nil},
		{"data_tests: {+warn_if: '>10'}", "warning", "+warn_if: '!=0'", nil},
		{"data_tests: {+error_if: '>10'}", "warning", "only warn", nil},
		{"data_tests: {+fail_calc: 'sum(n)'}", "warning", "count(*)", nil},
		{"data_tests: {+limit: 50, +warn_if: '> 0', +error_if: '!= 0', +fail_calc: COUNT(*), +where: 1 = 0, +severity: warn, +store_failures: true}", "", "", nil},

		{"models: {+enabled: false}", "error", "never built", nil},
		{"models: {shop: {marts: {+enabled: false}}}", "error", "under shop: marts: a_now", inMarts},
		{"models: {shop: {marts: {+enabled: false}}}", "", "", nil},
		{"models: {shop: {tidemark: {+enabled: false}}}", "warning", "", nil},
		{"models: {shop: {tidemark: {a: {a_audit: {+enabled: false}}}}}", "", "", nil},
		{"models: {+partitions: [current_date]}", "error", "twice", nil},
		{"models: {+require_partition_filter: true}", "error", "BigQuery refuses", nil},
		{"models: {+require_partition_filter: true}", "", "", postgres},
		{"models: {+partition_expiration_days: 90}", "warning", "dbt 2", nil},
		{"models: {+hours_to_expiration: 24}", "warning", "deletes the tables", nil},
		{"models: {shop: {marts: {+hours_to_expiration: 24}}}", "", "", inMarts},
		{"models: {+unlogged: true}", "warning", "a crash", postgres},
		{"models: {+full_refresh: true}", "warning", "every run", nil},
		{"models: {+materialized: table, +predicates: [x], +incremental_predicates: [x], +contract: {enforced: true}, +event_time: at}", "", "", nil},
		{"models: {+partitions: [], +require_partition_filter: false, +full_refresh: false, +hours_to_expiration: null, shop: {partitions: {+tags: a}}}", "", "", nil},

		{"vars: {tidemark_allow_history_loss: true}", "warning", "--vars", nil},
		{"vars: {shop: {tidemark_recent_days: 3}}", "warning", "older rows", nil},
		{"vars: {tidemark_now: '2026-01-01 00:00:00'}", "warning", "no later row", nil},
		{`vars: {tidemark_allow_history_loss: false, tidemark_recent_days: "{{ env_var('DAYS', '') }}"}`, "", "", nil},
	} {
		more, want := files{DBTFile: "name: shop\n" + c.settings + "\n"}, ""
		for name, content := range c.more {
			more[name] = content
		}
		if c.severity != "" {
			want = "dbt_project.yml:2 " + c.severity + " inherited-setting"
		}
		if got, text := findings(t, more); got != want || !strings.Contains(text, c.says) {
			t.Errorf("%s\nwant %q with %q, got:\n%s", c.settings, want, c.says, text)
		}
	}
}

func TestASourceThatIsPartitionedByItsEventIsWarnedOf(t *testing.T) {
	for column, want := range map[string]string{"at": "contracts/a.yml:3 warning partitioned-by-event", "AT": "contracts/a.yml:3 warning partitioned-by-event", "_PARTITIONTIME": ""} {
		text := strings.Replace(contractNamed("a"), "table: events", "table: events, partition: {column: "+column+", within: 3d}", 1)
		if got, text := findings(t, files{"contracts/a.yml": text}); got != want {
			t.Errorf("%s: want %q, got:\n%s", column, want, text)
		}
	}
}

func TestALatenessPromiseWithNoArrivalIsWarnedOf(t *testing.T) {
	text := strings.Replace(contractNamed("a"), "arrival: loaded_at", "recheck: all, late_within: 3d", 1)
	if got, text := findings(t, files{"contracts/a.yml": text}); got != "contracts/a.yml:5 warning needs-arrival" {
		t.Error(text)
	}
}

const declaration = "sources: [{name: app, tables: [{name: events, meta: {example: https://shop.example/list?page=2}}]}]\n"

func TestSourcesAreFoundWhereverDBTLooks(t *testing.T) {
	for file, want := range map[string]bool{
		"models/s.yml": true, "seeds/s.yml": true, "snapshots/s.yaml": true, "analyses/s.yml": true, "macros/s.yml": true,
		"tests/generic/s.yml": true, "functions/s.yml": true, "models/.hidden/s.yml": true,
		"models/~s.yml": false, "models/#s.yml": false, "models/.s.yml": false, "docs/s.yml": false,
	} {
		p, err := load(t, files{file: declaration, DBTFile: "name: shop\nvars: {url: https://shop.example/?a=1}\n"})
		if err != nil || p.Declared[SourceTable{"app", "events"}] != want {
			t.Errorf("%s: want declared=%v (%v)", file, want, err)
		}
	}
}

func TestOnlyAFileThatMayDeclareTheSourceIsWarnedOf(t *testing.T) {
	for want, more := range map[string]files{
		"":                                  {"models/s.yml": "models: [", "models/t.yml": "- a list", "dbt_packages/p/integration_tests/models/s.yml": declaration},
		"models/s.yml:0 warning unreadable": {"models/s.yml": declaration + "models: ["},
		"contracts/a.yml:3 warning source-in-package": {"dbt_packages/p/models/staging/s.yml": declaration},
	} {
		if got, text := findings(t, more); got != want {
			t.Errorf("want %q, got:\n%s", want, text)
		}
	}
}

func TestMacroCallsAreThoseOfTheProjectsOwnFiles(t *testing.T) {
	p, err := load(t, files{
		DBTFile:              "name: shop\non-run-end: '{{ tidemark_explain(results) }}'\n",
		"models/mine.sql":    "{% set t = tidemark_touched_days('a') %} {{ tidemark_touched_days('b') }}",
		"models/mine.yml":    "models: [{name: mine, config: {post_hook: '{{ tidemark_hook() }}'}}]",
		"macros/mine.sql":    "{% macro tidemark_ours() %}{{ tidemark_date(1) }}{% endmacro %}",
		"models/made.sql":    stamp.Add("made.sql", "", "{{ tidemark_generated() }}"),
		"target/run/old.sql": "{{ tidemark_compiled() }}",
	})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"tidemark_date", "tidemark_explain", "tidemark_hook", "tidemark_touched_days"}, p.MacroCalls); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAGeneratedTestGivesWayToOneOfTheProjectsOwn(t *testing.T) {
	p, err := load(t, files{"tests/a_quarantined.sql": "", "tests/tidemark/a/a_conservation.sql": ""})
	if err != nil {
		t.Fatal(err)
	}
	if own, ejected := p.TestName("a_quarantined"), p.TestName("a_conservation"); own != "a_quarantined_tidemark" || ejected != "a_conservation" {
		t.Errorf("got %s and %s", own, ejected)
	}
}
