//go:build engines

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

// manyContracts writes a project with that many copies of the example contracts, in turn.
func manyContracts(b *testing.B, count int) string {
	b.Helper()
	examples := []string{"coupon_redemptions", "purchase_events", "tpch_orders"}
	// The names that must differ between copies: the contract's, its table's and its models'.
	names := regexp.MustCompile(`(?m)((?:^name: |^  - name: |^  table: |from: |consumers: \[)\w+)`)
	files := map[string]string{}
	for i := range count {
		text := readFile(b, repository, "contracts", examples[i%len(examples)]+".yml")
		files[fmt.Sprintf("contracts/c%d.yml", i)] = names.ReplaceAllString(text, fmt.Sprintf("${1}_%d", i))
	}
	return newProject(b, files)
}

func buildBinary(b *testing.B) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "tidemark")
	expectExit(b, 0, ".", exec.Command("go", "build", "-o", binary, "."))
	return binary
}

// usage is what some runs of a program took.
type usage struct {
	wall, cpu time.Duration
	peakKB    int64
}

func (u *usage) add(b *testing.B, dir string, command *exec.Cmd) {
	b.Helper()
	start := time.Now()
	expectExit(b, 0, dir, command)
	u.wall += time.Since(start)
	u.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	u.peakKB = max(u.peakKB, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

func (u *usage) report(b *testing.B, name string) {
	b.ReportMetric(u.wall.Seconds()/float64(b.N), name+"-s")
	b.ReportMetric(float64(u.peakKB)*1024/1e6, name+"-peak-MB")
}

func reportRatio(b *testing.B, name string, larger, smaller usage) {
	b.ReportMetric(float64(larger.wall)/float64(smaller.wall), name)
	b.ReportMetric(float64(larger.cpu)/float64(smaller.cpu), name+"-cpu")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkDiffAgainstDBTParse times both as processes, on 200 contracts with their golden SQL.
func BenchmarkDiffAgainstDBTParse(b *testing.B) {
	binary, dir := buildBinary(b), manyContracts(b, 200)
	expectExit(b, 0, dir, exec.Command(binary, "generate"))
	var diff, parse usage
	for b.Loop() {
		diff.add(b, dir, exec.Command(binary, "diff"))
		dbt := dbtCommand(b, "parse", "--no-partial-parse")
		dbt.Env = append(dbt.Env, realdbt.AsInstalled)
		parse.add(b, dir, dbt)
		must(b, os.RemoveAll(filepath.Join(dir, "target")))
	}
	diff.report(b, "diff")
	parse.report(b, "dbt")
	reportRatio(b, "dbt/diff", parse, diff)
}

// BenchmarkTenTimesTheContracts times a first generate, and a diff, on 200 and on 2,000 contracts.
func BenchmarkTenTimesTheContracts(b *testing.B) {
	binary := buildBinary(b)
	var generate, diff [2]usage
	for b.Loop() {
		for i, count := range []int{200, 2000} {
			dir := manyContracts(b, count)
			generate[i].add(b, dir, exec.Command(binary, "generate"))
			diff[i].add(b, dir, exec.Command(binary, "diff"))
			must(b, os.RemoveAll(dir))
		}
	}
	generate[1].report(b, "generate2000")
	diff[1].report(b, "diff2000")
	reportRatio(b, "generate2000/200", generate[1], generate[0])
	reportRatio(b, "diff2000/200", diff[1], diff[0])
}
