// Package nights times a night's run beside that of hand-written keyed models,
// for the benchmarks of the engines on which cost is time.
package nights

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

const (
	fullHistory = 400 // days
	corrections = 250 // a night
	shipments   = 100 // likewise

	// rowsVariable replaces each benchmark's number of rows, for a quick trial.
	rowsVariable = "TIDEMARK_NIGHT_ROWS"
)

// Database is a target that can also be filled by SQL.
type Database struct {
	target.Target
	Exec   func(sql string) error
	Source string // raw_orders, as SQL names it
	// Inserted, if set, returns the number of rows ever put in each table, by an id that no later table has.
	Inserted func() (map[int64]int64, error)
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
	shape
	history
	Engine
	b  *testing.B
	db Database
	// These are of the timed nights.
	spent   time.Duration
	written int64
}

// generated opens a shop with tidemark's models.
func (e Engine) generated(b *testing.B, of shape, h history) *shop {
	b.Helper()
	contracts := map[string]string{"orders.yml": of.contract}
	maps.Copy(contracts, of.more)
	_, files := replay.Generate(b, e.Warehouse, contracts)
	return e.openShop(b, of, h, files, of.totals)
}

func (e Engine) handWritten(b *testing.B, of shape, h history) *shop {
	b.Helper()
	files := map[string]string{}
	for name, sql := range of.rivals {
		files["models/"+name+".sql"] = sql
	}
	return e.openShop(b, of, h, files, of.rivalTotals)
}

// openShop makes the first build, and plays a night to warm the caches.
func (e Engine) openShop(b *testing.B, of shape, h history, files map[string]string, totals []string) *shop {
	b.Helper()
	files["models/totals.sql"] = "{{ config(materialized='view') }}select (" + strings.Join(totals, ") || ', ' || (") + ") as totals"
	s := &shop{shape: of, history: h, Engine: e, b: b, db: e.Open(b, files)}
	var columns []target.Column
	for _, c := range of.columns {
		columns = append(columns, target.Column{Name: c.name, Type: c.kind})
	}
	replay.Check(s.b, s.db.Load(b.Context(), target.Input{Name: "raw_orders", Columns: append(columns, []target.Column{
		{Name: "ordered_at", Type: "timestamp"}, {Name: "amount", Type: "integer"}, {Name: "loaded_at", Type: "timestamp"},
	}...)}))
	s.addOrders(0, h.days)
	if of.ships {
		replay.Check(s.b, s.db.Load(b.Context(), target.Input{Name: "raw_shipments", Columns: []target.Column{
			{Name: "parcel", Type: "integer"}, {Name: "id", Type: "integer"}, {Name: "loaded_at", Type: "timestamp"},
		}}))
		s.ship("id, id, loaded_at from " + s.db.Source)
	}
	s.run()
	replay.Check(s.b, s.db.Exec("analyze"))
	s.night()
	s.spent, s.written = 0, 0
	return s
}

// timeOf spreads each day's orders over it, by their numbers.
func (s *shop) timeOf(number string) string {
	return fmt.Sprintf("timestamptz '2025-01-01 00:00:00+00' + cast((%[1]s - %[1]s %% %[2]d) / %[2]d as integer) * interval '24 hours'"+
		" + (%[1]s %% %[2]d) * interval '%[3]d milliseconds'", number, s.rowsPerDay, (24*time.Hour).Milliseconds()/int64(s.rowsPerDay))
}

// orders selects a row of the source for each n from 0. The last two arguments may use its number.
func (s *shop) orders(count int, number, amount, loadedAt string) string {
	var columns string
	for _, c := range s.columns {
		columns += c.sql + " as " + c.name + ", "
	}
	return fmt.Sprintf("select %s%s as ordered_at, %s as amount, %s as loaded_at"+
		" from (select n, cast(%s as bigint) as number from generate_series(0, %d) as numbers (n)) as numbered",
		columns, s.timeOf("number"), amount, loadedAt, number, count-1)
}

func (s *shop) addOrders(firstDay, days int) {
	replay.Check(s.b, s.db.Exec("insert into "+s.db.Source+" "+
		s.orders(days*s.rowsPerDay, fmt.Sprint(firstDay*s.rowsPerDay, " + n"), "number % 997", s.timeOf("number"))))
}

// correct gives earlier orders an amount that they have never had, early in the new day.
func (s *shop) correct() {
	first := s.days * s.rowsPerDay
	corrected := s.orders(corrections, fmt.Sprintf("%d - n * %d", first-1, max(1, s.correctedDays*s.rowsPerDay/corrections)),
		fmt.Sprint(1000+s.days*corrections, " + n"), s.timeOf(strconv.Itoa(first))+" + n * interval '1 second'")
	sql := "insert into %s %s"
	if s.mutable {
		sql = "update %s as stored set amount = corrected.amount, loaded_at = corrected.loaded_at from (%s) as corrected where stored.id = corrected.id"
	}
	replay.Check(s.b, s.db.Exec(fmt.Sprintf(sql, s.db.Source, corrected)))
}

func (s *shop) ship(rows string) {
	replay.Check(s.b, s.db.Exec("insert into "+strings.Replace(s.db.Source, "raw_orders", "raw_shipments", 1)+" select "+rows))
}

func (s *shop) inserted() map[int64]int64 {
	if s.db.Inserted == nil {
		return nil
	}
	rows, err := s.db.Inserted()
	replay.Check(s.b, err)
	return rows
}

func (s *shop) run() {
	now, rowsBefore := time.Date(2025, 1, 1+s.days, 0, 0, 0, 0, time.UTC), s.inserted()
	before := s.Spent(s.b)
	replay.Build(s.b, s.db, target.Invocation{Vars: map[string]any{"tidemark_now": now.Format(time.RFC3339)}})
	s.spent += s.Spent(s.b) - before
	for table, rows := range s.inserted() {
		s.written += rows - rowsBefore[table]
	}
}

// night adds a day of new rows and the corrections, or else only shipments of orders of any age, and runs the models.
func (s *shop) night() {
	if first := s.days * s.rowsPerDay; s.ships {
		s.ship(fmt.Sprintf("%d + n, %d + n * %d, %s from generate_series(0, %d) as numbers (n)",
			first, s.days, fullHistory*s.rowsPerDay/shipments, s.timeOf(strconv.Itoa(first+1)), shipments-1))
	} else {
		s.addOrders(s.days, 1)
		s.correct()
	}
	s.days++
	s.run()
}

func (s *shop) readTotals() string {
	rows, err := s.db.Read(s.b.Context(), "totals", []target.Column{{Name: "totals", Type: "string"}})
	if replay.Check(s.b, err); rows[0][0] == nil {
		s.b.Fatal("a model is empty")
	}
	return fmt.Sprint(rows[0][0])
}

// compare reports the first shop's nights, and the time of the second under a name.
func compare(b *testing.B, first, second *shop, name string) {
	b.Helper()
	for b.Loop() {
		first.night()
		second.night()
	}
	b.ReportMetric(0, "ns/op") // it would count both sides, and the filling of their sources
	b.ReportMetric(float64(first.spent)/float64(second.spent), "ratio")
	b.ReportMetric(first.spent.Seconds()*1000/float64(b.N), "ms/night")
	b.ReportMetric(second.spent.Seconds()*1000/float64(b.N), name+"-ms/night")
	if first.db.Inserted != nil {
		b.ReportMetric(float64(first.written)/float64(b.N), "rows-written/night")
	}
}

// sizes returns the usual numbers of rows, or the one that the environment asks for.
func sizes(b *testing.B, usual ...int) []int {
	b.Helper()
	text := os.Getenv(rowsVariable)
	if text == "" {
		return usual
	}
	rows, err := strconv.Atoi(text)
	if err != nil || rows < 10*fullHistory {
		b.Fatalf("%s is %q: want a number of at least %d", rowsVariable, text, 10*fullHistory)
	}
	return []int{rows}
}

// AgainstHandWritten reports tidemark's time over that of hand-written keyed incremental models, by shape and size.
func (e Engine) AgainstHandWritten(b *testing.B) {
	b.Helper()
	const million = 1_000_000
	both, large := sizes(b, 2*million, 10*million), sizes(b, 10*million)
	for _, k := range []struct {
		name          string
		shape         shape
		sizes         []int
		correctedDays int
	}{
		{"text", textKeys(false), both, fullHistory},
		{"integer", integerKeys(false), large, fullHistory},
		{"integer_same_day", integerKeys(true), large, 10},
		{"mutable", textKeys(true), both, fullHistory},
		{"history", withHistory(textKeys(false)), both, fullHistory},
		{"by_key", wideOrders(), sizes(b, million), 0},
	} {
		for _, rows := range k.sizes {
			b.Run(fmt.Sprintf("%s/rows=%gM", k.name, float64(rows)/million), func(b *testing.B) {
				h := history{fullHistory, rows / fullHistory, k.correctedDays}
				ours, theirs := e.generated(b, k.shape, h), e.handWritten(b, k.shape, h)
				compare(b, ours, theirs, "rival")
				if got, want := ours.readTotals(), theirs.readTotals(); got != want {
					b.Fatalf("the totals differ:\ntidemark:     %s\nhand-written: %s", got, want)
				}
			})
		}
	}
}

// AsHistoryGrows reports the time of a night with delivery.same_day at 400 days of history over that at 40.
func (e Engine) AsHistoryGrows(b *testing.B) {
	b.Helper()
	rowsPerDay := sizes(b, 1_000_000)[0] / fullHistory
	long, short := history{fullHistory, rowsPerDay, 10}, history{40, rowsPerDay, 10}
	compare(b, e.generated(b, integerKeys(true), long), e.generated(b, integerKeys(true), short), "40d")
}
