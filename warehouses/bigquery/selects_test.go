package bigquery

import (
	"strings"
	"testing"
	"time"
)

// checkSelects watches what a kind: sql model reads of its inputs. Both have a row from
// January, which only the first build and the one after the edit may read.
func checkSelects(t *testing.T, sent []statement) {
	t.Helper()
	march := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	pruned := map[string]bool{}
	for _, s := range sent {
		isRoutine := s.node == "net_reconciliation" || s.node == "net_stored" && strings.Contains(s.sql, "net_stored__dbt_tmp")
		for _, scan := range s.scans {
			if !isRoutine || !strings.HasSuffix(scan.Table, "_intake") || len(scan.Columns) == 0 {
				continue
			}
			if pruned[s.node+" "+scan.Table] = true; !scan.Filtered() || scan.Reads(firstPartition, march) {
				t.Errorf("%s reads the history of %s:\n%s", s.node, scan.Table, s.sql)
			}
		}
	}
	if len(pruned) != 4 {
		t.Errorf("want scans of two inputs by the model and by its test, got %v", pruned)
	}
}
