// Package nights times a night's run beside that of a hand-written keyed model,
// for the benchmarks of the engines on which cost is time.
package nights

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

const orders = `
name: orders
version: 1
source: {ref: raw_orders}
grain: {key: [id]}
time: {event: ordered_at, arrival: loaded_at, zone: UTC, safety: 0s}
delivery: {keep: latest, same_day: %t}
fields: [{name: id, type: integer}, {name: ordered_at, type: timestamp}, {name: amount, type: integer}]
models: [{name: orders_now, kind: current}]
`

const handWritten = `
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='id') }}
select id, ordered_at, amount, loaded_at
from (
    select *, row_number() over (partition by id order by loaded_at desc) as place
    from {{ ref('raw_orders') }}
    {% if is_incremental() %}where loaded_at > (select max(loaded_at) from {{ this }}){% endif %}
) as ranked
where place = 1
`

const totals = `select count(*) || ' ' || sum(amount) as totals from {{ ref('orders_now') }}`

// Database is a target that can also be filled by SQL.
type Database struct {
	target.Target
	Exec   func(sql string) error
	Source string // raw_orders, as SQL names it
}

// Engine is DuckDB or Postgres.
type Engine struct {
	Warehouse string
	Open      func(b *testing.B, files map[string]string) Database
	// Spent returns the time that the engine has worked so far.
	Spent func(b *testing.B) time.Duration
}

// history is a source of orders, and how many days back a night's corrections reach.
type history struct{ days, rowsPerDay, correctedDays int }

// shop is a database whose source grows by a night at a time.
type shop struct {
	history
	Engine
	b  *testing.B
	db Database
}

func (s *shop) check(err error) {
	s.b.Helper()
	if err != nil {
		s.b.Fatal(err)
	}
}

func (e Engine) generated(b *testing.B, sameDay bool) map[string]string {
	b.Helper()
	c, problems := contract.Parse("orders.yml", fmt.Appendf(nil, orders, sameDay), nil)
	if problems.HasErrors() {
		b.Fatal(problems)
	}
	files, err := generate.Files(&project.Project{
		Name: "tidemark", Contracts: []*contract.Contract{c},
		Settings: project.Settings{Warehouses: []string{e.Warehouse}, ModelsDir: "models", MacrosDir: "macros", TestsDir: "tests"},
	})
	if err != nil {
		b.Fatal(err)
	}
	return files
}

func (e Engine) openShop(b *testing.B, h history, files map[string]string) *shop {
	b.Helper()
	files["models/totals.sql"] = "{{ config(materialized='view') }}" + totals
	s := &shop{history: h, Engine: e, b: b, db: e.Open(b, files)}
	s.check(s.db.Load(b.Context(), target.Input{Name: "raw_orders", Columns: []target.Column{
		{Name: "id", Type: "integer"}, {Name: "ordered_at", Type: "timestamp"}, {Name: "amount", Type: "integer"}, {Name: "loaded_at", Type: "timestamp"},
	}}))
	s.insert("n", "n", 0, h.days*h.rowsPerDay)
	s.run()
	s.check(s.db.Exec("analyze"))
	return s
}

// insert adds a row for each n of a range. An order's id decides its time, and so does a row's position.
func (s *shop) insert(id, position string, from, to int) {
	timeOf := func(number string) string {
		return fmt.Sprintf("timestamptz '2025-01-01 00:00:00+00' + (%s) * interval '%d milliseconds'", number, (24*time.Hour).Milliseconds()/int64(s.rowsPerDay))
	}
	s.check(s.db.Exec(fmt.Sprintf("insert into %s select %s, %s, n %% 997, %s from generate_series(%d, %d) as numbers (n)",
		s.db.Source, id, timeOf(id), timeOf(position), from, to-1)))
}

func (s *shop) run() time.Duration {
	now, before := time.Date(2025, 1, 1+s.days, 0, 0, 0, 0, time.UTC), s.Spent(s.b)
	result, err := s.db.Run(s.b.Context(), target.Invocation{Vars: map[string]any{"tidemark_now": now.Format(time.RFC3339)}})
	if s.check(err); len(result.Errors) > 0 {
		s.b.Fatal(result.Errors)
	}
	return s.Spent(s.b) - before
}

// night adds a day of new rows and 250 corrections, and runs the models.
func (s *shop) night() time.Duration {
	first := s.days * s.rowsPerDay
	s.insert("n", "n", first, first+s.rowsPerDay)
	s.insert(fmt.Sprintf("%d - n * %d", first-1, s.correctedDays*s.rowsPerDay/250), fmt.Sprint(first, " + n"), 0, 250)
	s.days++
	return s.run()
}

func (s *shop) totals() string {
	rows, err := s.db.Read(s.b.Context(), "totals", []target.Column{{Name: "totals", Type: "string"}})
	s.check(err)
	return fmt.Sprint(rows)
}

func compare(b *testing.B, ours, theirs *shop) {
	b.Helper()
	var first, second time.Duration
	for b.Loop() {
		first, second = first+ours.night(), second+theirs.night()
	}
	b.ReportMetric(float64(first)/float64(second), "ratio")
	b.ReportMetric(float64(first.Milliseconds())/float64(b.N), "ms/night")
}

// AgainstHandWritten reports tidemark's time over that of a hand-written keyed incremental model.
func (e Engine) AgainstHandWritten(b *testing.B) {
	b.Helper()
	for _, millions := range []int{1, 10} {
		for _, correctedDays := range []int{400, 10} {
			b.Run(fmt.Sprintf("rows=%dM/corrected=%dd", millions, correctedDays), func(b *testing.B) {
				h := history{400, millions * 2500, correctedDays}
				ours := e.openShop(b, h, e.generated(b, correctedDays < h.days))
				theirs := e.openShop(b, h, map[string]string{"models/orders_now.sql": handWritten})
				if compare(b, ours, theirs); ours.totals() != theirs.totals() {
					b.Fatalf("the totals differ: %s and %s", ours.totals(), theirs.totals())
				}
			})
		}
	}
}

// AsHistoryGrows reports the time of a night with delivery.same_day at 400 days of history over that at 40.
func (e Engine) AsHistoryGrows(b *testing.B) {
	b.Helper()
	compare(b, e.openShop(b, history{400, 2500, 10}, e.generated(b, true)), e.openShop(b, history{40, 2500, 10}, e.generated(b, true)))
}
