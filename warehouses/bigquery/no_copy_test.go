package bigquery

import (
	"slices"
	"strings"
	"testing"
)

// With no copy, every model reads the source, and must prune it. The last run is
// an ordinary one, in which dbt must write the intake with no temporary table.
func checkNoCopy(t *testing.T, sent []statement) {
	t.Helper()
	var readers, merged []string
	for _, s := range sent {
		if strings.Contains(s.sql, "merge into") && !strings.Contains(s.sql, "__dbt_tmp") {
			merged = append(merged, s.node)
		}
		for _, scan := range s.scans {
			if scan.Table != "rides" || len(scan.Columns) == 0 || s.node == "" {
				continue
			}
			if readers = append(readers, s.node); !scan.Filtered() || s.node == "rides_riders" && scan.Reads(firstPartition, compiledAt.AddDate(0, -1, 0)) {
				t.Errorf("%s does not prune the source:\n%s", s.node, s.sql)
			}
		}
	}
	if !slices.Contains(readers, "rides_riders") || !slices.Contains(merged, "rides_intake") || !slices.Contains(merged, "rides_ledger") {
		t.Errorf("the source was read by %q, and only %q had no temporary table", readers, merged)
	}
}
