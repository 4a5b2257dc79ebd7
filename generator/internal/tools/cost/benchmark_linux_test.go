//go:build cgo

package cost_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

const benchmarkContract = `
name: orders
version: 1
source: {ref: raw_orders}
grain: {key: [id]}
time: {event: ordered_at, arrival: loaded_at, zone: UTC, safety: 0s}
delivery: {keep: latest, same_day: %t}
fields: [{name: id, type: integer}, {name: ordered_at, type: timestamp}, {name: amount, type: integer}]
models: [{name: orders_now, kind: current}]
`

const handWrittenModel = `
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='id') }}
select id, ordered_at, amount, loaded_at
from (
    select *, row_number() over (partition by id order by loaded_at desc) as position
    from {{ ref('raw_orders') }}
    {% if is_incremental() %}where loaded_at > (select max(loaded_at) from {{ this }}){% endif %}
)
where position = 1
`

// history is a source of orders, and how many days back a night's corrections reach.
type history struct{ days, rowsPerDay, correctedDays int }

// shop is a database whose source grows by a night at a time.
type shop struct {
	history
	b  *testing.B
	db embedded.Target
}

func (s *shop) check(err error) {
	s.b.Helper()
	if err != nil {
		s.b.Fatal(err)
	}
}

func openShop(b *testing.B, h history, sameDay, handWritten bool) *shop {
	s := &shop{history: h, b: b}
	c, problems := contract.Parse("orders.yml", fmt.Appendf(nil, benchmarkContract, sameDay), nil)
	s.check(problems.Err())
	files, err := generate.Files(&project.Project{
		Name: "shop", Contracts: []*contract.Contract{c},
		Settings: project.Settings{Warehouses: []string{"duckdb"}, ModelsDir: "models", MacrosDir: "macros", TestsDir: "tests"},
	})
	s.check(err)
	if handWritten {
		files = map[string]string{"models/orders_now.sql": handWrittenModel}
	}
	s.db, err = embedded.Open(files)
	s.check(err)
	b.Cleanup(func() { s.check(s.db.Close()) })
	s.check(s.db.Load(b.Context(), target.Input{Name: "raw_orders", Columns: []target.Column{
		{Name: "id", Type: "integer"}, {Name: "ordered_at", Type: "timestamp"}, {Name: "amount", Type: "integer"}, {Name: "loaded_at", Type: "timestamp"},
	}}))
	s.insert("range", "range", 0, h.days*h.rowsPerDay)
	s.run()
	return s
}

// insert adds a row for each number of a range. An order's id decides its time, and so does a row's position.
func (s *shop) insert(id, position string, from, to int) {
	timeOf := func(number string) string {
		return fmt.Sprintf("timestamptz '2025-01-01 00:00:00+00' + to_microseconds((%s) * %d)", number, (24*time.Hour).Microseconds()/int64(s.rowsPerDay))
	}
	_, err := s.db.Query(s.b.Context(), fmt.Sprintf("insert into raw_orders select %s, %s, range %% 997, %s from range(%d, %d)",
		id, timeOf(id), timeOf(position), from, to))
	s.check(err)
}

// run returns the processor time of a run, which other work on the machine disturbs less than the clock.
func (s *shop) run() time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		s.check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	now, before := time.Date(2025, 1, 1+s.days, 0, 0, 0, 0, time.UTC), used()
	result, err := s.db.Run(s.b.Context(), target.Invocation{Vars: map[string]any{"tidemark_now": now.Format(time.RFC3339)}})
	if s.check(err); len(result.Errors) > 0 {
		s.b.Fatal(result.Errors)
	}
	return used() - before
}

// night adds a day of new rows and 250 corrections, and runs the models.
func (s *shop) night() time.Duration {
	first := s.days * s.rowsPerDay
	s.insert("range", "range", first, first+s.rowsPerDay)
	s.insert(fmt.Sprintf("%d - range * %d", first-1, s.correctedDays*s.rowsPerDay/250), fmt.Sprint(first, " + range"), 0, 250)
	s.days++
	return s.run()
}

func (s *shop) totals() string {
	rows, err := s.db.Query(s.b.Context(), "select count(*) || ' ' || sum(amount) from orders_now")
	s.check(err)
	return fmt.Sprint(rows.Values)
}

func compareNights(b *testing.B, ours, theirs *shop) {
	var first, second time.Duration
	for b.Loop() {
		first, second = first+ours.night(), second+theirs.night()
	}
	b.ReportMetric(float64(first)/float64(second), "ratio")
	b.ReportMetric(float64(first.Milliseconds())/float64(b.N), "cpu-ms/night")
}

// The ratio is tidemark's time over that of a hand-written keyed incremental model.
func BenchmarkNightAgainstHandWritten(b *testing.B) {
	for _, millions := range []int{1, 10} {
		for _, correctedDays := range []int{400, 10} {
			b.Run(fmt.Sprintf("rows=%dM/corrected=%dd", millions, correctedDays), func(b *testing.B) {
				h, sameDay := history{400, millions * 2500, correctedDays}, correctedDays < 400
				ours, theirs := openShop(b, h, sameDay, false), openShop(b, h, false, true)
				if compareNights(b, ours, theirs); ours.totals() != theirs.totals() {
					b.Fatalf("the totals differ: %s and %s", ours.totals(), theirs.totals())
				}
			})
		}
	}
}

// The ratio is the time of a night with delivery.same_day at 400 days of history over that at 40.
func BenchmarkSameDayAsHistoryGrows(b *testing.B) {
	compareNights(b, openShop(b, history{400, 2500, 10}, true, false), openShop(b, history{40, 2500, 10}, true, false))
}
