package validate

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// BenchmarkMemory reports the heap that is live once the last row is counted.
// It follows the keys, and not the rows.
func BenchmarkMemory(b *testing.B) {
	for _, size := range []struct{ rows, keys int }{{600_000, 600_000}, {6_000_000, 600_000}, {6_000_000, 6_000_000}} {
		b.Run(fmt.Sprintf("rows=%d/keys=%d", size.rows, size.keys), func(b *testing.B) {
			c, path := parse(b, purchases), writePurchases(b, size.rows, size.keys)
			var memory runtime.MemStats
			measure := func(rows int64, _ float64) {
				if rows == int64(size.rows) {
					runtime.GC()
					runtime.ReadMemStats(&memory)
				}
			}
			for b.Loop() {
				report := run(b, c, open(b, c, path), Options{Progress: measure})
				if want := (Counts{int64(size.rows), int64(size.keys), 0, int64(size.rows - size.keys)}); report.Counts != want {
					b.Fatalf("got %+v, want %+v", report.Counts, want)
				}
			}
			b.ReportMetric(float64(memory.HeapAlloc)/1e6, "live-MB")
			b.ReportMetric(float64(memory.HeapAlloc)/float64(size.keys), "live-B/key")
			b.ReportMetric(float64(size.rows*b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}

func writePurchases(b *testing.B, rows, keys int) string {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "purchases.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	for i := range rows {
		key := i % keys
		_, _ = out.WriteString(event(fmt.Sprintf("e%09d", key), fmt.Sprintf("o%09d", key), "purchase", at, fmt.Sprint(key%5000), ""))
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	if err := file.Close(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}
