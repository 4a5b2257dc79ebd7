package contract

import "github.com/tidemark-dev/tidemark/generator/internal/diag"

// HistoryScans warns of each setting that makes every run read all history, and
// names the key that bounds it.
func (c *Contract) HistoryScans() (found diag.List) {
	warn := func(key, what, hint string) {
		found = append(found, diag.Diagnostic{
			Pos: c.At(key), Severity: diag.Warning, Rule: "scans-all-history",
			Message: "every run of " + c.Name + " " + what,
			Hint:    hint + "; tidemark simulate " + c.Name + " shows the cost",
		})
	}
	if c.Time.Recheck == RecheckAll && c.Source.Retention == 0 {
		warn("time.recheck", "compares all of the source", "if old rows never change, set time.recheck to a number of days")
	}
	if !c.Replaceable() && c.Delivery.RedeliveryWithin == 0 && c.Time.Arrival != "" {
		warn("delivery", "looks its keys up in all history", "if copies come within a known time, set delivery.redelivery_within")
	}
	return found
}
