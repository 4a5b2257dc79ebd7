//go:build cgo && engines

package verify_test

import (
	"strings"
	"testing"
)

func erase(where map[string]any) option {
	return with("erase", map[string]any{"contract": "c", "where": where})
}

// nowhere fails if a text stands in any column of any table that the models have built.
func (s *shop) nowhere(text string) {
	s.Helper()
	for _, model := range s.db.Models() {
		s.has("select count(*) from "+model+" as rows where rows::text like '%"+text+"%'", "0")
	}
}

func TestAnErasureReachesEveryStoredRow(t *testing.T) {
	rows := []string{"models: [", "models: [{name: rows, kind: current}, {name: delta, kind: batch}, "}
	for name, edits := range map[string][]string{
		"expired dates": tenDays, "a source that prunes": nil, "keep latest": join(tenDays, latest), "mutable": mutable,
		"a lookback": join(tenDays, []string{"kind: daily", "kind: daily, lookback: 0d"}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := openShop(t, 0, join(edits, rows, []string{"fare, type: integer", "fare, type: integer, min: 0"})...)
			s.pass(5)
			s.sql("insert into shop.events select 'bad', ts, -1, rider, tip, loaded_at from shop.events where id = '2-1'")
			for range 3 {
				s.builds()
				s.pass(5)
			}
			s.builds()
			s.prune(10)
			request := erase(map[string]any{"rider": "r1"})
			s.stops([]string{"still has 10 rows"}, request)
			s.sql("delete from shop.events where rider = 'r1'")
			s.builds(request)
			s.logs("erases 21 stored rows")
			s.totalIs("440")
			s.nowhere("r1")

			s.builds(erase(map[string]any{"id": []any{"1-0", "2-2"}}))
			s.totalIs("418")
			s.isQuiet()
		})
	}
	t.Run("no copy", func(t *testing.T) {
		t.Parallel()
		s := openShop(t, 10, "table: events", "table: events, copy: false")
		s.sql("delete from shop.events where rider = 'r1'")
		s.builds(erase(map[string]any{"rider": "r1"}))
		s.totalIs("220")
	})
}

func TestAnErasedVersionLeavesNoOlderOneInItsPlace(t *testing.T) {
	t.Parallel()
	s := openShop(t, 1, join(tenDays, latest, []string{"models: [", "models: [{name: versions, kind: history}, "})...)
	s.sql("insert into shop.events select id, ts, fare, 'new ' || rider, tip, '2026-01-02 09:00:00+00' from shop.events where id != '1-2'")
	for range 3 {
		s.pass(5)
		s.builds()
	}
	s.prune(6)
	// The first is the accepted version of its key, and the second an old one.
	s.builds(erase(map[string]any{"rider": "new r0"}))
	s.builds(erase(map[string]any{"id": "1-1", "rider": "r1"}))
	s.has("select list(id || ' ' || rider order by id)::text from versions where id like '1-%'", "1-1 new r1, 1-2 r2")
	s.totalIs("518")
}

// Each rider's fare counts once, on their first ride.
func TestAfterAnErasureTheNextRowOfAGroupOwnsItsAmount(t *testing.T) {
	perRider := join(tenDays, []string{"fare, type: integer", "fare, type: integer, per: [rider]"})
	const firstDays = "select list(total::int order by event_date)[:3]::text from daily"
	t.Run("by the command", func(t *testing.T) {
		t.Parallel()
		s := openShop(t, 20, perRider...)
		s.prune(10)
		s.builds(erase(map[string]any{"id": "1-0"}))
		s.has(firstDays, "23, 10, 0")
	})
	t.Run("by hand", func(t *testing.T) {
		t.Parallel()
		s := openShop(t, 20, perRider...)
		s.prune(10)
		s.sql("delete from c_intake where id = '1-0'")
		s.stops([]string{"--select c_intake+", "tidemark_allow_history_loss"}, fullRefresh, only(s.db.Models()[1:]...))
		s.builds(allowLoss)
		s.has(firstDays, "23, 10, 0")
	})
}

func TestAnErasureThatCouldMissItsRowsIsRefused(t *testing.T) {
	t.Parallel()
	s := openShop(t, 1)
	for says, request := range map[string]any{
		"must be written as":   map[string]any{"contract": "c"},
		"the project does not": map[string]any{"contract": "d", "where": map[string]any{"id": "a"}},
		"has no such field":    map[string]any{"contract": "c", "where": map[string]any{"member": "a"}},
		"of the type string":   map[string]any{"contract": "c", "where": map[string]any{"id": 7}},
		"of the type integer":  map[string]any{"contract": "c", "where": map[string]any{"fare": "1) or (true"}},
	} {
		s.stops([]string{says}, with("erase", request))
	}
	s.builds(erase(map[string]any{"id": "') or ('a' = 'a"}))
	s.totalIs("33")
}

// payloads is a shop whose rider is in a payload, inside the JSON field customer. The ride of 12 is quarantined.
func payloads(t *testing.T, edits ...string) (*shop, func(...string)) {
	t.Helper()
	s := openShop(t, 0)
	s.pass(5)
	s.sql(`alter table shop.events add msg varchar;
		update shop.events set msg = json_object('id', id, 'ts', strftime(ts at time zone 'UTC', '%Y-%m-%dT%H:%M:%SZ'), 'fare', fare, 'customer', {email: rider || '@secret'})`)
	deploy := func(more ...string) {
		t.Helper()
		s.deploy(join([]string{
			"table: events", "table: events, payload: msg", "fare, type: integer", "fare, type: integer, max: 11",
			"  - {name: rider, type: string}", "  - {name: email, type: string, path: customer.email, sensitive: true}\n  - {name: customer, type: json}",
		}, edits, more)...)
	}
	deploy()
	s.builds()
	return s, deploy
}

const shownSecrets = "select count(*) from c_quarantine as rows where rows::text like '%@secret%'"

func TestWhatHoldsASensitiveValueStaysMasked(t *testing.T) {
	t.Parallel()
	s, deploy := payloads(t)
	s.has("select count(*) from c_quarantine where customer = '***' and email = '***' and msg = '***'", "5")

	deploy("  - {name: email, type: string, path: customer.email, sensitive: true}\n", "")
	for _, options := range [][]option{nil, {rereadAll}, {fullRefresh}} {
		s.builds(options...)
		s.has(shownSecrets, "0")
	}
	s.has("select count(*) from c_quarantine where customer = '***' and msg = '***'", "5")
}

func TestOnlyUnmaskingAFieldShowsItAgain(t *testing.T) {
	t.Parallel()
	s, deploy := payloads(t)
	deploy(", sensitive: true", "")
	s.builds()
	s.has(shownSecrets, "5")
}

func TestARemovedSensitiveFieldTakesItsValuesWithIt(t *testing.T) {
	for name, edits := range map[string][]string{
		"in a new table": tenDays, "in place": join(tenDays, []string{"models:", "relations: {intake: {config: {full_refresh: false}}}\nmodels:"}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := openShop(t, 20, join(edits, hidesRider)...)
			s.prune(10)
			s.deploy(join(edits, []string{"  - {name: rider, type: string}\n", ""})...)
			s.builds()
			s.nowhere("r1")
			s.pass(1)
			s.isQuiet()
			s.totalIs("693")
		})
	}
}

func TestAnErasureFindsABrokenPayload(t *testing.T) {
	t.Parallel()
	s, _ := payloads(t, ", sensitive: true", "", "payload: msg", "payload: msg, retention: 10d")
	s.sql("update shop.events set msg = msg[:-2] where id = '5-1'")
	s.builds()
	s.day = 14
	s.builds()
	s.pass(2)
	s.prune(5)
	s.builds(erase(map[string]any{"email": "r1@secret"}))
	s.nowhere("r1@secret")
	if log := strings.Join(s.result.Log, "\n"); !strings.Contains(log, "erases 5 stored rows") || strings.Contains(log, "secret") {
		t.Errorf("the log must count the rows, and not show the value:\n%s", log)
	}
}
