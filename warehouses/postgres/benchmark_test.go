package postgres

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/nights"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

var loggedDuration = regexp.MustCompile(`duration: ([0-9.]+) ms`)

// timed is a server whose own log says how long each statement took, dbt's included.
func timed(b *testing.B) nights.Engine {
	b.Helper()
	w, log := startWith(b, "-c log_duration=on")
	return nights.Engine{
		Warehouse: w.Name,
		Open: func(b *testing.B, files map[string]string) nights.Database {
			b.Helper()
			db := realdbt.OpenForTest(b, w, files)
			source, err := db.Relation("", "raw_orders")
			if err != nil {
				b.Fatal(err)
			}
			return nights.Database{Target: db, Source: source, Exec: func(sql string) error { return db.Exec(b.Context(), sql) }}
		},
		Spent: func(b *testing.B) (spent time.Duration) {
			b.Helper()
			text, err := os.ReadFile(log)
			if err != nil {
				b.Fatal(err)
			}
			for _, found := range loggedDuration.FindAllSubmatch(text, -1) {
				took, _ := time.ParseDuration(string(found[1]) + "ms")
				spent += took
			}
			return spent
		},
	}
}

func BenchmarkNightAgainstHandWritten(b *testing.B) { timed(b).AgainstHandWritten(b) }

func BenchmarkSameDayAsHistoryGrows(b *testing.B) { timed(b).AsHistoryGrows(b) }
