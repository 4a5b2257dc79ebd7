package bigquery

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

var advisedVars = regexp.MustCompile(`--vars "(\{.*?\})"`)

// testLongHistory builds more days than one statement may write, by doing what
// the refusals say, and then watches what a routine run reads of them.
func testLongHistory(t *testing.T, w *realdbt.Warehouse, g *gate) {
	const intake, mart, days = "coupon_redemptions_intake", "mart_campaign_daily", 4010
	p := examples(t)
	c := p.Contract(t, "coupon_redemptions")
	db := realdbt.OpenForTest(t, w, p.Files(t, c))
	if err := db.Load(t.Context(), emptySource(c)); err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 5, 10, 11, 0, 0, 0, time.UTC)
	// add gives each of some days a redemption of one yen.
	add := func(firstAgo, count int, arrival string) {
		t.Helper()
		err := db.Exec(t.Context(), fmt.Sprintf(`insert into %s (event_id, event_ts, discount_yen, loaded_at)
			select concat('%d ', cast(n as string)), event, 1, %s
			from (select n, timestamp_micros(%d - n * 86400000000) as event from unnest(generate_array(%d, %d)) as n)`,
			must(db.Relation(c.Source.Name, c.Source.Table)), now.Unix(), arrival, now.Add(-time.Hour).UnixMicro(), firstAgo, firstAgo+count-1))
		if err != nil {
			t.Fatal(err)
		}
	}
	// run returns the vars that the model, which must be the only one to fail, asks for.
	run := func(invocation target.Invocation, refusing string) map[string]any {
		t.Helper()
		if invocation.Vars == nil {
			invocation.Vars = map[string]any{"tidemark_now": now.Format(time.RFC3339)}
		}
		result, err := db.Run(t.Context(), invocation)
		if err != nil {
			t.Fatal(err)
		}
		message := result.Errors[refusing]
		delete(result.Errors, refusing)
		advice := advisedVars.FindStringSubmatch(message)
		if len(result.Errors) > 0 || refusing != "" && (advice == nil || !strings.Contains(message, "4000")) {
			t.Fatalf("want only a refusal by %q, got %q and %q", refusing, message, result.Errors)
		} else if refusing == "" {
			return nil
		}
		var texts map[string]string
		if err := yaml.Unmarshal([]byte(advice[1]), &texts); err != nil {
			t.Fatal(err)
		}
		vars := map[string]any{}
		for name, text := range texts {
			vars[name] = text
		}
		return vars
	}
	wantMart := func(step string, atLeast, atMost, extraYen int) {
		t.Helper()
		rows, err := db.Read(t.Context(), mart, []target.Column{{Name: "discount_yen", Type: "decimal"}})
		if err != nil {
			t.Fatal(err)
		}
		yen := 0
		for _, row := range rows {
			yen += int(row[0].(decimal.Decimal).IntPart())
		}
		if len(rows) < atLeast || len(rows) > atMost || yen != len(rows)+extraYen {
			t.Fatalf("%s: %d days with %d yen, want %d to %d days", step, len(rows), yen, atLeast, atMost)
		}
	}

	add(0, days, "event")
	run(target.Invocation{Vars: run(target.Invocation{}, intake)}, "")
	wantMart("the first of too many arrival dates", 3990, 4000, 0)

	add(days, days, fmt.Sprintf("timestamp_micros(%d)", now.Add(-time.Hour).UnixMicro()))
	run(target.Invocation{Vars: run(target.Invocation{}, mart), Select: []string{mart}}, "")
	wantMart("the first of too many days", 7990, 8000, 0)
	run(target.Invocation{Select: []string{mart}}, "")
	wantMart("the rest", 2*days, 2*days, 0)

	now = now.AddDate(0, 0, 1)
	add(5, 1, fmt.Sprintf("timestamp_micros(%d)", now.Add(-time.Hour).UnixMicro()))
	g.take()
	run(target.Invocation{Tests: true}, "")
	scanned := map[string]bool{}
	for _, s := range g.take() {
		s.routine = true
		for _, fault := range s.faults(c, now, map[string]bool{}) {
			t.Error(fault)
		}
		for _, scan := range s.scans {
			scanned[scan.Table] = scanned[scan.Table] || scan.Partition != ""
		}
	}
	for _, table := range []string{c.Source.Table, intake, mart + "_partials", mart} {
		if !scanned[table] {
			t.Errorf("no scan of %s was checked", table)
		}
	}
	wantMart("a late row", 2*days, 2*days, 1)
}
