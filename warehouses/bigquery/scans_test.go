package bigquery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/dbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/analyzer"
)

// History is whatever is older than this. No contract here looks back as far.
const historyDays = 60

// statement is one that the analyzer accepted.
type statement struct {
	node, sql string
	scans     []analyzer.Scan
	routine   bool // not part of a first build
}

// exception lets a scan go without a bound, or read history.
type exception struct {
	documented   string // words of docs/warehouses.md
	onlyUnderDbt bool
	covers       func(c *contract.Contract, s statement, scan analyzer.Scan) bool
}

var exceptions = []exception{
	{documented: "the ledger", covers: func(c *contract.Contract, _ statement, scan analyzer.Scan) bool {
		return scan.Table == c.Relations[contract.Ledger].Name
	}},
	{documented: "a batch model", covers: func(c *contract.Contract, _ statement, scan analyzer.Scan) bool {
		model := c.Model(scan.Table)
		return model != nil && model.Kind == contract.Batch
	}},
	{documented: "`_version` and `_batch`", covers: func(c *contract.Contract, _ statement, scan analyzer.Scan) bool {
		return c.Model(scan.Table) != nil && (slices.Equal(scan.Columns, []string{"_version"}) || slices.Equal(scan.Columns, []string{"_batch"}))
	}},
	{documented: "without `redelivery_within`", covers: func(c *contract.Contract, _ statement, scan analyzer.Scan) bool {
		return c.Delivery.RedeliveryWithin == 0 && scan.Table == c.Relations[contract.Intake].Name
	}},
	{documented: "dbt's temporary table", onlyUnderDbt: true, covers: func(_ *contract.Contract, _ statement, scan analyzer.Scan) bool {
		return strings.HasSuffix(scan.Table, "__dbt_tmp")
	}},
}

// faults describes each scan of a partitioned table that has no constant bound,
// or that reads history in a routine run. It notes the exceptions that it uses.
func (s statement) faults(c *contract.Contract, now time.Time, excused map[string]bool) []string {
	var faults []string
	for _, scan := range s.scans {
		problem := "has no constant bound on " + scan.Partition
		if scan.Filtered() {
			problem = "reads history"
		}
		// BigQuery's partitions start in 1960.
		history := scan.Reads(time.Date(1960, 1, 1, 0, 0, 0, 0, time.UTC), now.AddDate(0, 0, -historyDays))
		if scan.Partition == "" || scan.Filtered() && !(s.routine && history) {
			continue
		}
		if i := slices.IndexFunc(exceptions, func(e exception) bool { return e.covers(c, s, scan) }); i >= 0 {
			excused[exceptions[i].documented] = true
			continue
		}
		faults = append(faults, fmt.Sprintf("%s: a scan of %s%q %s %s", s.node, scan.Table, scan.Columns, problem, dbt.QueryName(s.sql)))
	}
	return faults
}
