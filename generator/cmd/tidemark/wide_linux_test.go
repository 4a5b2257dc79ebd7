//go:build engines

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// firstRelease is the commit that today's speed is compared with.
const firstRelease = "55b7f25"

func buildFirstRelease(b *testing.B) string {
	b.Helper()
	source := b.TempDir()
	expectExit(b, 0, repository, exec.Command("git", "archive", "--output", filepath.Join(source, "release.tar"), firstRelease))
	expectExit(b, 0, source, exec.Command("tar", "-xf", "release.tar"))
	expectExit(b, 0, source, exec.Command("go", "build", "-o", "tidemark", "./generator/cmd/tidemark"))
	return filepath.Join(source, "tidemark")
}

// wideContract has one daily model, and fields of eight common kinds in turn.
func wideContract(fields int) string {
	kinds := []string{
		"string", "integer, min: 0", "decimal", "timestamp", "string, values: [a, b, c]", "boolean", "date", "string, required: true",
	}
	var text strings.Builder
	text.WriteString(`name: wide
version: 1
source: {name: app, table: wide}
grain: {key: [id]}
time: {event: happened_at, arrival: loaded_at, zone: Asia/Tokyo}
models:
  - {name: wide_daily, kind: daily, measures: [{name: total, agg: sum, field: amount}]}
fields:
  - {name: id, type: string, required: true}
  - {name: happened_at, type: timestamp, required: true}
  - {name: amount, type: integer, min: 0}
`)
	for i := range fields - 3 {
		fmt.Fprintf(&text, "  - {name: f%d, type: %s}\n", i, kinds[i%len(kinds)])
	}
	return text.String()
}

// BenchmarkCheckOfAWideContract compares the CPU time of check on 200 fields with
// that on 20, and with the first release's on the same 200.
func BenchmarkCheckOfAWideContract(b *testing.B) {
	check := func(spent *usage, binary string, fields int) {
		dir := newProject(b, map[string]string{"contracts/wide.yml": wideContract(fields)})
		expectExit(b, 0, dir, exec.Command(binary, "generate"))
		spent.add(b, dir, exec.Command(binary, "check"))
	}
	binary, releasedBinary := buildBinary(b), buildFirstRelease(b)
	var narrow, wide, released usage
	for b.Loop() {
		check(&narrow, binary, 20)
		check(&wide, binary, 200)
		check(&released, releasedBinary, 200)
	}
	b.ReportMetric(wide.cpu.Seconds()/float64(b.N), "200-cpu-s")
	b.ReportMetric(released.cpu.Seconds()/float64(b.N), "released-cpu-s")
	reportRatio(b, "200/20", wide, narrow)
	reportRatio(b, "200/released", wide, released)
}
