//go:build engines

package simulate

import (
	"path/filepath"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// The figures are those published with the file.
func TestRealLateCommitsInOutsideData(t *testing.T) {
	path := filepath.Join(replay.OutsideData(t), "changes.csv")
	c, problems := contract.Parse("changes.yml", []byte(`{name: changes, version: 1, source: {ref: commits}, grain: {key: change_id},
time: {event: authored_at, arrival: committed_at, zone: America/New_York},
fields: [{name: change_id, type: string}, {name: authored_at, type: timestamp}]}`), nil)
	if c == nil {
		t.Fatal(problems)
	}
	file, err := datafile.Open(path, datafile.Options{Contract: c})
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	w, err := Exported(t.Context(), c, file, func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	r := handWritten(t, w, Defaults())
	right := r.find(t, "touched-all")
	if r.Workload.Rows != 4264 || r.Workload.Repeats != 107 || right.Days != 1086 || right.RunsWrong != 0 {
		t.Errorf("got %+v, with %d days and %d wrong runs", r.Workload, right.Days, right.RunsWrong)
	}
	near(t, "the longest lag in days", r.Lag.Max/24, 1611, 1)
	near(t, "the error without deduplication", r.find(t, "no-deduplication").TotalError, 107.0/4157, 1e-9)
	// 9% arrive more than 14 days late. A lookback of 14 allows between 13 and 14.
	near(t, "the error of L=14", r.find(t, "touched-14").TotalError, -0.09, 0.01)
}
