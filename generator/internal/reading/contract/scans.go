package contract

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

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
	for _, m := range c.Models {
		byEvent := func(l *Lookup) bool { return l.Valid != nil && l.Valid.Type == Timestamp }
		if m.Kind == History {
			warn("models."+m.Name+".kind", "reads the key and checksum of all stored rows, for "+m.Name, "no key bounds that for a history")
		} else if lookups := c.LookupsOf(m); slices.ContainsFunc(lookups, byEvent) {
			warn("lookups."+lookups[slices.IndexFunc(lookups, byEvent)].Name+".valid", "reads a narrow row for each event, to see what "+m.Name+" looks up",
				"if the lookup changes only between days, give it date columns and valid.type: date")
		}
	}
	const promise = "if all copies of a key have their event on one day, set delivery.same_day: true"
	hasAmounts := slices.ContainsFunc(c.Fields, func(f *Field) bool { return len(f.Per) > 0 })
	switch delivery := c.Delivery; {
	case c.Source.Mutable:
		warn("source.mutable", "ranks all stored versions", "no key bounds that for a table that is updated in place; a feed of its changes can use delivery.same_day")
	case hasAmounts:
		warn("fields", "looks the groups of per up in all history", "no key bounds that; a contract of its own for the amount can use delivery.same_day")
	case c.Replaceable() && len(c.Grain.Unique) > 0:
		warn("grain.unique", "ranks all stored rows", promise+" and remove grain.unique")
	case delivery.SameDay, delivery.RedeliveryWithin > 0:
	case c.Replaceable():
		warn("delivery", "ranks all stored rows", promise)
	case c.Time.Arrival == "":
		warn("delivery", "looks its keys up in all history", promise)
	default:
		warn("delivery", "looks its keys up in all history", promise+"; if they come within a known time, set delivery.redelivery_within")
	}
	return found
}
